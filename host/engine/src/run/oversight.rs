//! What a run asks of whoever may run it again somewhere else.

use std::path::PathBuf;

use flowgate_plugin_api::ErrorClass;
use flowgate_plugin_api::description::Role;
use serde::{Deserialize, Serialize};

use super::shared::Shared;
use super::{commit, planner};
use crate::{Problem, Status, secrets};

/// A question for a run's [overseer](super::Run::overseer), who answers yes or no.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    /// Are the task's cursors in this file? After a no it is asked again.
    Cursors(PathBuf),
    /// May it commit now? A no fails the run.
    Commit {
        /// What would come out wrong if the whole task then ran again, such as a table that it appends to.
        unrepeatable: Vec<String>,
    },
}

pub(super) type Overseer = Box<dyn Fn(Question) -> bool + Send + Sync>;

impl Shared {
    pub fn has_cursors_at_hand(&self) -> bool {
        // An attempt has them from its split.
        self.is_attempt() || self.overseer.get().is_none_or(|ask| ask(Question::Cursors(self.cursors.store.path())))
    }

    /// Ends the run unless these nodes may commit.
    pub fn ask_to_commit(&self, nodes: &[usize]) -> bool {
        let Some(ask) = self.overseer.get() else { return true };
        let unrepeatable = nodes.iter().filter(|&&node| !self.is_repeatable(node));
        let unrepeatable: Vec<_> = unrepeatable.map(|&node| self.describe_effect(node)).collect();
        let changes_anything = !unrepeatable.is_empty() || nodes.iter().any(|&node| commit::writes(self, node));
        let may_commit = !changes_anything || ask(Question::Commit { unrepeatable });
        if !may_commit {
            self.cancel_all(Status::Failed, Problem::new(ErrorClass::Transient, "it was not allowed to commit"));
        }
        may_commit
    }

    pub fn is_repeatable(&self, node: usize) -> bool {
        let (spec, declared) = (&self.graph.nodes[node], self.nodes[node].facts().is_repeatable);
        if !commit::writes(self, node) {
            return declared.unwrap_or(true);
        }
        let only_writes_files = !spec.targets.is_empty() && self.nodes[node].facts().writes.is_empty();
        // Such a reader would find something else the second time.
        let is_misled = |(reader, it): (usize, &crate::graph::NodeSpec)| {
            it.role == Role::Reader && it.phase <= spec.phase && planner::reads_from(self, reader, node)
        };
        declared.unwrap_or(only_writes_files) && !self.graph.nodes.iter().enumerate().any(is_misled)
    }

    fn describe_effect(&self, node: usize) -> String {
        let (spec, writes) = (&self.graph.nodes[node], self.nodes[node].facts().writes.clone());
        let files = if commit::writes(self, node) { &spec.targets } else { &spec.sources };
        let names: Vec<_> = files.iter().map(|set| &*set.given).chain(writes.iter().map(|it| &*it.name)).collect();
        match names.is_empty() {
            true => format!("the target of `{}`", spec.id),
            false => secrets::redact(&format!("{} (node `{}`)", names.join(", "), spec.id)),
        }
    }
}
