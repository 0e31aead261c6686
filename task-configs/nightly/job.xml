<job name="nightly">
  <schedule cron="0 2 * * *" zone="Asia/Shanghai"/>
  <step id="staff" task="staff.xml" retries="3"/>
  <step id="grades" task="grades.xml" after="staff"><param name="term" value="2026-1"/></step>
  <step id="alert" task="alert.xml" on-failure="staff, grades"/>
</job>
