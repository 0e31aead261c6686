<task name="charges">
  <reader id="meals" type="sqlite" connection="centre" table="meals"/>
  <transformer id="approved" type="select" from="meals" fields="receipt, student_no as holder, price"/>
  <writer id="cards" type="sqlite" from="approved" connection="cards" table="charges" mode="upsert" key="receipt" create="true"/>
</task>
