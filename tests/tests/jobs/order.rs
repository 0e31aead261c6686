//! The order of steps, on random jobs with random outcomes and a fake clock.

use std::collections::BTreeMap;
use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use flowgate_engine::{Problem, Status};
use flowgate_jobs::{Attempt, Exec, Flow, Job, JobReport, Order, Step, StepReport, Work};
use flowgate_plugin_api::ErrorClass;
use flowgate_tests::seeded;
use proptest::collection::vec;
use proptest::prelude::*;

const START: DateTime<Utc> = DateTime::UNIX_EPOCH;

fn leaf(id: &str) -> Step {
    Step::new(id, Work::Exec(Exec::new("true")))
}

/// Each step links only to some that were made before it, and then the steps are shuffled.
fn any_job(depth: u32) -> BoxedStrategy<Job> {
    let nested =
        if depth == 0 { Just(None).boxed() } else { proptest::option::weighted(0.2, any_job(depth - 1)).boxed() };
    let steps = vec((vec(0..8u8, 6), 0..3u32, nested), 1..7).prop_map(|drafts| {
        let steps = drafts.into_iter().enumerate().map(|(position, (links, retries, nested))| {
            let mut step = leaf(&format!("s{position}"));
            let linked = |kinds: &[u8]| {
                (0..position).filter(|&it| kinds.contains(&links[it])).map(|it| format!("s{it}")).collect()
            };
            (step.after, step.on_failure, step.retries) = (linked(&[0, 1]), linked(&[2]), retries);
            step.work = nested.map_or(step.work, |job: Job| Work::Job { path: "nested.xml".into(), job: job.into() });
            step
        });
        steps.collect::<Vec<_>>()
    });
    (steps.prop_shuffle(), 1..4usize)
        .prop_map(|(steps, parallel)| {
            let mut job = Job::new("job");
            (job.steps, job.parallel) = (steps, parallel);
            job
        })
        .boxed()
}

struct Trace {
    report: JobReport,
    /// Each start, with the second at which it came.
    starts: Vec<(String, i64)>,
}

/// `dice` choose which attempt ends next and how: below 6 it succeeds, at 6 it fails, and above that transiently.
fn drive(job: &Job, mut flow: Flow, dice: &[u8], cancel_after: Option<usize>) -> Trace {
    let (mut dice, mut now) = (dice.iter().copied().cycle(), START);
    let (mut running, mut starts, mut ends) = (BTreeMap::new(), Vec::new(), 0);
    loop {
        let is_cancelled = cancel_after.is_some_and(|after| ends >= after);
        if is_cancelled {
            flow.cancel("cancelled");
        }
        for order in flow.advance(now) {
            match order {
                Order::Start { step, .. } => {
                    assert!(!is_cancelled, "{step} started after the cancellation");
                    assert_may_start(&flow.report(), &step);
                    starts.push((step.clone(), now.timestamp()));
                    assert!(running.insert(step, false).is_none(), "a step overlaps itself");
                }
                Order::Stop { step, .. } => assert_eq!(running.insert(step, true), Some(false)),
            }
        }
        assert_within_limits(job, "", &running);
        assert!(running.len() <= job.most_at_once());
        assert!(!is_cancelled || running.values().all(|&is_stopping| is_stopping));
        if flow.is_over() {
            assert!(running.is_empty() && flow.wake_at().is_none());
            return Trace { report: flow.report(), starts };
        } else if running.is_empty() {
            now = flow.wake_at().filter(|&time| time > now).expect("the flow is stuck");
            continue;
        }
        let step = running.keys().nth(usize::from(dice.next().unwrap()) % running.len()).unwrap().clone();
        let attempt = match (running.remove(&step).unwrap(), dice.next().unwrap()) {
            (true, _) => Attempt::cancelled("stopped"),
            (_, ..6) => Attempt::succeeded(),
            (_, 6) => Attempt::failed(&Problem::new(ErrorClass::Data, "bad")),
            _ => Attempt::failed(&Problem::new(ErrorClass::Transient, "busy")),
        };
        ends += 1;
        flow.finish(&step, attempt, now);
    }
}

fn assert_within_limits(job: &Job, prefix: &str, running: &BTreeMap<String, bool>) {
    assert!(running.keys().filter(|step| step.starts_with(prefix)).count() <= job.parallel);
    for step in &job.steps {
        if let Work::Job { job, .. } = &step.work {
            assert_within_limits(job, &format!("{prefix}{}/", step.id), running);
        }
    }
}

fn assert_may_start(report: &JobReport, path: &str) {
    let mut steps = &report.steps;
    for id in path.split('/') {
        let step = steps.iter().find(|step| step.id == id).unwrap();
        assert!(is_called_for(step, steps), "{path} started too early");
        steps = &step.steps;
    }
}

/// The rule as the manual states it.
fn is_called_for(step: &StepReport, siblings: &[StepReport]) -> bool {
    let find = |id: &String| siblings.iter().find(|other| other.id == *id).unwrap();
    let has_ended = |other: &StepReport| {
        other.status != Status::Running && (other.status != Status::Skipped || other.reason.is_some())
    };
    step.after.iter().all(|id| find(id).status == Status::Succeeded)
        && step.on_failure.iter().all(|id| has_ended(find(id)))
        && (step.on_failure.is_empty() || step.on_failure.iter().any(|id| find(id).status == Status::Failed))
}

fn assert_settled(status: Status, steps: &[StepReport]) {
    assert_eq!(status == Status::Failed, steps.iter().any(|step| step.status == Status::Failed));
    for step in steps {
        assert_eq!(step.status != Status::Skipped, is_called_for(step, steps), "{step:?}");
        if !step.steps.is_empty() && step.status != Status::Skipped {
            assert_settled(step.status, &step.steps);
        }
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn exactly_the_steps_that_are_called_for_run(job in any_job(2), dice in vec(0..10u8, 31)) {
        let Trace { report, starts } = drive(&job, Flow::new(&job, START), &dice, None);
        assert_settled(report.status, &report.steps);
        for (step, spec) in report.steps.iter().zip(&job.steps).filter(|(step, _)| step.status != Status::Skipped) {
            let (last, earlier) = step.attempts.split_last().unwrap();
            prop_assert!(earlier.iter().all(|attempt| attempt.transient));
            prop_assert!(earlier.len() <= spec.retries as usize);
            prop_assert!(!last.transient || earlier.len() == spec.retries as usize);
        }
        let skeleton = serde_json::from_str(&serde_json::to_string(&job.skeleton()).unwrap()).unwrap();
        prop_assert_eq!(drive(&job, Flow::new(&skeleton, START), &dice, None).starts, starts);
    }

    #[test]
    fn a_resumed_run_does_the_rest_and_nothing_twice(job in any_job(2), dice in vec(0..10u8, 31), cancel_after in proptest::option::of(0..6usize)) {
        let first = drive(&job, Flow::new(&job, START), &dice, cancel_after).report;
        let first = JobReport::from_json(&serde_json::to_vec(&first).unwrap()).unwrap();
        let second = drive(&job, Flow::resume(&job, &first, START), &[0], None);
        prop_assert_eq!(second.report.status, Status::Succeeded);
        let succeeded = |path: &str| first.step(path).unwrap().status == Status::Succeeded;
        let mut wanted: Vec<_> = drive(&job, Flow::new(&job, START), &[0], None).starts.into_iter().map(|it| it.0).filter(|path| !succeeded(path)).collect();
        let mut started: Vec<_> = second.starts.into_iter().map(|it| it.0).collect();
        wanted.sort();
        started.sort();
        prop_assert_eq!(started, wanted);
    }
}

#[test]
fn the_wait_doubles_up_to_a_quarter_of_an_hour() {
    let mut step = leaf("a");
    (step.retries, step.backoff) = (5, Duration::from_secs(200));
    let job = Job::new("job").with(step);
    let seconds: Vec<_> = drive(&job, Flow::new(&job, START), &[9], None).starts.iter().map(|it| it.1).collect();
    assert_eq!(seconds, [0, 200, 600, 1400, 2300, 3200]);
}

#[test]
fn a_nested_job_that_times_out_is_handled_by_its_parent() {
    let mut nested = Step::new("n", Work::Job { path: "n.xml".into(), job: Job::new("n").with(leaf("slow")).into() });
    nested.timeout = Some(Duration::from_secs(60));
    let mut handler = leaf("alert");
    handler.on_failure.push("n".into());
    let mut flow = Flow::new(&Job::new("job").with(nested).with(handler), START);
    flow.advance(START);
    let deadline = START + TimeDelta::minutes(1);
    assert_eq!(flow.wake_at(), Some(deadline));
    assert_eq!(
        flow.advance(deadline),
        [Order::Stop { step: "n/slow".into(), reason: "`n` timed out after 1m".into() }]
    );
    flow.finish("n/slow", Attempt::cancelled("stopped"), deadline);
    assert!(matches!(&flow.advance(deadline)[..], [Order::Start { step, .. }] if step == "alert"));
}

#[test]
fn a_cycle_built_in_code_fails_instead_of_hanging() {
    let mut step = leaf("a");
    step.after.push("a".into());
    let job = Job::new("job").with(step).with(leaf("b"));
    let Trace { report, starts } = drive(&job, Flow::new(&job, START), &[0], None);
    assert!(starts.is_empty() && report.error.unwrap().contains("a -> a"));
}
