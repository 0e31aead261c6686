//! One attempt of a task or a program, in a process of its own.

use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use crossbeam_channel::{Receiver, never};
use flowgate_engine::{Catalog, Problem, Report, Settings, Status, Task};
use flowgate_jobs::protocol::Event;
use flowgate_jobs::{Attempt, Given, Job, Launch, Leaf, Resolved, Survey};
use flowgate_plugin_api::description::Role;

use super::exec;
use super::show::Audience;
use crate::arguments::{Common, LEAST_MEMORY, Limits};
use crate::child::{self, Goal, Stop};
use crate::commands;
use crate::discovery::{Cache, catalog};
use crate::progress::Progress;

/// What all the tasks of a job are run with.
pub struct Workshop {
    catalog: Catalog,
    pub settings: Settings,
    job_folder: PathBuf,
}

impl Workshop {
    pub fn new(job: &Job, limits: &Limits, common: &Common) -> Result<Self, Problem> {
        let (catalog, settings) = (catalog(common, Cache::Trust)?, commands::settings(limits)?);
        Ok(Self { catalog, settings, job_folder: job.folder().into() })
    }

    /// Divides the memory among the steps that can run at once, and lowers the job's limit if they would get too little.
    pub fn share_memory(&mut self, job: &mut Job) {
        job.parallel = job.parallel.min((self.settings.memory / LEAST_MEMORY.0) as usize);
        self.settings.memory /= job.most_at_once() as u64;
    }

    pub fn survey<'a>(&self, job: &'a Job, given: &Given, only: Option<&str>) -> Survey<'a> {
        let survey = job.survey(given, &self.catalog, only, flowgate_exchange::govern);
        survey.warnings.iter().for_each(|warning| log::warn!("{warning}"));
        survey
    }

    pub fn work(&self, task: Task) -> child::Job {
        let mut settings = self.settings.clone();
        // Tasks of one name in several folders must not share their cursors.
        let folder = task.folder().strip_prefix(&self.job_folder).unwrap_or(task.folder());
        settings.state_dir = settings.state_dir.map(|state_dir| state_dir.join(confined(folder)));
        child::Job::new(task, self.catalog.clone(), settings, Goal::Run)
    }

    pub fn attempt(
        &self,
        leaf: &Leaf,
        resolved: &Resolved,
        timeout: Option<Duration>,
        stops: Receiver<Stop>,
        audience: Audience,
    ) -> Attempt {
        let mut work = match resolved.prepare(&leaf.path).into_launch() {
            Ok(Launch::Task { task, .. }) => self.work(*task),
            Ok(Launch::Program(program)) if self.settings.dry_run => {
                log::info!("a dry run does not start {}", program.exec.program);
                return Attempt::succeeded();
            }
            Ok(Launch::Program(program)) => return exec::run(&program, timeout, &stops),
            Err(mistakes) => {
                let mut report = Report::starting(&leaf.step.id);
                report.end(Status::Failed, mistakes);
                return Attempt::of_task(report);
            }
        };
        work.settings.timeout = timeout;
        let mut progress = Progress::new(false);
        let report = child::supervise_step(&work, stops, audience == Audience::Person, |report| match audience {
            Audience::Person => progress.show(report),
            Audience::Program => {
                audience.tell(&Event::Progress { step: leaf.path.clone(), report: report.clone().into() })
            }
        });
        if self.settings.dry_run && leaf.follows_others && report.is_refusal() && lasting(&report, work).is_empty() {
            log::warn!(
                "the dry run leaves it out, since an earlier step may make what it lacks: {}",
                report.problems[0]
            );
            return Attempt::succeeded();
        }
        Attempt::of_task(report)
    }
}

/// Those of a task's problems that an earlier step cannot cure by making a file or a table.
pub fn lasting(report: &Report, mut work: child::Job) -> Vec<Problem> {
    (work.goal, work.settings.follows_others) = (Goal::Check, true);
    let lenient = child::supervise_step(&work, never(), false, |_| {});
    let is_of_transformer = |problem: &Problem| {
        problem.node.as_ref().and_then(|id| report.node(id)).is_none_or(|node| node.role == Role::Transformer)
    };
    let is_lasting = |problem: &&Problem| is_of_transformer(problem) || lenient.problems.contains(problem);
    report.problems.iter().filter(is_lasting).cloned().collect()
}

/// A relative path that stands for `path`, and never leads up.
fn confined(path: &Path) -> PathBuf {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    parts.map(|part| if let Component::Normal(name) = part { name } else { "_".as_ref() }).collect()
}
