<job name="transcripts" description="Joins students to their grades, slowly enough to watch." timeout="10m">
  <param name="term" default="2026-1" description="Goes into the names of the files."/>
  <param name="rate" default="500" description="Grades a second."/>
  <schedule cron="*/2 * * * *" zone="Europe/Prague"/>
  <step id="extract" task="tasks/extract.xml"/>
  <step id="compile" task="tasks/compile.xml" after="extract"/>
</job>
