//! Gathers the events of a run, and writes them to the history in portions.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use flowgate_engine::{Report, Status};
use flowgate_jobs::protocol::Event;
use flowgate_jobs::{Attempt, JobReport, StepReport};
use rusqlite::Connection;

use crate::error::Result;
use crate::folder::Entry;
use crate::history::runs::Run;
use crate::history::{History, Moment, details};

/// For the log and for rows in flight. A step's end is stored at once, so that resuming does not repeat the step.
const STORE_EVERY: Duration = Duration::from_millis(500);
const LONGEST_LINE: usize = 8 << 10;
/// For each run. Warnings and errors may take half as much again.
const LOG_BYTES: usize = 4 << 20;

pub struct Recorder<'a> {
    run: &'a Run,
    entry: &'a Entry,
    report: Option<JobReport>,
    is_finished: bool,
    /// The attempts in progress, by step.
    attempts: HashMap<String, Attempt>,
    logged_bytes: usize,
    lines_left_out: u64,
    unstored: Unstored,
    stored_at: Instant,
}

#[derive(Default)]
struct Unstored {
    has_step_changed: bool,
    is_urgent: bool,
    task_reports: HashMap<String, Report>,
    successes: Vec<(String, Moment)>,
    lines: Vec<String>,
}

impl<'a> Recorder<'a> {
    pub fn new(run: &'a Run, entry: &'a Entry) -> Self {
        let (report, is_finished, attempts, logged_bytes, lines_left_out, unstored) = Default::default();
        let stored_at = Instant::now();
        Self { run, entry, report, is_finished, attempts, logged_bytes, lines_left_out, unstored, stored_at }
    }

    pub fn take(&mut self, event: Event) {
        match event {
            Event::Job { report } => self.take_report(*report),
            Event::Finished { report } => {
                self.take_report(*report);
                self.attempts.clear();
                self.is_finished = true;
            }
            Event::StepStarted { step, .. } => {
                let mut attempt = Attempt::default();
                (attempt.status, attempt.started_at) = (Status::Running, Moment::now().to_string());
                self.attempts.insert(step, attempt);
                self.unstored.has_step_changed = true;
            }
            Event::Progress { step, report } => drop(self.unstored.task_reports.insert(step, *report)),
            Event::StepEnded { step, attempt } => {
                self.attempts.remove(&step);
                if attempt.status == Status::Succeeded {
                    let started_at = attempt.started_at.parse().ok().or(self.run.started_at);
                    self.unstored.successes.extend(started_at.map(|at| (step.clone(), at)));
                }
                self.unstored.task_reports.extend(attempt.report.map(|report| (step, report)));
                self.unstored.is_urgent = true;
            }
            Event::Log { time, level, step, source, message } => {
                let source = step.map_or(source.clone(), |step| format!("{step}/{source}"));
                let line = format!("{time} {:5} {source}: {message}", level.to_uppercase());
                self.log(&line, matches!(level.as_str(), "error" | "warn"));
            }
        }
    }

    fn take_report(&mut self, mut report: JobReport) {
        // The run's row has the parameters, and each task's report has a row of its own.
        report.params.clear();
        report.nodes.clear();
        drop_task_reports(&mut report.steps);
        self.report = Some(report);
        (self.unstored.has_step_changed, self.unstored.is_urgent) = (true, true);
    }

    fn log(&mut self, line: &str, is_important: bool) {
        if self.logged_bytes > if is_important { LOG_BYTES * 3 / 2 } else { LOG_BYTES } {
            self.lines_left_out += 1;
            return;
        }
        let kept = &line[..line.floor_char_boundary(LONGEST_LINE)];
        self.logged_bytes += kept.len();
        self.unstored.lines.push(format!("{kept}{}", if kept.len() < line.len() { "…" } else { "" }));
    }

    /// Ends the log with what the process wrote to its standard error.
    pub fn close_log(&mut self, last_words: &str) {
        self.unstored.lines.extend(last_words.lines().map(Into::into));
        if self.lines_left_out > 0 {
            self.unstored.lines.push(format!("The log passed 4 MiB, so {} lines are left out.", self.lines_left_out));
        }
    }

    /// The status and the error, if the process came to tell them.
    pub fn outcome(&self) -> Option<(Status, Option<String>)> {
        self.report.as_ref().filter(|_| self.is_finished).map(|report| (report.status, report.error.clone()))
    }

    /// Those written, and those rejected.
    pub fn rows(&self) -> (u64, u64) {
        let steps = self.report.iter().flat_map(|report| &report.steps);
        // What a failed step's writers took was never committed.
        (steps.clone().map(rows_written).sum(), steps.map(|step| step.rows_rejected).sum())
    }

    /// What cannot be stored now is kept for the next time.
    pub fn store_if_due(&mut self, history: &History) {
        if !self.unstored.is_urgent && self.stored_at.elapsed() < STORE_EVERY {
            return;
        }
        match history.write(|database| self.store(database)) {
            Ok(()) => self.unstored = Unstored::default(),
            Err(error) => {
                log::error!("cannot record run {}: {error}", self.run.id);
                self.unstored.is_urgent = false;
            }
        }
        self.stored_at = Instant::now();
    }

    pub fn store(&self, database: &Connection) -> Result<()> {
        let (Run { id, .. }, unstored) = (self.run, &self.unstored);
        // A refusal has no steps, and must not replace the report that a resumed run started out with.
        if let Some(report) = self.report.as_ref().filter(|report| unstored.has_step_changed && !report.is_refusal()) {
            let mut report = report.clone();
            self.add_attempts_in_progress(&mut report.steps, "");
            details::store_job_report(database, *id, &report)?;
        }
        for (step, report) in &unstored.task_reports {
            details::store_task_report(database, *id, step, report)?;
        }
        for (step, started_at) in &unstored.successes {
            let mut moved = self.entry.transfers.iter().filter(|(path, _)| path == step);
            moved.try_for_each(|(_, transfer)| details::store_transfer(database, transfer, *started_at))?;
        }
        unstored.lines.iter().try_for_each(|line| details::append_to_log(database, *id, line))
    }

    fn add_attempts_in_progress(&self, steps: &mut [StepReport], prefix: &str) {
        for step in steps {
            let path = format!("{prefix}{}", step.id);
            step.attempts.extend(self.attempts.get(&path).cloned());
            self.add_attempts_in_progress(&mut step.steps, &format!("{path}/"));
        }
    }
}

fn drop_task_reports(steps: &mut [StepReport]) {
    for step in steps {
        step.attempts.iter_mut().for_each(|attempt| attempt.report = None);
        drop_task_reports(&mut step.steps);
    }
}

fn rows_written(step: &StepReport) -> u64 {
    if step.status == Status::Succeeded { step.rows_out } else { step.steps.iter().map(rows_written).sum() }
}
