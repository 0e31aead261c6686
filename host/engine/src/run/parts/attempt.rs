//! One attempt of one part.

use std::path::Path;

use flowgate_plugin_api::SplitStep;

use super::folder::{Folder, LAYOUT, SPLIT};
use super::layout::{Layout, Place, is_needed_whole};
use super::record::{self, Record, Split};
use super::{Context, Duty, too_late};
use crate::Problem;
use crate::report::PartsReport;
use crate::run::crew::Crew;
use crate::run::planner::{self, Purpose};

pub fn run(crew: &mut Crew, path: &Path, index: u32, summary: &mut PartsReport) -> Result<(), Problem> {
    let folder = Folder::open(path, &crew.shared.graph)?;
    let count = folder.header.count;
    (summary.count, summary.index) = (count, Some(index));
    if !(1..=count).contains(&index) {
        return Err(Problem::config(format!("there is no part {index}; the run has parts 1 to {count}")));
    } else if folder.is_closed() {
        return Err(too_late());
    }
    let (layout, split) = (folder.require(LAYOUT)?, folder.require(SPLIT)?);
    let attempt = folder.new_attempt()?;
    let is_staged = match stage(crew, &folder, &layout, split, (index, attempt)) {
        Ok(Some(record)) => folder.write_once(&Folder::record_name(attempt), &Record { index, ..record }),
        failed => failed.map(|_| false),
    };
    match is_staged {
        Ok(true) => summary.token = Some(token(&folder, index, attempt)),
        _ => folder.clear_attempt(attempt),
    }
    is_staged.map(drop)
}

fn token(folder: &Folder, index: u32, attempt: u32) -> String {
    format!("{}-{index}-{attempt}", folder.header.name)
}

/// The record of the attempt that gave a token.
pub fn find(folder: &Folder, given: &str) -> Result<Record, Problem> {
    let attempt = given.trim().rsplit('-').next().and_then(|attempt| attempt.parse().ok());
    let record = attempt.map(|attempt| folder.read::<Record>(&Folder::record_name(attempt))).transpose()?.flatten();
    let record = record.filter(|record| token(folder, record.index, record.attempt) == given.trim());
    record.ok_or_else(|| Problem::config(format!("no attempt of this run gave the token `{given}`")))
}

fn stage(
    crew: &mut Crew,
    folder: &Folder,
    layout: &Layout,
    split: Split,
    (index, attempt): (u32, u32),
) -> Result<Option<Record>, Problem> {
    let shared = crew.shared.clone();
    let (graph, places) = (&shared.graph, &layout.places);
    let enters = |queue: usize| places[graph.queues[queue].to] == Place::Parts;
    let duty = |node: usize| match places[node] {
        Place::Parts => Duty::Runs,
        Place::Before if graph.nodes[node].outputs.iter().any(|&queue| enters(queue)) => Duty::Replays,
        _ => Duty::Absent,
    };
    let mut context =
        Context { cursors: split.cursors.into(), attempt, ..Context::new(&shared, folder, SplitStep::Attempt, duty) };
    for (node, parts) in split.parts {
        context.assignments[node].part = parts.into_iter().nth(index as usize - 1);
    }
    for queue in (0..graph.queues.len()).filter(|&queue| places[graph.queues[queue].from] == Place::Before) {
        if enters(queue) {
            context.replays[queue].extend(split.before.segment(folder, queue, 0));
        } else {
            shared.queues[queue].close();
        }
    }
    for (&node, record) in &split.before.nodes {
        record.incomplete.iter().for_each(|reason| shared.mark_incomplete(node, reason));
    }
    let context = shared.parts.get_or_init(|| context);

    layout.restore(&shared)?;
    planner::plan_all(crew, Purpose::Run);
    if shared.is_ending() {
        return Ok(None);
    }
    layout.check_unchanged(&shared)?;
    // Rows that were not split, and are not needed whole, all belong to the first part.
    let unsplit = layout.leaving(&shared, Place::Before).into_iter().filter(|&queue| enters(queue));
    unsplit
        .filter(|&queue| index > 1 && !is_needed_whole(&shared, queue))
        .for_each(|queue| shared.queues[queue].settle(0));
    let nodes: Vec<_> = graph.order.iter().copied().filter(|&node| shared.is_wanted(node)).collect();
    planner::prune(crew, &nodes);
    if shared.is_ending() { Ok(None) } else { record::stage(crew, context, layout, (Place::Parts, &nodes), attempt) }
}
