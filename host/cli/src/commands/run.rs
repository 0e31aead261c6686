//! `flowgate run`.

use std::io::{self, IsTerminal};

use flowgate_engine::{Problem, Status};

use super::conclude;
use super::outputs::Outputs;
use crate::arguments::{Common, RunOptions, TaskFile};
use crate::child::{self, Job, Outcome};
use crate::cluster::package::Packer;
use crate::cluster::submitter::submitter;
use crate::progress::Progress;
use crate::{console, summary};

/// Takes the job even if it could not be made, so that the log and the report tell of that too.
pub fn run(
    job: Result<Job, Problem>,
    file: Option<&TaskFile>,
    options: &RunOptions,
    common: &Common,
) -> Result<u8, Problem> {
    let graph = job.as_ref().ok().map(Job::graph);
    let mut outputs = Outputs::new(options);
    file.iter().for_each(|file| outputs.keep_off(&file.file, "is the task itself"));
    graph.iter().for_each(|graph| outputs.keep_off_files_of(graph));
    outputs.open()?;

    let outcome = match job {
        Ok(mut job) => {
            job.settings.dry_run = options.dry_run;
            // Redrawing would erase rows that are typed or printed on the terminal.
            let has_rows_on_terminal = graph.is_some_and(|graph| {
                (graph.reads_stdin() && io::stdin().is_terminal())
                    || (graph.writes_stdout() && io::stdout().is_terminal())
            });
            let mut progress = Progress::new(!common.quiet && !has_rows_on_terminal);
            match submitter().zip(file) {
                Some((submitter, file)) => Packer { file, options, common }
                    .task(&job)
                    .and_then(|package| submitter.run_task(package, |report| progress.show(report)))
                    .unwrap_or_else(|problem| Outcome::refused(&job.graph().name, problem)),
                None => child::supervise(&job, |report| progress.show(report)),
            }
        }
        Err(problem) => Outcome::refused("", problem),
    };
    let report = &outcome.report;
    if report.phases.iter().any(|phase| phase.status != Status::Skipped) {
        if common.quiet { console::record(summary::render(report)) } else { console::say(summary::render(report)) }
    }
    let status = conclude(&outcome);
    outputs.write_report(report);
    match report.parts.as_ref().and_then(|parts| parts.token.as_ref()) {
        Some(token) => console::print(format!("{token}\n")),
        None => Ok(status),
    }
}
