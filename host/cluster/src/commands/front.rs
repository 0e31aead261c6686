//! The `flowgate run` that faces the user: it reads the flags and files, and shows the log, the summary and the report.

use std::ffi::OsString;
use std::process::{Child, Command};
use std::sync::Arc;

use chrono::Utc;
use flowgate_engine::{Problem, Status};
use flowgate_jobs::JobReport;
use flowgate_jobs::agents::{FromSubmitter, Package, SUBMITTER, ToSubmitter};
use flowgate_jobs::protocol::Event;
use flowgate_platform::children;
use flowgate_plugin_api::ErrorClass;
use tokio::sync::mpsc::UnboundedReceiver;

use crate::interruptions;
use crate::sibling::{self, Line};

pub struct Front {
    child: Child,
    pub screen: Screen,
    pub orders: UnboundedReceiver<ToSubmitter>,
}

#[derive(Clone)]
pub struct Screen(Arc<Line>);

impl Front {
    /// From now on, signals go to it.
    pub fn start(arguments: Vec<OsString>) -> Result<Self, Problem> {
        let (mut signals, mut command) = (interruptions()?, Command::new(sibling::flowgate()?));
        command.arg("run").args(arguments);
        let (child, line, orders) =
            Line::open(command, SUBMITTER).map_err(|error| Problem::io("cannot start flowgate", &error))?;
        let screen = Screen(Arc::new(line));
        let line = screen.0.clone();
        tokio::spawn(async move {
            while let Some(signal) = signals.recv().await {
                line.send(&FromSubmitter::Signal(signal as i32));
            }
        });
        Ok(Self { child, screen, orders })
    }

    /// The first of these flags that the arguments give.
    pub fn first_of<'a>(arguments: &[OsString], flags: &[&'a str]) -> Option<&'a str> {
        let is_given = |flag: &&str| arguments.iter().any(|it| it.to_string_lossy().split('=').next() == Some(flag));
        flags.iter().copied().find(is_given)
    }

    /// A back-fill gives one for each of its runs.
    pub async fn next_package(&mut self) -> Option<Package> {
        loop {
            if let ToSubmitter::Submit(package) = self.orders.recv().await? {
                return Some(*package);
            }
        }
    }

    /// Its exit status is the command's.
    pub async fn wait(self) -> Result<u8, Problem> {
        let status =
            sibling::wait(self.child).await.map_err(|error| Problem::io("cannot wait for flowgate", &error))?;
        let interrupted = children::ending_interruption(status).map(|signal| signal.exit_status());
        let died = || Problem::new(ErrorClass::Internal, format!("flowgate {}", children::describe_end(status)));
        status.code().map(|code| code as u8).or(interrupted).ok_or_else(died)
    }
}

impl Screen {
    pub fn show(&self, event: Event) {
        self.0.send(&FromSubmitter::Event(event));
    }

    pub fn log(&self, level: log::Level, step: Option<&str>, message: String) {
        let (level, step) = (level.to_string(), step.map(Into::into));
        self.show(Event::Log { time: String::new(), level, step, source: "flowgate".into(), message });
    }

    pub fn tell_what_stays(&self, package: &Package) {
        for (path, reason) in &package.stationary {
            let message = format!("the agents will read their own {}, because {reason}", path.display());
            self.log(log::Level::Info, None, message);
        }
    }

    /// Ends a run that could not be started or followed.
    pub fn fail(&self, job: &flowgate_jobs::Job, problem: Problem) {
        let report = match problem.class {
            ErrorClass::Configuration => JobReport::refused(&job.name, vec![problem], Utc::now()),
            _ => flowgate_jobs::Flow::new(job, Utc::now()).report().cut_off(Status::Failed, problem),
        };
        self.show(Event::Finished { report: report.into() });
    }

    pub fn dismiss(&self) {
        self.0.send(&FromSubmitter::Leave);
    }
}
