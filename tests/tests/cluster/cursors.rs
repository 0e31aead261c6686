//! Cursors follow a task from agent to agent.

use flowgate_tests::databases::{Database, Kind};

use crate::pool::{Pool, RATE, SOON_LOST, numbers};

struct Feed {
    pool: Pool,
    source: Database,
}

impl Feed {
    fn new() -> Self {
        let (pool, source) = (Pool::new(), Database::new(Kind::Sqlite));
        source.sql("create table t (n integer primary key)");
        pool.task(&format!(
            r#"<connection id="c" url="{}"/>
            <reader id="in" type="sqlite" connection="c" table="t" cursor="n" split-by="n" {RATE}/>
            <writer id="out" type="csv" from="in" path="out.csv" append="true"/>"#,
            source.url()
        ));
        Self { pool, source }
    }

    fn grow_to(&self, rows: u32) {
        let values: Vec<_> = (0..rows).map(|n| format!("({n})")).collect();
        self.source.sql(&format!("insert or ignore into t values {}", values.join(",")));
    }
}

#[test]
fn each_run_goes_on_from_the_last_whichever_agent_ran_it() {
    let feed = Feed::new();
    let pool = &feed.pool;
    let _agents = ["a", "b"].map(|name| pool.agent(name, &["--label", name]));
    feed.grow_to(2);
    pool.flowgate(&["run", "task.xml"]).succeeds();
    let local = pool.read(".flowgate/task.xml.cursors.json");
    let runs: [&[&str]; 4] = [&["--label=a"], &["--label=b"], &["--partitions=2"], &["--label=a"]];
    for (rows, flags) in (4..).step_by(2).zip(runs) {
        feed.grow_to(rows);
        assert_eq!(pool.submit(&["task.xml", "--dry-run"]).succeeds().counts("in")[0], 2);
        pool.submit(&[&["task.xml"], flags].concat()).succeeds();
        assert_eq!(pool.read("out.csv"), numbers(rows));
    }
    assert_eq!(pool.read(".flowgate/task.xml.cursors.json"), local);

    let shown = pool.cluster(&["cursor", "show", "./task.xml"]).succeeds().stdout;
    assert!(shown.contains(" 9 "), "{shown}");
    // Enough uses for the workflow that keeps them to start a new history.
    (0..100).for_each(|_| assert_eq!(pool.cluster(&["cursor", "show", "task.xml"]).stdout, shown));
    pool.cluster(&["cursor", "reset", "task.xml"]).exits(0, &["reset 1 cursor"]);
    pool.write("job.xml", r#"<job><step id="s" task="task.xml"/></job>"#);
    assert_eq!(pool.submit(&["job.xml"]).succeeds().counts("s/in")[0], 10);
    assert_eq!(pool.submit(&["task.xml"]).succeeds().counts("in")[0], 0);
}

#[test]
fn runs_take_turns_with_a_cursor_also_when_an_agent_is_lost() {
    let feed = Feed::new();
    let pool = &feed.pool;
    feed.grow_to(500);
    let doomed = pool.slow_agent("doomed");
    let first = pool.start(&["task.xml", SOON_LOST]);
    pool.wait_for_file(".out.csv.flowgate-staged");
    // With one slot, the run that waits must make way for the one that has the cursor.
    let other = pool.agent("other", &[]);
    let second = pool.start(&["task.xml"]);
    other.wait_for("waiting for another run to finish with its cursor");
    pool.cluster(&["cursor", "reset", "task.xml"]).exits(1, &["a run is using"]);
    doomed.signal("KILL");
    assert_eq!([first, second].map(|run| run.finish().succeeds().counts("in")[0]), [500, 0]);
    assert_eq!(pool.read("out.csv"), numbers(500));
}
