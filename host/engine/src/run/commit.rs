//! What becomes visible, and when. Once a commit has begun, a request to stop waits for the next phase.

use std::collections::BTreeMap;

use flowgate_plugin_api::abi::FIRST_NAMED_PORT;
use flowgate_plugin_api::description::Role;

use super::crew::Crew;
use super::node::Step;
use super::shared::Shared;
use super::{cursors, lock, parts};

/// Whether a node commits with its phase, instead of at the end of the run.
pub(super) fn writes(shared: &Shared, node: usize) -> bool {
    shared.graph.nodes[node].role == Role::Writer || !shared.nodes[node].facts().writes.is_empty()
}

/// After a failure, only the writers that keep their work are left to commit.
pub(super) fn commit_phase(crew: &mut Crew, prepared: &[usize]) -> bool {
    let shared = crew.shared.clone();
    let synced = lock(&shared.staging).sync(&shared.not_cancelled(prepared));
    if let Err((node, problem)) = synced {
        crew.node(node).fail(problem);
    }
    crew.tick();
    crew.is_committing = true;

    let mut writers = shared.not_cancelled(prepared);
    writers.retain(|&node| writes(&shared, node));
    let may_commit = writers.is_empty() || (shared.ask_to_commit(&writers) && parts::may_commit(&shared));
    if !may_commit {
        return false;
    }
    // A database may still refuse its commit, while a rename hardly ever fails.
    writers.sort_by_cached_key(|&node| (lock(&shared.staging).has_files_of(node), node));
    commit_each(crew, &writers);
    let published = lock(&shared.staging).publish(&shared.not_cancelled(prepared), &mut crew.recorder.committed);
    if let Err((node, problem)) = published {
        crew.node(node).fail(problem);
    }
    crew.milestone();
    !shared.is_ending()
}

/// Readers and transformers commit last: an input is archived only when all that was made from it is safe.
pub(super) fn commit_run(crew: &mut Crew) {
    let shared = crew.shared.clone();
    if !parts::may_commit(&shared) {
        return;
    }
    let cut_by = cut_short(&shared);
    let (cut, whole): (Vec<usize>, Vec<usize>) = crew.undecided.iter().partition(|node| cut_by.contains_key(node));
    for node in cut.into_iter().filter(|&node| !shared.graph.nodes[node].sources.is_empty()) {
        let [id, cutter] = [node, cut_by[&node]].map(|node| &shared.graph.nodes[node].id);
        log::info!(target: id, "`{cutter}` passed on only part of its rows, so its source is not archived");
    }
    if !shared.ask_to_commit(&whole) {
        return;
    }
    commit_each(crew, &whole);
    for (&node, &cutter) in cut_by.iter().filter(|(node, _)| !shared.nodes[**node].facts().new_cursors.is_empty()) {
        let [id, cutter] = [node, cutter].map(|node| &shared.graph.nodes[node].id);
        log::info!(target: id, "`{cutter}` passed on only part of its rows, so its cursor stays where it was");
    }
    if !shared.is_ending() {
        cursors::store(&shared, (0..shared.nodes.len()).filter(|node| !cut_by.contains_key(node)));
    }
}

/// The nodes whose rows reach no end without meeting a node that left some unread, as a limit does; and that node.
/// Such a reader may have read everything into its queue, and must still not archive its source or advance a cursor.
pub(super) fn cut_short(shared: &Shared) -> BTreeMap<usize, usize> {
    let mut cut_by = BTreeMap::new();
    for &node in shared.graph.order.iter().rev() {
        let queues = shared.graph.nodes[node].outputs.iter().map(|&queue| (queue, &shared.graph.queues[queue]));
        let cutters = queues.filter(|(_, spec)| spec.from_port < FIRST_NAMED_PORT).map(|(queue, spec)| {
            let left_rows = !shared.queues[queue].has_ended() && shared.nodes[spec.to].facts().passes_on_part;
            if left_rows { Some(spec.to) } else { cut_by.get(&spec.to).copied() }
        });
        let cutter = cutters.collect::<Option<Vec<_>>>().and_then(|cutters| cutters.first().copied());
        cut_by.extend(cutter.map(|cutter| (node, cutter)));
    }
    cut_by
}

fn commit_each(crew: &mut Crew, nodes: &[usize]) {
    let shared = crew.shared.clone();
    for &node in nodes {
        if !shared.nodes[node].cancel.is_cancelled() && crew.call(Step::Commit, &[node]) == [node] {
            crew.undecided.remove(&node);
            let written = shared.nodes[node].facts().writes.clone();
            if !written.is_empty() {
                crew.recorder.committed.extend(written.into_iter().map(|resource| resource.name));
                crew.milestone();
            }
        }
    }
}
