<job name="canteen" description="Loads the canteen's receipts. It fails until inbox/meals.csv is put right.">
  <schedule every="1m" zone="Europe/Prague"/>
  <step id="meals" task="tasks/meals.xml" retries="2"/>
  <step id="charges" task="tasks/charges.xml" after="meals"/>
  <step id="alert" task="tasks/alert.xml" on-failure="meals, charges"/>
</job>
