//! The scheduler on a clock that the test moves, with a real history and real job files.

use std::time::Duration;

use flowgate_engine::Catalog;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

use super::*;
use crate::Plugins;
use crate::folder::Folder;
use crate::history::retention::Retention;
use crate::history::{Trigger, statistics};

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);

struct World {
    served: TempDir,
    history: History,
    folder: Folder,
    scheduler: Scheduler,
    now: Moment,
    /// Whether a run stays in progress until [`World::end_runs`].
    runs_linger: bool,
    most_runs: usize,
}

impl World {
    fn new(now: &str, inside_job: &str) -> Self {
        let (served, now) = (TempDir::new().unwrap(), now.parse().unwrap());
        let (history, folder) =
            (History::open(served.path()).unwrap(), Folder::new(served.path().canonicalize().unwrap(), true));
        let scheduler = Scheduler::recover(&history, &folder.contents(), 8, now).unwrap();
        let mut world = Self { served, history, folder, scheduler, now, runs_linger: false, most_runs: 8 };
        world.write_job("j", inside_job);
        world
    }

    fn write_job(&mut self, name: &str, inside: &str) {
        let job =
            format!(r#"<job overdue="30m"><webhook url="http://127.0.0.1/"/>{inside}<step id="s" exec="true"/></job>"#);
        std::fs::write(self.served.path().join(format!("{name}.xml")), job).unwrap();
        let plugins =
            Plugins { folders: vec![], find: Box::new(|| Ok(Catalog::default())), to_json: |_| Default::default() };
        self.folder.refresh(&plugins);
        self.tick();
    }

    fn tick(&mut self) -> Tick {
        let tick = self.scheduler.tick(&self.history, &self.folder.contents(), &[], self.now).unwrap();
        if !self.runs_linger && !tick.starts.is_empty() {
            self.end_runs(RunStatus::Succeeded);
        }
        tick
    }

    fn end_runs(&mut self, status: RunStatus) {
        let (contents, ending) = (self.folder.contents(), Ending { error: None, ..Ending::with(status, "") });
        let end = |database: &Connection| {
            runs::running(database)?.iter().try_for_each(|run| finish(database, &contents, run, &ending, self.now))
        };
        self.history.write(end).unwrap();
        self.tick();
    }

    /// Wakes when the scheduler asks to, as the server does.
    fn pass(&mut self, time: Duration) {
        let end = self.now.plus(time);
        while self.now < end {
            self.now = self.tick().next_at.unwrap_or(end).min(end);
        }
        self.tick();
    }

    fn set_clock(&mut self, time: &str) {
        self.now = time.parse().unwrap();
        self.tick();
    }

    fn restart_after(&mut self, time: Duration) {
        self.now = self.now.plus(time);
        self.history = History::open(self.served.path()).unwrap();
        self.scheduler = Scheduler::recover(&self.history, &self.folder.contents(), self.most_runs, self.now).unwrap();
        self.tick();
    }

    fn ask(&mut self, job: &str, trigger: Trigger, count: usize, params: &[(&str, &str)]) {
        let contents = self.folder.contents();
        let params = params.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        let order = Order::new(&contents.jobs[job].job, "ann", params, &Catalog::default()).unwrap();
        self.scheduler.request(&self.history, &order, trigger, &vec![self.now; count], self.now).unwrap();
    }

    fn all_runs(&self) -> Vec<Run> {
        self.history.read(|database| database.all("SELECT * FROM runs ORDER BY date, id", [], runs::run)).unwrap()
    }

    /// Such as `03-29T01:00 succeeded`, or `03-29T01:00 missed 3`.
    fn runs(&self) -> Vec<String> {
        let count = |run: &Run| if run.missed > 0 { format!(" {}", run.missed) } else { String::new() };
        self.all_runs()
            .iter()
            .map(|run| format!("{} {}{}", &run.date.to_string()[5..16], run.status, count(run)))
            .collect()
    }

    fn alerts(&self) -> Vec<String> {
        let sql = "SELECT body ->> 'event' FROM alerts ORDER BY id";
        self.history.read(|database| database.all(sql, [], |row| row.get(0))).unwrap()
    }
}

fn succeeded(times: &[&str]) -> Vec<String> {
    times.iter().map(|time| format!("{time} succeeded")).collect()
}

const HALF_PAST_TWO: &str = r#"<schedule cron="30 2 * * *" zone="Europe/Prague"/>"#;

#[test]
fn a_time_that_spring_skips_runs_when_the_gap_ends() {
    let mut world = World::new("2026-03-28T00:00:00Z", HALF_PAST_TWO);
    world.pass(HOUR * 72);
    assert_eq!(world.runs(), succeeded(&["03-28T01:30", "03-29T01:00", "03-30T00:30"]));
}

#[test]
fn a_time_that_autumn_repeats_runs_once_even_with_a_restart_between() {
    let mut world = World::new("2026-10-24T00:00:00Z", HALF_PAST_TWO);
    world.pass(HOUR * 25);
    world.restart_after(MINUTE * 10);
    world.pass(HOUR * 46);
    assert_eq!(world.runs(), succeeded(&["10-24T00:30", "10-25T00:30", "10-26T01:30"]));
}

#[test]
fn an_hourly_job_runs_every_real_hour_through_both_changes() {
    for (midnight, hours) in [("2026-03-08T05:00:00Z", 23), ("2026-11-01T04:00:00Z", 25)] {
        let mut world = World::new(midnight, r#"<schedule cron="0 * * * *" zone="America/New_York"/>"#);
        let expected: Vec<_> = (1..=hours).map(|hour| world.now.plus(HOUR * hour)).collect();
        world.pass(HOUR * hours);
        assert_eq!(world.all_runs().iter().map(|run| run.date).collect::<Vec<_>>(), expected);
    }
}

fn hourly(missed: &str) -> World {
    World::new("2026-06-01T00:10:00Z", &format!(r#"<schedule every="1h" missed="{missed}"/>"#))
}

#[test]
fn times_missed_while_stopped_are_recorded_or_made_up() {
    for (missed, expected) in [
        ("skip", vec!["06-01T01:00 missed 3".into()]),
        ("last", vec!["06-01T01:00 missed 2".into(), "06-01T03:00 succeeded".into()]),
        ("all", succeeded(&["06-01T01:00", "06-01T02:00", "06-01T03:00"])),
    ] {
        let mut world = hourly(missed);
        world.restart_after(HOUR * 3);
        world.restart_after(MINUTE);
        assert_eq!(world.runs(), expected, "{missed}");
        assert!(world.all_runs().iter().all(|run| run.missed > 0 || run.trigger == Trigger::CatchUp));
        assert_eq!(world.alerts().len(), usize::from(missed != "all"));
    }
}

#[test]
fn a_quick_restart_across_a_scheduled_time_misses_nothing() {
    let mut world = hourly("skip");
    world.restart_after(MINUTE * 50 + Duration::from_secs(20));
    assert_eq!(world.runs(), succeeded(&["06-01T01:00"]));
}

#[test]
fn a_long_run_is_never_overlapped() {
    for (missed, expected) in [
        ("skip", &["06-01T01:00 running", "06-01T02:00 missed 3"][..]),
        ("last", &["06-01T01:00 running", "06-01T02:00 missed 2", "06-01T04:00 queued"]),
        ("all", &["06-01T01:00 running", "06-01T02:00 queued", "06-01T03:00 queued", "06-01T04:00 queued"]),
    ] {
        let mut world = hourly(missed);
        world.runs_linger = true;
        world.pass(HOUR * 4);
        assert_eq!(world.runs(), expected, "{missed}");
    }
}

#[test]
fn a_scheduled_run_waits_behind_one_that_was_asked_for() {
    let mut world = hourly("skip");
    world.runs_linger = true;
    world.ask("j", Trigger::Manual, 1, &[]);
    world.pass(HOUR);
    world.end_runs(RunStatus::Succeeded);
    assert_eq!(world.runs(), ["06-01T00:10 succeeded", "06-01T01:00 running"]);
}

#[test]
fn a_clock_that_is_set_back_repeats_no_run() {
    let mut world = World::new("2026-06-01T00:00:00Z", HALF_PAST_TWO);
    world.pass(HOUR);
    world.set_clock("2026-05-31T20:00:00Z");
    world.restart_after(MINUTE);
    world.pass(HOUR * 30);
    assert_eq!(world.runs(), succeeded(&["06-01T00:30", "06-02T00:30"]));
}

#[test]
fn a_clock_that_was_years_ahead_does_not_stall_the_schedule() {
    let mut world = hourly("skip");
    world.set_clock("2036-06-01T00:10:00Z");
    world.set_clock("2026-06-01T01:10:00Z");
    world.pass(HOUR);
    assert_eq!(world.runs(), ["06-01T01:00 missed 87672", "06-01T02:00 succeeded"]);
}

#[test]
fn a_pause_survives_a_restart_and_is_not_made_up() {
    let mut world = hourly("all");
    let pause = |world: &World, is_paused| {
        world.history.write(|database| timetable::set_paused(database, "j", is_paused, world.now)).unwrap();
    };
    pause(&world, true);
    world.pass(HOUR);
    world.restart_after(HOUR);
    world.pass(HOUR);
    pause(&world, false);
    world.pass(HOUR);
    assert_eq!(world.runs(), succeeded(&["06-01T04:00"]));
}

#[test]
fn a_new_schedule_starts_now_and_a_broken_job_misses_its_runs() {
    let mut world = hourly("all");
    world.pass(MINUTE * 45);
    world.write_job("j", r#"<schedule every="20m" missed="all"/>"#);
    world.pass(MINUTE * 10);
    world.write_job("j", "<schedule");
    world.pass(HOUR);
    assert_eq!(world.runs(), ["06-01T01:00 succeeded", "06-01T01:20 missed 3"]);
    assert_eq!(world.alerts(), ["overdue"]);
}

#[test]
fn runs_past_the_limit_wait_and_a_backfill_gives_way() {
    let mut world = World::new("2026-06-01T00:00:00Z", "");
    ["k", "l"].into_iter().for_each(|job| world.write_job(job, ""));
    (world.most_runs, world.runs_linger) = (2, true);
    world.restart_after(MINUTE);
    world.ask("j", Trigger::Backfill, 2, &[]);
    ["k", "k", "l"].into_iter().for_each(|job| world.ask(job, Trigger::Manual, 1, &[]));
    world.tick();
    for expected in [&["k", "l"][..], &["j", "k"], &["j"], &[]] {
        let mut running: Vec<_> = world.history.read(runs::running).unwrap().into_iter().map(|run| run.job).collect();
        running.sort();
        assert_eq!(running, expected);
        world.end_runs(RunStatus::Succeeded);
    }
}

#[test]
fn each_failure_recovery_and_overdue_run_raises_one_alert() {
    let mut world = World::new("2026-06-01T00:00:00Z", "");
    world.runs_linger = true;
    world.ask("j", Trigger::Manual, 1, &[]);
    world.pass(MINUTE * 29);
    assert!(world.alerts().is_empty());
    world.pass(MINUTE * 2);
    world.pass(HOUR);
    world.restart_after(MINUTE);
    world.ask("j", Trigger::Manual, 5, &[]);
    world.tick();
    use RunStatus::{Cancelled, Failed, Succeeded};
    [Failed, Cancelled, Succeeded, Succeeded, Cancelled].into_iter().for_each(|status| world.end_runs(status));
    assert_eq!(world.alerts(), ["overdue", "failure", "failure", "recovery"]);
}

#[test]
fn a_waiting_run_outlasts_a_restart_unless_it_has_a_secret() {
    let mut world = World::new("2026-06-01T00:00:00Z", r#"<param name="key" default="" secret="true"/>"#);
    world.ask("j", Trigger::Manual, 1, &[("key", "hunter2")]);
    world.ask("j", Trigger::Manual, 1, &[]);
    world.restart_after(MINUTE);
    world.tick();
    assert_eq!(world.runs(), ["06-01T00:00 interrupted", "06-01T00:00 succeeded"]);
}

#[test]
fn retention_spares_the_latest_run_the_active_ones_and_the_totals() {
    let mut world = hourly("skip");
    world.pass(HOUR * 6);
    let keep = |world: &World, hours, runs| {
        Retention { age: HOUR * hours, runs }.apply(&world.history, world.now).unwrap();
        world.runs()
    };
    assert_eq!(keep(&world, 4, 100).len(), 4);
    assert_eq!(keep(&world, 4, 2), succeeded(&["06-01T05:00", "06-01T06:00"]));
    world.runs_linger = true;
    world.pass(HOUR);
    assert_eq!(keep(&world, 0, 1), ["06-01T06:00 succeeded", "06-01T07:00 running"]);
    assert_eq!(world.history.read(|database| statistics::totals(database, "j")).unwrap()[0].runs, 6);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_scheduled_time_is_accounted_for_once(
        missed in prop::sample::select(vec!["skip", "last", "all"]),
        happenings in prop::collection::vec((0..3, 1..200u32), 1..12),
    ) {
        let mut world = hourly(missed);
        let start = world.now;
        world.runs_linger = true;
        for (what, minutes) in happenings {
            match what {
                0 => world.pass(MINUTE * minutes),
                1 => world.restart_after(MINUTE * minutes),
                _ => world.end_runs(RunStatus::Succeeded),
            }
            prop_assert!(world.history.read(runs::running).unwrap().len() <= 1);
        }
        let runs = world.all_runs();
        let hours = |moment: Moment| moment.0 / 3_600_000;
        prop_assert_eq!(runs.iter().map(|run| run.missed.max(1)).sum::<i64>(), hours(world.now) - hours(start));
        prop_assert!(runs.windows(2).all(|pair| pair[0].date < pair[1].date));
    }
}
