<task name="grades">
  <param name="term"/>
  <connection id="college" url="sqlite:out/college.db"/>
  <reader id="grades" type="csv" path="grades-${term}.csv"/>
  <reader id="staff" type="sqlite" connection="college" table="staff"/>
  <transformer id="examined" type="check-foreign-key" from="grades, staff" on="examiner = id"/>
  <writer id="out" type="csv" from="examined" path="out/grades-${date:yyyyMMdd}.csv"/>
</task>
