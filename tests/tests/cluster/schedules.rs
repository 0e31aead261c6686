//! A job's schedule as one of Temporal's.

use flowgate_tests::processes::wait_until;
use serde_json::Value;

use crate::pool::Pool;

fn write_job(pool: &Pool, schedule: &str) {
    pool.task(r#"<reader id="in" type="generate" count="1"/><writer id="out" type="csv" from="in" path="${to}/${date:HHmmss}.csv"/>"#);
    pool.write("job.xml", format!(r#"<job name="tick">{schedule}<step id="s" task="task.xml"/></job>"#));
}

fn describe(pool: &Pool) -> Value {
    pool.temporal.ask(&["schedule", "describe", "--schedule-id", &format!("{}:tick", pool.name)])
}

#[test]
fn a_schedule_runs_its_job_for_each_time_until_it_is_replaced_or_removed() {
    let pool = Pool::new();
    let _agent = pool.agent("a", &[]);
    write_job(&pool, r#"<schedule every="2s"/>"#);
    let runs_into = |folder: &str| {
        pool.files()
            .into_iter()
            .filter(|file| file.starts_with(&format!("{folder}/")) && file.ends_with(".csv"))
            .collect::<Vec<_>>()
    };
    assert!(pool.cluster(&["schedule", "job.xml", "-p", "to=old"]).succeeds().stdout.contains("is scheduled"));
    wait_until("it has run twice", || runs_into("old").len() >= 2);
    assert!(runs_into("old").iter().all(|file| file[4..10].parse::<u32>().unwrap() % 2 == 0), "{:?}", pool.files());

    assert!(pool.cluster(&["schedule", "job.xml", "-p", "to=new"]).succeeds().stdout.contains("replaced"));
    wait_until("the new one has run", || !runs_into("new").is_empty());
    wait_until("it is listed", || pool.cluster(&["schedule"]).succeeds().stdout.contains("tick  active"));
    pool.cluster(&["schedule", "--remove", "tick"]).succeeds();
    pool.cluster(&["schedule", "--remove", "tick"]).exits(2, &["has no schedule"]);
}

#[test]
fn a_cron_pattern_keeps_its_meaning() {
    let pool = Pool::new();
    // Far off, so that the times are known and nothing runs. The first of January 2098 is a Wednesday.
    for (pattern, expected) in [
        ("0 0 2 * * * 2098", ["2097-12-31T18:00:00Z", "2098-01-01T18:00:00Z", "2098-01-02T18:00:00Z"]),
        ("30 0 12 2 JAN SUN 2098", ["2098-01-02T04:00:30Z", "2098-01-05T04:00:30Z", "2098-01-12T04:00:30Z"]),
    ] {
        write_job(&pool, &format!(r#"<schedule cron="{pattern}" zone="Asia/Shanghai" missed="all"/>"#));
        pool.cluster(&["schedule", "job.xml", "-p", "to=out"]).succeeds();
        wait_until(pattern, || {
            describe(&pool)["info"]["futureActionTimes"].as_array().is_some_and(|times| times[..3] == expected)
        });
    }
    assert_eq!(describe(&pool)["schedule"]["policies"]["overlapPolicy"], "SCHEDULE_OVERLAP_POLICY_BUFFER_ALL");

    write_job(&pool, r#"<schedule cron="0 2 L * *"/>"#);
    pool.cluster(&["schedule", "job.xml"]).exits(2, &["Temporal has no L"]);
    write_job(&pool, "");
    pool.cluster(&["schedule", "job.xml"]).exits(2, &["has no <schedule>"]);
    write_job(&pool, r#"<schedule cron="soon"/>"#);
    pool.cluster(&["schedule", "job.xml"]).exits(2, &["`cron` is `soon`"]);
}
