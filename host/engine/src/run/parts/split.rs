//! The first step: splits the sources once, and reads what every part needs whole.

use std::collections::BTreeMap;
use std::path::Path;

use flowgate_plugin_api::description::Role;
use flowgate_plugin_api::{ErrorClass, SplitStep};

use super::folder::{DECISION, Decision, Folder, LAYOUT, SPLIT};
use super::layout::{self, Layout, Place};
use super::record::{self, Split};
use super::{Context, Duty, MOST_PARTS};
use crate::Problem;
use crate::report::PartsReport;
use crate::run::crew::Crew;
use crate::run::node::Step;
use crate::run::planner::{self, Purpose};
use crate::run::shared::Shared;
use crate::run::{cursors, lock};

pub fn run(crew: &mut Crew, path: &Path, count: u32, summary: &mut PartsReport) -> Result<(), Problem> {
    let shared = crew.shared.clone();
    if !(1..=MOST_PARTS).contains(&count) {
        return Err(Problem::config(format!("a run has 1 to {MOST_PARTS} parts, not {count}")));
    }
    let folder = Folder::create(path, &shared.graph, count)?;
    summary.count = count;
    if folder.has(SPLIT) {
        return Ok(());
    }
    let context = shared.parts.get_or_init(|| Context::new(&shared, &folder, SplitStep::Split, |_| Duty::Runs));

    let Some(layout) = lay_out(crew, &folder)? else {
        let is_mistake = |problem: &Problem| problem.class == ErrorClass::Configuration;
        let is_refused = lock(&shared.ending).iter().flat_map(|ending| &ending.problems).any(is_mistake);
        return if is_refused && !folder.has(LAYOUT) { Folder::remove(path) } else { Ok(()) };
    };
    let done = split_and_read(crew, context, &layout);
    // A discard that came meanwhile may have missed what the writers made.
    if folder.is_closed() && !matches!(folder.read(DECISION), Ok(Some(Decision::Publish(_)))) {
        crew.call(Step::Discard, &layout.staging_writers(&shared));
    }
    done
}

/// The layout is stored before any writer makes its staging place, so that a discard finds them all.
fn lay_out(crew: &mut Crew, folder: &Folder) -> Result<Option<Layout>, Problem> {
    let shared = crew.shared.clone();
    planner::plan_all(crew, Purpose::Run);
    if shared.is_ending() {
        return Ok(None);
    }
    let Ok(places) = layout::place(&shared).map_err(|refusals| shared.fail(refusals)) else { return Ok(None) };
    planner::prune(crew, &layout::first_phase(&shared));
    if shared.is_ending() {
        return Ok(None);
    }
    folder.write_once(LAYOUT, &Layout::new(&shared, places)?)?;
    let layout: Layout = folder.require(LAYOUT)?;
    layout.check_unchanged(&shared)?;
    explain_keep_on_failure(&shared, &layout);
    Ok(Some(layout))
}

fn explain_keep_on_failure(shared: &Shared, layout: &Layout) {
    for node in layout.nodes(shared, Place::After) {
        if shared.graph.nodes[node].general.keep_on_failure {
            let id = &shared.graph.nodes[node].id;
            log::info!(target: id, "keep-on-failure keeps nothing if a part fails, since then no part is published");
        }
    }
}

fn split_and_read(crew: &mut Crew, context: &Context, layout: &Layout) -> Result<(), Problem> {
    let (shared, folder) = (crew.shared.clone(), &context.folder);
    cursors::take_declared(crew);
    let (mut parts, count) = (BTreeMap::new(), folder.header.count as usize);
    for node in layout.nodes(&shared, Place::Parts) {
        let role = shared.graph.nodes[node].role;
        if role != Role::Transformer && crew.call(Step::Split, &[node]).is_empty() {
            return Ok(());
        } else if role == Role::Reader {
            let made = std::mem::take(&mut shared.nodes[node].facts().parts);
            if made.len() != count {
                crew.node(node).fault(format!("made {} parts instead of {count}", made.len()));
                return Ok(());
            }
            parts.insert(node, made);
        }
    }
    let (attempt, nodes) = (folder.new_attempt()?, layout.nodes(&shared, Place::Before));
    let is_first = match record::stage(crew, context, layout, (Place::Before, &nodes), attempt) {
        Ok(Some(before)) => folder.write_once(SPLIT, &Split { parts, cursors: context.cursors(&shared)?, before }),
        failed => failed.map(|_| false),
    };
    if is_first != Ok(true) {
        folder.clear_attempt(attempt);
    }
    is_first.map(drop)
}
