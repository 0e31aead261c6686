//! The state of a run that its supervisor and all its nodes' threads share.

use std::collections::BTreeSet;
use std::fs::File;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use flowgate_plugin_api::Port;
use flowgate_plugin_api::description::Role;

use super::cursors::Cursors;
use super::deadlock::Waits;
use super::node::{NodeState, rejected_schema};
use super::oversight::Overseer;
use super::parts::{self, Duty};
use super::queue::Queue;
use super::scratch::Scratch;
use super::staging::Staging;
use super::streams::Streams;
use super::{Ending, Libraries, Settings, lock};
use crate::graph::REJECTED;
use crate::{Graph, Problem, Status, secrets};

const MOST_WARNINGS: usize = 100;

pub(super) struct Shared {
    pub graph: Graph,
    pub libraries: Libraries,
    pub settings: Settings,
    pub run_id: String,
    /// These two match the graph's lists.
    pub nodes: Vec<NodeState>,
    pub queues: Vec<Queue>,
    /// The process-wide number of this run's first node.
    pub first_number: usize,
    pub waits: Waits,
    pub streams: Streams,
    pub staging: Mutex<Staging>,
    pub cursors: Cursors,
    pub overseer: OnceLock<Overseer>,
    pub tap: Option<Tap>,
    pub parts: OnceLock<parts::Context>,
    pub ending: Mutex<Option<Ending>>,
    pub warnings: Mutex<Vec<String>>,
    scratch: OnceLock<Result<Scratch, Problem>>,
}

impl Shared {
    pub fn new(
        graph: Graph,
        libraries: Libraries,
        settings: Settings,
        stdout: Option<File>,
        tap: Option<Tap>,
    ) -> Arc<Self> {
        static NODES_SO_FAR: AtomicUsize = AtomicUsize::new(0);
        Arc::new(Self {
            nodes: graph.nodes.iter().map(|_| NodeState::default()).collect(),
            queues: graph.queues.iter().map(|_| Queue::default()).collect(),
            first_number: NODES_SO_FAR.fetch_add(graph.nodes.len(), Ordering::Relaxed),
            run_id: new_run_id(),
            waits: Waits::new(graph.queues.len()),
            streams: Streams::new(stdout),
            staging: Mutex::default(),
            cursors: Cursors::new(graph.cursor_store(settings.state_dir.as_deref())),
            overseer: OnceLock::new(),
            ending: Mutex::default(),
            warnings: Mutex::default(),
            scratch: OnceLock::new(),
            parts: OnceLock::new(),
            graph,
            libraries,
            settings,
            tap,
        })
    }

    /// Made on first use, so that a check writes nothing.
    pub fn scratch(&self) -> Result<&Scratch, Problem> {
        let folder = &self.settings.temp_dir;
        let doing = || format!("cannot make a scratch folder in {} (see --temp-dir)", folder.display());
        let create = || Scratch::create(folder).map_err(|error| Problem::io(doing(), &error));
        self.scratch.get_or_init(create).as_ref().map_err(Clone::clone)
    }

    /// Removes the scratch folder now, since the thread of a hung node may keep this state for ever.
    pub fn remove_scratch(&self) {
        if let Some(Ok(scratch)) = self.scratch.get() {
            scratch.remove();
        }
    }

    /// Whether the node takes part; in a preview, most do not.
    pub fn is_wanted(&self, node: usize) -> bool {
        self.duty(node) != Duty::Absent && self.tap.as_ref().is_none_or(|tap| tap.upstream.contains(&node))
    }

    pub fn planned_schema(&self, node: usize, port: Port) -> Option<SchemaRef> {
        let facts = self.nodes[node].facts();
        if port == REJECTED { Some(rejected_schema()) } else { facts.planned_outputs.get(&port).cloned() }
    }

    /// What the producer puts into a queue, before any pruning.
    pub fn queue_schema(&self, queue: usize) -> Option<SchemaRef> {
        self.planned_schema(self.graph.queues[queue].from, self.graph.queues[queue].from_port)
    }

    pub fn not_cancelled(&self, nodes: &[usize]) -> Vec<usize> {
        nodes.iter().copied().filter(|&node| !self.nodes[node].cancel.is_cancelled()).collect()
    }

    pub fn is_ending(&self) -> bool {
        lock(&self.ending).is_some()
    }

    /// Records the first failure, and cancels every node but those that keep their work on failure.
    pub fn fail(&self, problems: Vec<Problem>) {
        self.record(Ending { status: Status::Failed, problems });
        self.nodes.iter().filter(|node| !node.facts().survives_failure).for_each(|node| node.cancel.cancel());
    }

    /// Ends the run with nothing published.
    pub fn cancel_all(&self, status: Status, problem: Problem) {
        self.record(Ending { status, problems: vec![problem] });
        self.nodes.iter().for_each(|node| node.cancel.cancel());
    }

    fn record(&self, ending: Ending) {
        match &mut *lock(&self.ending) {
            Some(_) => ending.problems.iter().for_each(|problem| log::debug!("a later failure: {problem}")),
            none => *none = Some(ending),
        }
    }

    /// Logs a warning and keeps it for the report.
    pub fn warn(&self, node: Option<usize>, message: &str) {
        let id = node.map(|node| self.graph.nodes[node].id.as_str());
        let message = secrets::redact(message);
        log::warn!(target: id.unwrap_or(module_path!()), "{message}");
        let mut warnings = lock(&self.warnings);
        if warnings.len() < MOST_WARNINGS {
            warnings.push(id.map_or(message.clone(), |id| format!("{id}: {message}")));
        }
    }

    /// Marks the outputs of a node, and of all that it feeds, as lacking rows of their source.
    pub fn mark_incomplete(&self, node: usize, reason: &str) {
        let mut pending = vec![node];
        while let Some(node) = pending.pop() {
            let incomplete = &mut self.nodes[node].facts().incomplete;
            if incomplete.is_none() {
                *incomplete = Some(secrets::redact(reason));
                pending.extend(self.graph.nodes[node].outputs.iter().map(|&queue| self.graph.queues[queue].to));
            }
        }
    }
}

fn new_run_id() -> String {
    static RUNS_SO_FAR: AtomicUsize = AtomicUsize::new(0);
    let microseconds = chrono::Utc::now().timestamp_micros();
    format!("{microseconds:x}-{:x}-{:x}", std::process::id(), RUNS_SO_FAR.fetch_add(1, Ordering::Relaxed))
}

/// The consumer of a preview.
pub(super) struct Tap {
    pub node: usize,
    pub port: Port,
    upstream: BTreeSet<usize>,
    /// The rows still wanted, and those so far.
    rows: Mutex<(usize, Vec<RecordBatch>)>,
}

impl Tap {
    pub fn new(graph: &Graph, port: &str, rows: usize) -> Result<Self, String> {
        let (node, name) = graph.find_end(port)?;
        let spec = &graph.nodes[node];
        let (node, port) = match spec.inputs.first().map(|&queue| &graph.queues[queue]) {
            Some(input) if spec.role == Role::Writer && name == "0" => (input.from, input.from_port),
            _ => (node, spec.find_output(name)?),
        };
        let (mut upstream, mut pending) = (BTreeSet::new(), vec![node]);
        while let Some(node) = pending.pop() {
            if upstream.insert(node) {
                pending.extend(graph.nodes[node].inputs.iter().map(|&queue| graph.queues[queue].from));
            }
        }
        Ok(Self { node, port, upstream, rows: Mutex::new((rows, Vec::new())) })
    }

    pub fn add(&self, batch: &RecordBatch) {
        let (wanted, batches) = &mut *lock(&self.rows);
        let rows = batch.num_rows().min(*wanted);
        batches.extend((rows > 0).then(|| batch.slice(0, rows)));
        *wanted -= rows;
    }

    pub fn is_full(&self) -> bool {
        lock(&self.rows).0 == 0
    }

    pub fn take(&self) -> Vec<RecordBatch> {
        std::mem::take(&mut lock(&self.rows).1)
    }
}
