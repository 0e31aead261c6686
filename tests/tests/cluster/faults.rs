//! Agents that are lost in the middle of a whole task.

use std::fs;
use std::process::Command;

use flowgate_tests::databases::{Database, Kind};
use flowgate_tests::processes::{signal, wait_until};

use crate::pool::{Pool, RATE, SOON_LOST, numbers};

const STAGED: &str = ".out.csv.flowgate-staged";

fn appending() -> Pool {
    let pool = Pool::new();
    pool.task(&format!(
        r#"<reader id="in" type="generate" count="500" {RATE}/>
        <writer id="out" type="csv" from="in" path="out.csv" append="true"/>"#
    ));
    pool
}

#[test]
fn a_task_whose_agent_is_killed_before_its_commit_runs_again() {
    let pool = appending();
    let doomed = pool.slow_agent("doomed");
    let run = pool.start(&["task.xml", SOON_LOST, "--retries", "0"]);
    pool.wait_for_file(STAGED);
    doomed.signal("KILL");
    let _other = pool.agent("other", &[]);
    let report = run.finish().succeeds().report;
    assert_eq!(report["warnings"][0], "agent `doomed` was lost, and its work was done again");
    assert_eq!(pool.read("out.csv"), numbers(500));
    pool.assert_holds_only(&["out.csv", "task.xml"]);
}

#[test]
fn the_task_of_a_paused_agent_lets_go_of_its_locks() {
    let pool = appending();
    let paused = pool.slow_agent("paused");
    let run = pool.start(&["task.xml", SOON_LOST]);
    pool.wait_for_file(STAGED);
    paused.signal("STOP");
    let _other = pool.agent("other", &[]);
    assert_eq!(run.finish().succeeds().report["agent"], "other");
    paused.signal("CONT");
    paused.wait_for("was cut off");
    assert_eq!(pool.read("out.csv"), numbers(500));
}

#[test]
fn an_attempt_that_wakes_after_its_timeout_commits_nothing() {
    let (pool, target) = (Pool::new(), Database::new(Kind::Postgres));
    target.sql("create table t (n text)");
    pool.task(
        r#"<connection id="c" url="${env:TARGET}"/>
        <reader id="in" type="csv" path="${env:IN}"><schema><field name="n" type="string"/></schema></reader>
        <writer id="out" type="postgres" from="in" connection="c" table="t"/>"#,
    );
    pool.write("in.csv", "n\nsecond\n");
    assert!(Command::new("mkfifo").arg(pool.path("pipe")).status().unwrap().success());
    let sleeper = pool.agent_with("sleeper", &[], &[("TARGET", &target.url()), ("IN", "pipe")]);
    let run = pool.start(&["task.xml", SOON_LOST]);
    let pipe = fs::File::options().write(true).open(pool.path("pipe")).unwrap();
    let family = sleeper.family();
    family.iter().for_each(|&process| signal(process, "STOP"));
    std::io::Write::write_all(&mut { pipe }, b"n\nfirst\n").unwrap();

    let _other = pool.agent_with("other", &[], &[("TARGET", &target.url()), ("IN", "in.csv")]);
    run.finish().succeeds();
    // The task's own process wakes first, and has all that it needs to commit.
    family.iter().rev().for_each(|&process| signal(process, "CONT"));
    sleeper.wait_for("was cut off");
    let others = "select count(*) from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()";
    wait_until("its session has ended", || target.sql(others).trim() == "0");
    assert_eq!(target.sql("select n from t").trim(), "second");
}

#[test]
fn an_agent_or_a_process_lost_while_it_commits_an_append_leaves_the_step_in_doubt() {
    for (is_agent, cause) in [(true, "in doubt: agent `doomed` was lost"), (false, "in doubt: it failed")] {
        let (pool, target) = (Pool::new(), Database::new(Kind::Sqlite));
        target.sql("create table t (n integer)");
        pool.task(&format!(
            r#"<connection id="c" url="{}"/><reader id="in" type="generate" count="3"/>
            <writer id="load" type="sqlite" from="in" connection="c" table="t"/>"#,
            target.url()
        ));
        let steps = r#"<step id="s" task="task.xml" retries="3"/><step id="next" exec="true" after="s"/>"#;
        pool.write("job.xml", format!("<job>{steps}</job>"));
        // A reader holds up SQLite's commit, and nothing before it.
        let _reader = target.hold("begin; select count(*) from t");
        let doomed = pool.agent("doomed", &[]);
        let run = pool.start(&["job.xml", SOON_LOST]);
        let id = run.run_id();
        wait_until("it commits", || pool.temporal.history(&id).contains("venture"));
        let family = doomed.family();
        signal(family[if is_agent { 0 } else { family.len() - 1 }], "KILL");
        let other = pool.agent("other", &[]);
        let report = run.finish().exits(1, &[cause, "check what became of: t (node `load`)"]).report;
        let attempts = report["steps"][0]["attempts"].as_array().unwrap();
        assert_eq!((attempts.len(), &attempts[0]["in_doubt"]), (1, &true.into()));
        assert_eq!(report["steps"][1]["status"], "skipped");
        assert!(!other.log().contains(&id), "{}", other.log());
    }
}

#[test]
fn only_what_comes_to_the_same_is_done_twice() {
    let table = |mode: &str| format!(r#"type="sqlite" connection="c" table="t" create="true" key="n" mode="{mode}""#);
    let cases = [
        (r#"type="csv" path="first.csv""#.into(), true),
        (table("upsert"), true),
        (r#"type="csv" path="first.csv" append="true""#.into(), false),
        (r#"type="csv" path="in.csv" in-place="true""#.into(), false),
    ];
    let started = cases.map(|(writer, is_repeatable): (String, bool)| {
        let pool = Pool::new();
        pool.write("in.csv", numbers(3));
        pool.task(&format!(
            r#"<connection id="c" url="sqlite:t.db"/>
            <reader id="in" type="csv" path="in.csv"/><writer id="first" from="in" {writer}/>
            <phase number="1"><reader id="more" type="generate" count="500" {RATE}/>
            <writer id="out" type="csv" from="more" path="out.csv"/></phase>"#
        ));
        let doomed = pool.slow_agent("doomed");
        let run = pool.start(&["task.xml", SOON_LOST]);
        pool.wait_for_file(STAGED);
        doomed.signal("KILL");
        (run, pool.agent("other", &[]), pool, writer, is_repeatable)
    });
    for (run, _other, pool, writer, is_repeatable) in started {
        let outcome = run.finish();
        assert_eq!(outcome.status, Some((!is_repeatable).into()), "{writer}: {}", outcome.stderr);
        assert_eq!((outcome.report["in_doubt"] != true, pool.path("out.csv").exists()), (is_repeatable, is_repeatable));
    }
}

#[test]
fn a_program_runs_again_only_if_its_step_has_retries() {
    let pool = Pool::new();
    let step = |id: &str, retries: u32| {
        let script = format!("[ -e {id} ] || {{ touch {id}; sleep 600; }}");
        format!(r#"<step id="{id}" exec="sh" retries="{retries}"><arg>-c</arg><arg>{script}</arg></step>"#)
    };
    pool.write("job.xml", format!("<job>{}{}</job>", step("once", 0), step("again", 1)));
    let doomed = pool.agent("doomed", &["--slots", "2"]);
    let run = pool.start(&["job.xml", SOON_LOST]);
    ["once", "again"].iter().for_each(|file| pool.wait_for_file(file));
    doomed.signal("KILL");
    let _other = pool.agent("other", &[]);
    let report = run.finish().exits(1, &["in doubt", "the program of step `once`"]).report;
    assert_eq!(report["steps"][1]["status"], "succeeded");
}
