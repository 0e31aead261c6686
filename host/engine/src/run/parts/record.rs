//! Running the nodes of one place, and the record of what they did.

use std::collections::BTreeMap;
use std::time::Duration;

use flowgate_plugin_api::{Cursor, Opaque, Port, Splitting};
use serde::{Deserialize, Serialize};

use super::folder::Folder;
use super::layout::{Layout, Place};
use super::{Context, Segment, too_late};
use crate::report::Reject;
use crate::run::crew::Crew;
use crate::run::node::Step;
use crate::run::shared::Shared;
use crate::run::{commit, lock, supervisor};
use crate::{Problem, StoredCursor};

/// What the split leaves for the later steps.
#[derive(Serialize, Deserialize)]
pub struct Split {
    /// By reader.
    pub parts: BTreeMap<usize, Vec<Opaque>>,
    pub cursors: Vec<StoredCursor>,
    pub before: Record,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    pub attempt: u32,
    /// The part; 0 in the split.
    pub index: u32,
    pub nodes: BTreeMap<usize, NodeRecord>,
    /// By queue, the rows that were recorded for a later step, and those that were taken in this one.
    pub recorded: BTreeMap<usize, u64>,
    pub taken: BTreeMap<usize, u64>,
    pub warnings: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct NodeRecord {
    pub token: Opaque,
    pub rows_judged: u64,
    pub rows_pushed: BTreeMap<Port, u64>,
    pub rows_rejected: u64,
    pub reject_sample: Vec<Reject>,
    pub counters: BTreeMap<String, u64>,
    pub busy_for: Duration,
    pub incomplete: Option<String>,
    pub kept_cursors: Vec<String>,
    pub new_cursors: BTreeMap<String, Cursor>,
}

impl Record {
    pub fn segment(&self, folder: &Folder, queue: usize, rows_before: u64) -> Option<Segment> {
        let rows = *self.recorded.get(&queue)?;
        Some(Segment { path: folder.rows_file(self.attempt, queue), rows, rows_before })
    }
}

/// Runs `nodes`, which are those of `place` and any stand-ins that feed them, and stages what leaves the place.
/// `None` if the run is ending.
pub fn stage(
    crew: &mut Crew,
    context: &Context,
    layout: &Layout,
    (place, nodes): (Place, &[usize]),
    attempt: u32,
) -> Result<Option<Record>, Problem> {
    let shared = crew.shared.clone();
    let (own, leaving) = (layout.nodes(&shared, place), layout.leaving(&shared, place));
    for &queue in &leaving {
        let schema = shared.queues[queue].pruned_schema().or_else(|| shared.queue_schema(queue));
        let path = context.folder.rows_file(attempt, queue);
        context.recordings.start(queue, path, &schema.expect("the producer is planned"))?;
    }
    if !nodes.is_empty() {
        supervisor::make_scratch(&shared)?;
        crew.recorder.begin_phase(0);
        supervisor::run_and_prepare(crew, nodes);
    }
    let cut_by = commit::cut_short(&shared);
    for &node in own.iter().filter(|node| !cut_by.contains_key(node)) {
        let stages = matches!(shared.nodes[node].facts().splitting, Some(Splitting::Reads | Splitting::Stages));
        if stages && !shared.is_ending() && crew.call(Step::Stage, &[node]) == [node] {
            crew.undecided.remove(&node);
        }
    }
    cut_by.keys().for_each(|&node| shared.nodes[node].facts().new_cursors.clear());
    if context.folder.is_closed() {
        return Err(too_late());
    } else if shared.is_ending() {
        return Ok(None);
    }

    let inputs = own.iter().flat_map(|&node| &shared.graph.nodes[node].inputs);
    let finish = |&queue: &usize| Ok((queue, context.recordings.finish(queue)?));
    let record = Record {
        attempt,
        index: 0,
        nodes: own.iter().map(|&node| (node, node_record(&shared, node, crew.node(node).rows_judged()))).collect(),
        recorded: leaving.iter().map(finish).collect::<Result<_, Problem>>()?,
        taken: inputs.map(|&queue| (queue, shared.queues[queue].rows_taken())).collect(),
        warnings: lock(&shared.warnings).clone(),
    };
    crew.recorder.end_phase(true, false);
    Ok(Some(record))
}

fn node_record(shared: &Shared, node: usize, rows_judged: u64) -> NodeRecord {
    let facts = shared.nodes[node].facts();
    NodeRecord {
        token: facts.token.clone(),
        rows_judged,
        rows_pushed: facts.rows_pushed.clone(),
        rows_rejected: facts.rows_rejected,
        reject_sample: facts.reject_sample.clone(),
        counters: facts.counters.clone(),
        busy_for: facts.busy_for(),
        incomplete: facts.incomplete.clone(),
        kept_cursors: facts.kept_cursors.clone(),
        new_cursors: facts.new_cursors.clone(),
    }
}
