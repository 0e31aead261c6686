//! Boxes and arrows, from a task or a job.

use std::collections::BTreeSet;

use flowgate_engine::Graph;
use flowgate_engine::graph::QueueSpec;
use flowgate_jobs::{Job, StepKind};
use flowgate_plugin_api::description::Role;

const GREEN: &str = "#dcefdc";
const BLUE: &str = "#dde8f8";
const ORANGE: &str = "#fbe9d0";
const RED: &str = "#f9dada";

pub struct Picture {
    pub name: String,
    pub nodes: Vec<Node>,
    pub arrows: Vec<Arrow>,
    /// Positions in `nodes`, each after those with an arrow to it.
    pub order: Vec<usize>,
}

pub struct Node {
    pub id: String,
    pub caption: String,
    pub phase: i64,
    pub colour: &'static str,
}

pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub label: String,
}

impl Picture {
    pub fn of_task(graph: &Graph) -> Self {
        let nodes = graph.nodes.iter().map(|node| {
            let colour = match node.role {
                Role::Reader => GREEN,
                Role::Transformer => BLUE,
                Role::Writer => ORANGE,
            };
            Node { id: node.id.clone(), caption: node.type_name.clone(), phase: node.phase, colour }
        });
        let arrows =
            graph.queues.iter().map(|queue| Arrow { from: queue.from, to: queue.to, label: ports(graph, queue) });
        Self { name: graph.name.clone(), nodes: nodes.collect(), arrows: arrows.collect(), order: graph.order.clone() }
    }

    pub fn of_job(job: &Job) -> Self {
        let nodes = job.steps.iter().map(|step| {
            let colour = match step.work.kind() {
                _ if !step.on_failure.is_empty() => RED,
                StepKind::Job => GREEN,
                StepKind::Exec => ORANGE,
                _ => BLUE,
            };
            let caption = format!("{} {}", step.work.kind().name(), step.work.subject().unwrap_or_default());
            Node { id: step.id.clone(), caption: caption.trim_end().into(), phase: 0, colour }
        });
        let mut arrows = Vec::new();
        for (to, links) in job.predecessors().into_iter().enumerate() {
            for (earlier, label) in links.into_iter().zip(["", "on failure"]) {
                arrows.extend(earlier.into_iter().map(|from| Arrow { from, to, label: label.into() }));
            }
        }
        Self { name: job.name.clone(), nodes: nodes.collect(), arrows, order: job.order() }
    }

    /// The phase numbers in use, ascending.
    pub fn phases(&self) -> BTreeSet<i64> {
        self.nodes.iter().map(|node| node.phase).collect()
    }
}

/// The ports of a queue, where they are not the only choice.
fn ports(graph: &Graph, queue: &QueueSpec) -> String {
    let is_one_of_several = graph.queues.iter().any(|other| other.to == queue.to && other.to_port > 0);
    let output = Some(graph.nodes[queue.from].output_name(queue.from_port)).filter(|name| name != "0");
    let input = is_one_of_several.then(|| format!("to {}", graph.nodes[queue.to].input_name(queue.to_port)));
    output.into_iter().chain(input).collect::<Vec<_>>().join(" ")
}
