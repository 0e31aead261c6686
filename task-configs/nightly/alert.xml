<task name="alert">
  <schema id="alert"><field name="day" type="date"/><field name="message"/></schema>
  <reader id="alert" type="inline" schema="alert"><rows>${date:yyyy-MM-dd},The nightly job failed</rows></reader>
  <writer id="out" type="csv" from="alert" path="out/alerts.csv" append="true"/>
</task>
