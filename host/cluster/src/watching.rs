//! Looking at a run from outside.

use flowgate_engine::{Problem, Status};
use flowgate_jobs::JobReport;
use flowgate_plugin_api::ErrorClass;
use futures::StreamExt;
use temporalio_client::errors::WorkflowGetResultError;
use temporalio_client::{
    Client, NamespacedClient, WorkflowExecutionDescription, WorkflowExecutionInfo, WorkflowHandle,
};
use temporalio_common::error::IncomingError;
use temporalio_common::protos::temporal::api::enums::v1::{PendingActivityState, PendingWorkflowTaskState};
use temporalio_common::protos::temporal::api::history::v1::history_event::Attributes;

use crate::submission::{Heartbeat, Submission};
use crate::temporal::{self, failure};
use crate::workflow::Run;

pub type Handle = WorkflowHandle<Client, Run>;

/// Without `run`, the latest of those that have had the id.
pub fn run_handle(client: &Client, id: &str, run: Option<&str>) -> Handle {
    let info = WorkflowExecutionInfo::builder().namespace(client.namespace()).workflow_id(id).maybe_run_id(run);
    WorkflowHandle::new(client.clone(), info.build())
}

pub async fn submission_of(run: &Handle) -> Result<Submission, Problem> {
    let first = run.fetch_history(Default::default()).next().await.transpose();
    let input = match first.map_err(|error| failure("fetch the submission", &error))?.and_then(|it| it.attributes) {
        Some(Attributes::WorkflowExecutionStartedEventAttributes(start)) => temporal::decode(start.input.as_ref()),
        _ => None,
    };
    Submission::from_json(input.unwrap_or_default())
}

/// Waits for the end of a run.
pub async fn outcome(run: &Handle) -> Result<JobReport, Problem> {
    let report = match run.get_result(Default::default()).await {
        Ok(report) => Some(report),
        Err(WorkflowGetResultError::Failed(error)) => match *error {
            IncomingError::Application(failure) => failure.details().ok().flatten(),
            _ => None,
        },
        Err(WorkflowGetResultError::Cancelled { details }) => {
            details.raw().first().and_then(|payload| serde_json::from_slice(&payload.data).ok())
        }
        Err(WorkflowGetResultError::Terminated { .. } | WorkflowGetResultError::TimedOut) => None,
        Err(error) => return Err(failure("follow the run", &error)),
    };
    let message = "the run was ended in Temporal, and left no report; check its targets, and look for staged data";
    Ok(report
        .unwrap_or_else(|| JobReport::default().cut_off(Status::Failed, Problem::new(ErrorClass::Internal, message))))
}

/// What agents are doing for a run.
pub fn heartbeats(described: &WorkflowExecutionDescription) -> impl Iterator<Item = Heartbeat> {
    described.raw().pending_activities.iter().filter_map(|it| temporal::decode(it.heartbeat_details.as_ref()))
}

/// Whether no agent has ever looked at the run.
pub fn is_untouched(described: &WorkflowExecutionDescription) -> bool {
    // Its start, its first workflow task, and perhaps a request to cancel.
    const FIRST_EVENTS: usize = 3;
    let task = described.raw().pending_workflow_task.as_ref();
    described.history_length() <= FIRST_EVENTS
        && task.is_some_and(|it| it.state() == PendingWorkflowTaskState::Scheduled)
}

/// Whether it has steps, and no agent has taken any.
pub fn is_queued(described: &WorkflowExecutionDescription) -> bool {
    let pending = &described.raw().pending_activities;
    !pending.is_empty() && pending.iter().all(|it| it.state() == PendingActivityState::Scheduled)
}
