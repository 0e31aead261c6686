//! A job's run on a pool: the submitter's side, and the check that an agent makes before the first step.

use chrono::Utc;
use flowgate_engine::Problem;
use flowgate_jobs::agents::Package;
use flowgate_jobs::protocol::{Event, Request};
use flowgate_jobs::{Given, Job, JobReport, Launch, Work};

use super::inbox::Inbox;
use super::runner::Runner;
use super::show::Audience;
use crate::cluster::package::Packer;
use crate::cluster::submitter::Submitter;
use crate::console;
use crate::progress::Progress;

/// What stands in for this machine's processes.
pub struct Pool<'a> {
    pub submitter: &'a Submitter,
    pub packer: Packer<'a>,
    /// With the run to resume and the derived job, if there are any.
    pub request: Request,
    /// Whether the job seems wrong here, where a plug-in or a file may be missing that the agents have.
    pub is_suspect: bool,
}

impl Pool<'_> {
    pub fn drive(&self, runner: &Runner, given: &Given, inbox: &mut Inbox) -> JobReport {
        let package = match self.pack(runner, given) {
            Ok(package) => package,
            Err(mistakes) => return JobReport::refused(&runner.job.name, mistakes, Utc::now()),
        };
        let mut progress = std::collections::BTreeMap::new();
        let report = self.submitter.run_job(package, inbox, |event| {
            match event {
                Event::Job { report } => runner.state.save(report),
                Event::Progress { step, report } if runner.audience == Audience::Person => {
                    let progress = progress.entry(step.clone()).or_insert_with(|| Progress::new(false));
                    console::within_step(step, || progress.show(report));
                }
                _ => {}
            }
            runner.audience.tell(event);
        });
        if !report.is_refusal() {
            runner.state.save(&report.in_brief());
        }
        report
    }

    fn pack(&self, runner: &Runner, given: &Given) -> Result<Package, Vec<Problem>> {
        let (resolved, _) = runner.job.resolve_despite_mistakes(given);
        let mut tasks = Vec::new();
        for leaf in runner.job.leaves() {
            let prepared = resolved.prepare(&leaf.path);
            match prepared.launch {
                Some(Launch::Task { task, .. }) => tasks.push((leaf.path, runner.workshop.work(*task))),
                Some(Launch::Program(_)) => {}
                // A file that cannot be read must not travel, since there is no telling what secrets it holds.
                None => return Err(prepared.mistakes),
            }
        }
        let (params, untrusted, date) = (given.params.clone(), given.untrusted, Some(given.date));
        let request = Request { params, untrusted, date, ..self.request.clone() };
        let tasks = tasks.iter().map(|(step, work)| (step.clone(), work));
        let mut package = self.packer.job(runner.job, request, tasks).map_err(|problem| vec![problem])?;
        package.needs_check |= self.is_suspect;
        Ok(package)
    }
}

/// Leaves out the steps that another agent may be better equipped for.
pub fn keep_unlabelled(job: &mut Job) {
    job.steps.retain(|step| step.labels.is_empty());
    for step in &mut job.steps {
        if let Work::Job { job, .. } = &mut step.work {
            keep_unlabelled(job);
        }
    }
}
