//! Cursors in Temporal, so that they follow a task from agent to agent with no shared folder.

mod keeper;

use std::hash::Hasher;
use std::path::Path;

use flowgate_engine::Problem;
use keeper::Claim;
pub use keeper::{Holder, Keeper, Kept};
use temporalio_client::errors::WorkflowInteractionError;
use temporalio_client::{Client, WorkflowExecutionStatus, WorkflowIdConflictPolicy, WorkflowUpdateWithStartOptions};

use crate::temporal::{self, failure};
use crate::watching::run_handle;
use crate::workflow::Run;

/// Of a workflow id, which Temporal's SQL stores limit to 255 characters.
const MOST_PATH_CHARACTERS: usize = 120;

/// One task's cursors in one pool.
pub struct Cursors {
    client: Client,
    pool: String,
    id: String,
    /// What they are if the pool has none yet.
    first: Option<String>,
}

impl Cursors {
    /// `file` is where a local run would keep them.
    pub fn new(client: &Client, pool: &str, file: &Path, first: Option<String>) -> Self {
        let path = file.to_string_lossy();
        let mut digest = fnv::FnvHasher::default();
        digest.write(path.as_bytes());
        let start = path.char_indices().rev().nth(MOST_PATH_CHARACTERS).map_or(0, |(at, _)| at);
        let id = format!("cursors:{pool}:{:016x}:{}", digest.finish(), &path[start..]);
        Self { client: client.clone(), pool: pool.into(), id, first }
    }

    pub async fn look(&self) -> Result<Kept, Problem> {
        self.claim(Claim { claimant: None, ended: None }).await
    }

    /// Gives `None` while it is another run's turn.
    pub async fn take(&self, claimant: &Holder) -> Result<Option<Kept>, Problem> {
        let claim = |ended| self.claim(Claim { claimant: Some(claimant.clone()), ended });
        let mut kept = claim(None).await?;
        if let Some(holder) = kept.holder.clone().filter(|holder| holder != claimant)
            && !self.is_running(&holder).await?
        {
            kept = claim(Some(holder)).await?;
        }
        Ok((kept.holder.as_ref() == Some(claimant)).then_some(kept))
    }

    /// `false` if it is no longer the holder's turn.
    pub async fn store(&self, holder: &Holder, text: Option<String>) -> Result<bool, Problem> {
        let keeper = self.client.get_workflow_handle::<Keeper>(&self.id);
        let new = Kept { text, holder: Some(holder.clone()) };
        keeper.execute_update(Keeper::store, new, Default::default()).await.map_err(|it| failure("store cursors", &it))
    }

    async fn claim(&self, claim: Claim) -> Result<Kept, Problem> {
        let (queue, first) = (temporal::workflow_queue(&self.pool), Kept { text: self.first.clone(), holder: None });
        let options = WorkflowUpdateWithStartOptions::new(queue, &self.id, WorkflowIdConflictPolicy::UseExisting);
        let kept =
            self.client.execute_update_with_start_workflow(Keeper::run, first, Keeper::claim, claim, options.build());
        kept.await.map_err(|error| failure("fetch cursors, which needs an agent in the pool", &error))
    }

    async fn is_running(&self, holder: &Holder) -> Result<bool, Problem> {
        let (run, verb) = (run_handle(&self.client, &holder.workflow, Some(&holder.run)), "ask who has the cursors");
        match run.describe(Default::default()).await {
            Ok(described) if described.status() == WorkflowExecutionStatus::Running => {
                let answer = run.query(Run::is_running, holder.step.clone(), Default::default());
                answer.await.map_err(|error| failure(verb, &error))
            }
            Ok(_) | Err(WorkflowInteractionError::NotFound(_)) => Ok(false),
            Err(error) => Err(failure(verb, &error)),
        }
    }
}
