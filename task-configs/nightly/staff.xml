<task name="staff">
  <connection id="college" url="sqlite:out/college.db"/>
  <reader id="staff" type="csv" path="staff.csv"/>
  <writer id="load" type="sqlite" from="staff" connection="college" table="staff" mode="sync" key="id" create="true"/>
</task>
