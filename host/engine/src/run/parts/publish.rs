//! The last step but for the discard: an ordinary run, in which the nodes that have run already are stand-ins.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::Ordering;

use chrono::{DateTime, Utc};
use flowgate_plugin_api::{ErrorClass, SplitStep};

use super::folder::{DECISION, Decision, Folder, LAYOUT, OUTCOME, Publication, SPLIT};
use super::layout::{Layout, Place};
use super::record::{NodeRecord, Record, Split};
use super::{Context, Duty, attempt, conclude, too_late};
use crate::graph::REJECTED;
use crate::report::{PartsReport, Reject};
use crate::run::crew::Crew;
use crate::run::node::SAMPLE_ROWS;
use crate::run::shared::Shared;
use crate::run::{commit, supervisor};
use crate::{Problem, Report, Status, StoredCursor, secrets};

pub fn run(mut crew: Crew, path: &Path, tokens: &[String]) -> Report {
    let shared = crew.shared.clone();
    let folder = match Folder::open(path, &shared.graph) {
        Ok(folder) => folder,
        Err(problem) => return conclude(crew, Err(problem), PartsReport::default()),
    };
    let is_open = !folder.is_closed() || to_repeat(&folder).is_some();
    let assembled = if is_open { assemble(&shared, &folder, tokens) } else { Err(too_late()) };
    if assembled.is_ok() {
        supervisor::run(&mut crew);
    }
    let mut report = conclude(crew, assembled, PartsReport { count: folder.header.count, ..PartsReport::default() });
    cover_whole_run(&mut report, &folder);
    if shared.parts.get().is_some_and(|context| context.has_decided.load(Ordering::Relaxed)) {
        // A cancellation, as when its agent is killed, counts as a death: the next publication must not inherit it.
        if report.status != Status::Cancelled
            && let Err(problem) = folder.write_once(OUTCOME, &report)
        {
            log::warn!("{problem}; to publish again would end in doubt");
        }
    } else if let Err(problem) = adopt_earlier_outcome(&mut report, &folder) {
        report.end(Status::Failed, vec![problem]);
    }
    report
}

/// A publication that began to commit and never ended, if it is harmless to do again.
fn to_repeat(folder: &Folder) -> Option<Publication> {
    match folder.read(DECISION) {
        Ok(Some(Decision::Publish(begun))) if begun.is_repeatable && !folder.has(OUTCOME) => Some(begun),
        _ => None,
    }
}

/// If another publication has begun to commit, what this one met says nothing of the run.
fn adopt_earlier_outcome(report: &mut Report, folder: &Folder) -> Result<(), Problem> {
    let Some(Decision::Publish(begun)) = folder.read(DECISION)? else { return Ok(()) };
    if let Some(outcome) = folder.read(OUTCOME)? {
        log::info!("the run has been published already; this is the report of that time");
        *report = outcome;
        return Ok(());
    } else if begun.is_repeatable && report.problems.iter().all(|problem| problem.class == ErrorClass::Transient) {
        return Ok(());
    }
    report.parts.get_or_insert_default().in_doubt = true;
    let message = format!(
        "in doubt: an earlier publication began to commit, and has not said how it ended; each target is wholly old or \
         wholly new, so check {} before you run the task again",
        begun.targets.join(", ")
    );
    Err(Problem::new(ErrorClass::Data, message))
}

fn cover_whole_run(report: &mut Report, folder: &Folder) {
    if let Ok(started) = folder.header.started_at.parse::<DateTime<Utc>>() {
        report.started_at.clone_from(&folder.header.started_at);
        report.seconds = report.seconds.max((Utc::now() - started).as_seconds_f64());
    }
    let mut seen = BTreeSet::new();
    report.warnings.retain(|warning| seen.insert(warning.clone()));
}

/// The attempts that the tokens name, in the order of their parts.
fn chosen(folder: &Folder, tokens: &[String]) -> Result<Vec<Record>, Problem> {
    let mut records = tokens.iter().map(|token| attempt::find(folder, token)).collect::<Result<Vec<_>, _>>()?;
    records.sort_by_key(|record| record.index);
    for index in 1..=folder.header.count {
        let given = records.iter().filter(|record| record.index == index).count();
        if given != 1 {
            return Err(Problem::config(format!("part {index} has {given} tokens; give exactly one for every part")));
        }
    }
    Ok(records)
}

/// Brings the run into the state that it would have if all the earlier steps had been its own.
fn assemble(shared: &Shared, folder: &Folder, tokens: &[String]) -> Result<(), Problem> {
    let (layout, split): (Layout, Split) = (folder.require(LAYOUT)?, folder.require(SPLIT)?);
    let records: Vec<_> = [split.before].into_iter().chain(chosen(folder, tokens)?).collect();
    let writers = layout.staging_writers(shared);
    layout.restore(shared)?;

    let mut context =
        Context { cursors: split.cursors.into(), ..Context::new(shared, folder, SplitStep::Publish, |_| Duty::Runs) };
    context.chosen = records[1..].iter().map(|record| record.attempt).collect();
    for &node in shared.graph.order.iter().filter(|&&node| layout.places[node] != Place::After) {
        let (assignment, mut rows_before) = (&mut context.assignments[node], 0);
        for (record, own) in records.iter().filter_map(|record| Some((record, record.nodes.get(&node)?))) {
            for &queue in &shared.graph.nodes[node].outputs {
                let spec = &shared.graph.queues[queue];
                let segment = record.segment(folder, queue, if spec.from_port == REJECTED { rows_before } else { 0 });
                context.replays[queue].extend(segment.filter(|_| layout.places[spec.to] == Place::After));
            }
            add_up(shared, node, own, rows_before, layout.places[node]);
            assignment.tokens.push(own.token.clone());
            rows_before += own.rows_judged;
        }
        let has_staged = writers.contains(&node) || assignment.tokens.iter().any(|it| !it.0.is_empty());
        assignment.duty = if has_staged { Duty::Publishes } else { Duty::Replays };
        assignment.part = split.parts.get(&node).and_then(|parts| parts.first().cloned());
    }
    for (queue, spec) in shared.graph.queues.iter().enumerate().filter(|(_, it)| layout.places[it.to] != Place::After) {
        let taken = records.iter().filter_map(|record| record.taken.get(&queue).copied());
        // Rows that every part took count once.
        let rows = if layout.places[spec.from] == Place::Before { taken.max().unwrap_or(0) } else { taken.sum() };
        shared.queues[queue].settle(rows);
    }
    let mut seen = BTreeSet::new();
    let warnings = records.iter().flat_map(|record| &record.warnings);
    warnings.filter(|&warning| seen.insert(warning)).for_each(|warning| shared.warn(None, warning));
    shared.parts.get_or_init(|| context);
    Ok(())
}

fn add_up(shared: &Shared, node: usize, record: &NodeRecord, rows_before: u64, place: Place) {
    record.incomplete.iter().for_each(|reason| shared.mark_incomplete(node, reason));
    let mut facts = shared.nodes[node].facts();
    record.rows_pushed.iter().for_each(|(&port, rows)| *facts.rows_pushed.entry(port).or_default() += rows);
    for (name, amount) in &record.counters {
        let counter = facts.counters.entry(name.clone()).or_default();
        *counter = counter.saturating_add(*amount);
    }
    facts.rows_rejected += record.rows_rejected;
    let in_whole =
        |it: &Reject| Reject { row: it.row + if it.file.is_empty() { rows_before } else { 0 }, ..it.clone() };
    facts.reject_sample.extend(record.reject_sample.iter().map(in_whole));
    facts.reject_sample.truncate(SAMPLE_ROWS);
    facts.began_for += record.busy_for;
    if place == Place::Before {
        facts.kept_cursors = record.kept_cursors.iter().chain(record.new_cursors.keys()).cloned().collect();
        facts.new_cursors.clone_from(&record.new_cursors);
    }
}

/// No lock lasts from the split until now, so another run may have delivered the same rows meanwhile.
pub fn check_cursors(shared: &Shared) -> Result<(), Problem> {
    let Some(context) = shared.parts.get() else { return Ok(()) };
    for node in (0..shared.nodes.len()).filter(|&node| shared.duty(node) != Duty::Runs) {
        let sources = shared.nodes[node].facts().kept_cursors.clone();
        for key in sources.iter().map(|source| shared.cursor_key(node, source)) {
            let find = |cursors: &[StoredCursor]| {
                cursors.iter().find(|cursor| cursor.key() == key).map(|it| (it.position.clone(), it.details.clone()))
            };
            if find(&shared.cursors.store.list()?) != find(&context.cursors(shared)?) {
                let message = "another run has moved its cursor since the split, so the rows may have been delivered; \
                               run the task again";
                return Err(Problem::new(ErrorClass::Data, message).of_node(&key.node));
            }
        }
    }
    Ok(())
}

/// Records that this publication is the one that commits, or else ends it.
pub fn may_commit(shared: &Shared) -> bool {
    let Some(context) = shared.parts.get().filter(|it| !it.has_decided.load(Ordering::Relaxed)) else { return true };
    let repeats = || to_repeat(&context.folder).is_some_and(|begun| begun.attempts == context.chosen);
    let problem = match context.folder.write_once(DECISION, &Decision::Publish(publication(shared, context))) {
        Ok(is_first) if is_first || repeats() => {
            context.has_decided.store(true, Ordering::Relaxed);
            return true;
        }
        Err(problem) if !context.folder.is_closed() => problem,
        _ => too_late(),
    };
    shared.cancel_all(Status::Failed, problem);
    false
}

fn publication(shared: &Shared, context: &Context) -> Publication {
    let (mut targets, mut is_repeatable) = (Vec::new(), shared.graph.phases().len() == 1);
    for (node, spec) in shared.graph.nodes.iter().enumerate() {
        let is_harmless = shared.is_repeatable(node);
        let files = if is_harmless || commit::writes(shared, node) { &spec.targets } else { &spec.sources };
        let facts = shared.nodes[node].facts();
        let names = files.iter().map(|set| &set.given).chain(facts.writes.iter().map(|resource| &resource.name));
        targets.extend(names.map(|name| secrets::redact(name)));
        targets.extend(facts.kept_cursors.first().map(|_| format!("the cursor of `{}`", spec.id)));
        is_repeatable &= is_harmless && facts.kept_cursors.is_empty() && facts.new_cursors.is_empty();
    }
    targets.extend(targets.is_empty().then(|| "what its writers write".into()));
    Publication { attempts: context.chosen.clone(), targets, is_repeatable }
}
