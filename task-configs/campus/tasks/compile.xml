<task name="compile">
  <param name="term"/>
  <param name="rate"/>
  <reader id="成绩" type="csv" path="../out/grades.csv" rate="${rate}"/>
  <reader id="studenti" type="csv" path="../out/students.csv"/>
  <transformer id="join" type="hash-join" from="成绩, studenti" on="student_no"/>
  <transformer id="columns" type="select" from="join" fields="student_no, name, major, course, score"/>
  <writer id="by-major" type="csv" from="columns" path="../out/transcripts/${term}-{major}.csv"/>
  <transformer id="ordered" type="sort" from="columns" key="student_no, course"/>
  <writer id="all" type="csv" from="ordered" path="../out/transcripts-${term}.csv"/>
</task>
