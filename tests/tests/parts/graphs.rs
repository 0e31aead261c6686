//! What survives splitting gives the local result, and the rest is refused.

use flowgate_tests::{InParts, Sandbox};

use crate::{numbers, same_as_local, sandbox, task};

const IN: &str = r#"<reader id="in" type="generate" count="100"/>"#;
const OUT: &str = r#"<writer id="out" type="csv" from="it" path="out/rows.csv"/>"#;
const KEYS: &str = r#"<reader id="keys" type="csv" path="keys.csv" max-rejects="1">
    <schema><field name="n" type="int64"/><field name="name" type="string"/></schema></reader>"#;

fn with_keys() -> Sandbox {
    let sandbox = sandbox();
    sandbox.write("keys.csv", "n,name\n99,z\n3,a\nbad,b\n50,m\n3,b\n500,far\n");
    sandbox
}

#[test]
fn nodes_that_take_rows_one_by_one_run_in_the_parts() {
    let nodes = r#"
        <transformer id="kept" type="filter" from="in" where="n % 7 > 0"/>
        <transformer id="more" type="reformat" from="kept" keep="true"><field name="m" expr="1000 / (n % 10)"/></transformer>
        <transformer id="side" type="switch" from="more"><case when="n % 2 = 0"/></transformer>
        <transformer id="twice" type="copy" from="side"/>
        <transformer id="named" type="value-map" from="twice" field="m" into="name" unmapped="keep"><map from="500" to="half"/></transformer>
        <transformer id="chosen" type="select" from="named" fields="name, n"/>
        <transformer id="it" type="partition" from="chosen" key="n"/>
        <writer id="other" type="jsonl" from="it:1" path="out/other.jsonl"/>
        <writer id="odd" type="csv" from="side:unmatched" path="out/odd.csv.gz"/>
        <writer id="bad" type="csv" from="more:rejected" path="out/bad.csv"/>
        <writer id="unused" type="trash" from="twice:1"/>
        <writer id="enough" type="assert" from="in" min-rows="100" that="n >= 0"/>"#;
    assert_eq!(same_as_local(&sandbox(), &format!("{IN}{nodes}{OUT}"), 4), [25; 4]);
}

#[test]
fn every_file_writer_ends_up_as_after_a_local_run() {
    let sandbox = sandbox();
    let writers = r#"<transformer id="it" type="reformat" from="in" keep="true"><field name="k" expr="n % 3"/></transformer>
        <writer id="a" type="parquet" from="it" path="out/a.parquet"/>
        <writer id="b" type="json" from="it" path="out/b.json"/>
        <writer id="c" type="csv" from="it" path="out/{k}.csv"/>
        <writer id="d" type="csv" from="it" path="-"/>
        <writer id="e" type="fixed" from="in" path="out/e.txt"><schema><field name="n" type="int64" width="3"/></schema></writer>"#;
    same_as_local(&sandbox, &format!("{IN}{writers}"), 3);
    for (kind, path) in [("excel", "rows.xlsx"), ("arrow", "rows.arrow")] {
        let writer = format!(r#"<writer id="out" type="{kind}" from="in" path="{path}"/>"#);
        InParts::new(&sandbox, &task(&format!("{IN}{writer}"))).run(3).succeeds();
        assert_eq!(sandbox.flowgate(&["copy", path, "-"]).succeeds().stdout, numbers(100));
    }
}

#[test]
fn a_hash_join_splits_its_left_side_and_reads_its_right_once() {
    for kind in ["inner", "left", "semi", "anti"] {
        let nodes = format!(
            r#"<transformer id="sorted" type="sort" from="keys" key="name desc"/>
               <transformer id="it" type="hash-join" from="in, sorted" on="n" kind="{kind}"/>
               <writer id="bad" type="csv" from="keys:rejected" path="out/bad.csv"/>"#
        );
        assert_eq!(same_as_local(&with_keys(), &format!("{IN}{KEYS}{nodes}{OUT}"), 2), [50, 50], "{kind}");
    }
    let check = r#"<transformer id="it" type="check-foreign-key" from="in, keys" on="n"/>
        <writer id="bad" type="csv" from="it:rejected" path="out/bad.csv"/>"#;
    same_as_local(&with_keys(), &format!("{IN}{KEYS}{check}{OUT}"), 5);
}

#[test]
fn nodes_that_need_the_order_of_all_rows_keep_it() {
    let nodes = r#"<reader id="more" type="generate" count="7"/>
        <transformer id="both" type="concatenate" from="in, more"/>
        <transformer id="it" type="partition" from="both"/>
        <writer id="other" type="csv" from="it:1" path="out/other.csv"/>"#;
    same_as_local(&sandbox(), &format!("{IN}{nodes}{OUT}"), 3);
}

#[test]
fn rows_that_are_not_split_arrive_once_and_later_phases_see_all() {
    let nodes = r#"<reader id="few" type="inline"><schema><field name="n" type="int64"/></schema><rows>-1</rows></reader>
        <transformer id="both" type="gather" from="in, few"/>
        <writer id="apart" type="csv" from="few" path="out/few.csv"/>
        <phase number="1">
          <transformer id="it" type="sort" from="both" key="n desc"/>
          <reader id="again" type="csv" path="out/few.csv"/><writer id="shown" type="csv" from="again" path="-"/>"#;
    same_as_local(&sandbox(), &format!("{IN}{nodes}{OUT}</phase>"), 3);
}

#[test]
fn a_node_whose_result_would_change_is_refused_by_name() {
    let sandbox = with_keys();
    for node in [
        r#"type="sort" from="in" key="n">"#,
        r#"type="dedup" from="in" key="n">"#,
        r#"type="limit" from="in" rows="5">"#,
        r#"type="aggregate" from="in"><field name="total" expr="sum(n)"/>"#,
        r#"type="sql" from="in" query="select n from in0">"#,
        r#"type="merge" from="in, in" key="n">"#,
        r#"type="diff" from="in, in" key="n">"#,
        r#"type="merge-join" from="in, keys" on="n">"#,
        r#"type="hash-join" from="in, keys" on="n" kind="right">"#,
        r#"type="hash-join" from="in, keys" on="n" kind="full">"#,
    ] {
        let run =
            InParts::new(&sandbox, &task(&format!(r#"{IN}{KEYS}<transformer id="it" {node}</transformer>{OUT}"#)));
        run.split(2).exits(2, &["node `it`", "needs all the rows of `in` together"]);
        assert!(!run.has_staged_files());
    }
}

#[test]
fn a_task_with_nothing_to_split_is_refused_with_the_reason() {
    let sandbox = sandbox();
    let inline =
        r#"<reader id="it" type="inline"><schema><field name="n" type="int64"/></schema><rows>1</rows></reader>"#;
    let later = format!(r#"<phase number="1">{IN}<writer id="bin" type="trash" from="in"/></phase>"#);
    for (nodes, phrase) in [
        (inline.into(), "needs a reader that can split"),
        (format!("{inline}{later}"), "node `in`: only a reader of the first phase is split"),
        (
            format!(r#"{IN}<transformer id="it" type="hash-join" from="in, in" on="n"/>"#),
            "node `it`: it needs all the rows",
        ),
    ] {
        InParts::new(&sandbox, &task(&(nodes + OUT))).split(2).exits(2, &[phrase]);
    }
}

#[test]
fn limits_on_rows_are_judged_over_the_whole_run() {
    let sandbox = sandbox();
    // The first part has only bad rows, and the last has one.
    sandbox.write("in.csv", format!("n\n{}{}x\n", "x\n".repeat(6), "1\n".repeat(13)));
    let run = |limit: &str, more: &str| {
        let nodes = format!(
            r#"<reader id="it" type="csv" path="in.csv" {limit}><schema><field name="n" type="int8"/></schema></reader>
               <writer id="bad" type="csv" from="it:rejected" path="bad.csv" keep-on-failure="true"/>{OUT}{more}"#
        );
        InParts::new(&sandbox, &task(&nodes)).run(4)
    };
    run(r#"max-rejects="6""#, "").exits(1, &["7 rows were rejected in all parts together, and max-rejects is 6"]);
    assert_eq!(sandbox.read("bad.csv").lines().count(), 8);
    run(r#"max-rejects="30%""#, "").exits(1, &["7 of 20 rows were rejected"]);
    run("", r#"<writer id="enough" type="assert" from="it" min-rows="14"/>"#).exits(1, &["the input has 13 rows"]);
    assert!(!sandbox.path("out").exists());
    assert_eq!(run(r#"max-rejects="35%""#, "").succeeds().counts("it"), [20, 13, 7]);
}
