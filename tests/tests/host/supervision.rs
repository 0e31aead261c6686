//! Signals, kills and timeouts leave every target as it was, and nothing beside it.

use std::process::{Child, Stdio};

use flowgate_tests::Sandbox;
use flowgate_tests::processes::is_alive;

use crate::support::{assert_nothing_left, install_rust, is_staging, sandbox, signal, wait_until, worker_of};

const OLD: &str = "n\n-1\n";
const ENDLESS: &str = r#"<task>
  <reader id="numbers" type="generate" count="1000000000" rate="1000"/>
  <writer id="out" type="csv" from="numbers" path="out.csv" append="true"/>
  <writer id="kept" type="csv" from="numbers" path="new/folder/kept.csv" keep-on-failure="true"/>
</task>"#;

fn start(task: &str) -> (Sandbox, Child) {
    let sandbox = sandbox();
    install_rust(&sandbox, "misbehaving");
    sandbox.write("out.csv", OLD);
    sandbox.write("task.xml", task);
    let child = sandbox.command(&["run", "task.xml", "--plugin-dir", "plugins"]).stdin(Stdio::piped()).spawn().unwrap();
    wait_until("the append has begun", || {
        sandbox.path(".out.csv.flowgate-staged").metadata().is_ok_and(|file| file.len() > 0)
    });
    (sandbox, child)
}

#[track_caller]
fn assert_untouched(sandbox: &Sandbox) {
    assert_eq!(sandbox.read("out.csv"), OLD);
    assert!(!sandbox.path("new").exists());
    assert_nothing_left(sandbox);
}

#[test]
fn a_signal_cancels_the_run() {
    for (name, status) in [("INT", 130), ("TERM", 143)] {
        let (sandbox, child) = start(ENDLESS);
        signal(child.id(), name);
        let outcome = sandbox.outcome(child.wait_with_output().unwrap()).exits(status, &[&format!("SIG{name}")]);
        assert_eq!([&outcome.report["status"], &outcome.node("numbers")["status"]], ["cancelled"; 2]);
        assert_untouched(&sandbox);
    }
}

#[test]
fn a_signal_reaches_a_reader_that_waits_for_standard_input() {
    let reader = r#"<schema id="s"><field name="n"/></schema>
        <reader id="waiting" type="csv" path="-" schema="s" header="false" delimiter=","/></task>"#;
    let (sandbox, mut child) = start(&ENDLESS.replace("</task>", reader));
    let _open = child.stdin.take();
    signal(child.id(), "INT");
    let outcome = sandbox.outcome(child.wait_with_output().unwrap()).exits(130, &[]);
    assert_eq!(outcome.report["warnings"].to_string(), "[]");
}

#[test]
fn the_worker_cleans_up_and_dies_with_the_command_even_if_a_node_hangs() {
    let hanging = r#"<reader id="one" type="generate" count="1"/><writer id="odd" type="faulty" from="one" fault="hang"/></task>"#;
    let (sandbox, mut child) = start(&ENDLESS.replace("</task>", hanging));
    let worker = worker_of(&child);
    child.kill().unwrap();
    child.wait().unwrap();
    wait_until("the worker has died", || !is_alive(worker));
    assert_untouched(&sandbox);
}

#[test]
fn the_command_cleans_up_after_a_killed_worker() {
    let (sandbox, child) = start(ENDLESS);
    signal(worker_of(&child), "KILL");
    sandbox.outcome(child.wait_with_output().unwrap()).exits(1, &["SIGKILL", "`numbers` was running"]);
    assert_untouched(&sandbox);
}

#[test]
fn the_next_run_cleans_up_when_both_were_killed() {
    let (sandbox, mut child) = start(ENDLESS);
    let worker = worker_of(&child);
    signal(worker, "STOP");
    child.kill().unwrap();
    child.wait().unwrap();
    signal(worker, "KILL");
    wait_until("the worker has died", || !is_alive(worker));
    assert!(is_staging(&sandbox));
    sandbox.run(r#"<task><reader id="unrelated" type="generate" count="1"/></task>"#).succeeds();
    assert_untouched(&sandbox);
}

#[test]
fn a_timeout_fails_the_run_and_progress_is_logged_meanwhile() {
    let sandbox = sandbox();
    sandbox.write("out.csv", OLD);
    sandbox.run_with(ENDLESS, &["--timeout", "4s"]).exits(1, &["timed out after 4s", "rows/s"]);
    assert_untouched(&sandbox);
}
