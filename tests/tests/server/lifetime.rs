//! Starting, stopping and being killed.

use std::fs;
use std::process::Command;

use flowgate_tests::Sandbox;
use flowgate_tests::processes::{children_of, is_alive, signal, wait_until};
use serde_json::Value;

use crate::support::{GATE, Server, column, folder, job, wait_for_gate};

const HISTORY: &str = "jobs/.flowgate/server/history.sqlite";

fn noted_then_gated() -> Sandbox {
    let note = r#"<step id="note" exec="sh"><arg>-c</arg><arg>echo once >> notes</arg></step>"#;
    let gated = job(&format!("{note}{}", GATE.replace("<step ", r#"<step after="note" "#)));
    folder(&[("j.xml", &gated), ("quick.xml", &job(r#"<step id="s" exec="echo"><arg>hello</arg></step>"#))])
}

/// The line break keeps a script that starts with a comment from being taken for a flag.
fn sqlite(sandbox: &Sandbox, script: &str) {
    fs::create_dir_all(sandbox.path(HISTORY).parent().unwrap()).unwrap();
    assert!(Command::new("sqlite3").arg(sandbox.path(HISTORY)).arg(format!("\n{script}")).status().unwrap().success());
}

#[test]
fn after_kill_9_the_run_is_marked_and_nothing_is_lost() {
    let sandbox = noted_then_gated();
    let server = Server::start(&sandbox, &[]);
    let quick = server.start_run("quick", Value::Null);
    let before = server.ended(&quick, "succeeded");
    let id = server.start_run("j", Value::Null);
    let gate = wait_for_gate(&sandbox, 1)[0];
    server.wait_for(&format!("/api/runs/{id}"), |run| run["steps"][1]["status"] == "running");
    let processes = [children_of(server.id()), vec![gate]].concat();
    server.stop("KILL");
    wait_until("the run's processes have ended", || processes.iter().all(|&process| !is_alive(process)));

    let server = Server::start(&sandbox, &[]);
    assert!(!server.greeting.contains("token"));
    assert_eq!(server.get(&format!("/api/runs/{quick}")), before);
    assert!(server.log(&quick).contains("hello"));
    assert_eq!(column(&server.ended(&id, "interrupted")["steps"], "/status"), ["succeeded", "interrupted"]);
    sandbox.write("jobs/open", "");
    server.ended(&server.post(&format!("/api/runs/{id}/resume"), Value::Null).succeeds()["id"], "succeeded");
    assert_eq!(sandbox.read("jobs/notes"), "once\n");
}

#[test]
fn a_job_waits_for_a_process_that_has_outlived_its_server() {
    let sandbox = noted_then_gated();
    let server = Server::start(&sandbox, &[]);
    server.start_run("j", Value::Null);
    wait_for_gate(&sandbox, 1);
    let waiting = server.start_run("j", Value::Null);
    let survivor = children_of(server.id())[0];
    signal(survivor, "STOP");
    server.stop("KILL");

    let server = Server::start(&sandbox, &[]);
    server.ended(&server.start_run("quick", Value::Null), "succeeded");
    let status = server.get(&format!("/api/runs/{waiting}"))["status"].clone();
    signal(survivor, "CONT");
    assert_eq!(status, "queued");
    assert!(sandbox.read("server.log").contains("the process of run 1 is still there"));
    sandbox.write("jobs/open", "");
    server.ended(&waiting, "succeeded");
}

#[test]
fn a_signal_stops_the_runs_first() {
    let sandbox = noted_then_gated();
    let server = Server::start(&sandbox, &[]);
    let id = server.start_run("j", Value::Null);
    let gate = wait_for_gate(&sandbox, 1)[0];
    assert_eq!(server.stop("TERM"), Some(143));
    assert!(!is_alive(gate));
    let run = Server::start(&sandbox, &[]).ended(&id, "interrupted");
    assert_eq!(column(&run["steps"], "/status"), ["succeeded", "cancelled"]);
}

#[test]
fn a_start_that_cannot_work_says_why() {
    let (sandbox, other) = (folder(&[]), folder(&[]));
    let server = Server::start(&sandbox, &[]);
    sandbox.flowgate(&["serve", "jobs", "--listen", "0"]).exits(2, &["another server is serving jobs"]);
    other.flowgate(&["serve", "missing"]).exits(2, &["missing is not a folder"]);
    other.flowgate(&["serve", "jobs", "--listen", &server.address]).exits(2, &["cannot listen on", "--listen"]);
    assert!(Server::start(&other, &[]).greeting.contains("#token="), "the failed start used up the first token");
    assert!(other.flowgate(&["serve", "--help"]).stdout.contains("[default: 127.0.0.1:8642]"));
}

#[test]
fn a_history_that_is_newer_or_damaged_is_refused_and_left_alone() {
    let sandbox = folder(&[]);
    sqlite(&sandbox, "PRAGMA user_version = 99");
    let newer = sandbox.read_bytes(HISTORY);
    for (history, phrase) in [(newer, "a newer Flowgate"), (vec![b'x'; 5_000], "not a database")] {
        sandbox.write(HISTORY, &history);
        sandbox.flowgate(&["serve", "jobs", "--listen", "0"]).exits(2, &["history.sqlite", phrase]);
        assert!(sandbox.read_bytes(HISTORY) == history);
    }
}

#[test]
fn a_history_of_version_1_opens() {
    let sandbox = noted_then_gated();
    sqlite(&sandbox, include_str!("history-1.sql"));
    sandbox.write("token", "fg_of_version_1");
    let server = Server::start(&sandbox, &["--retention", "1000years"]);
    assert_eq!(server.get("/api/me")["role"], "admin");
    assert_eq!(column(&server.get("/api/runs/1")["steps"], "/status"), ["succeeded", "failed"]);
    assert!(server.log(&1.into()).contains("gate"));
    sandbox.write("jobs/open", "");
    let run = server.ended(&server.post("/api/runs/1/resume", Value::Null).succeeds()["id"], "succeeded");
    assert_eq!(column(&run["steps"], "/reused"), ["true", "false"]);
}

#[test]
fn old_runs_are_forgotten_with_their_logs() {
    let sandbox = noted_then_gated();
    let server = Server::start(&sandbox, &["--retention", "1s"]);
    let [old, latest] = [(); 2].map(|()| server.start_run("quick", Value::Null));
    server.ended(&latest, "succeeded");
    server.wait_for("/api/runs", |page| column(&page["runs"], "/id") == [latest.to_string()]);
    server.call("GET", &format!("/api/runs/{old}/log"), Value::Null).refuses(404, "older than the history");
    let mut count = Command::new("sqlite3");
    count.arg(sandbox.path(HISTORY)).arg("SELECT run FROM log_lines UNION SELECT run FROM reports");
    assert_eq!(count.output().unwrap().stdout, b"2\n");
}
