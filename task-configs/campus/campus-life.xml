<job name="campus-life" description="Stands in for people at work: it enrols a few students and corrects some grades.">
  <schedule every="20s"/>
  <step id="enrol">
    <task>
      <reader id="students" type="sqlite-execute" connection="registry"><query><![CDATA[
        INSERT INTO students
        SELECT printf('S%05d', (SELECT count(*) FROM students) + rowid - 1), name, major, born, 2026
        FROM students WHERE rowid <= (SELECT abs(random()) % 6)
      ]]></query></reader>
    </task>
  </step>
  <step id="correct">
    <task>
      <reader id="grades" type="sqlite-execute" connection="teaching"
              query="UPDATE grades SET score = 40 + abs(random()) % 121 * 0.5 WHERE abs(random()) % 200 = 0"/>
    </task>
  </step>
</job>
