//! The workflow that keeps one task's cursors for a pool. It never ends, since Temporal forgets those that have.

use std::fs;
use std::path::Path;

use flowgate_engine::Problem;
use serde::{Deserialize, Serialize};
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{ContinueAsNewOptions, SyncWorkflowContext, WorkflowContext, WorkflowContextView, WorkflowResult};

/// After this many it starts a new history, so that replaying stays quick.
const MOST_UPDATES: u32 = 100;

/// The attempt whose turn it is.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holder {
    pub workflow: String,
    pub run: String,
    pub step: String,
    pub assignment: u32,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Kept {
    /// The engine's cursor file, which has its own version.
    pub text: Option<String>,
    pub holder: Option<Holder>,
}

impl Kept {
    pub fn write_to(&self, file: &Path) -> Result<(), Problem> {
        let Some(text) = &self.text else { return Ok(()) };
        fs::create_dir_all(file.parent().unwrap_or(file))
            .and_then(|()| fs::write(file, text))
            .map_err(|error| Problem::io(format!("cannot write {}", file.display()), &error))
    }
}

#[derive(Serialize, Deserialize)]
pub struct Claim {
    /// Absent to look without taking a turn.
    pub claimant: Option<Holder>,
    /// A holder that is known to have ended.
    pub ended: Option<Holder>,
}

#[workflow]
pub struct Keeper {
    kept: Kept,
    updates: u32,
}

#[workflow_methods]
impl Keeper {
    #[init]
    fn new(_ctx: &WorkflowContextView, kept: Kept) -> Self {
        Self { kept, updates: 0 }
    }

    #[run(name = "flowgate-cursors")]
    pub async fn run(ctx: &mut WorkflowContext<Self>) -> WorkflowResult<()> {
        ctx.wait_condition(|keeper| keeper.updates >= MOST_UPDATES).await?;
        match ctx.continue_as_new(ctx.state(|keeper| keeper.kept.clone()), ContinueAsNewOptions::default())? {}
    }

    /// The claimant has its turn if it is the holder in the answer.
    #[update]
    pub fn claim(&mut self, _ctx: &mut SyncWorkflowContext<Self>, claim: Claim) -> Kept {
        self.updates += 1;
        let may_take = |claimant: &Holder| match &self.kept.holder {
            Some(holder) if (&holder.run, &holder.step) == (&claimant.run, &claimant.step) => {
                claimant.assignment >= holder.assignment
            }
            holder => holder.is_none() || *holder == claim.ended,
        };
        if let Some(claimant) = claim.claimant.clone().filter(may_take) {
            self.kept.holder = Some(claimant);
        }
        self.kept.clone()
    }

    /// Ends a turn. What an attempt brings after another has taken its turn is ignored.
    #[update]
    pub fn store(&mut self, _ctx: &mut SyncWorkflowContext<Self>, new: Kept) -> bool {
        self.updates += 1;
        let is_in_turn = new.holder == self.kept.holder;
        if is_in_turn {
            self.kept = Kept { text: new.text, holder: None };
        }
        is_in_turn
    }
}
