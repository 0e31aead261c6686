//! `flowgate-cluster agent`: polls a pool's queues until it is told to drain.

mod command;
mod identity;
mod process;
mod pulse;
mod work;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use flowgate_engine::Problem;
use flowgate_jobs::Attempt;
use flowgate_plugin_api::ErrorClass;
use futures::future::{join_all, try_join_all};
pub use identity::Identity;
use temporalio_client::Client;
use temporalio_common::worker::WorkerDeploymentOptions;
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::runtime::{PollerBehavior, RuntimeOptions};
use temporalio_sdk::{ApplicationFailure, Runtime, Worker, WorkerOptions};
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep, timeout};
use work::Unfinished;

use crate::arguments::{AgentOptions, Server};
use crate::cursors::Keeper;
use crate::submission::Assignment;
use crate::watching::run_handle;
use crate::workflow::Run;
use crate::{interruptions, sibling, temporal};

/// How often it tells Temporal that it is there, for `flowgate-cluster agents`.
pub const PRESENCE_INTERVAL: Duration = Duration::from_secs(2);
/// The type of the failure with which it asks for an assignment to be made again later.
pub const POSTPONED: &str = "Postponed";
/// For a Temporal that is started at the same time.
const STARTING_WAIT: Duration = Duration::from_secs(10);
const SLOT_WAIT: Duration = Duration::from_secs(1);
const CACHED_WORKFLOWS: usize = 32;
/// How long a run waits for the agent that last decided on it, which may be dead, before any other may.
const STICKINESS: Duration = Duration::from_secs(1);
const FAREWELL: Duration = Duration::from_secs(10);

struct Agent {
    identity: Identity,
    options: AgentOptions,
    flowgate: PathBuf,
    client: Client,
    /// Shared by its queues, each of which could fill them all.
    slots: Semaphore,
    /// While it drains, the workflows whose steps it has finished.
    served: Mutex<Option<BTreeSet<String>>>,
}

/// Where one of an agent's queues hands in its assignments.
pub struct Desk(Arc<Agent>);

#[activities]
impl Desk {
    #[activity(name = "flowgate-step")]
    pub async fn work(self: Arc<Self>, ctx: ActivityContext, assignment: Assignment) -> Result<Attempt, ActivityError> {
        let agent = &self.0;
        let hand_back = |reason: &str| ActivityError::application(ApplicationFailure::new(reason));
        let lost = || ActivityError::application(ApplicationFailure::non_retryable("the attempt was cut off"));
        // Only an attempt that has begun sends heartbeats, and only the workflow may decide to repeat one.
        if !ctx.heartbeat_details().raw().is_empty() {
            return Err(lost());
        }
        if !assignment.labels.iter().all(|label| agent.identity.labels.contains(label)) {
            return Err(hand_back("the agent lacks a label"));
        }
        let _slot = timeout(SLOT_WAIT, agent.slots.acquire()).await.map_err(|_| hand_back("the agent is full"))?;
        let attempt = work::carry_out(agent, &ctx, &assignment).await;
        if let Ok(Some(served)) = agent.served.lock().as_deref_mut() {
            served.extend(ctx.info().workflow_id.clone());
        }
        attempt.map_err(|unfinished| match unfinished {
            Unfinished::CutOff => lost(),
            Unfinished::Postponed => {
                let failure = ApplicationFailure::builder("another run has its cursors").type_name(POSTPONED.into());
                ActivityError::application(failure.non_retryable(true).build())
            }
        })
    }
}

pub async fn run(options: AgentOptions, server: &Server) -> Result<u8, Problem> {
    let identity = Identity::of(&options);
    let flowgate = sibling::flowgate()?;
    let started = Instant::now();
    let client = loop {
        match temporal::connect(server, Some(identity.to_string())).await {
            Err(problem) if problem.class == ErrorClass::Transient && started.elapsed() < STARTING_WAIT => {
                sleep(temporal::PAUSE).await;
            }
            connected => break connected?,
        }
    };
    let mut signals = interruptions()?;
    let slots = Semaphore::new(identity.slots);
    let agent = Arc::new(Agent { identity, options, flowgate, client, slots, served: Mutex::default() });

    let runtime = RuntimeOptions::builder().heartbeat_interval(Some(PRESENCE_INTERVAL)).build().map_err(broken)?;
    let runtime = Runtime::from_current_tokio(runtime).map_err(broken)?;
    let worker = |options| Worker::new(&runtime, agent.client.clone(), options).map_err(broken);
    let mut decider = worker(deciding(&server.pool)?)?;
    let labels = [None].into_iter().chain(agent.identity.labels.iter().map(Some));
    let workers = labels.map(|label| worker(working(&agent, temporal::step_queue(&server.pool, label))));
    let mut workers = workers.collect::<Result<Vec<_>, _>>()?;
    let stop_deciding = decider.shutdown_handle();
    let stop_working: Vec<_> = workers.iter().map(Worker::shutdown_handle).collect();
    log::info!("agent {} has joined the pool `{}`", agent.identity, server.pool);

    // It goes on deciding while it drains: as the last agent, it must serve its own steps' cursors and ends.
    let work = async {
        try_join_all(workers.iter_mut().map(Worker::run)).await?;
        let served = agent.served.lock().map(|mut served| served.take()).unwrap_or_default().unwrap_or_default();
        let _ = timeout(FAREWELL, join_all(served.iter().map(|id| settle(&agent.client, id)))).await;
        stop_deciding();
        Ok(())
    };
    let signalled = async {
        signals.recv().await;
        let busy = agent.identity.slots - agent.slots.available_permits();
        log::info!("draining: no new steps are taken, and {busy} are running; a second signal abandons them");
        let _ = agent.served.lock().map(|mut served| *served = Some(BTreeSet::new()));
        stop_working.iter().for_each(|stop| stop());
        signals.recv().await.map_or(1, |signal| signal.exit_status())
    };
    tokio::select! {
        ended = futures::future::try_join(decider.run(), work) => {
            ended.map_err(|error| temporal::failure("serve the pool", &error))?;
            log::info!("the agent has left the pool");
            Ok(0)
        }
        status = signalled => Ok(status),
    }
}

/// A query is answered only after all that came before it has been decided on.
async fn settle(client: &Client, id: &str) {
    let _ = run_handle(client, id, None).query(Run::is_running, String::new(), Default::default()).await;
}

fn deciding(pool: &str) -> Result<WorkerOptions, Problem> {
    let options = WorkerOptions::new(temporal::workflow_queue(pool))
        .deployment_options(build())
        .max_cached_workflows(CACHED_WORKFLOWS)
        .sticky_queue_schedule_to_start_timeout(STICKINESS)
        .workflow_task_poller_behavior(PollerBehavior::SimpleMaximum(4))
        .nonsticky_to_sticky_poll_ratio(0.5);
    Ok(options.register_workflow::<Run>().and_then(|it| it.register_workflow::<Keeper>()).map_err(broken)?.build())
}

fn working(agent: &Arc<Agent>, queue: String) -> WorkerOptions {
    let slots = || FixedSizeSlotSupplier::new(agent.identity.slots);
    let tuner = TunerHolder::builder()
        .activity_task_slot_supplier(slots())
        .workflow_task_slot_supplier(slots())
        .local_activity_task_slot_supplier(slots())
        .nexus_task_slot_supplier(slots());
    // Temporal serves the poll that has waited longest, so with one poll each the agents take turns.
    WorkerOptions::new(queue)
        .deployment_options(build())
        .tuner(tuner.build())
        .activity_task_poller_behavior(PollerBehavior::SimpleMaximum(1))
        .register_activities(Desk(agent.clone()))
        .build()
}

/// The default would be a digest of the whole binary.
fn build() -> WorkerDeploymentOptions {
    WorkerDeploymentOptions::from_build_id(env!("CARGO_PKG_VERSION").into())
}

fn broken(error: impl std::fmt::Display) -> Problem {
    Problem::new(ErrorClass::Internal, format!("cannot start the agent: {error}"))
}
