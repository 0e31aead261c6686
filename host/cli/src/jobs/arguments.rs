//! The flags of `run` that are for jobs.

use std::path::PathBuf;

use chrono::NaiveDate;
use clap::{Args, ValueHint};

#[derive(Args)]
#[command(next_help_heading = "Options for jobs")]
pub struct JobOptions {
    /// Run only the steps that did not succeed, with the same date and parameters [default: of the last run]
    #[arg(long, value_name = "REPORT", num_args = 0..=1, value_hint = ValueHint::FilePath)]
    pub resume: Option<Option<PathBuf>>,
    /// Run once for each scheduled time, or each day, of a range such as 2026-12-01..2026-12-07
    #[arg(long, value_name = "FROM..TO", value_parser = parse_days, conflicts_with_all = ["date", "resume"])]
    pub backfill: Option<(NaiveDate, NaiveDate)>,
    /// Of the jobs that an exchange.xml gives, run only this one, such as sync-staff
    #[arg(long, value_name = "NAME")]
    pub job: Option<String>,
    /// Take a request on standard input, and report events on standard output, as lines of JSON
    #[arg(long, hide = true, conflicts_with = "backfill")]
    pub supervised: bool,
}

impl JobOptions {
    /// With one, a task runs as a job of one step.
    pub fn has_any(&self) -> bool {
        self.resume.is_some()
            || self.backfill.is_some()
            || self.job.is_some()
            || self.supervised
            || crate::cluster::agent::request().is_some()
    }
}

fn parse_days(text: &str) -> Result<(NaiveDate, NaiveDate), &'static str> {
    let days = text.split_once("..").and_then(|(from, to)| from.trim().parse().ok().zip(to.trim().parse().ok()));
    days.ok_or("write the first and the last day, as in 2026-12-01..2026-12-07")
}
