//! `flowgate-cluster agents`.

use std::collections::BTreeMap;
use std::time::SystemTime;

use flowgate_engine::Problem;
use serde::Serialize;
use temporalio_client::NamespacedClient;
use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::IntoRequest;
use temporalio_common::protos::temporal::api::enums::v1::WorkerStatus;
use temporalio_common::protos::temporal::api::worker::v1::WorkerHeartbeat;
use temporalio_common::protos::temporal::api::workflowservice::v1::ListWorkersRequest;

use super::{print, print_json};
use crate::agent::{Identity, PRESENCE_INTERVAL};
use crate::arguments::Server;
use crate::table;
use crate::temporal::{self, failure};

/// Temporal remembers a dead agent for minutes.
const MOST_MISSED_REPORTS: u32 = 5;

#[derive(Serialize)]
struct Member {
    #[serde(flatten)]
    identity: Identity,
    host: String,
    state: &'static str,
    running: i32,
}

pub async fn agents(as_json: bool, server: &Server) -> Result<u8, Problem> {
    let (workflow_queue, step_queue) =
        (temporal::workflow_queue(&server.pool), temporal::step_queue(&server.pool, None));
    let mut members = BTreeMap::new();
    for worker in workers(server).await? {
        let seen = worker.heartbeat_time.and_then(|time| SystemTime::try_from(time).ok());
        let is_silent =
            seen.is_none_or(|seen| seen.elapsed().is_ok_and(|age| age > PRESENCE_INTERVAL * MOST_MISSED_REPORTS));
        let takes_steps = worker.task_queue.starts_with(&step_queue);
        if is_silent
            || worker.status() == WorkerStatus::Shutdown
            || !(takes_steps || worker.task_queue == workflow_queue)
        {
            continue;
        }
        let Some(identity) = Identity::parse(&worker.worker_identity) else { continue };
        let host = worker.host_info.clone().unwrap_or_default();
        let key = (identity.name.clone(), host.worker_grouping_key);
        let member =
            members.entry(key).or_insert(Member { identity, host: host.host_name, state: "ready", running: 0 });
        if takes_steps {
            member.running += worker.activity_task_slots_info.as_ref().map_or(0, |slots| slots.current_used_slots);
            member.state = if worker.status() == WorkerStatus::ShuttingDown { "draining" } else { member.state };
        }
    }
    if as_json {
        return print_json(&members.values().collect::<Vec<_>>());
    } else if members.is_empty() {
        eprintln!("the pool `{}` has no agent; start one with `flowgate-cluster agent`", server.pool);
        return Ok(0);
    }
    let mut rows = vec![table::header(&["agent", "host", "state", "running", "slots", "labels"])];
    rows.extend(members.into_values().map(|Member { identity, host, state, running }| {
        vec![
            identity.name,
            host,
            state.into(),
            running.to_string(),
            identity.slots.to_string(),
            identity.labels.join(","),
        ]
    }));
    print(table::render(&rows, |column| column == 3 || column == 4))
}

/// An agent has one for each of its queues.
async fn workers(server: &Server) -> Result<Vec<WorkerHeartbeat>, Problem> {
    let mut client = temporal::connect(server, None).await?;
    let (mut workers, mut request) =
        (Vec::new(), ListWorkersRequest { namespace: client.namespace(), ..Default::default() });
    loop {
        let page = client.list_workers(request.clone().into_request()).await;
        let page = page.map_err(|error| failure("list the agents", &error))?.into_inner();
        #[expect(deprecated, reason = "the newer list lacks the slots, and when a worker was last heard of")]
        workers.extend(page.workers_info.into_iter().filter_map(|info| info.worker_heartbeat));
        if page.next_page_token.is_empty() {
            return Ok(workers);
        }
        request.next_page_token = page.next_page_token;
    }
}
