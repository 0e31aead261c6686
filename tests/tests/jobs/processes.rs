//! Signals, timeouts and deaths: no step outlives its job.

use std::io::{BufRead, BufReader, Write};
use std::process::Child;

use flowgate_tests::Sandbox;
use flowgate_tests::processes::{children_of, is_alive, signal, wait_until};
use serde_json::json;

use crate::support::{Supervised, call, shell, statuses, with_job};

const ENDLESS: &str = r#"<task><reader id="in" type="generate" count="1000000" rate="10"/>
  <writer id="out" type="csv" from="in" path="endless.csv"/></task>"#;

/// A job whose task, program and the program's own child go on until they are stopped.
fn endless_job(attributes: &str) -> Sandbox {
    with_job(&format!(
        r#"<job {attributes}><step id="task">{ENDLESS}</step>{}
          <step id="later" task="write.xml" after="task"/><step id="alert" task="write.xml" on-failure="task, program"/></job>"#,
        shell("program", "", "sleep 600 & echo $! > pid.new; mv pid.new pid; wait"),
    ))
}

/// Waits until all is running, and returns the processes.
fn family_of(sandbox: &Sandbox, job: &Child) -> Vec<u32> {
    wait_until("the steps run", || {
        sandbox.path("pid").exists() && sandbox.path(".endless.csv.flowgate-staged").exists()
    });
    [children_of(job.id()), vec![sandbox.read("pid").trim().parse().unwrap()]].concat()
}

fn assert_all_end(sandbox: &Sandbox, processes: &[u32]) {
    wait_until("the steps have ended", || !processes.iter().copied().any(is_alive));
    assert!(!sandbox.path("endless.csv").exists() && !sandbox.path("out").exists());
}

#[test]
fn a_signal_stops_every_step_and_starts_no_handler() {
    for (name, status) in [("INT", 130), ("TERM", 143)] {
        let sandbox = endless_job("");
        let job = sandbox.command(&["run", "job.xml"]).spawn().unwrap();
        let family = family_of(&sandbox, &job);
        signal(job.id(), name);
        let report = sandbox.outcome(job.wait_with_output().unwrap()).exits(status, &["cancelled by SIG"]).report;
        assert_eq!(report["status"], "cancelled");
        assert_eq!(statuses(&report), "task cancelled, program cancelled, later skipped, alert skipped");
        assert_all_end(&sandbox, &family);
    }
}

#[test]
fn the_steps_die_with_a_killed_job() {
    let sandbox = endless_job("");
    let mut job = sandbox.command(&["run", "job.xml"]).spawn().unwrap();
    let family = family_of(&sandbox, &job);
    job.kill().unwrap();
    job.wait().unwrap();
    assert_all_end(&sandbox, &family);
}

#[test]
fn a_killed_job_resumes_after_the_steps_that_it_finished() {
    let last = shell("b", r#"after="a""#, "[ -e killed ] || { touch killed; kill -9 $PPID; sleep 600; }");
    let sandbox = with_job(&format!(r#"<job><step id="a" task="write.xml"/>{last}</job>"#));
    assert_eq!(call(&sandbox, "run job.xml --report run.json").status, None);
    assert_eq!(call(&sandbox, "run job.xml --resume").succeeds().report["steps"][0]["carried_over"], true);
    assert_eq!(sandbox.read("out/rows.csv"), "0\n");
}

#[test]
fn a_timeout_fails_the_job() {
    for (attribute, command) in
        [(r#"timeout="300ms""#, "run job.xml"), (r#"timeout="1h""#, "run job.xml --timeout 300ms")]
    {
        let report = call(&endless_job(attribute), command).exits(1, &["`job` timed out after 300ms"]).report;
        assert_eq!(report["status"], "failed");
        assert!(statuses(&report).ends_with("later skipped, alert skipped"));
    }
}

#[test]
fn a_program_that_ignores_the_request_to_stop_is_killed() {
    let sandbox = with_job(&format!("<job>{}</job>", shell("a", r#"timeout="500ms""#, "trap '' TERM; sleep 600")));
    call(&sandbox, "run job.xml").exits(1, &["`sh` timed out after 500ms"]);
}

#[test]
fn a_job_never_overlaps_itself() {
    let script = "mkdir inside || exit 1; until [ -e go ]; do sleep 0.02; done; rmdir inside";
    let sandbox = with_job(&format!("<job>{}</job>", shell("a", "", script)));
    let start = |report| sandbox.command(&["run", "job.xml", "--report", report]).spawn().unwrap();
    let mut first = start("first.json");
    wait_until("the first runs", || sandbox.path("inside").exists());
    let mut second = start("second.json");
    let mut log = BufReader::new(second.stderr.take().unwrap()).lines();
    assert!(log.next().unwrap().unwrap().contains("waiting for another run"));
    call(&sandbox, "run job.xml --resume").exits(2, &["the job is running"]);
    call(&sandbox, "run job.xml --timeout 100ms").exits(1, &["timed out"]);
    sandbox.write("go", "");
    assert!(first.wait().unwrap().success() && second.wait().unwrap().success());
}

#[test]
fn a_supervisor_sees_progress_and_cancels_by_word_or_by_going_away() {
    for says_so in [true, false] {
        let sandbox = endless_job("");
        let mut run = Supervised::start(&sandbox, "job.xml", json!({}));
        assert_eq!(run.until("job")["report"]["status"], "running");
        let progress = run.until("progress");
        assert_eq!((&progress["step"], &progress["report"]["queues"][0]["from"]), (&json!("task"), &json!("in")));
        let family = family_of(&sandbox, &run.process);
        if says_so {
            writeln!(run.process.stdin.as_ref().unwrap(), "cancel").unwrap();
        } else {
            drop(run.process.stdin.take());
        }
        let (status, report) = run.finish();
        assert_eq!((status, &report["status"]), (143, &json!("cancelled")));
        assert!(run.events.iter().any(|event| event["event"] == "log" && event["step"] == "program"));
        assert_all_end(&sandbox, &family);
    }
}

#[test]
fn a_supervisor_can_run_one_step_and_gets_no_rows_among_the_events() {
    let sandbox = with_job(
        r#"<job><step id="a" exec="false"/><step id="n" job="inner.xml" after="a"><param name="rows" value="${n}"/></step></job>"#,
    );
    let task = r#"<task><reader id="in" type="generate" count="${rows}"/><writer id="out" type="csv" from="in" path="-"/></task>"#;
    sandbox.write("inner.xml", format!(r#"<job><step id="b">{task}</step></job>"#));
    let (status, report) =
        Supervised::start(&sandbox, "job.xml", json!({"step": "n/b", "params": {"n": "7"}})).finish();
    assert_eq!(
        (status, statuses(&report), &report["steps"][0]["rows_out"]),
        (0, "n succeeded [b succeeded]".into(), &json!(7))
    );
    assert_eq!(Supervised::start(&sandbox, "job.xml", json!({"step": "n"})).finish().0, 2);
}

#[test]
fn a_live_report_counts_a_wait_that_has_not_ended() {
    let sandbox = Sandbox::new(&["flow", "relational"]);
    sandbox.write(
        "task.xml",
        r#"<task>
  <reader id="slow" type="generate" count="100000" rate="100"/>
  <transformer id="sorted" type="sort" from="slow" key="n"/>
  <writer id="out" type="trash" from="sorted"/>
</task>"#,
    );
    let mut run = Supervised::start(&sandbox, "task.xml", json!({}));
    let mut reports = std::iter::repeat_with(|| run.until("progress")["report"].take());
    let report = reports.find(|report| report["nodes"][0]["rows_out"].as_u64() > Some(100)).unwrap();
    assert_eq!(report["phases"][0]["bottleneck"], "slow");
    assert!(report["nodes"][2]["waiting_for_input_seconds"].as_f64() > Some(0.0));
    drop(run.process.stdin.take());
    run.process.wait().unwrap();
}
