//! Jobs on a pool.

use std::fs;

use flowgate_tests::processes::wait_until;

use crate::pool::{Pool, numbers, same_as_local};

fn copy(from: &str, to: &str) -> String {
    format!(
        r#"<task><reader id="in" type="csv" path="{from}"/><writer id="out" type="csv" from="in" path="{to}"/></task>"#
    )
}

const NIGHTLY: &str = r#"<job name="nightly">
    <step id="first" task="first.xml"><param name="to" value="one.csv"/></step>
    <step id="nested" job="sub/job.xml" after="first"/>
    <step id="gate" exec="test" after="nested"><arg>-e</arg><arg>open</arg></step>
    <step id="last" task="first.xml" after="gate"><param name="to" value="last-${date:dd}.csv"/></step>
    <step id="alert" task="first.xml" on-failure="gate"><param name="to" value="alert.csv"/></step>
</job>"#;

fn nightly() -> Pool {
    let pool = Pool::new();
    pool.write("job.xml", NIGHTLY);
    pool.write("first.xml", copy("in.csv", "${to}"));
    pool.write("sub/job.xml", format!(r#"<job><step id="inner">{}</step></job>"#, copy("../one.csv", "two.csv")));
    pool.write("in.csv", numbers(3));
    pool
}

#[test]
fn a_job_follows_the_rules_of_a_local_run_and_can_be_resumed() {
    let pool = nightly();
    let _agents = pool.three_agents();
    let failed = same_as_local(&pool, &["job.xml", "--date", "2026-12-24"]).exits(1, &["step `gate` failed"]);
    let statuses: Vec<_> = failed.report["steps"].as_array().unwrap().iter().map(|step| &step["status"]).collect();
    assert_eq!(statuses, ["succeeded", "succeeded", "failed", "skipped", "succeeded"]);
    assert!(failed.report["steps"][1]["steps"][0]["attempts"][0]["agent"].is_string());
    assert_eq!(pool.read("sub/two.csv"), numbers(3));

    pool.submit(&["job.xml", "--date", "2026-12-25"]).exits(1, &[]);
    pool.write("open", "");
    fs::remove_file(pool.path("one.csv")).unwrap();
    let resumed = pool.submit(&["job.xml", "--resume"]).succeeds();
    assert_eq!(resumed.report["steps"][0]["carried_over"], true);
    assert!(pool.path("last-25.csv").exists() && !pool.path("one.csv").exists());

    pool.submit(&["job.xml", "--backfill", "2026-12-01..2026-12-02"]).succeeds();
    assert!(pool.path("last-01.csv").exists() && pool.path("last-02.csv").exists());
}

#[test]
fn the_files_of_nested_jobs_travel() {
    let pool = nightly();
    pool.write("open", "");
    let id = pool.cluster(&["submit", "job.xml", "--detach"]).succeeds().stdout;
    ["job.xml", "first.xml", "sub/job.xml"].iter().for_each(|file| fs::remove_file(pool.path(file)).unwrap());
    let _agent = pool.agent("a", &[]);
    wait_until("it has ended", || pool.json(&["status", id.trim()])["status"] != "running");
    assert_eq!(pool.json(&["status", id.trim()])["status"], "succeeded");
    assert_eq!(pool.read("sub/two.csv"), numbers(3));
}

#[test]
fn a_job_with_a_mistake_in_a_later_step_runs_nothing() {
    let pool = nightly();
    let _agent = pool.agent("a", &[]);
    for (path, phrase) in [(r#"two.csv" colour="red"#, "colour"), ("${env:FLOWGATE_TEST_UNSET}", "FLOWGATE_TEST_UNSET")]
    {
        pool.write("sub/job.xml", format!(r#"<job><step id="inner">{}</step></job>"#, copy("../one.csv", path)));
        same_as_local(&pool, &["job.xml"]).exits(2, &[phrase]);
    }
    pool.submit(&["job.xml", "--partitions", "2"]).exits(2, &["are for a task"]);
    assert!(!pool.path("one.csv").exists());
}

#[test]
fn a_step_is_retried_and_timed_out_as_its_job_says() {
    let pool = Pool::new();
    let _agent = pool.agent("a", &["--slots", "3"]);
    let job = r#"<job>
        <step id="flaky" exec="sh" retries="2" backoff="10ms"><arg>-c</arg><arg>[ -e tried ] || { touch tried; exit 75; }</arg></step>
        <step id="broken" exec="false" retries="2"/>
        <step id="slow" exec="sleep" timeout="100ms"><arg>600</arg></step></job>"#;
    pool.write("job.xml", job);
    let report = pool.submit(&["job.xml"]).exits(1, &["timed out after 100ms"]).report;
    let steps = report["steps"].as_array().unwrap().iter();
    let ends: Vec<_> =
        steps.map(|it| (it["status"].as_str().unwrap(), it["attempts"].as_array().unwrap().len())).collect();
    assert_eq!(ends, [("succeeded", 2), ("failed", 1), ("failed", 1)]);
}

#[test]
fn the_rules_of_an_exchange_hold_on_agents() {
    let pool = Pool::new();
    let exchange = r#"<exchange name="campus"><centre url="sqlite:centre.db"/>
        <system id="hr" url="sqlite:hr.db"/><system id="library" url="sqlite:library.db"/>
        <dataset id="staff" key="n" producer="hr"><field name="n"/><subscriber system="library"/></dataset></exchange>"#;
    pool.write("staff.csv", numbers(3));
    pool.flowgate(&["copy", "staff.csv", "sqlite:hr.db"]).succeeds();
    pool.write("exchange.xml", exchange);
    pool.task(
        r#"<reader id="in" type="sqlite" connection="hr" table="staff"/>
        <writer id="out" type="sqlite" from="in" connection="library" table="staff" create="true"/>"#,
    );
    let agent = pool.agent("a", &[]);
    assert_eq!(pool.submit(&["exchange.xml", "--job", "sync-staff"]).succeeds().report["steps"][0]["rows_out"], 3);
    same_as_local(&pool, &["task.xml"]).exits(2, &["centre"]);
    agent.signal("TERM");
    agent.finish().succeeds();

    let run = pool.start(&["task.xml"]);
    run.run_id();
    fs::remove_file(pool.path("exchange.xml")).unwrap();
    let _agent = pool.agent("b", &[]);
    run.finish().exits(2, &["agent `b` lacks", "exchange.xml"]);
}
