//! What a run did. These types are also the JSON of `--report`; later versions only add keys.

use std::collections::BTreeMap;
use std::path::PathBuf;

use chrono::{SecondsFormat, Utc};
use flowgate_plugin_api::ErrorClass;
use flowgate_plugin_api::description::Role;
use serde::{Deserialize, Serialize};

use crate::Problem;

const FORMAT_VERSION: u32 = 1;

/// How a run, phase or node stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// It has not started, or never did.
    #[default]
    Skipped,
    Running,
    Succeeded,
    Failed,
    Cancelled,
}

impl std::fmt::Display for Status {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    pub format_version: u32,
    pub task: String,
    pub status: Status,
    /// The problems as one text.
    pub error: Option<String>,
    /// Every mistake of a task that could not be planned, or else the first failure.
    pub problems: Vec<Problem>,
    pub warnings: Vec<String>,
    /// The targets that changed, in order.
    pub committed: Vec<String>,
    pub dry_run: bool,
    /// In a cluster, the agents that ran it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// In a cluster, whether it was cut off in a commit that cannot be repeated safely.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_doubt: bool,
    /// In RFC 3339 form.
    pub started_at: String,
    pub seconds: f64,
    pub phases: Vec<PhaseReport>,
    pub nodes: Vec<NodeReport>,
    pub queues: Vec<QueueReport>,
    /// Only from a step of a run in parts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parts: Option<PartsReport>,
}

impl Report {
    /// The report of a run that starts now.
    pub fn starting(task: &str) -> Self {
        let started_at = Utc::now().to_rfc3339_opts(SecondsFormat::Millis, true);
        Self {
            format_version: FORMAT_VERSION,
            task: task.into(),
            status: Status::Running,
            started_at,
            ..Self::default()
        }
    }

    /// Ends the report with this status and these problems. Whatever is still running counts as cancelled, or as
    /// failed if a problem names it.
    pub fn end(&mut self, status: Status, problems: Vec<Problem>) {
        for node in &mut self.nodes {
            if problems.iter().any(|problem| problem.node.as_ref() == Some(&node.id)) {
                node.status = Status::Failed;
            } else if node.status == Status::Running {
                node.status = Status::Cancelled;
            }
        }
        self.phases.iter_mut().filter(|phase| phase.status == Status::Running).for_each(|phase| phase.status = status);
        let lines: Vec<_> = problems.iter().map(Problem::to_string).collect();
        (self.status, self.error, self.problems) = (status, (!lines.is_empty()).then(|| lines.join("\n")), problems);
    }

    pub fn node(&self, id: &str) -> Option<&NodeReport> {
        self.nodes.iter().find(|node| node.id == id)
    }

    /// Whether the task itself is wrong, so that nothing ran.
    pub fn is_refusal(&self) -> bool {
        self.phases.iter().all(|phase| phase.status == Status::Skipped)
            && self.problems.iter().any(|problem| problem.class == ErrorClass::Configuration)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PartsReport {
    pub count: u32,
    /// Of an attempt, its part; and if it succeeded, what names it at publication.
    pub index: Option<u32>,
    pub token: Option<String>,
    /// Whether an earlier publication began to commit, and never said how it ended.
    pub in_doubt: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PhaseReport {
    pub number: i64,
    pub status: Status,
    pub seconds: f64,
    /// The most resident memory of the whole process during the phase.
    pub peak_memory_bytes: u64,
    /// Of two or more nodes, the one that has been longest busy or held back by its own `rate`.
    #[serde(default)]
    pub bottleneck: Option<String>,
    /// Whether it has succeeded, and running it again would leave its targets as they are.
    #[serde(default)]
    pub repeatable: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NodeReport {
    pub id: String,
    pub role: Role,
    #[serde(rename = "type")]
    pub type_name: String,
    pub library: Option<PathBuf>,
    pub phase: i64,
    pub status: Status,
    /// For a reader, the rows that it read.
    pub rows_in: u64,
    /// For a writer, the rows that it wrote. Rows dropped at a named output with no queue are left out.
    pub rows_out: u64,
    pub rows_rejected: u64,
    pub inputs: Vec<PortReport>,
    pub outputs: Vec<PortReport>,
    pub busy_seconds: f64,
    pub waiting_for_input_seconds: f64,
    pub waiting_for_output_seconds: f64,
    /// How much of its source it has read, from 0 to 1, if it says.
    pub share_done: Option<f64>,
    /// Why its output may lack rows of the source.
    pub incomplete: Option<String>,
    pub counters: BTreeMap<String, u64>,
    /// The first rows that it rejected.
    pub rejects: Vec<Reject>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PortReport {
    pub port: String,
    pub rows: u64,
    /// Whether the port has no queue, so that its rows went nowhere.
    pub dropped: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reject {
    pub file: String,
    pub row: u64,
    pub field: String,
    pub reason: String,
    pub raw: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct QueueReport {
    /// As `node` or `node:port`.
    pub from: String,
    pub to: String,
    /// Absent until its producer has been planned.
    pub fields: Option<Vec<FieldReport>>,
    pub rows: u64,
    pub spilled_bytes: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FieldReport {
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: String,
    pub nullable: bool,
}
