//! Lets schemas flow through the graph before any row does, and then the need for columns flow back.

use std::collections::BTreeMap;
use std::io::ErrorKind;

use flowgate_platform::files;
use flowgate_plugin_api::schema::list_fields;
use flowgate_plugin_api::{Port, Resource};

use super::crew::Crew;
use super::node::{Step, pruned};
use super::partition;
use super::shared::Shared;
use crate::Problem;
use crate::graph::Declared;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Check,
    Run,
}

/// Plans every node that can be planned yet, and ends the run if there is any mistake.
pub(super) fn plan_all(crew: &mut Crew, purpose: Purpose) {
    let shared = crew.shared.clone();
    crew.observe();
    let will_run = purpose == Purpose::Run && shared.graph.mistakes.is_empty();
    let nodes: Vec<_> = shared.graph.order.iter().copied().filter(|&node| shared.is_wanted(node)).collect();
    for &node in &nodes {
        let spec = &shared.graph.nodes[node];
        let spares_stdin = !will_run && spec.sources.iter().any(|source| source.is_standard_stream());
        // With no file option to go by, whatever an earlier phase does may be what makes the source.
        let follows_others = spec.sources.is_empty() && shared.graph.nodes.iter().any(|other| other.phase < spec.phase);
        let is_made_earlier =
            shared.tap.is_none() && (follows_others || earlier_writers(&shared, node).next().is_some());
        shared.nodes[node].facts().may_defer = spares_stdin || is_made_earlier || shared.settings.follows_others;
    }
    let mut mistakes = shared.graph.mistakes.clone();
    mistakes.extend(nodes.iter().flat_map(|&node| check_targets(&shared, node)));
    // What a guard has refused must not even connect.
    let is_refused = shared.graph.guard.iter().any(|guard| !guard.judge(&shared.graph, &[]).is_empty());
    plan(crew, if is_refused { &[] } else { &nodes }, mistakes);
}

/// Plans the nodes that had to wait for their phase.
pub(super) fn plan_deferred(crew: &mut Crew, phase: &[usize]) {
    let shared = crew.shared.clone();
    let deferred: Vec<_> = phase.iter().copied().filter(|&node| !shared.nodes[node].facts().is_planned).collect();
    deferred.iter().for_each(|&node| shared.nodes[node].facts().may_defer = false);
    plan(crew, &deferred, Vec::new());
}

/// The nodes in earlier phases that may write this node's source.
pub(super) fn earlier_writers(shared: &Shared, node: usize) -> impl Iterator<Item = usize> {
    let phase = |node: usize| shared.graph.nodes[node].phase;
    (0..shared.nodes.len()).filter(move |&other| phase(other) < phase(node) && reads_from(shared, node, other))
}

/// Whether a node may read what another writes.
pub(super) fn reads_from(shared: &Shared, node: usize, writer: usize) -> bool {
    let (spec, reads) = (&shared.graph.nodes[node], shared.nodes[node].facts().reads.clone());
    let mut targets = shared.graph.nodes[writer].targets.iter();
    let is_read = |it: &Resource| reads.iter().any(|read| read.connection == it.connection && read.may_show(it));
    targets.any(|target| spec.sources.iter().any(|source| source.may_overlap(target)))
        || shared.nodes[writer].facts().writes.iter().any(is_read)
}

/// Finds now what would otherwise fail only when the node's phase starts, after earlier ones have committed.
fn check_targets(shared: &Shared, node: usize) -> impl Iterator<Item = Problem> {
    let spec = &shared.graph.nodes[node];
    let mut feeders = spec.inputs.iter().map(|&queue| &shared.graph.nodes[shared.graph.queues[queue].from]);
    if let Some(feeder) = feeders.find(|feeder| spec.general.keep_on_failure && feeder.phase < spec.phase) {
        let message =
            format!("keep-on-failure keeps nothing if `{}` fails; move this writer into its phase", feeder.id);
        shared.warn(Some(node), &message);
    }
    spec.targets.iter().filter_map(move |target| {
        let folder = target.nearest_existing_ancestor().filter(|_| shared.tap.is_none())?;
        let checked =
            if folder.is_dir() { files::check_writable(folder) } else { Err(ErrorKind::NotADirectory.into()) };
        let message = format!("cannot write {}: {}: {}", target.given, folder.display(), checked.err()?);
        Some(spec.mistake(&target.option, message))
    })
}

fn plan(crew: &mut Crew, nodes: &[usize], mut problems: Vec<Problem>) {
    let shared = crew.shared.clone();
    for &node in nodes {
        let spec = &shared.graph.nodes[node];
        let is_known = |&queue: &usize| {
            let has_failed = shared.nodes[shared.graph.queues[queue].from].facts().has_failed;
            !has_failed && shared.queue_schema(queue).is_some()
        };
        if spec.is_sound && spec.inputs.iter().all(is_known) && !shared.is_ending() {
            problems.extend(spec.inputs.iter().filter_map(|&queue| check_assertion(&shared, queue)));
            crew.call(Step::Plan, &[node]);
            problems.append(&mut shared.nodes[node].facts().planning_problems);
        }
    }
    problems.extend(partition::check(&shared));
    consult_guard(&shared, &mut problems);
    if !problems.is_empty() {
        problems.sort_by(|one, other| one.place.cmp(&other.place));
        problems.dedup();
        shared.fail(problems);
    }
}

fn consult_guard(shared: &Shared, problems: &mut Vec<Problem>) {
    let Some(guard) = &shared.graph.guard else { return };
    let declared = shared.nodes.iter().map(|node| {
        let facts = node.facts();
        let fields = facts.planned_outputs.get(&0).into_iter().flat_map(|schema| schema.fields().iter());
        let fields = fields.map(|field| field.name().clone()).collect();
        Declared { is_planned: facts.is_planned, reads: facts.reads.clone(), writes: facts.writes.clone(), fields }
    });
    let mut refusals = guard.judge(&shared.graph, &declared.collect::<Vec<_>>());
    refusals.retain(|refusal| !problems.contains(refusal));
    problems.append(&mut refusals);
}

fn check_assertion(shared: &Shared, queue: usize) -> Option<Problem> {
    let spec = &shared.graph.queues[queue];
    let id = spec.asserted.as_ref()?;
    let (expected, actual) = (list_fields(shared.graph.schemas.get(id)?), list_fields(&*shared.queue_schema(queue)?));
    let from = &shared.graph.nodes[spec.from].id;
    let message = format!("the queue must carry schema `{id}` ({expected}), but `{from}` gives ({actual})");
    (expected != actual).then(|| Problem::config(message).at(&spec.place))
}

/// Tells each node, from the last to the first, which of its columns are used. A later phase uses all.
pub(super) fn prune(crew: &mut Crew, phase: &[usize]) {
    let shared = crew.shared.clone();
    for &node in phase.iter().rev() {
        let spec = &shared.graph.nodes[node];
        let mut used: BTreeMap<Port, Vec<bool>> = BTreeMap::new();
        let queues = spec.outputs.iter().filter(|&&queue| !shared.queues[queue].is_closed());
        let consumers =
            queues.map(|&queue| (shared.graph.queues[queue].from_port, shared.queues[queue].pruned_schema()));
        let tap = shared.tap.iter().filter(|tap| tap.node == node).map(|tap| (tap.port, None));
        for (port, needed) in consumers.chain(tap).filter(|(port, _)| *port != crate::graph::REJECTED) {
            let Some(planned) = shared.planned_schema(node, port) else { continue };
            let columns = used.entry(port).or_insert_with(|| vec![false; planned.fields().len()]);
            for (column, is_used) in columns.iter_mut().enumerate() {
                *is_used |= needed.as_ref().is_none_or(|needed| !needed.field(column).data_type().is_null());
            }
        }
        shared.nodes[node].facts().used = Some(used);
        if crew.call(Step::Prune, &[node]).is_empty() {
            return;
        }
        let needs = shared.nodes[node].facts().needs.clone().unwrap_or_default();
        for (port, &queue) in spec.inputs.iter().enumerate() {
            let is_needed = |column| needs.get(port).and_then(|needs| needs.get(column)) != Some(&false);
            shared
                .queue_schema(queue)
                .inspect(|schema| shared.queues[queue].set_pruned_schema(pruned(schema, is_needed)));
        }
    }
}
