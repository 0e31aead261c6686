//! The exchange map, and what decisions change.

use std::process::Command;

use flowgate_tests::Sandbox;
use serde_json::{Value, json};

use crate::support::{Server, all_records, column, folder};

const EXCHANGE: &str = r#"<exchange>
    <centre id="centre" name="数据中心" url="sqlite:centre.db"/>
    <system id="hr" url="sqlite:hr.db"/>
    <system id="library" url="sqlite:library.db"/>
    <system id="cards" url="postgres://etl:card-password@127.0.0.1/cards"/>
    <dataset id="staff" table="staff" key="id" producer="hr" source-table="staff">
        <field name="id" type="int64"/><field name="name" type="string"/><field name="salary" type="int64"/>
        <subscriber system="library" fields="id, name"/>
    </dataset>
</exchange>"#;
const SUBSCRIPTION: &str = "/api/exchange/datasets/staff/subscriptions/library";

fn sql(sandbox: &Sandbox, database: &str, sql: &str) -> String {
    let output = Command::new("sqlite3").arg(sandbox.path(&format!("jobs/{database}.db"))).arg(sql).output();
    String::from_utf8(output.unwrap().stdout).unwrap()
}

#[test]
fn a_subscriber_gets_rows_only_while_it_is_approved() {
    let sandbox = folder(&[("exchange.xml", EXCHANGE)]);
    sql(
        &sandbox,
        "hr",
        "create table staff (id integer, name text, salary integer); insert into staff values (1, 'Dvořák', 9)",
    );
    let server = Server::start(&sandbox, &[]);
    let sync = || column(&server.ended(&server.start_run("sync-staff", Value::Null), "succeeded")["steps"], "/id");
    let staff = || server.get("/api/exchange")["datasets"][0].clone();
    assert!(staff()["freshness"]["last_success_at"].is_null());
    let librarian = server.make_token("librarian", "operator");
    server.call_as(&librarian, "POST", &format!("{SUBSCRIPTION}/request"), &json!({ "note": "for loans" })).succeeds();
    assert_eq!(sync(), ["collect"]);
    assert!(staff()["freshness"]["last_success_at"].is_string());
    assert_eq!(
        staff()["subscriptions"][0]["freshness"],
        json!({ "job": null, "state": null, "last_success_at": null })
    );

    server.post(&format!("{SUBSCRIPTION}/approve"), Value::Null).succeeds();
    assert_eq!(staff()["subscriptions"][0]["approved_fields"], json!(["id", "name"]));
    assert_eq!(sync(), ["collect", "to-library"]);
    assert_eq!(sql(&sandbox, "library", "select * from staff"), "1|Dvořák\n");
    assert!(staff()["subscriptions"][0]["freshness"]["last_success_at"].is_string());

    sandbox.write("jobs/library.db", "x".repeat(5_000));
    server.ended(&server.start_run("sync-staff", Value::Null), "failed");
    assert_eq!(
        [&staff()["freshness"]["state"], &staff()["subscriptions"][0]["freshness"]["state"]],
        ["succeeded", "failed"]
    );

    server.post(&format!("{SUBSCRIPTION}/revoke"), Value::Null).succeeds();
    assert_eq!(sync(), ["collect"]);
    server.post("/api/exchange/datasets/staff/subscriptions/cards/approve", Value::Null).refuses(400, "has not asked");
    drop(server);
    let exchange = Server::start(&sandbox, &[]).get("/api/exchange");
    assert_eq!(column(&exchange["decisions"], "/action"), ["revoke", "approve", "request"]);
    assert_eq!(column(&exchange["decisions"], "/by"), ["admin", "admin", "librarian"]);
    assert!(!(exchange.to_string() + &all_records(&sandbox)).contains("card-password"));
}

#[test]
fn broken_rules_stop_their_jobs_until_they_are_mended() {
    let sandbox = folder(&[("exchange.xml", EXCHANGE)]);
    let server = Server::start(&sandbox, &[]);
    for (file, broken, whole) in
        [("exchange.xml", "", EXCHANGE), ("exchange.decisions.json", "{", r#"{"format_version": 1, "decisions": []}"#)]
    {
        sandbox.write(&format!("jobs/{file}"), broken);
        server.wait_for("/api/jobs/sync-staff", |job| job["problems"].to_string().contains(file));
        server.post("/api/jobs/sync-staff/run", Value::Null).refuses(409, "is broken");
        server.post(&format!("{SUBSCRIPTION}/approve"), Value::Null).refuses(409, file);
        sandbox.write(&format!("jobs/{file}"), whole);
        server.wait_for("/api/jobs/sync-staff", |job| job["state"] == "idle");
    }
    std::fs::remove_file(sandbox.path("jobs/exchange.xml")).unwrap();
    server.wait_for("/api/overview", |overview| overview["has_exchange"] == false && overview["jobs"] == json!([]));
}

#[test]
fn a_dataset_that_is_filled_by_hand_is_as_fresh_as_that_step() {
    let fill = r#"<job><step id="fill"><task system="hr"><reader id="r" type="csv" path="staff.csv"/>
        <writer id="w" type="sqlite" from="r" connection="centre" table="staff" create="true"/></task></step></job>"#;
    let exchange = EXCHANGE.replace(r#" source-table="staff""#, "").replace(r#" url="sqlite:hr.db""#, "");
    let mut sandbox = folder(&[("exchange.xml", &exchange), ("by-hand.xml", fill), ("staff.csv", "id\n1\n")]);
    sandbox.set_variable("FLOWGATE_LOG", "error");
    let server = Server::start(&sandbox, &[]);
    let id = server.start_run("by-hand", Value::Null);
    let started_at = &server.ended(&id, "succeeded")["steps"][0]["started_at"];
    let expected = json!({ "job": "by-hand", "state": "succeeded", "last_success_at": started_at });
    assert_eq!(server.get("/api/exchange")["datasets"][0]["freshness"], expected);
    assert!(server.log(&id).contains("INFO"), "the server's log level reached the run");
}
