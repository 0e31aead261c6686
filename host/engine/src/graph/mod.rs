//! A task checked against the descriptions of its components. Nothing here loads or calls a plug-in.

mod definitions;
mod files;
mod general;
pub mod grammar;
mod guard;
mod nodes;
mod options;
mod ports;
mod wiring;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_schema::SchemaRef;
pub(crate) use files::FileSet;
pub use files::resolve as resolve_path;
use flowgate_plugin_api::description::{Description, Role};
use flowgate_plugin_api::{Partition, Port, TaskPath};
pub use general::general_options;
pub(crate) use general::{General, RejectLimit};
pub use guard::{Declared, Guard};
pub(crate) use nodes::NODE_ATTRIBUTES;
pub(crate) use ports::REJECTED;
use serde_json::Value as Json;

use crate::{Catalog, CursorStore, Element, Place, Problem, Task, secrets};

/// The nodes and queues of a task, as far as they could be understood.
pub struct Graph {
    pub name: String,
    /// The system that it says it acts for, and where it says so.
    pub system: Option<(String, Option<Place>)>,
    /// In the order of the file.
    pub nodes: Vec<NodeSpec>,
    pub queues: Vec<QueueSpec>,
    /// Positions in `nodes`, each after those that feed it: by phase, readers first, and otherwise as in the file.
    /// Nodes in or after a cycle are missing.
    pub order: Vec<usize>,
    /// Every mistake that shows without planning.
    pub mistakes: Vec<Problem>,
    pub(crate) schemas: BTreeMap<String, SchemaRef>,
    pub(crate) params: BTreeMap<String, String>,
    pub(crate) partition: Option<Partition>,
    pub(crate) folder: PathBuf,
    /// What its stored state is named after: its file, or else its name.
    pub(crate) state_name: String,
    pub(crate) guard: Option<Arc<dyn Guard>>,
}

pub struct NodeSpec {
    pub id: String,
    pub role: Role,
    pub type_name: String,
    pub phase: i64,
    pub(crate) element: Element,
    pub(crate) component: Option<(PathBuf, Description)>,
    pub(crate) options: Json,
    pub(crate) general: General,
    pub(crate) paths: BTreeMap<String, TaskPath>,
    pub(crate) sources: Vec<FileSet>,
    pub(crate) targets: Vec<FileSet>,
    /// Positions in `queues`, by port.
    pub(crate) inputs: Vec<usize>,
    pub(crate) outputs: Vec<usize>,
    /// Whether its options and inputs are right, so that it can be planned.
    pub(crate) is_sound: bool,
}

pub struct QueueSpec {
    pub from: usize,
    pub from_port: Port,
    pub to: usize,
    pub to_port: Port,
    pub(crate) capacity: Option<u64>,
    pub(crate) max_bytes: Option<u64>,
    /// The id of the schema that it must carry.
    pub(crate) asserted: Option<String>,
    pub(crate) place: Option<Place>,
}

impl Graph {
    /// Checks a task. This also makes its secrets known to [`secrets::redact`].
    pub fn new(task: &Task, catalog: &Catalog) -> Self {
        task.secrets.iter().for_each(|secret| secrets::add(secret));
        let mut checker = options::Checker::new(task);
        let members = definitions::read(&task.root, &mut checker);
        let is_queue = |member: &&definitions::Member| member.element.name == "queue";
        let nodes = nodes::read(members.iter().filter(|member| !is_queue(member)), catalog, &mut checker);
        let name = task.root.attribute("name").map(|name| &name.text);
        let mut graph = Self {
            name: name.map_or_else(String::new, |name| secrets::redact(name)),
            system: task.root.attribute("system").map(|system| (system.text.trim().into(), system.place.clone())),
            guard: task.guard.clone(),
            nodes,
            queues: Vec::new(),
            order: Vec::new(),
            mistakes: Vec::new(),
            schemas: BTreeMap::new(),
            params: task.params.clone(),
            partition: task.partition,
            folder: task.folder.clone(),
            state_name: task.file_name.clone().or(name.cloned()).unwrap_or_else(|| "task".into()),
        };
        wiring::connect(&mut graph, members.iter().filter(is_queue).map(|member| member.element), &mut checker);
        files::check(&graph.nodes, &mut checker.mistakes);
        if let Some(partition) = task.partition {
            files::check_partitioned(&graph.nodes, &mut checker.mistakes);
            if !(1..=partition.count).contains(&partition.index) {
                checker.mistake(&None, format!("there is no partition {partition}; give I/N with I from 1 to N"));
            }
        }
        if graph.nodes.is_empty() && checker.mistakes.is_empty() {
            checker.mistake(&task.root.place, "the task has no nodes; add a <reader> and a <writer>");
        }
        checker.mistakes.extend(task.guard.iter().flat_map(|guard| guard.judge(&graph, &[])));
        graph.schemas = checker.schemas.into_iter().filter_map(|(id, schema)| Some((id, schema?))).collect();
        // A mistake may quote a secret that only a later option revealed as one.
        for mut mistake in checker.mistakes {
            mistake.message = secrets::redact(&mistake.message);
            graph.mistakes.push(mistake);
        }
        graph
    }

    /// The first node that reads or writes this file, by name or by a glob or pattern.
    pub fn user_of(&self, file: &Path) -> Option<&NodeSpec> {
        let file = FileSet::resolve(file);
        self.nodes.iter().find(|node| node.sources.iter().chain(&node.targets).any(|set| set.holds(&file)))
    }

    pub fn cursor_store(&self, state_dir: Option<&Path>) -> CursorStore {
        CursorStore::new(&self.folder, &self.state_name, state_dir)
    }

    pub fn reads_stdin(&self) -> bool {
        self.nodes.iter().flat_map(|node| &node.sources).any(FileSet::is_standard_stream)
    }

    pub fn writes_stdout(&self) -> bool {
        self.nodes.iter().flat_map(|node| &node.targets).any(FileSet::is_standard_stream)
    }

    /// The phase numbers in use, ascending.
    pub fn phases(&self) -> Vec<i64> {
        self.nodes.iter().map(|node| node.phase).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }
}

impl NodeSpec {
    pub(crate) fn description(&self) -> Option<&Description> {
        self.component.as_ref().map(|(_, description)| description)
    }

    /// Whether each partition has its own file for this source or target.
    pub(crate) fn names_partition(&self, files: &FileSet) -> bool {
        self.element.option(&files.option).is_some_and(|value| value.has_partition)
    }

    /// A mistake in this node, placed at an option such as `path`, or at the node itself for an empty one.
    pub fn mistake(&self, option: &str, message: impl std::fmt::Display) -> Problem {
        Problem::config(message).at(self.element.locate(option).0).of_node(&self.id)
    }
}
