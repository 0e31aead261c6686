// Files for the tests to serve.

export const escaped = (text) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

/** A job that writes five rows. Its schedule is due once in ten years. */
export const quick = (name, file = "quick.xml") => ({
  [file]: `<job name="${escaped(name)}">
    <schedule every="3650d"/>
    <step id="count" task="five.xml"/>
  </job>`,
  "five.xml": `<task name="five">
    <reader id="numbers" type="generate" count="5"/>
    <writer id="drop" type="trash" from="numbers"/>
  </task>`,
});

/** Runs until it is cancelled, held back by its reader. */
export const ENDLESS = {
  "endless.xml": `<job name="endless"><step id="pump" task="pump.xml"/></job>`,
  "pump.xml": `<task name="pump">
    <reader id="source" type="generate" count="1000000000" rate="2000"/>
    <transformer id="fork" type="copy" from="source"/>
    <writer id="left" type="trash" from="fork"/>
    <writer id="right" type="trash" from="fork"/>
  </task>`,
};

/** Its first step commits a file, and its second fails on the third line of `grades.csv`. */
export const FAILING = {
  "grades.xml": `<job name="grades">
    <step id="first" task="first.xml"/>
    <step id="load" task="load.xml" after="first"/>
    <step id="last" exec="true" after="load"/>
    <step id="alert" exec="echo" on-failure="load"><arg>somebody was told</arg></step>
  </job>`,
  "first.xml": `<task name="first">
    <reader id="numbers" type="generate" count="3"/>
    <writer id="save" type="csv" from="numbers" path="out/first.csv"/>
  </task>`,
  "load.xml": `<task name="load">
    <schema id="grade"><field name="name"/><field name="points" type="int32"/></schema>
    <reader id="marks" type="csv" path="grades.csv" schema="grade"/>
    <writer id="keep" type="csv" from="marks" path="out/grades.csv"/>
  </task>`,
  "grades.csv": "name,points\n张伟,91\nJiří Dvořák,výborně\n",
};

/** Writes its parameter into a file that is named after its date. */
export const GREETING = {
  "greeting.xml": `<job name="greeting">
    <param name="word" default="hello" description="What to say."/>
    <step id="say" task="say.xml"/>
  </job>`,
  "say.xml": `<task name="say">
    <param name="word"/>
    <schema id="line"><field name="word"/></schema>
    <reader id="words" type="inline" schema="line"><rows>\${word}</rows></reader>
    <writer id="save" type="csv" from="words" path="out/\${date:yyyyMMdd}.csv"/>
  </task>`,
};

export const EXCHANGE = {
  "exchange.xml": `<exchange name="college">
    <centre id="centre" name="中心数据库" url="sqlite:centre.db"/>
    <system id="hr" name="人事处" url="sqlite:hr.db"/>
    <system id="library" name="Ústřední knihovna" url="sqlite:library.db"/>
    <dataset id="staff" table="staff" key="id" producer="hr">
      <field name="id" type="int64"/>
      <field name="name" type="string"/>
      <field name="phone" type="string"/>
      <subscriber system="library" fields="id, name"/>
    </dataset>
  </exchange>`,
};
