//! Takes `task.xml` through the steps of a run in parts.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command};

use tempfile::TempDir;

use crate::{Outcome, Sandbox};

/// The staging folder and the reports are kept outside the sandbox.
pub struct InParts<'a> {
    sandbox: &'a Sandbox,
    root: TempDir,
    flags: Vec<String>,
}

impl<'a> InParts<'a> {
    pub fn new(sandbox: &'a Sandbox, task: &str) -> Self {
        sandbox.write("task.xml", task);
        Self { sandbox, root: TempDir::new().unwrap(), flags: Vec::new() }
    }

    /// Gives these to every step.
    #[must_use]
    pub fn with_flags(self, flags: &[&str]) -> Self {
        Self { flags: flags.iter().map(|&flag| flag.into()).collect(), ..self }
    }

    pub fn staging(&self) -> PathBuf {
        self.root.path().join("shared/run")
    }

    /// Whether anything is left in the folder that holds the run's.
    pub fn has_staged_files(&self) -> bool {
        fs::read_dir(self.root.path().join("shared")).is_ok_and(|mut entries| entries.next().is_some())
    }

    pub fn command(&self, step: &[&str]) -> Command {
        let mut command = self.sandbox.command(&[&["part"], step, &["task.xml"]].concat());
        command.arg("--staging").arg(self.staging()).args(&self.flags);
        command
    }

    pub fn start(&self, step: &[&str]) -> Child {
        self.command(step).spawn().unwrap()
    }

    pub fn step(&self, step: &[&str]) -> Outcome {
        let path = self.root.path().join("report.json");
        let outcome = self.sandbox.outcome(self.command(step).arg("--report").arg(&path).output().unwrap());
        Outcome { report: serde_json::from_slice(&fs::read(path).unwrap_or_default()).unwrap_or_default(), ..outcome }
    }

    pub fn split(&self, count: u32) -> Outcome {
        self.step(&["split", "--parts", &count.to_string()])
    }

    pub fn attempt(&self, index: u32) -> Outcome {
        self.step(&["run", "--part", &index.to_string()])
    }

    /// The token of an attempt that must succeed.
    #[track_caller]
    pub fn token(&self, index: u32) -> String {
        self.attempt(index).succeeds().stdout.trim().into()
    }

    /// Splits, and gives a token for each part. The last part runs first, so that order cannot come from timing.
    #[track_caller]
    pub fn stage(&self, count: u32) -> Vec<String> {
        self.split(count).succeeds();
        let mut tokens = Vec::new();
        for index in (1..=count).rev() {
            tokens.insert(0, self.token(index));
        }
        tokens
    }

    pub fn publish(&self, tokens: &[String]) -> Outcome {
        self.step(&["publish", "--token", &tokens.join(",")])
    }

    #[track_caller]
    pub fn discard(&self) {
        self.step(&["discard"]).succeeds();
        assert!(!self.has_staged_files());
    }

    /// All the steps, with the outcome of the publication.
    #[track_caller]
    pub fn run(&self, count: u32) -> Outcome {
        let outcome = self.publish(&self.stage(count));
        self.discard();
        outcome
    }
}
