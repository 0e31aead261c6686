//! One node at run time: its state, its thread, and the host's answers to its plug-in.

mod cursors;
mod files;
mod instance;
mod rejects;
mod replay;
mod rows;
mod settings;
mod stopwatch;
mod table;

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use arrow_schema::SchemaRef;
pub(super) use files::CLAIM_PAUSE;
use flowgate_plugin_api::abi::{self, Status as Code};
use flowgate_plugin_api::{Cursor, ErrorClass, Opaque, Port, Resource, Splitting};
pub use instance::current_node_number;
pub(super) use instance::{Reply, Step, spawn};
pub(super) use rejects::{SAMPLE_ROWS, rejected_schema};
pub(super) use rows::pruned;
pub(crate) use table::HOST_TABLE;
pub use table::log_for_plugin;

use self::stopwatch::Stopwatch;
use super::cancel::Cancel;
use super::lock;
use super::shared::Shared;
use crate::cursors::Key;
use crate::graph::NodeSpec;
use crate::report::Reject;
use crate::{Problem, Status};

/// The answer to a plug-in's call. The error is the status to return, with any failure already recorded.
type Answer<T = ()> = Result<T, Code>;

#[derive(Default)]
pub(super) struct NodeState {
    pub cancel: Cancel,
    facts: Mutex<Facts>,
    pending_rejects: Mutex<rejects::Pending>,
    /// Text lent to the plug-in, which must stay until its instance is destroyed.
    lent_texts: Mutex<HashSet<String>>,
}

impl NodeState {
    /// Never hold this across a wait.
    pub fn facts(&self) -> MutexGuard<'_, Facts> {
        lock(&self.facts)
    }
}

#[derive(Default)]
pub(super) struct Facts {
    /// The call that the plug-in is in.
    pub step: Option<Step>,
    pub status: Status,
    pub has_failed: bool,

    pub may_defer: bool,
    pub is_planned: bool,
    pub planning_problems: Vec<Problem>,
    pub planned_outputs: BTreeMap<Port, SchemaRef>,
    pub holds_rows: bool,
    pub is_parallel: bool,
    pub reads: Vec<Resource>,
    pub writes: Vec<Resource>,
    /// Whether committing twice comes to the same as once, if that is known.
    pub is_repeatable: Option<bool>,
    pub splits: bool,
    pub splitting: Option<Splitting>,
    /// The sources for which it has declared a cursor.
    pub kept_cursors: Vec<String>,
    pub validates_fully: bool,

    /// For each output with a consumer, the columns that one needs.
    pub used: Option<BTreeMap<Port, Vec<bool>>>,
    pub needs: Option<Vec<Vec<bool>>>,
    pub threads: usize,
    pub memory: u64,
    pub reserved: u64,
    pub survives_failure: bool,

    pub began_for: Duration,
    pub started: Option<Instant>,
    pub ran_for: Option<Duration>,
    pub rate_allows_at: Option<Instant>,
    /// Part of `waited_for_output`.
    pub paused_by_rate: Stopwatch,
    pub waited_for_input: Stopwatch,
    pub waited_for_output: Stopwatch,
    /// The outline of the schema last pushed to each port, and what the host made of it.
    pub pushed_schemas: BTreeMap<Port, (Vec<u8>, SchemaRef)>,
    pub rows_pushed: BTreeMap<Port, u64>,
    pub rows_rejected: u64,
    pub reject_sample: Vec<Reject>,
    pub counters: BTreeMap<String, u64>,
    pub share_done: Option<f64>,
    pub incomplete: Option<String>,
    /// Whether the node itself leaves rows out, other than by rejecting them.
    pub passes_on_part: bool,
    /// The rest of the cursor whose position it has just read, so that both parts come from one reading of the store.
    pub unread_details: Option<(Key, String)>,
    /// By source, to be stored if the run succeeds.
    pub new_cursors: BTreeMap<String, Cursor>,
    /// What `split` and `stage` gave.
    pub parts: Vec<Opaque>,
    pub token: Opaque,
}

impl Facts {
    pub fn busy_for(&self) -> Duration {
        let ran_for = self.ran_for.or(self.started.map(|started| started.elapsed())).unwrap_or_default();
        (self.began_for + ran_for).saturating_sub(self.waited_for_input.elapsed() + self.waited_for_output.elapsed())
    }
}

/// A node together with its run.
#[derive(Clone)]
pub(super) struct Node {
    pub shared: Arc<Shared>,
    pub index: usize,
}

impl Node {
    fn spec(&self) -> &NodeSpec {
        &self.shared.graph.nodes[self.index]
    }

    fn state(&self) -> &NodeState {
        &self.shared.nodes[self.index]
    }

    fn facts(&self) -> MutexGuard<'_, Facts> {
        self.state().facts()
    }

    fn check_cancelled(&self) -> Answer {
        self.sleep(Duration::ZERO)
    }

    fn sleep(&self, duration: Duration) -> Answer {
        if self.state().cancel.wait(duration) { Err(abi::CANCELLED) } else { Ok(()) }
    }

    /// Refuses a call that belongs to another step.
    fn require_step(&self, call: &str, wanted: Step) -> Answer {
        let step = self.facts().step;
        match step {
            Some(step) if step == wanted => Ok(()),
            // A thread that outlived the call which started it.
            None | Some(Step::Destroy) => Err(abi::CANCELLED),
            Some(step) => Err(self.fault(format!("called `{call}` in {step}; that belongs in {wanted}"))),
        }
    }

    /// Fails the node because its plug-in broke a rule of the interface.
    pub fn fault(&self, what: impl Display) -> Code {
        let library = self.spec().component.as_ref().map(|(path, _)| path.display().to_string()).unwrap_or_default();
        self.fail(Problem::new(ErrorClass::Internal, format!("the plug-in {what} (a fault in {library})")))
    }

    /// Records a failure of this node. While planning, mistakes add up; later, the first one ends the run.
    pub fn fail(&self, mut problem: Problem) -> Code {
        problem = problem.of_node(&self.spec().id);
        let mut facts = self.facts();
        match facts.step {
            Some(Step::Plan) => {
                problem.place = problem.place.or_else(|| self.spec().element.place.clone());
                facts.has_failed = true;
                facts.planning_problems.push(problem);
            }
            // The outcome is settled by now.
            Some(Step::Abort | Step::Destroy) => {
                drop(facts);
                self.shared.warn(Some(self.index), &problem.message);
            }
            _ => {
                facts.has_failed |= !self.state().cancel.is_cancelled();
                facts.survives_failure = false;
                drop(facts);
                self.shared.fail(vec![problem]);
            }
        }
        abi::FAILED
    }

    /// Takes the text over instead of copying it, since a cursor's details may be megabytes.
    fn lend(&self, mut text: String) -> abi::Text {
        let length = text.len();
        text.reserve_exact(1);
        text.push('\0');
        let mut texts = lock(&self.state().lent_texts);
        let lent = abi::Text::new(&texts.get(&text).unwrap_or(&text)[..length]);
        // An equal text that is there already stays, and moving a `String` leaves its bytes in place.
        texts.insert(text);
        lent
    }
}
