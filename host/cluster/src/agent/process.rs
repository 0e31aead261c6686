//! The process of an attempt: its log, and what it leaves.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Child;
use std::thread::{self, JoinHandle};

use flowgate_engine::{Problem, Report, Status};
use flowgate_jobs::{Attempt, JobReport};

use crate::submission::{Assignment, Duty};

/// Copies the process's log into the agent's, under a name. The thread gives the last error.
pub fn relay_log(child: &mut Child, name: String) -> JoinHandle<Option<String>> {
    let log = child.stderr.take();
    thread::spawn(move || {
        let mut last_error = None;
        for line in log.into_iter().flat_map(|log| BufReader::new(log).lines().map_while(Result::ok)) {
            let _ = std::io::stderr().write_all(format!("[{name}] {line}\n").as_bytes());
            last_error = line.strip_prefix("error: ").map(Into::into).or(last_error);
        }
        last_error
    })
}

pub fn read_attempt(file: &Path, is_task: bool, assignment: &Assignment) -> Option<Attempt> {
    let json = std::fs::read(file).ok()?;
    if is_task {
        let report: Report = serde_json::from_slice(&json).ok()?;
        let is_in_doubt = report.parts.as_ref().is_some_and(|parts| parts.in_doubt);
        let mut attempt = Attempt::of_task(report);
        attempt.in_doubt = is_in_doubt;
        return Some(attempt);
    }
    let report = JobReport::from_json(&json).ok()?;
    match assignment.duty {
        _ if report.is_refusal() => Some(refusal(&assignment.step, report.problems)),
        Duty::Check => Some(Attempt::succeeded()),
        _ => report.step(&assignment.step)?.attempts.last().cloned(),
    }
}

/// An attempt that did not start, because of these problems.
pub fn refusal(step: &str, problems: Vec<Problem>) -> Attempt {
    let mut report = Report::starting(step);
    report.end(Status::Failed, problems);
    Attempt::of_task(report)
}
