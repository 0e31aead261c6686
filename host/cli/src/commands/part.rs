//! `flowgate part`: the steps of a run in parts.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueHint, value_parser};
use flowgate_engine::{MOST_PARTS, PartStep, Parts, Problem};

use super::{job, load, run, with_state};
use crate::arguments::{Common, RunOptions, State, TaskFile};
use crate::child::Goal;

#[derive(Subcommand)]
pub enum PartCommand {
    /// Split the task's source, and make the staging folder
    Split {
        /// How many parts to make
        #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(MOST_PARTS)))]
        parts: u32,
        #[command(flatten)]
        step: Step,
    },
    /// Run one attempt of one part, stage its output, and print its token; changes no target
    Run {
        /// Which part, counted from 1
        #[arg(long, value_name = "I")]
        part: u32,
        #[command(flatten)]
        step: Step,
    },
    /// Commit one attempt of every part together, and run the later phases
    Publish {
        /// What an attempt printed; give one for every part
        #[arg(long, value_name = "TOKEN", value_delimiter = ',', required = true)]
        token: Vec<String>,
        #[command(flatten)]
        step: Step,
    },
    /// Remove all that the run has staged; do this last, also after publishing
    Discard(Step),
}

#[derive(Args)]
pub struct Step {
    /// A folder for this run alone, which every step can reach
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    staging: PathBuf,
    #[command(flatten)]
    task: TaskFile,
    #[command(flatten)]
    options: RunOptions,
    #[command(flatten)]
    state: State,
}

pub fn dispatch(command: PartCommand, common: &Common) -> Result<u8, Problem> {
    let (step, Step { staging, task, options, state }) = match command {
        PartCommand::Split { parts, step } => (PartStep::Split { count: parts }, step),
        PartCommand::Run { part, step } => (PartStep::Attempt { index: part }, step),
        PartCommand::Publish { token, step } => (PartStep::Publish { tokens: token }, step),
        PartCommand::Discard(step) => (PartStep::Discard, step),
    };
    let job = load(&task).and_then(|task| job(task, Goal::Run, &options.limits, common)).map(|mut job| {
        job.settings.parts = Some(Parts { staging, step });
        with_state(job, state)
    });
    run::run(job, Some(&task), &options, common)
}
