//! One task in parts: every row arrives once or not at all, and nothing staged is left.

use flowgate_tests::databases::{Database, Kind};
use flowgate_tests::processes::{signal, wait_until};

use crate::pool::{Pool, Process, RATE, SOON_LOST, numbers};
use crate::temporal::Temporal;

const ROWS: u32 = 6000;

/// An append to a table and to a file, on two quick agents and one that never finishes its part.
struct Load {
    run: Process,
    slow: Process,
    _others: [Process; 2],
    target: Database,
    pool: Pool,
}

impl Load {
    fn in_mid_partition(mut pool: Pool) -> Self {
        let target = Database::new(Kind::Postgres);
        target.sql("create table t (n bigint); insert into t values (-1)");
        pool.sandbox.set_variable("TARGET", &target.url());
        pool.write("in.csv", numbers(ROWS));
        pool.write("out.csv", "n\n");
        pool.task(&format!(
            r#"<connection id="c" url="${{env:TARGET}}"/>
            <reader id="in" type="csv" path="in.csv" {RATE}><schema><field name="n" type="int64"/></schema></reader>
            <writer id="table" type="postgres" from="in" connection="c" table="t"/>
            <writer id="file" type="csv" from="in" path="out.csv" append="true"/>"#
        ));
        let slow = pool.slow_agent("slow");
        let run = pool.start(&["task.xml", "--partitions", "6", SOON_LOST]);
        run.wait_for(" rows, ");
        let others = ["b", "c"].map(|name| pool.agent(name, &[]));
        wait_until("the other parts are staged", || {
            others.iter().map(|agent| agent.log().matches("task succeeded").count()).sum::<usize>() >= 5
        });
        Self { run, slow, _others: others, target, pool }
    }
}

#[track_caller]
fn assert_holds(pool: &Pool, target: &Database, rows: u32) {
    let counted = target.sql("select count(*), count(distinct n) from t where n >= 0");
    assert_eq!(counted.trim(), format!("{rows}|{rows}"));
    assert_eq!(pool.read("out.csv"), numbers(rows));
    assert_eq!(target.sql("select tablename from pg_tables where schemaname = 'public'").trim(), "t");
    pool.assert_holds_only(&["in.csv", "out.csv", "task.xml"]);
}

#[test]
fn an_agent_is_killed_in_mid_partition() {
    let load = Load::in_mid_partition(Pool::new());
    load.slow.signal("KILL");
    let outcome = load.run.finish().exits(0, &["agent `slow` was lost"]);
    assert_eq!(outcome.report["warnings"].as_array().map(Vec::len), Some(1));
    assert_eq!(outcome.counts("table")[1], u64::from(ROWS));
    assert_holds(&load.pool, &load.target, ROWS);
}

#[test]
fn a_machine_is_paused_past_its_timeout_and_goes_on() {
    let load = Load::in_mid_partition(Pool::new());
    let family = load.slow.family();
    family.iter().for_each(|&process| signal(process, "STOP"));
    let outcome = load.run.finish();
    family.iter().rev().for_each(|&process| signal(process, "CONT"));
    outcome.succeeds();
    load.slow.wait_for("was cut off");
    assert_holds(&load.pool, &load.target, ROWS);
}

#[test]
fn the_server_is_restarted() {
    let load = Load::in_mid_partition(Pool::on(Temporal::start(true)));
    load.pool.temporal.crash();
    wait_until("the part has given up", || load.slow.family().len() == 1);
    load.slow.signal("KILL");
    load.pool.temporal.start_again();
    load.run.finish().succeeds();
    assert_holds(&load.pool, &load.target, ROWS);
}

#[test]
fn a_step_outlasts_a_short_restart_of_the_server() {
    let pool = Pool::on(Temporal::start(true));
    let agent = pool.agent("a", &[]);
    let script = "echo >> started; until [ -e open ]; do sleep 0.05; done";
    pool.write("job.xml", format!(r#"<job><step id="s" exec="sh"><arg>-c</arg><arg>{script}</arg></step></job>"#));
    let run = pool.start(&["job.xml", "--heartbeat-timeout", "5m"]);
    pool.wait_for_file("started");
    pool.temporal.crash();
    pool.write("open", "");
    agent.wait_for("job succeeded");
    pool.temporal.start_again();
    run.finish().succeeds();
    assert_eq!(pool.read("started"), "\n");
}

#[test]
fn the_run_is_cancelled() {
    let load = Load::in_mid_partition(Pool::new());
    load.pool.cluster(&["cancel", &load.run.run_id()]).succeeds();
    assert_eq!(load.run.finish().report["status"], "cancelled");
    assert_holds(&load.pool, &load.target, 0);
}

#[test]
fn a_part_that_fails_stops_the_others_and_a_graph_that_cannot_split_is_refused() {
    let pool = Pool::new();
    let _agents = pool.three_agents();
    let reader = r#"<reader id="in" type="csv" path="in.csv"><schema><field name="n" type="int64"/></schema></reader>"#;
    pool.write("in.csv", numbers(300) + "bad\n");
    pool.task(&format!(r#"{reader}<writer id="out" type="csv" from="in" path="out.csv"/>"#));
    pool.submit(&["task.xml", "--partitions", "4"]).exits(1, &["line 302", "bad"]);
    pool.task(&format!(
        r#"{reader}<transformer id="ordered" type="sort" from="in" key="n"/>
        <writer id="out" type="csv" from="ordered" path="out.csv"/>"#
    ));
    pool.submit(&["task.xml", "--partitions", "4"]).exits(2, &["`ordered`"]);
    pool.assert_holds_only(&["in.csv", "task.xml"]);
}

#[test]
fn every_source_that_can_split_gives_the_rows_of_a_local_run() {
    let (mut pool, postgres) = (Pool::new(), Database::new(Kind::Postgres));
    postgres.sql("create table t as select generate_series(0, 2999) as n");
    pool.sandbox.set_variable("SOURCE", &postgres.url());
    let _agents = pool.three_agents();
    let schema = r#"<schema id="s"><field name="n" type="int64" width="6"/></schema>"#;
    pool.write("in.csv", numbers(3000));
    (0..5).for_each(|file| pool.write(&format!("many/{file}.csv"), numbers(file * 100)));
    let writers = [
        r#"type="fixed" path="in.txt" schema="s""#,
        r#"type="jsonl" path="in.jsonl""#,
        r#"type="parquet" path="in.parquet" row-group-rows="250""#,
        r#"type="sqlite" connection="file" table="t" create="true""#,
    ];
    let writers: String =
        writers.iter().zip(0..).map(|(it, id)| format!(r#"<writer id="w{id}" from="in" {it}/>"#)).collect();
    let head =
        format!(r#"{schema}<connection id="file" url="sqlite:in.db"/><connection id="server" url="${{env:SOURCE}}"/>"#);
    pool.run(&format!(r#"<task>{head}<reader id="in" type="csv" path="in.csv" schema="s"/>{writers}</task>"#))
        .succeeds();

    for reader in [
        r#"type="csv" path="in.csv" line-field="line""#,
        r#"type="csv" path="many/*.csv" file-field="file""#,
        r#"type="fixed" path="in.txt" schema="s""#,
        r#"type="jsonl" path="in.jsonl""#,
        r#"type="parquet" path="in.parquet""#,
        r#"type="generate" count="3000""#,
        r#"type="sqlite" connection="file" table="t" split-by="n""#,
        r#"type="postgres" connection="server" table="t" split-by="n""#,
    ] {
        let task = format!(
            r#"<task>{head}<reader id="in" {reader}/><writer id="out" type="csv" from="in" path="out.csv"/></task>"#
        );
        let local = pool.run(&task).succeeds();
        let rows = pool.read("out.csv");
        pool.write("out.csv", "");
        let remote = pool.submit(&["task.xml", "--partitions", "3"]).succeeds();
        assert!(pool.read("out.csv") == rows, "{reader}");
        assert_eq!(["in", "out"].map(|id| remote.counts(id)), ["in", "out"].map(|id| local.counts(id)), "{reader}");
        assert_eq!(remote.report["committed"], local.report["committed"]);
    }
}

#[test]
fn an_agent_lost_while_it_publishes_an_append_leaves_the_run_in_doubt_even_if_that_is_cancelled() {
    let started = [false, true].map(|is_cancelled| {
        let (pool, target) = (Pool::new(), Database::new(Kind::Sqlite));
        target.sql("create table t (n integer)");
        pool.task(&format!(
            r#"<connection id="c" url="{}"/><reader id="in" type="generate" count="4"/>
            <writer id="load" type="sqlite" from="in" connection="c" table="t" stage-in="folder"/>"#,
            target.url()
        ));
        let reader = target.hold("begin; select count(*) from t");
        let doomed = pool.agent("doomed", &["--label", "x"]);
        let run = pool.start(&["task.xml", "--partitions", "2", "--label", "x", SOON_LOST]);
        let id = run.run_id();
        wait_until("it commits", || pool.temporal.history(&id).contains("venture"));
        wait_until("that is on record", || pool.files().iter().any(|file| file.contains("decision")));
        doomed.signal("KILL");
        (run, pool.agent("bystander", &[]), reader, target, pool, is_cancelled)
    });
    for (run, _bystander, reader, _target, pool, is_cancelled) in started {
        let id = run.run_id();
        wait_until("the agent is lost", || pool.temporal.history(&id).contains("TIMEOUT_TYPE_HEARTBEAT"));
        drop(reader);
        if is_cancelled {
            pool.cluster(&["cancel", &id, "--detach"]).succeeds();
            wait_until("it is winding up", || pool.temporal.history(&id).contains("discard"));
        }
        let _other = pool.agent("other", &["--label", "x"]);
        assert_eq!(run.finish().exits(1, &["in doubt"]).report["in_doubt"], true);
        pool.assert_holds_only(&["task.xml"]);
    }
}
