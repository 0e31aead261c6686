<!-- The registry produces the students, and subscribes to the grades. -->
<task name="extract" system="registry">
  <reader id="students" type="sqlite" connection="centre" table="students"/>
  <writer id="students-file" type="csv" from="students" path="../out/students.csv"/>
  <reader id="grades" type="sqlite" connection="centre" table="grades"/>
  <writer id="grades-file" type="csv" from="grades" path="../out/grades.csv"/>
</task>
