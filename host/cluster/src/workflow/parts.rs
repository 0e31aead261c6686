//! One task in parts: split once, stage each part, publish one attempt of each, and clear what was staged.

use flowgate_engine::Status;
use flowgate_jobs::{Attempt, wait_before_retry};
use temporalio_sdk::WorkflowCancellationToken;
use temporalio_sdk::workflows::join_all;

use super::dispatch::Dispatcher;
use super::{now, sleep};
use crate::submission::Duty;

/// Staged data must go even when the task allows no retries.
const DISCARD_RETRIES: u32 = 5;

pub async fn run(dispatcher: &Dispatcher<'_>, count: u32) -> Attempt {
    let started = now(dispatcher.ctx);
    let mut attempt = stage_and_publish(dispatcher, count).await;
    if dispatcher.has_reached_an_agent() {
        let discarded = persist(dispatcher, Duty::Discard, DISCARD_RETRIES, &WorkflowCancellationToken::new()).await;
        let is_refused = attempt.report.as_ref().is_some_and(|report| report.is_refusal());
        if let Some((report, error)) = attempt.report.as_mut().zip(discarded.error).filter(|_| !is_refused) {
            report.warnings.push(format!("staged data may be left: {error}"));
        }
    }
    // Each duty has had its retries.
    attempt.transient = false;
    attempt.seconds = (now(dispatcher.ctx) - started).as_seconds_f64();
    attempt
}

async fn stage_and_publish(dispatcher: &Dispatcher<'_>, count: u32) -> Attempt {
    let retries = dispatcher.submission.package.job.steps.first().map_or(0, |step| step.retries);
    let split = persist(dispatcher, Duty::Split, retries, &dispatcher.stop).await;
    if split.status != Status::Succeeded {
        return split;
    }

    let stop = dispatcher.stop.child_token();
    let parts = join_all((1..=count).map(async |index| {
        let attempt = persist(dispatcher, Duty::Part(index), retries, &stop).await;
        let token = attempt.report.as_ref().and_then(|report| report.parts.as_ref()?.token.clone());
        token.ok_or_else(|| {
            stop.cancel_with_reason(format!("part {index} failed"));
            attempt
        })
    }));
    let (tokens, ends): (Vec<_>, Vec<_>) = parts.await.into_iter().partition(Result::is_ok);
    match ends.into_iter().filter_map(Result::err).min_by_key(|attempt| attempt.status != Status::Failed) {
        Some(failure) => failure,
        None => {
            persist(dispatcher, Duty::Publish(tokens.into_iter().flatten().collect()), retries, &dispatcher.stop).await
        }
    }
}

/// Repeats only the duty that met a transient error, and not the parts that are done.
async fn persist(dispatcher: &Dispatcher<'_>, duty: Duty, retries: u32, stop: &WorkflowCancellationToken) -> Attempt {
    let mut attempt = dispatcher.assign(duty.clone(), stop).await;
    for retry in 0..retries {
        if !attempt.transient || stop.is_cancelled() {
            break;
        }
        let wait = dispatcher.submission.package.job.steps.first().map(|step| wait_before_retry(step.backoff, retry));
        sleep(dispatcher.ctx, wait.unwrap_or_default(), stop.clone()).await;
        attempt = dispatcher.assign(duty.clone(), stop).await;
    }
    attempt
}
