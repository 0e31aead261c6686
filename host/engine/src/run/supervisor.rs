//! Takes a run through its phases.

use std::collections::BTreeMap;

use flowgate_plugin_api::description::Role;

use super::crew::Crew;
use super::node::{CLAIM_PAUSE, Step};
use super::planner::{self, Purpose};
use super::shared::Shared;
use super::{budget, clear_abandoned_runs, commit, cursors, lock, partition, parts};
use crate::{Problem, Status, secrets};

pub(super) fn run(crew: &mut Crew) {
    let shared = crew.shared.clone();
    planner::plan_all(crew, Purpose::Run);
    if shared.is_ending() {
        return;
    }
    if let Err(problem) = make_scratch(&shared) {
        return shared.fail(vec![problem]);
    }
    cursors::take_declared(crew);
    if let Err(problem) = parts::check_cursors(&shared) {
        return shared.fail(vec![problem]);
    }
    let unwanted = (0..shared.queues.len()).filter(|&queue| !shared.is_wanted(shared.graph.queues[queue].to));
    unwanted.for_each(|queue| shared.queues[queue].close());

    for (position, number) in shared.graph.phases().into_iter().enumerate() {
        let is_member = |&node: &usize| shared.graph.nodes[node].phase == number && shared.is_wanted(node);
        let phase: Vec<_> = shared.graph.order.iter().copied().filter(is_member).collect();
        crew.is_committing = false;
        crew.tick();
        if shared.is_ending() || lacks_uncommitted_source(&shared, &phase) {
            return;
        }
        crew.recorder.begin_phase(position);
        let succeeded = run_phase(crew, &phase);
        let is_repeatable = phase.iter().all(|&node| !commit::writes(&shared, node) || shared.is_repeatable(node));
        crew.recorder.end_phase(succeeded, is_repeatable);
        if !succeeded {
            return;
        }
    }
    if !shared.settings.dry_run {
        commit::commit_run(crew);
    }
}

pub(super) fn make_scratch(shared: &Shared) -> Result<(), Problem> {
    clear_abandoned_runs(&shared.settings.temp_dir);
    shared.scratch().map(drop)
}

/// Whether a dry run must stop here, because the phase reads what an earlier one would have committed.
fn lacks_uncommitted_source(shared: &Shared, phase: &[usize]) -> bool {
    let mut dependants = phase.iter().filter_map(|&node| Some((node, planner::earlier_writers(shared, node).next()?)));
    let Some((node, writer)) = dependants.next().filter(|_| shared.settings.dry_run) else { return false };
    let writer = &shared.graph.nodes[writer].id;
    let consequence =
        if shared.tap.is_some() { "the preview reads what is there now" } else { "the dry run ends here" };
    shared.warn(Some(node), &format!("its source is written by `{writer}` in an earlier phase, so {consequence}"));
    shared.tap.is_none()
}

fn run_phase(crew: &mut Crew, phase: &[usize]) -> bool {
    let shared = crew.shared.clone();
    let preparations = [
        planner::plan_deferred,
        |crew: &mut Crew, _: &[usize]| cursors::take_declared(crew),
        claim_targets,
        planner::prune,
    ];
    if !preparations.into_iter().all(|prepare| {
        prepare(crew, phase);
        !shared.is_ending()
    }) {
        return false;
    }
    let Some(prepared) = run_and_prepare(crew, phase) else { return false };
    let succeeded = if shared.settings.dry_run { !shared.is_ending() } else { commit::commit_phase(crew, &prepared) };
    crew.release(&phase.iter().copied().filter(|&node| commit::writes(&shared, node)).collect::<Vec<_>>());
    lock(&shared.staging).clear();
    succeeded
}

/// The nodes that have prepared, or `None` if one could not begin.
pub(super) fn run_and_prepare(crew: &mut Crew, phase: &[usize]) -> Option<Vec<usize>> {
    let shared = crew.shared.clone();
    budget::divide(&shared, phase);
    for &node in phase.iter().rev() {
        inherit_incompleteness(&shared, node);
        partition::mark_incomplete(&shared, node);
    }
    if !begin(crew, phase) {
        return None;
    }
    // Only from here on has a writer that keeps its work on failure any work to keep.
    for &node in phase.iter().rev() {
        let spec = &shared.graph.nodes[node];
        let survives = |&queue: &usize| shared.nodes[shared.graph.queues[queue].to].facts().survives_failure;
        let only_feeds_survivors = !spec.outputs.is_empty() && spec.outputs.iter().all(survives);
        shared.nodes[node].facts().survives_failure =
            spec.general.keep_on_failure || (spec.role == Role::Transformer && only_feeds_survivors);
    }
    crew.milestone();

    let finished = crew.call(Step::Run, phase);
    phase
        .iter()
        .flat_map(|&node| &shared.graph.nodes[node].inputs)
        .for_each(|&queue| shared.queues[queue].remove_spill_file());
    Some(crew.call(Step::Prepare, &shared.not_cancelled(&finished)))
}

/// One node at a time. Readers that write come first, so that their statements have run before others look.
fn begin(crew: &mut Crew, phase: &[usize]) -> bool {
    let shared = crew.shared.clone();
    let mut nodes = phase.to_vec();
    nodes.sort_by_cached_key(|&node| match shared.graph.nodes[node].role {
        Role::Reader if commit::writes(&shared, node) => (0, node),
        Role::Reader => (1, node),
        _ => (2, node),
    });
    nodes.into_iter().all(|node| {
        shared.nodes[node].facts().status = Status::Running;
        crew.undecided.insert(node);
        crew.call(Step::Begin, &[node]) == [node] && !shared.is_ending()
    })
}

/// Rows that were missing when an earlier phase wrote a source are still missing when it is read.
fn inherit_incompleteness(shared: &Shared, node: usize) {
    let reason =
        planner::earlier_writers(shared, node).find_map(|writer| shared.nodes[writer].facts().incomplete.clone());
    reason.inspect(|reason| shared.mark_incomplete(node, reason));
}

/// Locks the targets that are known beforehand, in one order for all runs, so that runs take turns and never deadlock.
fn claim_targets(crew: &mut Crew, phase: &[usize]) {
    let shared = crew.shared.clone();
    let targets = phase.iter().flat_map(|&node| shared.graph.nodes[node].targets.iter().map(move |set| (node, set)));
    let files: BTreeMap<_, _> =
        targets.filter_map(|(node, set)| Some((set.only_file()?, (node, &set.given)))).collect();
    for (file, (node, name)) in files {
        let mut has_told = false;
        while !shared.is_ending() && crew.node(node).claim(file, name) == Ok(false) {
            if !std::mem::replace(&mut has_told, true) {
                log::info!(target: &shared.graph.nodes[node].id, "waiting for another run to finish {}", secrets::redact(name));
            }
            std::thread::sleep(CLAIM_PAUSE);
            crew.tick();
        }
    }
}
