//! The mistakes of a job's steps that show before anything runs.

use std::collections::BTreeSet;

use flowgate_engine::{Graph, Problem};
use flowgate_jobs::{Given, Job, Launch, Leaf, Resolved};
use flowgate_plugin_api::{near_match, unknown_name};

use super::attempt::Workshop;
use crate::child;

#[derive(Default)]
pub struct Survey<'a> {
    pub mistakes: Vec<Problem>,
    /// The tasks that show none.
    pub sound: Vec<(Leaf<'a>, child::Job, Graph)>,
}

impl<'a> Survey<'a> {
    /// Checks every step, or `only` one. This also makes the tasks' secrets known.
    pub fn new(job: &'a Job, given: &Given, workshop: &Workshop, only: Option<&str>) -> Self {
        let (resolved, mistakes) = job.resolve_despite_mistakes(given);
        let (mut survey, mut used) = (Self { mistakes, sound: Vec::new() }, resolved.used_params().clone());
        for leaf in job.leaves().into_iter().filter(|leaf| only.is_none_or(|only| only == leaf.path)) {
            used.extend(survey.step(leaf, &resolved, workshop, only.is_none()));
        }
        let unset = || used.iter().filter(|name| !given.params.contains_key(*name)).map(String::as_str);
        for name in given.params.keys().filter(|name| !used.contains(*name) && only.is_none() && !given.untrusted) {
            match near_match(name, unset()) {
                Some(_) => survey.mistakes.push(Problem::config(unknown_name("parameter", name, unset()))),
                None => log::warn!("neither the job nor its tasks have a parameter `{name}`"),
            }
        }
        survey
    }

    /// Returns the parameters that the step uses.
    fn step(&mut self, leaf: Leaf<'a>, resolved: &Resolved, workshop: &Workshop, is_early: bool) -> BTreeSet<String> {
        let prepared = resolved.prepare(&leaf.path);
        let mut mistakes = prepared.mistakes;
        if let Some(Launch::Task { task, .. }) = prepared.launch {
            let work = workshop.work(*task);
            let graph = work.graph();
            mistakes.extend(graph.mistakes.iter().cloned());
            if mistakes.is_empty() {
                self.sound.push((leaf.clone(), work, graph));
            }
        }
        // An earlier step may write the file of a `${file:...}`. Then the step is checked when its turn comes.
        if is_early && leaf.follows_others && prepared.usage.lacks_file {
            mistakes = prepared.usage.refusals;
        }
        for mistake in mistakes {
            let mistake = if mistake.place.is_none() { mistake.at(&leaf.step.place) } else { mistake };
            if !self.mistakes.contains(&mistake) {
                self.mistakes.push(mistake);
            }
        }
        prepared.usage.params
    }
}
