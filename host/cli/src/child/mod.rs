//! Runs the engine in a child process, so that a plug-in's crash or hang can be named and cleaned up after.
//!
//! There is a pipe each way. The parent sends a line with the [`Job`], and then one for each request to stop:
//! the number of a signal, or a reason. It answers a question with `true` or `false`.
//! The child answers with lines of [`Event`]s. A pipe closing tells either side that
//! the other has died.

mod parent;
mod worker;

use flowgate_engine::{Catalog, Graph, Question, Report, Settings, Task};
pub use parent::{ECHO, LINGER, LONGEST_PRINTED_LINE, Outcome, Stop, forward, interruption, supervise, supervise_step};
use serde::{Deserialize, Serialize};
pub use worker::work;

use crate::arguments::RowFormat;

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub task: Task,
    pub catalog: Catalog,
    pub settings: Settings,
    pub goal: Goal,
}

impl Job {
    /// The task comes under the rules of its exchange, if it has one.
    pub fn new(task: Task, catalog: Catalog, settings: Settings, goal: Goal) -> Self {
        Self { task: flowgate_exchange::govern(task), catalog, settings, goal }
    }

    pub fn graph(&self) -> Graph {
        Graph::new(&self.task, &self.catalog)
    }
}

#[derive(Serialize, Deserialize)]
pub enum Goal {
    Run,
    Check,
    Preview { port: String, rows: usize, format: RowFormat },
    ProposeSchema { port: String, rows: usize, id: String },
}

#[derive(Serialize, Deserialize)]
enum Event {
    /// Levels are numbered as in the `log` crate.
    Log {
        level: usize,
        target: String,
        message: String,
    },
    Progress(Box<Report>),
    Ask(Question),
    Signal(i32),
    /// The position of the node on whose thread the process is dying.
    Culprit(usize),
    Finished(Box<Report>),
}
