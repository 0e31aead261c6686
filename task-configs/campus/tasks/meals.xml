<task name="meals" system="canteen">
  <schema id="meal">
    <field name="receipt" type="int64" nullable="false"/>
    <field name="student_no"/>
    <field name="served" type="date" format="dd.MM.yyyy"/>
    <field name="dish"/>
    <field name="price" type="decimal(7,2)"/>
  </schema>
  <reader id="receipts" type="csv" path="../inbox/meals.csv" delimiter=";" decimal-separator="," schema="meal" max-rejects="2"/>
  <writer id="centre" type="sqlite" from="receipts" connection="centre" table="meals" mode="upsert" key="receipt" create="true"/>
</task>
