//! The workflow of a run: it carries out what the job's [`Flow`] orders.
//!
//! Temporal replays this code against the histories of unfinished runs. A change to which activities and timers it
//! starts, or in what order, needs `WorkflowContext::patched`; so does such a change in [`Flow`].

mod dispatch;
mod parts;
mod trimming;

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::task::Poll;
use std::time::Duration;

use chrono::{DateTime, Utc};
use dispatch::Dispatcher;
pub use dispatch::put_in_doubt;
use flowgate_engine::{Problem, Status};
use flowgate_jobs::{Attempt, Flow, JobReport, Order};
use futures::FutureExt;
use futures::future::LocalBoxFuture;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{
    ApplicationFailure, SyncWorkflowContext, TimerOptions, WorkflowCancellationToken, WorkflowContext,
    WorkflowContextView, WorkflowResult, WorkflowTermination,
};
pub use trimming::trim_attempt;
use trimming::trim_report;

use crate::submission::{Duty, Submission, Venture};

pub const WORKFLOW_TYPE: &str = "flowgate-run";

#[workflow]
#[derive(Default)]
pub struct Run {
    flow: Option<Flow>,
    /// What the flow's report lacks.
    heading: JobReport,
    assignments: u32,
    /// By assignment, what it has begun that must not be done twice.
    ventures: BTreeMap<u32, Vec<String>>,
}

#[workflow_methods]
impl Run {
    #[run(name = "flowgate-run")]
    pub async fn run(ctx: &mut WorkflowContext<Self>, submission: serde_json::Value) -> WorkflowResult<JobReport> {
        let report = match Submission::from_json(submission) {
            Ok(submission) => drive(ctx, &submission).await,
            Err(problem) => JobReport::refused("", vec![problem], now(ctx)),
        };
        match report.status {
            Status::Succeeded => Ok(report),
            Status::Cancelled => Err(WorkflowTermination::cancelled_with_details(report)),
            _ => {
                let message: String = report.error.iter().flat_map(|error| error.chars()).take(1000).collect();
                let failure = ApplicationFailure::builder(message).non_retryable(true).details(report);
                Err(WorkflowTermination::failed_application(failure.build()))
            }
        }
    }

    #[signal]
    pub fn venture(&mut self, _ctx: &mut SyncWorkflowContext<Self>, venture: Venture) {
        self.ventures.entry(venture.assignment).or_default().extend(venture.effects);
    }

    #[query]
    pub fn report(&self, _ctx: &WorkflowContextView) -> JobReport {
        self.standing()
    }

    #[query]
    pub fn is_running(&self, _ctx: &WorkflowContextView, step: String) -> bool {
        let report = self.flow.as_ref().map(Flow::brief_report);
        report.is_some_and(|report| report.step(&step).is_some_and(|step| step.status == Status::Running))
    }
}

impl Run {
    fn standing(&self) -> JobReport {
        let Some(mut report) = self.flow.as_ref().map(Flow::report) else { return self.heading.clone() };
        let JobReport { dry_run, date, params, untrusted, .. } = self.heading.clone();
        (report.dry_run, report.date, report.params, report.untrusted) = (dry_run, date, params, untrusted);
        trim_report(report)
    }
}

struct Running<'a> {
    step: String,
    stop: WorkflowCancellationToken,
    end: LocalBoxFuture<'a, Attempt>,
}

enum Happening {
    Ended(usize, Box<Attempt>),
    Cancelled,
    Alarm,
}

async fn drive(ctx: &WorkflowContext<Run>, submission: &Submission) -> JobReport {
    let (job, request) = (&submission.package.job, &submission.package.request);
    let date = request.date.or_else(|| scheduled_time(ctx)).unwrap_or_else(|| now(ctx));
    ctx.state_mut(|run| {
        run.flow = Some(match &request.resume {
            Some(earlier) => Flow::resume(job, earlier, now(ctx)),
            None => Flow::new(job, now(ctx)),
        });
        (run.heading.dry_run, run.heading.date) = (submission.package.dry_run, Some(date));
        (run.heading.params, run.heading.untrusted) = (request.params.clone(), request.untrusted);
    });

    if submission.package.needs_check
        && let Some(mistakes) = check(Dispatcher::new(ctx, submission, "", Vec::new(), date)).await
    {
        return JobReport::refused(&job.name, mistakes, now(ctx));
    }

    let mut running: Vec<Running<'_>> = Vec::new();
    let mut alarm: Option<(DateTime<Utc>, LocalBoxFuture<'_, ()>)> = None;
    let mut cancellation = ctx.cancelled().boxed_local().fuse();
    loop {
        let cancelled = ctx.cancellation_token();
        if cancelled.is_cancelled() {
            let reason = cancelled.reason().filter(|reason| !reason.is_empty());
            with_flow(ctx, |flow| flow.cancel(reason.as_deref().unwrap_or("cancelled")));
        }
        for order in with_flow(ctx, |flow| flow.advance(now(ctx))) {
            match order {
                Order::Start { step, labels, .. } => {
                    let dispatcher = Dispatcher::new(ctx, submission, &step, labels, date);
                    running.push(Running {
                        step,
                        stop: dispatcher.stop.clone(),
                        end: attempt(dispatcher).boxed_local(),
                    });
                }
                Order::Stop { step, reason } => {
                    running.iter().filter(|it| it.step == step).for_each(|it| it.stop.cancel_with_reason(&reason));
                }
            }
        }
        if with_flow(ctx, |flow| flow.is_over()) {
            return ctx.state(Run::standing);
        }
        let wake_at = with_flow(ctx, |flow| flow.wake_at());
        if alarm.as_ref().map(|(time, _)| *time) != wake_at {
            alarm = wake_at
                .map(|time| (time, sleep(ctx, until(ctx, time), WorkflowCancellationToken::new()).boxed_local()));
        }

        // Polled in a fixed order, so that a replay sees the same.
        let happening = poll_fn(|waker| {
            let ended = running.iter_mut().enumerate().find_map(|(position, it)| match it.end.poll_unpin(waker) {
                Poll::Ready(attempt) => Some(Happening::Ended(position, attempt.into())),
                Poll::Pending => None,
            });
            ended
                .or_else(|| cancellation.poll_unpin(waker).is_ready().then_some(Happening::Cancelled))
                .or_else(|| alarm.as_mut()?.1.poll_unpin(waker).is_ready().then_some(Happening::Alarm))
                .map_or(Poll::Pending, Poll::Ready)
        });
        match happening.await {
            Happening::Ended(position, attempt) => {
                let step = running.remove(position).step;
                with_flow(ctx, |flow| flow.finish(&step, *attempt, now(ctx)));
            }
            Happening::Alarm => alarm = None,
            Happening::Cancelled => {}
        }
    }
}

/// Gives the job's mistakes, if an agent finds any before the run is cancelled or out of time.
async fn check(dispatcher: Dispatcher<'_>) -> Option<Vec<Problem>> {
    let (ctx, stop) = (dispatcher.ctx, dispatcher.ctx.cancellation_token().child_token());
    let clock = async {
        if let Some(deadline) = with_flow(ctx, |flow| flow.wake_at()) {
            sleep(ctx, until(ctx, deadline), stop.clone()).await;
            stop.cancel();
        }
    };
    let checked = dispatcher.assign(Duty::Check, &stop).inspect(|_| stop.cancel());
    let (attempt, ()) = temporalio_sdk::workflows::join!(checked, clock);
    attempt.report.map(|report| report.problems).filter(|mistakes| !mistakes.is_empty())
}

async fn attempt(dispatcher: Dispatcher<'_>) -> Attempt {
    let attempt = match &dispatcher.submission.partitions {
        Some(partitions) => parts::run(&dispatcher, partitions.count).await,
        None => dispatcher.assign(Duty::Whole, &dispatcher.stop).await,
    };
    dispatcher.annotate(attempt)
}

fn with_flow<T>(ctx: &WorkflowContext<Run>, change: impl FnOnce(&mut Flow) -> T) -> T {
    ctx.state_mut(|run| change(run.flow.as_mut().expect("the flow is made first")))
}

fn now(ctx: &WorkflowContext<Run>) -> DateTime<Utc> {
    ctx.workflow_time().map(Into::into).unwrap_or_default()
}

fn until(ctx: &WorkflowContext<Run>, time: DateTime<Utc>) -> Duration {
    (time - now(ctx)).to_std().unwrap_or_default()
}

async fn sleep(ctx: &WorkflowContext<Run>, time: Duration, stop: WorkflowCancellationToken) {
    ctx.timer(TimerOptions::builder(time.max(Duration::from_millis(1))).cancellation_token(stop).build()).await;
}

fn scheduled_time(ctx: &WorkflowContext<Run>) -> Option<DateTime<Utc>> {
    serde_json::from_slice(&ctx.search_attributes().raw_payload("TemporalScheduledStartTime")?.data).ok()
}
