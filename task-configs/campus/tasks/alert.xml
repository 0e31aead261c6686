<task name="alert">
  <schema id="alert"><field name="time"/><field name="message"/></schema>
  <reader id="alert" type="inline" schema="alert"><rows>${date:yyyy-MM-dd HH:mm},Účtenky z menzy se nenačetly</rows></reader>
  <writer id="out" type="csv" from="alert" path="../out/alerts.csv" append="true"/>
</task>
