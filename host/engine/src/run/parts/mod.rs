//! One task in parts, on any machines that share a folder.
//!
//! Every node runs in one [`Place`](layout::Place). A queue that leaves its place is recorded in the folder, and a later
//! step plays it back from a stand-in for its producer.

mod attempt;
mod discard;
mod folder;
mod layout;
mod publish;
mod record;
mod recording;
mod split;

use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

use flowgate_plugin_api::{ErrorClass, Opaque, SplitRun, SplitStep};
pub(super) use publish::{check_cursors, may_commit};
pub(super) use recording::Segment;
use serde::{Deserialize, Serialize};

use self::folder::Folder;
use self::recording::Recordings;
use super::crew::Crew;
use super::shared::Shared;
use crate::report::PartsReport;
use crate::{Problem, Report, Status, StoredCursor};

/// The most parts of one run.
pub const MOST_PARTS: u32 = 1000;

/// One step of a run in parts. Give every step the same task and inputs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parts {
    /// A folder for this run alone, which every step can reach.
    pub staging: PathBuf,
    pub step: PartStep,
}

/// Each may be repeated, also side by side.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum PartStep {
    /// Makes the folder, and splits the sources.
    Split { count: u32 },
    /// Stages the output of a part, counted from 1. The report has the attempt's token.
    Attempt { index: u32 },
    /// Commits one attempt of every part, and gives the report of the whole run.
    Publish { tokens: Vec<String> },
    /// Removes all that was staged. It ends every run, also one that was published.
    Discard,
}

/// What a node does in this step.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Duty {
    #[default]
    Absent,
    Runs,
    /// It ran in an earlier step. No instance is made, and its recorded outputs are played back.
    Replays,
    /// The same, but an instance publishes what was staged.
    Publishes,
}

#[derive(Clone, Default)]
pub(super) struct Assignment {
    pub duty: Duty,
    pub part: Option<Opaque>,
    pub tokens: Vec<Opaque>,
}

/// What the nodes' threads know of the step.
pub(super) struct Context {
    pub step: SplitStep,
    /// These two match the graph's lists.
    pub assignments: Vec<Assignment>,
    pub replays: Vec<Vec<Segment>>,
    pub recordings: Recordings,
    /// As they were stored when the source was split. The split reads them on first use.
    cursors: OnceLock<Vec<StoredCursor>>,
    folder: Folder,
    attempt: u32,
    /// At publication, the attempt of each part.
    chosen: Vec<u32>,
    has_decided: AtomicBool,
}

impl Context {
    fn new(shared: &Shared, folder: &Folder, step: SplitStep, duty: impl Fn(usize) -> Duty) -> Self {
        let assign = |node| Assignment { duty: duty(node), ..Assignment::default() };
        Self {
            step,
            assignments: (0..shared.nodes.len()).map(assign).collect(),
            replays: vec![Vec::new(); shared.queues.len()],
            recordings: Recordings::new(shared.queues.len()),
            cursors: OnceLock::new(),
            folder: folder.clone(),
            attempt: 0,
            chosen: Vec::new(),
            has_decided: AtomicBool::new(false),
        }
    }

    /// `None` for a node that works as in any other run.
    pub fn split_run(&self, node: usize) -> Option<SplitRun> {
        let is_ordinary = self.step == SplitStep::Publish && self.assignments[node].duty == Duty::Runs;
        let header = &self.folder.header;
        (!is_ordinary).then(|| SplitRun::new(self.step, format!("{}_{node}", header.name), header.count, self.attempt))
    }

    pub fn cursors(&self, shared: &Shared) -> Result<Vec<StoredCursor>, Problem> {
        if self.cursors.get().is_none() {
            let _ = self.cursors.set(shared.cursors.store.list()?);
        }
        Ok(self.cursors.get().cloned().unwrap_or_default())
    }

    /// Whether the step stages rows, and must leave targets and cursors alone.
    pub fn stages(&self) -> bool {
        matches!(self.step, SplitStep::Split | SplitStep::Attempt)
    }
}

impl Shared {
    pub fn duty(&self, node: usize) -> Duty {
        self.parts.get().map_or(Duty::Runs, |context| context.assignments[node].duty)
    }

    pub fn is_attempt(&self) -> bool {
        self.parts.get().is_some_and(|context| context.step == SplitStep::Attempt)
    }
}

pub(super) fn execute(mut crew: Crew, Parts { staging, step }: &Parts) -> Report {
    let mut summary = PartsReport::default();
    let done = match step {
        _ if crew.shared.graph.partition.is_some() => {
            Err(Problem::config("a run in parts takes no --partition; leave it out"))
        }
        PartStep::Split { count } => split::run(&mut crew, staging, *count, &mut summary),
        PartStep::Attempt { index } => attempt::run(&mut crew, staging, *index, &mut summary),
        PartStep::Publish { tokens } => return publish::run(crew, staging, tokens),
        PartStep::Discard => discard::run(&mut crew, staging, &mut summary),
    };
    conclude(crew, done, summary)
}

fn conclude(crew: Crew, done: Result<(), Problem>, summary: PartsReport) -> Report {
    if let Err(problem) = done {
        crew.shared.fail(vec![problem]);
    }
    Report { parts: Some(summary), ..crew.dismiss() }
}

/// Stops a step that is still staging when its run has been published or discarded.
pub(super) fn stop_if_late(shared: &Shared) {
    if shared.parts.get().is_some_and(|context| context.stages() && context.folder.is_closed()) {
        shared.cancel_all(Status::Failed, too_late());
    }
}

fn too_late() -> Problem {
    Problem::new(
        ErrorClass::Data,
        "the run has been published or discarded, so this step is too late and has no effect",
    )
}
