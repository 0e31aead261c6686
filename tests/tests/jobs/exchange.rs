//! Derived jobs, and decisions on subscriptions.

use flowgate_tests::Sandbox;
use flowgate_tests::databases::{Database, Kind};
use serde_json::{Value, json};

use crate::support::{PLUGINS, Supervised, call, statuses};

const EXCHANGE: &str = r#"<exchange>
  <centre url="sqlite:centre.db"/>
  <system id="hr" url="sqlite:hr.db"/> <system id="library" url="sqlite:library.db"/>
  <system id="cards" url="sqlite:cards.db"/> <system id="payroll" url="sqlite:payroll.db"/>
  <dataset id="staff" key="id" producer="hr" source-table="people">
    <field name="id" type="int64"/> <field name="name" from="full name"/> <field name="salary" type="decimal(9,2)"/>
    <subscriber system="library" fields="ID, name" table="readers"/>
    <subscriber system="cards"/> <subscriber system="payroll" deliver="false"/>
  </dataset>
  <allow-sql task="tasks/allowed.xml"/>
</exchange>"#;

/// An exchange whose producer has two people, and where nothing has run or been approved.
pub fn campus() -> Sandbox {
    let sandbox = Sandbox::new(PLUGINS);
    sandbox.write("exchange.xml", EXCHANGE);
    hire(&sandbox, "1,王芳,100.5,x\n2,Jiří,200,y\n");
    sandbox
}

fn hire(sandbox: &Sandbox, people: &str) {
    sandbox.write("people.csv", format!("id,full name,salary,private\n{people}"));
    call(sandbox, "copy people.csv sqlite:hr.db --mode replace").succeeds();
}

pub fn decide(sandbox: &Sandbox, verb: &str, system: &str) {
    call(sandbox, &format!("exchange {verb} exchange.xml staff {system} --by admin")).succeeds();
}

fn table(sandbox: &Sandbox, url: &str, table: &str) -> String {
    sandbox.flowgate(&["copy", url, "-", "--table", table]).succeeds().stdout
}

#[test]
fn rows_reach_the_centre_and_only_approved_subscribers() {
    let sandbox = campus();
    let sync = || statuses(&call(&sandbox, "run exchange.xml --job sync-staff").succeeds().report);
    assert!(call(&sandbox, "check exchange.xml").succeeds().stdout.contains("library     requested  id, name"));
    assert_eq!(sync(), "collect succeeded");
    assert_eq!(table(&sandbox, "sqlite:centre.db", "staff"), "id,name,salary\n1,王芳,100.50\n2,Jiří,200.00\n");

    decide(&sandbox, "approve", "library");
    decide(&sandbox, "approve", "payroll");
    hire(&sandbox, "1,王芳,100.5,x\n3,Růžena,300,z\n");
    assert_eq!(sync(), "collect succeeded, to-library succeeded");
    assert_eq!(table(&sandbox, "sqlite:library.db", "readers"), "id,name\n1,王芳\n3,Růžena\n");

    decide(&sandbox, "revoke", "library");
    decide(&sandbox, "request", "library");
    assert_eq!(sync(), "collect succeeded");
    assert!(!sandbox.path("cards.db").exists() && !sandbox.path("payroll.db").exists());
    let history = call(&sandbox, "exchange history exchange.xml").succeeds().stdout;
    assert!(history.lines().nth(3).unwrap().contains("Z  admin  revoked    staff    library"), "{history}");
}

#[test]
fn more_fields_need_a_new_approval() {
    let sandbox = campus();
    decide(&sandbox, "approve", "library");
    sandbox.write("exchange.xml", EXCHANGE.replace("ID, name", "id, name, salary"));
    assert!(
        call(&sandbox, "exchange list exchange.xml")
            .stdout
            .contains("requested  id, name, salary (approved: id, name)")
    );
    let (status, _) = Supervised::start(&sandbox, "exchange.xml", json!({"job": "sync-staff"})).finish();
    assert_eq!((status, table(&sandbox, "sqlite:library.db", "readers")), (0, "id,name\n1,王芳\n2,Jiří\n".into()));
}

#[test]
fn a_value_outside_the_standard_schema_stops_at_the_producer() {
    let sandbox = campus();
    decide(&sandbox, "approve", "cards");
    call(&sandbox, "run exchange.xml").succeeds();
    let before = table(&sandbox, "sqlite:cards.db", "staff");
    hire(&sandbox, "1,王芳,plenty,x\n4,Eva,1,x\n");
    let report = call(&sandbox, "run exchange.xml").exits(1, &["field `salary`: `plenty`"]).report;
    assert_eq!(statuses(&report), "sync-staff failed [collect failed, to-cards skipped]");
    assert_eq!(table(&sandbox, "sqlite:centre.db", "staff"), before);

    sandbox.write("exchange.xml", EXCHANGE.replace("source-table", r#"max-rejects="1" source-table"#));
    call(&sandbox, "run exchange.xml").succeeds();
    assert_eq!(table(&sandbox, "sqlite:cards.db", "staff"), before + "4,Eva,1.00\n");
}

#[test]
fn a_query_and_awkward_names_reach_the_subscriber_unless_a_required_value_is_null() {
    flowgate_tests::require(&["sql"]);
    let sandbox = campus();
    let fields = r#"<field name="name, as ${written}" from="full name" nullable="false"/>
      <query>SELECT id, "full name", salary FROM people</query>"#;
    let exchange = EXCHANGE.replace(r#"source-table="people""#, r#"table="员工$$""#).replace("ID, name", "id");
    sandbox.write("exchange.xml", exchange.replace(r#"<field name="name" from="full name"/>"#, fields));
    decide(&sandbox, "approve", "cards");
    call(&sandbox, "run exchange.xml").succeeds();
    let rows = "id,\"name, as ${written}\",salary\n1,王芳,100.50\n2,Jiří,200.00\n";
    assert_eq!(table(&sandbox, "sqlite:cards.db", "员工$$"), rows);
    hire(&sandbox, "1,,1,x\n");
    call(&sandbox, "run exchange.xml").exits(1, &["node `not-null`"]);
    assert_eq!(table(&sandbox, "sqlite:centre.db", "员工$$"), rows);
}

#[test]
fn decisions_made_at_once_are_all_kept_and_a_newer_ledger_is_refused() {
    let sandbox = campus();
    std::thread::scope(|threads| (0..8).for_each(|_| drop(threads.spawn(|| decide(&sandbox, "approve", "cards")))));
    let ledger = sandbox.read("exchange.decisions.json");
    assert_eq!(serde_json::from_str::<Value>(&ledger).unwrap()["decisions"].as_array().unwrap().len(), 8);
    let newer = ledger.replace("\"format_version\": 1", "\"format_version\": 2");
    sandbox.write("exchange.decisions.json", &newer);
    call(&sandbox, "exchange revoke exchange.xml staff cards --by admin").exits(2, &["from a newer Flowgate"]);
    assert_eq!(sandbox.read("exchange.decisions.json"), newer);
}

#[test]
fn the_centre_may_be_a_server() {
    flowgate_tests::require(&["postgres"]);
    let (mut sandbox, centre) = (campus(), Database::new(Kind::Postgres));
    sandbox.write("exchange.xml", EXCHANGE.replace("sqlite:centre.db", "${env:CENTRE_URL}"));
    decide(&sandbox, "approve", "cards");
    call(&sandbox, "run exchange.xml").exits(2, &["set CENTRE_URL"]);
    sandbox.set_variable("CENTRE_URL", &centre.url());
    call(&sandbox, "run exchange.xml").succeeds();
    assert_eq!(table(&sandbox, "sqlite:cards.db", "staff"), "id,name,salary\n1,王芳,100.50\n2,Jiří,200.00\n");
}
