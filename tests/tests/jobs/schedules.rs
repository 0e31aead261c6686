//! Schedules, on a fake clock.

use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use flowgate_jobs::{Job, Missed, Rule, Schedule, Skipped};
use flowgate_tests::seeded;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

const GRACE: Duration = Duration::from_secs(60);

fn at(time: &str) -> DateTime<Utc> {
    time.parse().unwrap()
}

fn cron(pattern: &str, zone: &str) -> Schedule {
    Schedule::new(Rule::Cron(pattern.into()), zone.parse().unwrap()).unwrap()
}

fn every(seconds: u64) -> Schedule {
    Schedule::new(Rule::Every(Duration::from_secs(seconds)), "UTC".parse().unwrap()).unwrap()
}

/// The next times, as the zone's clocks show them.
fn next(schedule: &Schedule, after: &str, count: usize) -> Vec<String> {
    let times = schedule.times_after(at(after)).take(count);
    times.map(|time| time.with_timezone(&schedule.zone).format("%d %H:%M%z").to_string()).collect()
}

#[test]
fn a_time_that_spring_skips_runs_when_the_gap_ends() {
    let after = "2026-03-28T12:00:00Z";
    assert_eq!(next(&cron("30 2 * * *", "Europe/Prague"), after, 2), ["29 03:00+0200", "30 02:30+0200"]);
    assert_eq!(
        next(&cron("30 2,14 * * *", "Europe/Prague"), after, 3),
        ["28 14:30+0100", "29 03:00+0200", "29 14:30+0200"]
    );
    assert_eq!(
        next(&cron("30 * * * *", "Europe/Prague"), "2026-03-29T00:00:00Z", 2),
        ["29 01:30+0100", "29 03:30+0200"]
    );
}

#[test]
fn a_time_that_autumn_repeats_runs_once() {
    let nightly = cron("30 2 * * *", "Europe/Prague");
    assert_eq!(next(&nightly, "2026-10-24T12:00:00Z", 2), ["25 02:30+0200", "26 02:30+0100"]);
    assert_eq!(next(&nightly, "2026-10-25T01:10:00Z", 1), ["26 02:30+0100"]);
    assert_eq!(
        next(&cron("30 * * * *", "Europe/Prague"), "2026-10-25T00:00:00Z", 2),
        ["25 02:30+0200", "25 02:30+0100"]
    );
}

#[test]
fn every_keeps_its_beat_whenever_it_is_asked() {
    assert_eq!(next(&every(900), "2026-12-24T10:07:31.5Z", 2), ["24 10:15+0000", "24 10:30+0000"]);
    assert_eq!(every(1).next_after(at("2026-12-24T10:00:00.999Z")), Some(at("2026-12-24T10:00:01Z")));
}

#[test]
fn missed_times_are_skipped_or_made_up() {
    let (last, now) = (at("2026-12-20T12:00:00Z"), at("2026-12-23T12:00:00Z"));
    let day = |day: u32| at(&format!("2026-12-{day}T02:00:00+08:00"));
    let due = |missed| {
        let mut schedule = cron("0 2 * * *", "Asia/Shanghai");
        schedule.missed = missed;
        let due = schedule.due(last, now, GRACE);
        (due.run, due.skipped)
    };
    assert_eq!(due(Missed::Skip), (vec![], Some(Skipped { first: day(21), last: day(23), count: 3 })));
    assert_eq!(due(Missed::Last), (vec![day(23)], Some(Skipped { first: day(21), last: day(22), count: 2 })));
    assert_eq!(due(Missed::All), (vec![day(21), day(22), day(23)], None));
}

#[test]
fn a_year_of_missed_seconds_is_counted_and_not_listed() {
    let mut schedule = every(1);
    schedule.missed = Missed::All;
    let due = schedule.due(at("2025-01-01T00:00:00Z"), at("2026-01-01T00:00:00Z"), GRACE);
    assert_eq!((due.run.len(), due.skipped.unwrap().count), (1_000, 365 * 86_400 - 1_000));
}

#[test]
fn a_back_fill_takes_the_days_of_the_zone() {
    let mut job = Job::new("job");
    let days = |job: &Job, from: &str, to: &str| job.backfill(from.parse().unwrap(), to.parse().unwrap());
    job.schedule = Some(cron("0 0 * * MON-FRI", "Asia/Shanghai"));
    assert_eq!(
        days(&job, "2026-12-25", "2026-12-28").unwrap(),
        [at("2026-12-24T16:00:00Z"), at("2026-12-27T16:00:00Z")]
    );
    assert!(days(&job, "2026-12-26", "2026-12-27").unwrap_err().message.contains("no scheduled time"));
    assert!(days(&job, "1900-01-01", "2100-01-01").unwrap_err().message.contains("limit of 10000"));
    // In Santiago that day starts at one o'clock.
    job.schedule = Schedule::new(Rule::Every(GRACE), "America/Santiago".parse().unwrap()).ok();
    assert_eq!(days(&job, "2026-09-06", "2026-09-06").unwrap(), [at("2026-09-06T01:00:00-03:00")]);
}

proptest! {
    #![proptest_config(seeded(300))]

    /// The clock jumps both ways, around a change of daylight saving.
    #[test]
    fn each_scheduled_time_is_run_or_skipped_exactly_once(
        pattern in select(vec!["30 2 * * *", "0 2,3 * * *", "15,45 1-3 * * *", "*/20 * * * *", "0 0 * * *", "0 */2 * * *", ""]),
        (zone, start) in select(vec![
            ("Europe/Prague", "2026-03-28T21:00:00Z"), ("Europe/Prague", "2026-10-24T21:00:00Z"),
            ("America/Santiago", "2026-09-06T00:00:00Z"), ("America/Santiago", "2026-04-05T00:00:00Z"),
            ("Australia/Lord_Howe", "2026-10-03T12:00:00Z"), ("Australia/Lord_Howe", "2026-04-04T12:00:00Z"),
        ]),
        missed in select(vec![Missed::Skip, Missed::Last, Missed::All]),
        jumps in vec(-2_000_000..6_000_000i64, 1..30),
    ) {
        let mut schedule = if pattern.is_empty() { every(700) } else { cron(pattern, zone) };
        schedule.missed = missed;
        let (mut last, mut now, mut handled) = (at(start), at(start), Vec::new());
        for jump in jumps {
            now += TimeDelta::milliseconds(jump);
            let due = schedule.due(last, now, GRACE);
            if let Some(Skipped { first, last, count }) = due.skipped {
                handled.extend(std::iter::successors(Some(first), |&time| schedule.next_after(time)).take(count as usize));
                prop_assert_eq!(handled.last(), Some(&last));
            }
            handled.extend(due.run);
            last = due.handled_until;
        }
        prop_assert_eq!(handled, schedule.times_after(at(start)).take_while(|&time| time <= last).collect::<Vec<_>>());
    }
}
