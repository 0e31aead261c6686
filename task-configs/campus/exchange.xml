<!-- A college's systems, and what each gives to the others. The schedules are short, so that there is something to see. -->
<exchange name="campus">
  <centre name="Central database" url="sqlite:out/centre.db"/>
  <system id="hr" name="人事处" url="sqlite:out/hr.db"/>
  <system id="registry" name="Studijní oddělení" url="sqlite:out/registry.db"/>
  <system id="teaching" name="教务处" url="sqlite:out/teaching.db"/>
  <system id="library" name="Ústřední knihovna" url="sqlite:out/library.db"/>
  <system id="cards" name="校园卡中心" url="sqlite:out/cards.db"/>
  <system id="canteen" name="Menza"/>

  <dataset id="staff" name="教职工" key="staff_no" producer="hr" source-table="employees" max-deletes="5%">
    <schedule every="45s"/>
    <field name="staff_no"/>
    <field name="name"/>
    <field name="department" from="dept"/>
    <field name="hired" type="date" format="dd.MM.yyyy"/>
    <field name="salary" type="decimal(9,2)"/>
    <subscriber system="library" fields="staff_no, name, department"/>
    <subscriber system="teaching" fields="staff_no, name, department" table="teachers"/>
    <subscriber system="cards" fields="staff_no, name, salary"/>
  </dataset>

  <dataset id="students" name="Studenti" key="student_no" producer="registry" max-deletes="5%">
    <schedule every="30s"/>
    <field name="student_no"/>
    <field name="name"/>
    <field name="major"/>
    <field name="born" type="date"/>
    <field name="entry_year" type="int32"/>
    <subscriber system="library" fields="student_no, name, major" table="readers"/>
    <subscriber system="cards" fields="student_no, name" table="holders"/>
    <subscriber system="teaching"/>
  </dataset>

  <dataset id="grades" name="成绩" key="student_no, course" producer="teaching" max-deletes="5%" overdue="10m">
    <schedule cron="* * * * *" zone="Asia/Shanghai" missed="last"/>
    <field name="student_no"/>
    <field name="course"/>
    <field name="term"/>
    <field name="score" type="decimal(4,1)"/>
    <subscriber system="registry"/>
    <subscriber system="library"/>
  </dataset>

  <!-- The canteen sends a file, which tasks/meals.xml loads. -->
  <dataset id="meals" name="Obědy" key="receipt" producer="canteen">
    <field name="receipt" type="int64"/>
    <field name="student_no"/>
    <field name="served" type="date"/>
    <field name="dish"/>
    <field name="price" type="decimal(7,2)"/>
    <subscriber system="cards" fields="receipt, student_no, price" deliver="false"/>
  </dataset>
</exchange>
