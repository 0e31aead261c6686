//! Cuts reports down to what Temporal takes. Ordinary ones pass whole.

use flowgate_engine::Status;
use flowgate_jobs::{Attempt, JobReport, StepReport};

use crate::submission::{MOST_BYTES, size_of};

/// A job's report holds each node and target several times over.
const MOST_ATTEMPT_BYTES: usize = MOST_BYTES / 5;
const FEW: usize = 100;

pub fn trim_attempt(mut attempt: Attempt) -> Attempt {
    if size_of(&attempt) > MOST_ATTEMPT_BYTES {
        attempt.committed.truncate(FEW);
        if let Some(report) = &mut attempt.report {
            report.warnings.push(format!("this report is cut to {FEW} nodes and targets, to fit into Temporal"));
            report.queues.clear();
            report.nodes.truncate(FEW);
            report.committed.truncate(FEW);
        }
    }
    attempt
}

/// Leaves out the list of all nodes, then the reports of the tasks that succeeded, then those of the others.
pub fn trim_report(mut report: JobReport) -> JobReport {
    let cuts: [fn(&mut JobReport); 3] = [
        |report| report.nodes.clear(),
        |report| abridge(&mut report.steps, |attempt| attempt.status == Status::Succeeded),
        |report| {
            abridge(&mut report.steps, |_| true);
            report.committed.truncate(FEW);
            report.problems.truncate(FEW);
            report.error = report.problems.first().map(ToString::to_string);
        },
    ];
    for cut in cuts {
        if size_of(&report) <= MOST_BYTES {
            break;
        }
        cut(&mut report);
    }
    report
}

fn abridge(steps: &mut [StepReport], is_dispensable: fn(&Attempt) -> bool) {
    for step in steps {
        for attempt in step.attempts.iter_mut().filter(|attempt| is_dispensable(attempt)) {
            (attempt.report, attempt.committed) = (None, Vec::new());
        }
        step.committed.truncate(FEW);
        abridge(&mut step.steps, is_dispensable);
    }
}

#[test]
fn a_large_report_keeps_every_step_and_the_details_of_its_failures() {
    use flowgate_jobs::{Flow, Job, Order, Step, Work};
    let step = |number| Step::new(&format!("s{number}"), Work::Task("task.xml".into()));
    let now = chrono::Utc::now();
    let mut flow = Flow::new(&(0..300).map(step).fold(Job::new("large"), Job::with), now);
    while !flow.is_over() {
        for order in flow.advance(now) {
            let Order::Start { step, .. } = order else { continue };
            let mut report = flowgate_engine::Report::starting(&step);
            report.warnings = vec!["w".repeat(100); 100];
            report.end(if step == "s7" { Status::Failed } else { Status::Succeeded }, Vec::new());
            flow.finish(&step, Attempt::of_task(report), now);
        }
    }
    let report = trim_report(flow.report());
    assert!(size_of(&flow.report()) > MOST_BYTES && size_of(&report) <= MOST_BYTES);
    let detailed = report.steps.iter().filter(|step| step.attempts[0].report.is_some());
    assert_eq!((report.steps.len(), detailed.map(|step| &*step.id).collect::<Vec<_>>()), (300, vec!["s7"]));
}
