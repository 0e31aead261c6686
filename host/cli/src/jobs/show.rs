//! Shows a job's run, as a function of its events.

use std::io::{self, Write};

use chrono::{SecondsFormat, Utc};
use flowgate_engine::Status;
use flowgate_jobs::protocol::Event;
use flowgate_jobs::{Attempt, JobReport};

use super::summary;
use crate::console;
use crate::summary::count;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// The log and a summary, on standard error.
    Person,
    /// Lines of JSON on standard output, with the log among them.
    Program,
}

impl Audience {
    pub fn start(is_supervised: bool) -> Self {
        if !is_supervised {
            return Self::Person;
        }
        console::divert(|level, step, source, message| {
            let (time, level) =
                (Utc::now().to_rfc3339_opts(SecondsFormat::Millis, true), level.as_str().to_lowercase());
            emit(&Event::Log {
                time,
                level,
                step: step.map(Into::into),
                source: source.into(),
                message: message.into(),
            });
        });
        Self::Program
    }

    pub fn tell(self, event: &Event) {
        match event {
            Event::StepStarted { step, attempt: 1 } => console::within_step(step, || log::info!("started")),
            Event::StepStarted { step, attempt } => {
                console::within_step(step, || log::info!("attempt {attempt} started"))
            }
            Event::StepEnded { step, attempt } => console::within_step(step, || log_end(attempt)),
            Event::Finished { report } if self == Self::Person => conclude(report),
            Event::Finished { report } if report.is_refusal() => {
                report.problems.iter().for_each(|it| log::error!("{it}"))
            }
            Event::Finished { report } => log::info!("{}", summary::verdict(report)),
            _ => {}
        }
        if self == Self::Program {
            emit(event);
        }
    }
}

fn emit(event: &Event) {
    // If the supervisor has gone, the end of standard input says so.
    let _ = serde_json::to_string(event).map(|line| io::stdout().write_all((line + "\n").as_bytes()));
}

fn log_end(attempt: &Attempt) {
    let (seconds, error) = (attempt.seconds, attempt.error.as_deref().unwrap_or_default());
    attempt.agent.iter().for_each(|agent| log::info!("it ran on {agent}"));
    let [read, written, rejected] = attempt.rows().map(count);
    match attempt.status {
        Status::Succeeded if attempt.report.is_none() => log::info!("succeeded in {seconds:.2} s"),
        Status::Succeeded => {
            log::info!("succeeded in {seconds:.2} s; rows: {read} read, {written} written, {rejected} rejected");
        }
        Status::Failed if attempt.transient => log::warn!("failed with a transient error: {error}"),
        Status::Failed => log::error!("failed: {error}"),
        _ => log::warn!("stopped: {error}"),
    }
}

fn conclude(report: &JobReport) {
    if report.is_refusal() {
        return console::mistakes(&report.problems);
    }
    let summary = summary::render(report);
    if log::log_enabled!(log::Level::Info) {
        console::say(summary)
    } else {
        console::record(summary)
    }
    report.problems.iter().for_each(console::error);
}
