//! How `flowgate-cluster` talks to the `flowgate` that it starts. The two are of one version, so this is no public
//! interface, except that Temporal stores a [`Package`].
//!
//! The command line ends with [`SUBMITTER`] or [`AGENT`] and the numbers of two pipes, which carry lines of JSON.
//! Under a submitter, `flowgate run` does all that it always does, but has the pool run the steps. Under an agent, it
//! runs one step.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::time::Duration;

use flowgate_engine::carried::Carried;
use flowgate_engine::{Problem, Question, Report, Status};
use flowgate_plugin_api::ErrorClass;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::protocol::{Event, Request};
use crate::{Job, JobReport, Schedule};

pub const SUBMITTER: &str = "--submitter-pipes";
pub const AGENT: &str = "--agent-pipes";
/// The exit status of a process whose agent has died or fallen silent.
pub const ABANDONED: u8 = 75;

/// What another machine needs to run a task or job. It holds no secret. Later versions only add keys.
#[derive(Clone, Serialize, Deserialize)]
pub struct Package {
    /// As it was typed.
    pub file: PathBuf,
    /// Its [skeleton](Job::skeleton).
    pub job: Job,
    /// Whether it is a task that runs by itself, for which `job` has one step.
    pub is_task: bool,
    pub request: Request,
    pub dry_run: bool,
    /// The flags of `flowgate run` that each step gets, with their values.
    pub flags: BTreeMap<String, String>,
    pub plugin_dirs: Vec<PathBuf>,
    pub schedule: Option<Schedule>,
    pub has_webhooks: bool,
    /// Whether only an agent can tell if the job has mistakes.
    pub needs_check: bool,
    pub carried: Carried,
    /// The files that cannot travel, by absolute path, each with the reason.
    pub stationary: BTreeMap<PathBuf, String>,
    /// By step, the file in which a local run keeps its cursors.
    pub cursor_files: BTreeMap<String, PathBuf>,
    /// The texts of those that exist.
    pub local_cursors: BTreeMap<PathBuf, String>,
}

#[derive(Serialize, Deserialize)]
pub enum ToSubmitter {
    Submit(Box<Package>),
    Cancel(String),
}

#[derive(Serialize, Deserialize)]
pub enum FromSubmitter {
    Event(Event),
    /// It has had the signal with this number.
    Signal(i32),
    /// The package is in good hands, and there is no run to wait for.
    Leave,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Briefing {
    pub carried: Carried,
    /// For a job. With no `step`, it is only checked.
    pub request: Option<Request>,
    /// How long the attempt stays valid after Temporal has heard of it.
    pub patience: Duration,
    /// The attempt's own folder, which an agent that has died cannot remove.
    pub scratch: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub enum FromAgent {
    /// It comes first.
    Briefing(Box<Briefing>),
    /// Temporal has just heard of the attempt.
    Alive,
    Answer(bool),
    Cancel,
    /// Temporal has given the attempt up.
    Abandon,
}

#[derive(Serialize, Deserialize)]
pub enum ToAgent {
    Progress(Box<Report>),
    Ask(Question),
}

pub fn send(mut pipe: impl Write, message: &impl Serialize) -> io::Result<()> {
    pipe.write_all((serde_json::to_string(message)? + "\n").as_bytes())
}

/// The messages, until the pipe closes.
pub fn receive<T: DeserializeOwned>(pipe: impl Read) -> impl Iterator<Item = T> {
    BufReader::new(pipe).lines().map_while(|line| serde_json::from_str(&line.ok()?).ok())
}

impl JobReport {
    /// The report of a run that stood like this, and of which no more will be heard.
    #[must_use]
    pub fn cut_off(self, status: Status, problem: Problem) -> Self {
        Self { status, error: Some(problem.to_string()), problems: vec![problem], ..self }
    }

    /// What `flowgate run` would report of the task that is this job's one step.
    pub fn into_task_report(mut self) -> Report {
        let attempt = self.steps.pop().and_then(|mut step| step.attempts.pop()).unwrap_or_default();
        let has_report = attempt.report.is_some();
        let mut report = attempt.report.unwrap_or_else(|| Report::starting(&self.job));
        if !has_report || report.status != self.status {
            let class = self.problems.first().map_or(ErrorClass::Internal, |problem| problem.class);
            let own = attempt.error.filter(|_| attempt.status == self.status).map(|error| Problem::new(class, error));
            report.end(self.status, own.map_or(self.problems, |problem| vec![problem]));
        }
        (report.started_at, report.seconds, report.dry_run) = (self.started_at, self.seconds, self.dry_run);
        (report.agent, report.in_doubt) = (attempt.agent, attempt.in_doubt);
        report
    }
}
