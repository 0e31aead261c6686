//! The `flowgate` command line for an assignment.

use std::path::{self, Path};
use std::process::{Command, Stdio};

use chrono::SecondsFormat;
use flowgate_jobs::protocol::Request;
use flowgate_platform::children;

use super::Agent;
use crate::submission::{Assignment, Duty, Submission};

pub const REPORT: &str = "report.json";
const PLUGIN_PATH: &str = "FLOWGATE_PLUGIN_PATH";

/// `run` tells this run from all others, and `scratch` is a folder for this attempt alone. A job's parameters go in
/// the request instead.
pub(super) fn make(
    agent: &Agent,
    submission: &Submission,
    assignment: &Assignment,
    run: &str,
    scratch: &Path,
) -> Command {
    let (package, mut command) = (&submission.package, Command::new(&agent.flowgate));
    match (&assignment.duty, &submission.partitions) {
        (Duty::Whole | Duty::Check, _) | (_, None) => command.arg("run"),
        (duty, Some(partitions)) => {
            match duty {
                Duty::Split => command.args(["part", "split", "--parts", &partitions.count.to_string()]),
                Duty::Part(index) => command.args(["part", "run", "--part", &index.to_string()]),
                Duty::Publish(tokens) => command.args(["part", "publish", &format!("--token={}", tokens.join(","))]),
                _ => command.args(["part", "discard"]),
            };
            command.arg("--staging").arg(partitions.folder.join(format!(".flowgate-parts-{run}")))
        }
    };
    command.arg("--report").arg(scratch.join(REPORT)).arg("--state-dir").arg(scratch.join("state"));
    command.args((package.dry_run && assignment.duty != Duty::Discard).then_some("--dry-run"));

    let options = &agent.options;
    let defaults = [
        ("--memory", options.memory.map(|size| size.0.to_string())),
        ("--threads", options.threads.map(|threads| threads.to_string())),
        ("--temp-dir", options.temp_dir.iter().flat_map(path::absolute).next().map(|it| it.display().to_string())),
    ];
    let mut flags = package.flags.clone();
    for (flag, value) in defaults.into_iter().filter_map(|(flag, value)| Some((flag, value?))) {
        flags.entry(flag.into()).or_insert(value);
    }
    command.args(flags.iter().map(|(flag, value)| format!("{flag}={value}")));
    let plugin_dirs = package.plugin_dirs.iter().filter(|folder| folder.is_dir()).chain(&options.plugin_dir);
    for folder in plugin_dirs.flat_map(path::absolute) {
        command.arg("--plugin-dir").arg(folder);
    }
    if package.is_task {
        command.arg("--date").arg(assignment.date.to_rfc3339_opts(SecondsFormat::Millis, true));
        command.args(package.request.params.iter().map(|(name, value)| format!("--param={name}={value}")));
    }

    // In the submitter's working directory, messages spell paths as they would there.
    let folder = &package.carried.folder;
    match folder.is_dir() {
        true => command.current_dir(folder).arg("--").arg(&package.file),
        false => command.arg("--").arg(folder.join(&package.file)),
    };
    if let Some(listed) = std::env::var_os(PLUGIN_PATH) {
        let folders = std::env::join_paths(std::env::split_paths(&listed).flat_map(path::absolute));
        command.env(PLUGIN_PATH, folders.unwrap_or(listed));
    }
    children::shield(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()));
    command
}

pub fn request(submission: &Submission, assignment: &Assignment) -> Option<Request> {
    let package = &submission.package;
    let step = (assignment.duty != Duty::Check).then(|| assignment.step.clone());
    (!package.is_task).then(|| Request { date: Some(assignment.date), resume: None, step, ..package.request.clone() })
}
