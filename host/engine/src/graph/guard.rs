//! Rules from outside the task, which judge what its nodes read and write.

use flowgate_plugin_api::Resource;
use flowgate_plugin_api::description::Kind;
use serde_json::Value as Json;

use super::{Graph, NodeSpec};
use crate::Problem;

/// It is asked when the graph is checked, and again whenever more nodes have been planned: always before they run.
pub trait Guard: Send + Sync {
    /// `declared` has an entry for each node, or none at all before planning.
    fn judge(&self, graph: &Graph, declared: &[Declared]) -> Vec<Problem>;
}

/// What a node has stated while it was planned, also if it then deferred.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Declared {
    pub is_planned: bool,
    pub reads: Vec<Resource>,
    pub writes: Vec<Resource>,
    /// The names of the fields on its port 0.
    pub fields: Vec<String>,
}

impl NodeSpec {
    /// Whether its options and inputs are right.
    pub fn is_sound(&self) -> bool {
        self.is_sound
    }

    /// Whether its component has an option of this kind.
    pub fn takes(&self, kind: Kind) -> bool {
        self.description().is_some_and(|description| description.options.iter().any(|option| option.kind == kind))
    }

    /// The checked value of an option; null if it is absent, or if the node has a mistake.
    pub fn option(&self, name: &str) -> &Json {
        &self.options[name]
    }

    /// The names and values of the options of one kind that are set, also inside groups.
    pub fn options_of_kind(&self, kind: Kind) -> Vec<(&str, &Json)> {
        let mut groups: Vec<_> = self.description().iter().map(|it| (&it.options, &self.options)).collect();
        let mut found = Vec::new();
        while let Some((known, values)) = groups.pop() {
            for (option, value) in known.iter().filter_map(|option| Some((option, values.get(&option.name)?))) {
                if option.kind == kind {
                    found.push((option.name.as_str(), value));
                } else if option.kind == Kind::Group {
                    groups.extend(value.as_array().into_iter().flatten().map(|values| (&option.options, values)));
                }
            }
        }
        found
    }
}
