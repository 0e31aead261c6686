//! Lists of files, row groups, and sources that change.

use std::fs;

use flowgate_tests::{InParts, Sandbox, checkout};

use crate::{numbers, same_as_local, sandbox, task};

const OUT: &str = r#"<writer id="out" type="csv" from="in" path="out/rows.csv"/>"#;

fn convert(sandbox: &Sandbox, rows: u32, target: &str, options: &[&str]) {
    sandbox.write("seed.csv", numbers(rows));
    sandbox.flowgate(&[&["copy", "seed.csv", target], options].concat()).succeeds();
}

fn reader(kind: &str, path: &str) -> String {
    format!(r#"<reader id="in" type="{kind}" path="{path}" file-field="file" line-field="line"/>{OUT}"#)
}

#[test]
fn every_file_reader_shares_out_its_files() {
    let kinds = [("csv", "csv.gz"), ("jsonl", "jsonl.zst"), ("json", "json"), ("excel", "xlsx"), ("arrow", "arrow")];
    for (kind, ending) in kinds.into_iter().chain([("parquet", "parquet"), ("dbf", "dbf")]) {
        let (sandbox, first) = (sandbox(), format!("in/a.{ending}"));
        match kind {
            "dbf" => sandbox.write(&first, fs::read(checkout().join("tests/fixtures/office/chinese.dbf")).unwrap()),
            _ => convert(&sandbox, 50, &first, &[]),
        }
        for name in ["b", "c", "d"] {
            sandbox.write(&format!("in/{name}.{ending}"), sandbox.read_bytes(&first));
        }
        let parts = same_as_local(&sandbox, &reader(kind, "in/*"), 2);
        assert!(parts[0] > 0 && parts[0] == parts[1], "{kind}: {parts:?}");
    }
}

#[test]
fn a_compressed_file_stays_whole() {
    let sandbox = sandbox();
    convert(&sandbox, 500, "in.csv.gz", &[]);
    assert_eq!(same_as_local(&sandbox, &reader("csv", "in.csv.gz"), 3), [0, 500, 0]);
}

#[test]
fn large_and_small_files_are_cut_where_the_parts_meet() {
    let sandbox = sandbox();
    [("a", 3), ("b", 900), ("c", 0), ("d", 300)]
        .iter()
        .for_each(|(name, rows)| sandbox.write(&format!("in/{name}.csv"), numbers(*rows)));
    let parts = same_as_local(&sandbox, &reader("csv", "in/*.csv"), 5);
    assert!(parts.iter().all(|rows| (200..300).contains(rows)), "{parts:?}");
}

#[test]
fn parquet_is_cut_between_row_groups() {
    let sandbox = sandbox();
    convert(&sandbox, 6000, "in.parquet", &["--write", "row-group-rows=500"]);
    let parts = same_as_local(&sandbox, &reader("parquet", "in.parquet"), 3);
    assert!(parts.iter().all(|rows| rows % 500 == 0 && (1500..=2500).contains(rows)), "{parts:?}");
}

#[test]
fn generate_is_split_and_no_files_are_no_rows() {
    assert_eq!(
        same_as_local(&sandbox(), &format!(r#"<reader id="in" type="generate" count="10"/>{OUT}"#), 3),
        [3, 3, 4]
    );
    let none = r#"<reader id="in" type="csv" path="in/*" if-missing="empty"><schema><field name="n" type="int8"/></schema></reader>"#;
    assert_eq!(same_as_local(&sandbox(), &format!("{none}{OUT}"), 2), [0, 0]);
}

#[test]
fn a_file_that_changes_or_goes_after_the_split_fails_its_parts() {
    let sandbox = sandbox();
    sandbox.write("in.csv", numbers(100));
    let run = InParts::new(&sandbox, &task(&reader("csv", "in.csv")));
    run.split(2).succeeds();
    sandbox.write("in.csv", numbers(101));
    let outcome = run.attempt(1).exits(1, &["in.csv has changed or gone since the source was split"]);
    assert_eq!(outcome.report["problems"][0]["class"], "data");
    fs::remove_file(sandbox.path("in.csv")).unwrap();
    run.attempt(2).exits(1, &["in.csv has changed or gone"]);
    run.discard();
}

#[test]
fn move_to_takes_what_was_read_and_only_at_publication() {
    let sandbox = sandbox();
    ["in/b.csv", "in/c.csv", "keys.csv"].iter().for_each(|name| sandbox.write(name, numbers(50)));
    let nodes = r#"<reader id="in" type="csv" path="in/*.csv" move-to="done"/>
        <reader id="keys" type="csv" path="keys.csv" move-to="done"/>
        <transformer id="known" type="hash-join" from="in, keys" on="n"/>
        <writer id="out" type="csv" from="known" path="out.csv"/>"#;
    let run = InParts::new(&sandbox, &task(nodes));
    run.split(3).succeeds();
    sandbox.write("in/a.csv", "other\n1\n");
    let tokens = run.stage(3);
    assert_eq!(sandbox.files(), ["in/a.csv", "in/b.csv", "in/c.csv", "keys.csv", "task.xml"]);
    let outcome = run.publish(&tokens).succeeds();
    assert_eq!((outcome.counts("out")[1], outcome.report["warnings"].to_string()), (100, "[]".into()));
    run.discard();
    assert_eq!(sandbox.files(), ["done/b.csv", "done/c.csv", "done/keys.csv", "in/a.csv", "out.csv", "task.xml"]);
}

#[test]
fn a_limit_in_a_later_phase_keeps_the_source_in_place() {
    let sandbox = sandbox();
    sandbox.write("in.csv", numbers(50));
    let nodes = r#"<reader id="in" type="csv" path="in.csv" move-to="done"/>
        <phase number="1"><transformer id="few" type="limit" from="in" rows="2"/>
        <writer id="out" type="csv" from="few" path="-"/></phase>"#;
    assert_eq!(InParts::new(&sandbox, &task(nodes)).run(2).succeeds().stdout, numbers(2));
    assert_eq!(sandbox.files(), ["in.csv", "task.xml"]);
}
