//! One task on a pool.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use flowgate_tests::databases::{Database, Kind, Product, Server};
use flowgate_tests::processes::wait_until;

use crate::pool::{Pool, RATE, numbers, same_as_local};
use crate::temporal::free_port;

const TYPED: &str = r#"<param name="limit" default="5"/><schema id="s" path="schemas/n.xml"/>
    <reader id="in" type="csv" path="${in}" schema="s" max-rejects="${limit}"/>
    <writer id="out" type="csv" from="in" path="out-${date:yyyyMMdd}.csv"/>"#;
const SCHEMA: &str = r#"<schema><field name="n" type="int32"/></schema>"#;

#[test]
fn a_task_ends_with_the_report_and_exit_status_of_a_local_run() {
    let pool = Pool::new();
    let _agent = pool.agent("a", &[]);
    pool.write("tasks/task.xml", format!("<task>{TYPED}</task>"));
    pool.write("tasks/schemas/n.xml", SCHEMA);
    pool.write("in.csv", "n\n1\nbad\n3\n");
    let run = |flags: &[&str]| same_as_local(&pool, &[&["tasks/task.xml", "--date", "2026-12-24"], flags].concat());

    run(&["-p", "in=in.csv", "--dry-run"]).exits(0, &["dry run, nothing committed"]);
    assert!(!pool.path("tasks/out-20261224.csv").exists());
    let outcome = run(&["-p", "in=in.csv", "--memory", "64MiB"]).exits(0, &["task succeeded", "it ran on a"]);
    assert_eq!((outcome.counts("in"), &outcome.report["agent"]), ([3, 2, 1], &"a".into()));
    assert_eq!(pool.read("tasks/out-20261224.csv"), "n\n1\n3\n");

    let failed = run(&["-p", "in=in.csv", "-p", "limit=0"]).exits(1, &["line 3, field `n`", "bad"]);
    assert!(!failed.stderr.contains("transient"), "{}", failed.stderr);
    run(&["-p", "in=missing.csv"]).exits(2, &["missing.csv"]);
    run(&[]).exits(2, &["parameter `in` is undefined"]);
    same_as_local(&pool, &["absent.xml"]).exits(2, &["cannot read absent.xml"]);
}

#[test]
fn the_text_of_a_task_travels_and_its_folder_need_not_exist() {
    let (pool, target) = (Pool::new(), Database::new(Kind::Sqlite));
    pool.write("gone/schemas/n.xml", SCHEMA);
    let task = r#"<task><schema id="s" path="schemas/n.xml"/><connection id="c" url="${env:TARGET}"/>
        <reader id="in" type="inline" schema="s"><rows>7</rows></reader>
        <writer id="out" type="sqlite" from="in" connection="c" table="t" create="true"/></task>"#;
    pool.write("gone/task.xml", task);
    let detached = pool.command(&["submit", "task.xml", "--detach"]).current_dir(pool.path("gone")).output();
    let id = pool.outcome(detached.unwrap()).succeeds().stdout;
    assert!(pool.cluster(&["status", id.trim()]).succeeds().stdout.contains("waiting for an agent"));
    fs::remove_dir_all(pool.path("gone")).unwrap();

    let _agent = pool.agent_with("a", &[], &[("TARGET", &target.url())]);
    wait_until("it has ended", || pool.json(&["status", id.trim()])["status"] != "running");
    assert_eq!(pool.json(&["status", id.trim()])["error"], serde_json::Value::Null);
    assert_eq!(target.sql("select n from t").trim(), "7");
}

#[test]
fn two_hundred_small_jobs_all_run_spread_over_the_agents() {
    let pool = Pool::new();
    let _agents = pool.three_agents();
    pool.task(
        r#"<reader id="in" type="generate" count="${n}"/><writer id="out" type="csv" from="in" path="out/${n}.csv"/>"#,
    );
    let submit = |n: u32| {
        pool.write(&format!("job{n}.xml"), r#"<job><step id="s" task="task.xml"/></job>"#);
        pool.command(&["submit", &format!("job{n}.xml"), "-p", &format!("n={n}")])
    };
    let (commands, runs) = (Mutex::new((0..200).map(submit).collect::<Vec<_>>()), Mutex::new(BTreeMap::new()));
    let failures = AtomicU32::new(0);
    std::thread::scope(|threads| {
        for _ in 0..6 {
            threads.spawn(|| {
                for mut command in std::iter::from_fn(|| commands.lock().unwrap().pop()) {
                    let output = command.output().unwrap();
                    failures.fetch_add((!output.status.success()).into(), Ordering::Relaxed);
                    let agent = String::from_utf8(output.stderr)
                        .unwrap()
                        .split("it ran on ")
                        .nth(1)
                        .map(|it| it[..1].to_owned());
                    *runs.lock().unwrap().entry(agent).or_insert(0) += 1;
                }
            });
        }
    });
    let runs = runs.into_inner().unwrap();
    assert_eq!((failures.into_inner(), runs.len()), (0, 3), "{runs:?}");
    assert!(runs.values().all(|&count| count >= 20), "{runs:?}");
    (0..200).for_each(|n| assert_eq!(pool.read(&format!("out/{n}.csv")), numbers(n)));
}

#[test]
fn a_transient_error_is_retried() {
    let server = Server::start(Product::Postgres, None);
    let (pool, target) = (Pool::new(), Database::on(&server, Kind::Postgres));
    let _agent = pool.agent_with("a", &[], &[("TARGET", &target.url())]);
    pool.task(
        r#"<connection id="c" url="${env:TARGET}"/><reader id="in" type="generate" count="3"/>
        <writer id="out" type="postgres" from="in" connection="c" table="t" create="true"/>"#,
    );
    server.crash();
    let failed = pool.submit(&["task.xml", "--retries", "0"]).exits(1, &[]);
    assert_eq!(failed.report["problems"][0]["class"], "transient");

    let run = pool.start(&["task.xml", "--retries", "10"]);
    run.wait_for("transient error");
    server.restart();
    run.finish().succeeds();
    assert_eq!(target.sql("select count(*) from t").trim(), "3");
}

#[test]
fn a_run_stops_for_a_signal_a_cancel_or_its_timeout_and_changes_nothing() {
    let pool = Pool::new();
    let _agent = pool.slow_agent("a");
    pool.task(&format!(
        r#"<reader id="in" type="generate" count="999" {RATE}/><writer id="out" type="csv" from="in" path="out.csv"/>"#
    ));
    for (signal, status) in [("INT", 130), ("TERM", 143)] {
        let run = pool.start(&["task.xml"]);
        pool.wait_for_file(".out.csv.flowgate-staged");
        run.signal(signal);
        assert_eq!(run.finish().exits(status, &[&format!("cancelled by SIG{signal}")]).report["status"], "cancelled");
        assert_eq!(pool.files(), ["task.xml"]);
    }

    let run = pool.start(&["task.xml", "--id", "by-name"]);
    run.wait_for(" rows, ");
    pool.submit(&["task.xml", "--id", "by-name"]).exits(2, &["`by-name` is still going"]);
    let shown = pool.cluster(&["status", "by-name"]).succeeds().stdout;
    assert!(shown.contains("task  running  a"), "{shown}");
    assert!(pool.cluster(&["cancel", "by-name"]).succeeds().stdout.contains("is cancelled"));
    assert_eq!(pool.files(), ["task.xml"]);
    run.finish().exits(1, &["cancelled on request"]);
    assert!(pool.cluster(&["cancel", "by-name"]).succeeds().stdout.contains("had ended already"));

    assert_eq!(
        pool.submit(&["task.xml", "--timeout", "1s"]).exits(1, &["timed out after 1s"]).report["status"],
        "failed"
    );
    pool.assert_holds_only(&["task.xml"]);
    wait_until("all are listed", || pool.json(&["status"]).as_array().unwrap().len() == 4);
}

#[test]
fn a_pool_with_no_agent_says_so_and_can_be_left() {
    let pool = Pool::new();
    pool.task(r#"<reader id="in" type="generate" count="1"/><writer id="out" type="csv" from="in" path="out.csv"/>"#);
    let run = pool.start(&["task.xml"]);
    run.wait_for("waiting for an agent to join");
    let id = run.run_id();
    run.signal("INT");
    run.finish().exits(130, &[]);
    pool.submit(&["task.xml", "--timeout", "1s"]).exits(1, &["timed out after 1s with no agent"]);

    let _agent = pool.agent("a", &[]);
    wait_until("it is wound up", || pool.json(&["status", &id])["status"] == "cancelled");
    assert_eq!(pool.files(), ["task.xml"]);
}

#[test]
fn what_cannot_work_is_refused_with_its_cause() {
    let pool = Pool::new();
    pool.task(r#"<reader id="in" type="generate" count="1"/><writer id="out" type="csv" from="in" path="-"/>"#);
    pool.submit(&["task.xml"]).exits(2, &["rows cannot travel"]);
    pool.task(&format!(r#"<!-- {} --><reader id="in" type="generate" count="1"/>"#, "x".repeat(2 << 20)));
    pool.submit(&["task.xml"]).exits(2, &["KiB", "can travel"]);

    pool.task(r#"<reader id="in" type="generate" count="1"/>"#);
    let nowhere = format!("127.0.0.1:{}", free_port());
    let outcome = pool.submit(&["task.xml", "--address", &nowhere]).exits(1, &["cannot reach Temporal at", &nowhere]);
    assert_eq!(outcome.report["problems"][0]["class"], "transient");
    pool.submit(&["task.xml", "--namespace", "absent"]).exits(2, &["absent"]);
    pool.submit(&["task.xml", "--detach"]).exits(2, &["--report needs the end"]);
    pool.submit(&["task.xml", "--partitions", "0"]).exits(2, &["--partitions"]);
    pool.submit(&["task.xml", "--pool", "it's"]).exits(2, &["letters, digits"]);
    pool.submit(&["task.xml", "--frobnicate"]).exits(2, &["--frobnicate"]);
    pool.cluster(&["status", "absent"]).exits(2, &["there is no run `absent`"]);
    assert_eq!(pool.files(), ["task.xml"]);
}

#[test]
fn a_submission_from_a_later_version_is_refused() {
    let pool = Pool::new();
    let _agent = pool.agent("a", &[]);
    let (id, queue) = (format!("{}-later", pool.name), format!("flowgate/{}", pool.name));
    let start = ["workflow", "start", "--type", "flowgate-run", "--workflow-id", &id, "--task-queue", &queue];
    pool.temporal.ask(&[&start[..], &["--input", r#"{"format_version": 2}"#]].concat());
    wait_until("it is refused", || pool.cluster(&["status", &id]).stdout.contains("submitted in format 2"));
}
