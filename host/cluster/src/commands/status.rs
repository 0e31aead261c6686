//! `flowgate-cluster status` and `cancel`.

use std::time::Duration;

use chrono::Utc;
use flowgate_engine::{Problem, Status};
use flowgate_jobs::{Flow, JobReport, StepReport};
use futures::TryStreamExt;
use serde_json::json;
use temporalio_client::errors::WorkflowInteractionError;
use temporalio_client::{
    Client, WorkflowCancelOptions, WorkflowExecutionDescription, WorkflowExecutionStatus, WorkflowListOptions,
};
use tokio::time::timeout;

use super::{moment, print, print_json};
use crate::arguments::Server;
use crate::submission::Heartbeat;
use crate::table;
use crate::temporal::{self, failure};
use crate::watching::{self, Handle};
use crate::workflow::{Run, WORKFLOW_TYPE};

const LONGEST_QUERY: Duration = Duration::from_secs(10);

pub async fn status(id: Option<&str>, as_json: bool, limit: usize, server: &Server) -> Result<u8, Problem> {
    let client = temporal::connect(server, None).await?;
    let Some(id) = id else { return list(&client, &server.pool, as_json, limit).await };
    let (run, described) = find(&client, id).await?;
    let report = match described.status() {
        WorkflowExecutionStatus::Running if watching::is_untouched(&described) => {
            Flow::new(&watching::submission_of(&run).await?.package.job, Utc::now()).report()
        }
        WorkflowExecutionStatus::Running => {
            let answer = timeout(LONGEST_QUERY, run.query(Run::report, (), Default::default())).await;
            let verb = "ask how the run stands, which needs an agent in its pool";
            answer.map_err(|error| failure(verb, &error))?.map_err(|error| failure(verb, &error))?
        }
        _ => watching::outcome(&run).await?,
    };
    if as_json { print_json(&report) } else { print(render(id, &report, &described)) }
}

pub async fn cancel(id: &str, detach: bool, server: &Server) -> Result<u8, Problem> {
    let client = temporal::connect(server, None).await?;
    let (run, described) = find(&client, id).await?;
    if described.status() != WorkflowExecutionStatus::Running {
        return print(format!("{id} had ended already: {}", word(described.status())));
    }
    let request = WorkflowCancelOptions::builder().reason("cancelled on request").build();
    run.cancel(request).await.map_err(|error| failure("cancel the run", &error))?;
    if detach {
        return print(format!("{id} has been asked to stop"));
    } else if watching::is_untouched(&find(&client, id).await?.1) {
        return print(format!("{id} is cancelled, and had not begun"));
    }
    match watching::outcome(&run).await?.status {
        Status::Cancelled => print(format!("{id} is cancelled")),
        status => print(format!("{id} {status} before it could be cancelled")),
    }
}

async fn find(client: &Client, id: &str) -> Result<(Handle, WorkflowExecutionDescription), Problem> {
    match watching::run_handle(client, id, None).describe(Default::default()).await {
        Ok(described) if described.workflow_type() == WORKFLOW_TYPE => {
            Ok((watching::run_handle(client, id, Some(described.run_id())), described))
        }
        Ok(_) | Err(WorkflowInteractionError::NotFound(_)) => {
            Err(Problem::config(format!("there is no run `{id}`; `flowgate-cluster status` lists them")))
        }
        Err(error) => Err(failure("find the run", &error)),
    }
}

async fn list(client: &Client, pool: &str, as_json: bool, limit: usize) -> Result<u8, Problem> {
    let query = format!("WorkflowType = '{WORKFLOW_TYPE}' AND TaskQueue = '{}'", temporal::workflow_queue(pool));
    let runs = client.list_workflows(query, WorkflowListOptions::builder().limit(limit).build());
    let runs: Vec<_> = runs.try_collect().await.map_err(|error| failure("list the runs", &error))?;
    let runs = runs
        .iter()
        .map(|run| (run.id(), word(run.status()), run.start_time().map(moment), run.close_time().map(moment)));
    if as_json {
        let runs = runs
            .map(|(id, status, start, end)| json!({"id": id, "status": status, "started_at": start, "ended_at": end}));
        return print_json(&runs.collect::<Vec<_>>());
    }
    let mut rows = vec![table::header(&["run", "status", "started", "ended"])];
    rows.extend(runs.map(|(id, status, start, end)| {
        vec![id.into(), status.to_string(), start.unwrap_or_default(), end.unwrap_or_default()]
    }));
    print(table::render(&rows, |_| false))
}

fn word(status: WorkflowExecutionStatus) -> Status {
    match status {
        WorkflowExecutionStatus::Running => Status::Running,
        WorkflowExecutionStatus::Completed => Status::Succeeded,
        WorkflowExecutionStatus::Canceled => Status::Cancelled,
        _ => Status::Failed,
    }
}

fn render(id: &str, report: &JobReport, described: &WorkflowExecutionDescription) -> String {
    let mut rows = vec![table::header(&["step", "status", "agent", "read", "written", "rejected"])];
    add_rows(&report.steps, "", &watching::heartbeats(described).collect::<Vec<_>>(), &mut rows);
    let is_waiting = watching::is_untouched(described) || watching::is_queued(described);
    let note = if is_waiting { ", waiting for an agent" } else { "" };
    let error = report.error.as_ref().map(|error| format!("error: {error}")).unwrap_or_default();
    format!("{id}: {}{note}\n{}{error}", report.status, table::render(&rows, |column| column >= 3))
}

fn add_rows(steps: &[StepReport], prefix: &str, heartbeats: &[Heartbeat], rows: &mut Vec<Vec<String>>) {
    let row = |name: &str, status: String, agent: &str, counts: [u64; 3]| {
        [name.trim_end().into(), status, agent.into()].into_iter().chain(counts.map(|rows| rows.to_string())).collect()
    };
    for step in steps {
        let (path, last) = (format!("{prefix}{}", step.id), step.attempts.last());
        let mut running = heartbeats.iter().filter(|heartbeat| heartbeat.step == path).peekable();
        if running.peek().is_none() {
            let status = match step.status {
                Status::Skipped if step.reason.is_none() => "waiting".into(),
                _ if last.is_some_and(|attempt| attempt.in_doubt) => "in doubt".into(),
                status => status.to_string(),
            };
            let agent = last.and_then(|attempt| attempt.agent.as_deref()).unwrap_or_default();
            rows.push(row(&path, status, agent, [step.rows_in, step.rows_out, step.rows_rejected]));
        }
        for Heartbeat { agent, duty, progress, .. } in running {
            let counts = progress.clone().map(|report| flowgate_jobs::Attempt::of_task(report).rows());
            rows.push(row(&format!("{path} {duty}"), Status::Running.to_string(), agent, counts.unwrap_or_default()));
        }
        add_rows(&step.steps, &format!("{path}/"), heartbeats, rows);
    }
}
