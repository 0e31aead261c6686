//! One task in parts, through `flowgate part`. The database side is in `databases/in_parts.rs`.

mod extension;
mod graphs;
mod sources;
mod steps;
mod text_ranges;

use std::collections::BTreeMap;

use flowgate_tests::{InParts, Outcome, Sandbox};
use serde_json::Value;

fn sandbox() -> Sandbox {
    Sandbox::new(&["dbf", "excel", "flow", "json", "parquet", "relational", "sql", "text"])
}

fn task(nodes: &str) -> String {
    format!("<task>{nodes}</task>")
}

/// A file with the column `n`, from 0.
fn numbers(count: u32) -> String {
    (0..count).fold("n\n".into(), |text, n| format!("{text}{n}\n"))
}

/// Takes the files under `out/` away.
fn take_targets(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let names = sandbox.files().into_iter().filter(|name| name.starts_with("out/"));
    let files = names.map(|name| (name.clone(), sandbox.read_bytes(&name).escape_ascii().to_string())).collect();
    let _ = std::fs::remove_dir_all(sandbox.path("out"));
    files
}

/// What a report says of the rows.
fn rows_of(outcome: &Outcome) -> Vec<Value> {
    let keys = ["id", "status", "rows_in", "rows_out", "rows_rejected", "inputs", "outputs", "counters", "rejects"];
    let nodes = outcome.report["nodes"].as_array().unwrap().iter();
    nodes.map(|node| keys.iter().map(|&key| (key, node[key].clone())).collect()).collect()
}

/// Asserts that a run in parts writes the same bytes and reports the same rows as a local one, and says how many rows
/// the node `in` read in each part.
#[track_caller]
fn same_as_local(sandbox: &Sandbox, nodes: &str, count: u32) -> Vec<u64> {
    let local = sandbox.run(&task(nodes)).succeeds();
    let targets = take_targets(sandbox);
    let run = InParts::new(sandbox, &task(nodes));
    run.split(count).succeeds();
    let attempts: Vec<_> = (1..=count).map(|index| run.attempt(index).succeeds()).collect();
    assert_eq!(take_targets(sandbox), BTreeMap::new());
    let published = run.publish(&attempts.iter().map(|it| it.stdout.trim().into()).collect::<Vec<_>>()).succeeds();
    run.discard();
    assert_eq!(take_targets(sandbox), targets);
    assert_eq!(published.stdout, local.stdout);
    assert_eq!(rows_of(&published), rows_of(&local));
    assert_eq!(published.report["committed"], local.report["committed"]);
    assert_eq!(sandbox.temp_files(), [""; 0]);
    attempts.iter().map(|attempt| attempt.counts("in")[0]).collect()
}
