//! Gives a step's duties to agents, and decides what follows when one is lost.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::time::Duration;

use chrono::{DateTime, Utc};
use flowgate_engine::{Problem, Status};
use flowgate_jobs::{Attempt, wait_before_retry};
use flowgate_plugin_api::ErrorClass;
use temporalio_common::RetryPolicy;
use temporalio_common::error::IncomingError;
use temporalio_sdk::{
    ActivityCancellationType, ActivityExecutionError, ActivityOptions, WorkflowCancellationToken, WorkflowContext,
};

use super::{Run, sleep};
use crate::agent::{Desk, Identity, POSTPONED};
use crate::submission::{Assignment, Duty, Heartbeat, Submission};
use crate::temporal;

/// A step that takes its machine down must not take down the whole pool.
const MOST_LOSSES: usize = 5;
const LONGEST_POSTPONEMENT: Duration = Duration::from_secs(30);
/// Heartbeats show whether an attempt lives, and a step has its own timeout.
const FOR_EVER: Duration = Duration::from_secs(10 * 365 * 86_400);

pub struct Dispatcher<'a> {
    pub ctx: &'a WorkflowContext<Run>,
    pub submission: &'a Submission,
    /// Cancelled when the step must stop.
    pub stop: WorkflowCancellationToken,
    step: String,
    labels: Vec<String>,
    date: DateTime<Utc>,
    /// Those that have reported on a duty, and those that were lost on one.
    agents: RefCell<Vec<String>>,
    lost: RefCell<Vec<String>>,
    was_postponed: Cell<bool>,
}

impl<'a> Dispatcher<'a> {
    pub fn new(
        ctx: &'a WorkflowContext<Run>,
        submission: &'a Submission,
        step: &str,
        mut labels: Vec<String>,
        date: DateTime<Utc>,
    ) -> Self {
        labels.extend(submission.labels.iter().cloned());
        let (stop, (agents, lost, was_postponed)) = (WorkflowCancellationToken::new(), Default::default());
        Self { ctx, submission, stop, step: step.into(), labels, date, agents, lost, was_postponed }
    }

    /// Has an agent do the duty, and another if that one is lost, as far as that is safe.
    pub async fn assign(&self, duty: Duty, stop: &WorkflowCancellationToken) -> Attempt {
        let mut doubt = None;
        let mut attempt = self.assign_until_answered(duty, stop, &mut doubt).await;
        // Only a later publication that has run to its end knows better.
        let is_settled = attempt.report.is_some() && attempt.status != Status::Cancelled;
        if let Some((agent, effects)) = doubt.filter(|_| !is_settled) {
            attempt = Attempt::default();
            put_in_doubt(&mut attempt, &format!("agent `{agent}` was lost"), &effects);
            attempt.agent = Some(agent);
        }
        attempt
    }

    /// `doubt` gets an agent that was lost after leave for what must not be done twice, and those effects.
    async fn assign_until_answered(
        &self,
        duty: Duty,
        stop: &WorkflowCancellationToken,
        doubt: &mut Option<(String, Vec<String>)>,
    ) -> Attempt {
        let cancelled = || Attempt::cancelled(&stop.reason().unwrap_or_else(|| "cancelled".into()));
        let (mut losses, mut postponements) = (0, 0);
        while losses < MOST_LOSSES {
            if stop.is_cancelled() {
                return cancelled();
            }
            let number = self.ctx.state_mut(|run| {
                run.assignments += 1;
                run.assignments
            });
            let (step, labels) = (self.step.clone(), self.labels.clone());
            let assignment = Assignment { number, step, duty: duty.clone(), labels, date: self.date };
            let options = self.options(&assignment, stop);
            let agent = match self.ctx.execute_activity(Desk::work, assignment, options).await {
                Ok(attempt) => {
                    self.agents.borrow_mut().extend(attempt.agent.clone());
                    return attempt;
                }
                // An agent that has begun answers even a cancellation with an attempt.
                Err(ActivityExecutionError::Cancelled(_)) => return cancelled(),
                Err(error) if is_postponement(&error) => {
                    self.was_postponed.set(true);
                    let wait = wait_before_retry(Duration::from_secs(1), postponements).min(LONGEST_POSTPONEMENT);
                    postponements += 1;
                    sleep(self.ctx, wait, stop.clone()).await;
                    continue;
                }
                Err(error) => agent_of(&error),
            };
            losses += 1;
            self.lost.borrow_mut().push(agent.clone());
            if let Some(effects) = self.ctx.state_mut(|run| run.ventures.remove(&number)) {
                *doubt = Some((agent, effects));
                // Publishing keeps its own record, from which the next agent learns how far it got.
                if !matches!(duty, Duty::Publish(_)) {
                    return cancelled();
                }
            }
        }
        let message = format!("its agent was lost {MOST_LOSSES} times; it may be what brings them down");
        Attempt::failed(&Problem::new(ErrorClass::Internal, message))
    }

    /// Whether any agent may have begun a duty.
    pub fn has_reached_an_agent(&self) -> bool {
        !self.agents.borrow().is_empty() || !self.lost.borrow().is_empty() || self.was_postponed.get()
    }

    /// Adds which agents ran the step, and which were lost on the way.
    pub fn annotate(self, mut attempt: Attempt) -> Attempt {
        let mut agents = self.agents.into_inner();
        agents.sort();
        agents.dedup();
        attempt.agent = (!agents.is_empty()).then(|| agents.join(", ")).or(attempt.agent);
        // The process knows only that it was interrupted.
        if let Some(reason) = self.stop.reason().filter(|_| attempt.status == Status::Cancelled) {
            let problem = Problem::new(ErrorClass::Transient, &reason);
            attempt.report.iter_mut().for_each(|report| report.end(Status::Cancelled, vec![problem.clone()]));
            attempt.error = Some(reason);
        }
        if let Some(report) = &mut attempt.report {
            report.parts = None;
            let sequel = if attempt.status == Status::Succeeded { ", and its work was done again" } else { "" };
            let lost = BTreeSet::from_iter(self.lost.into_inner());
            report.warnings.extend(lost.iter().map(|agent| format!("agent `{agent}` was lost{sequel}")));
        }
        attempt
    }

    fn options(&self, assignment: &Assignment, stop: &WorkflowCancellationToken) -> ActivityOptions {
        // Temporal itself retries only what an agent hands back untouched, which adds nothing to the history.
        let handing_back = RetryPolicy::builder()
            .initial_interval(Duration::from_millis(200))
            .maximum_interval(Duration::from_secs(2))
            .non_retryable_error_types(["TemporalTimeout:Heartbeat"]);
        ActivityOptions::with_start_to_close_timeout(FOR_EVER)
            .activity_id(assignment.number.to_string())
            .summary(assignment.describe())
            .task_queue(temporal::step_queue(&self.submission.pool, self.labels.first()))
            .heartbeat_timeout(self.submission.patience)
            .retry_policy(handing_back.build())
            .cancellation_type(ActivityCancellationType::WaitCancellationCompleted)
            .cancellation_token(stop.clone())
            .build()
    }
}

/// Marks an attempt that ended, for this cause, after it had leave for these effects.
pub fn put_in_doubt(attempt: &mut Attempt, cause: &str, effects: &[String]) {
    let message = format!(
        "in doubt: {cause} after beginning what cannot be repeated safely, so it is not run again. Before you run it \
         again, check what became of: {}",
        effects.join("; ")
    );
    if let Some(report) = &mut attempt.report {
        let problems = [report.problems.clone(), vec![Problem::new(ErrorClass::Internal, &message)]].concat();
        report.end(Status::Failed, problems);
    }
    attempt.error = attempt.report.as_ref().and_then(|report| report.error.clone()).or(Some(message));
    (attempt.status, attempt.transient, attempt.in_doubt) = (Status::Failed, false, true);
}

fn is_postponement(error: &ActivityExecutionError) -> bool {
    matches!(error.cause(), Some(IncomingError::Application(failure)) if failure.type_name() == Some(POSTPONED))
}

fn agent_of(error: &ActivityExecutionError) -> String {
    let heartbeat = error.as_timeout().and_then(|timeout| timeout.last_heartbeat_details::<Heartbeat>().ok()?);
    let identity = match error {
        ActivityExecutionError::Failed(failure) => Identity::parse(failure.identity()),
        _ => None,
    };
    heartbeat.map(|it| it.agent).or(identity.map(|it| it.name)).unwrap_or_else(|| "?".into())
}
