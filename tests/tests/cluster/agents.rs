//! Slots, labels and draining.

use flowgate_tests::processes::wait_until;
use serde_json::json;

use crate::pool::Pool;

/// A step that notes its start, and goes on until the file `open` exists.
fn gate(id: &str, attributes: &str) -> String {
    let script = format!("touch {id}.started; until [ -e open ]; do sleep 0.05; done");
    format!(r#"<step id="{id}" exec="sh" {attributes}><arg>-c</arg><arg>{script}</arg></step>"#)
}

#[test]
fn a_step_runs_only_where_all_its_labels_are() {
    let pool = Pool::new();
    let _agents = [
        pool.agent("plain", &[]),
        pool.agent("eu", &["--label", "eu"]),
        pool.agent("both", &["--label", "eu, oracle"]),
    ];
    wait_until("all are listed", || pool.json(&["agents"]).as_array().unwrap().len() == 3);
    let listed = &pool.json(&["agents"])[0];
    assert_eq!(
        [&listed["name"], &listed["slots"], &listed["labels"]],
        [&json!("both"), &json!(1), &json!(["eu", "oracle"])]
    );

    let steps: String = (0..4).map(|n| format!(r#"<step id="s{n}" exec="true" labels="oracle, eu"/>"#)).collect();
    pool.write("job.xml", format!("<job>{steps}</job>"));
    let report = pool.submit(&["job.xml"]).succeeds().report;
    (0..4).for_each(|n| assert_eq!(report["steps"][n]["attempts"][0]["agent"], "both"));

    pool.task(r#"<reader id="in" type="generate" count="1"/>"#);
    assert_eq!(pool.submit(&["task.xml", "--label", "oracle"]).succeeds().report["agent"], "both");
    let run = pool.start(&["task.xml", "--label", "asia"]);
    run.wait_for("waiting for a free agent");
    let _late = pool.agent("late", &["--label", "asia"]);
    assert_eq!(run.finish().succeeds().report["agent"], "late");
}

#[test]
fn the_queues_of_an_agent_share_its_slots() {
    let pool = Pool::new();
    let _agent = pool.agent("a", &["--label", "eu"]);
    pool.write("held.xml", format!("<job>{}</job>", gate("held", r#"labels="eu""#)));
    let held = pool.start(&["held.xml"]);
    pool.wait_for_file("held.started");
    pool.task(r#"<reader id="in" type="generate" count="1"/>"#);
    let run = pool.start(&["task.xml"]);
    let id = run.run_id();
    wait_until("it has been handed back", || {
        pool.temporal.ask(&["workflow", "describe", "--workflow-id", &id]).to_string().contains("the agent is full")
    });
    let _other = pool.agent("b", &[]);
    assert_eq!(run.finish().succeeds().report["agent"], "b");
    pool.write("open", "");
    held.finish().succeeds();
}

#[test]
fn an_agent_drains_on_sigterm() {
    let pool = Pool::new();
    let agent = pool.agent("a", &["--slots", "2"]);
    pool.write("job.xml", format!("<job>{}</job>", gate("first", "")));
    let first = pool.start(&["job.xml"]);
    pool.wait_for_file("first.started");
    agent.signal("TERM");
    wait_until("it is draining", || pool.json(&["agents"])[0]["state"] == "draining");

    pool.write("later.xml", format!("<job>{}</job>", gate("later", "")));
    let later = pool.start(&["later.xml"]);
    later.run_id();
    pool.write("open", "");
    agent.finish().exits(0, &["has left the pool"]);
    first.finish().succeeds();
    assert!(!pool.path("later.started").exists());
    wait_until("it is gone", || pool.json(&["agents"]) == json!([]));

    let _next = pool.agent("b", &[]);
    assert_eq!(later.finish().succeeds().report["steps"][0]["attempts"][0]["agent"], "b");
}
