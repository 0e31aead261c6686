//! A pool of its own for each test, with a folder that its agents share.

use std::cell::Cell;
use std::fs::{self, File};
use std::ops::Deref;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use flowgate_tests::processes::{children_of, signal, wait_until};
use flowgate_tests::{Outcome, Sandbox, binary};
use serde_json::Value;
use tempfile::TempDir;

use crate::temporal::Temporal;

/// Makes a test of a lost agent short, and leaves a busy machine some room.
pub const SOON_LOST: &str = "--heartbeat-timeout=5s";
/// A reader's attribute, by which a [slow agent](Pool::slow_agent) never finishes.
pub const RATE: &str = r#"rate="${env:RATE}""#;

pub struct Pool {
    pub sandbox: Sandbox,
    pub temporal: Arc<Temporal>,
    pub name: String,
    /// For logs and reports.
    notes: TempDir,
    commands: Cell<u32>,
}

/// An agent or a submitter, which is killed when it is dropped.
pub struct Process {
    child: Child,
    log: PathBuf,
    report: PathBuf,
}

impl Deref for Pool {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Pool {
    pub fn new() -> Self {
        Self::on(Temporal::shared())
    }

    pub fn on(temporal: Arc<Temporal>) -> Self {
        static POOLS: AtomicU32 = AtomicU32::new(0);
        let name = format!("pool{}", POOLS.fetch_add(1, Ordering::Relaxed));
        let mut sandbox =
            Sandbox::new(&["cluster", "flow", "json", "parquet", "postgres", "relational", "sqlite", "text"]);
        sandbox.set_variable("TEMPORAL_ADDRESS", &temporal.address());
        sandbox.set_variable("TEMPORAL_CONFIG_FILE", "/dev/null");
        sandbox.set_variable("FLOWGATE_POOL", &name);
        sandbox.set_variable("RATE", "1000000000");
        Self { sandbox, temporal, name, notes: TempDir::new().unwrap(), commands: Cell::new(0) }
    }

    /// `flowgate-cluster` with the sandbox's variables, and none of the developer's for Temporal.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let (model, mut command) =
            (self.sandbox.command(&[]), Command::new(binary().with_file_name("flowgate-cluster")));
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("TEMPORAL_")) {
            command.env_remove(name);
        }
        command.envs(model.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.args(arguments).current_dir(self.path("")).stdin(Stdio::null()).env_remove("FLOWGATE_LOG");
        command
    }

    pub fn cluster(&self, arguments: &[&str]) -> Outcome {
        self.outcome(self.command(arguments).output().unwrap())
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.cluster(&[arguments, &["--json"]].concat()).succeeds().stdout).unwrap()
    }

    pub fn agent(&self, name: &str, flags: &[&str]) -> Process {
        self.agent_with(name, flags, &[])
    }

    pub fn slow_agent(&self, name: &str) -> Process {
        self.agent_with(name, &[], &[("RATE", "1")])
    }

    /// It has one slot, unless the flags say otherwise.
    pub fn agent_with(&self, name: &str, flags: &[&str], variables: &[(&str, &str)]) -> Process {
        let mut command = self.command(&[&["agent", "--name", name], flags].concat());
        command.args((!flags.contains(&"--slots")).then_some("--slots=1")).envs(variables.iter().copied());
        let agent = self.spawn(command.current_dir(self.notes.path()), self.new_note());
        agent.wait_for("has joined");
        agent
    }

    pub fn three_agents(&self) -> [Process; 3] {
        ["a", "b", "c"].map(|name| self.agent(name, &[]))
    }

    pub fn start(&self, arguments: &[&str]) -> Process {
        let note = self.new_note();
        let mut command = self.command(&["submit", "--report"]);
        self.spawn(command.arg(note.with_extension("json")).args(arguments), note)
    }

    pub fn submit(&self, arguments: &[&str]) -> Outcome {
        self.start(arguments).finish()
    }

    /// Writes `task.xml`.
    pub fn task(&self, nodes: &str) {
        self.write("task.xml", format!("<task>{nodes}</task>"));
    }

    pub fn wait_for_file(&self, name: &str) {
        wait_until(&format!("{name} is there"), || self.path(name).exists());
    }

    /// Waits until the folder holds only these files, since what has been cut off cleans up in its own time.
    #[track_caller]
    pub fn assert_holds_only(&self, files: &[&str]) {
        let mut listed = Vec::new();
        let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            wait_until("nothing is left over", || {
                let entries = fs::read_dir(self.path("")).unwrap();
                listed = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
                listed.sort();
                listed == files
            });
        }));
        assert_eq!(listed, files);
    }

    fn new_note(&self) -> PathBuf {
        self.notes.path().join(self.commands.replace(self.commands.get() + 1).to_string())
    }

    fn spawn(&self, command: &mut Command, log: PathBuf) -> Process {
        let child = command.stdout(Stdio::null()).stderr(File::create(&log).unwrap()).spawn().unwrap();
        Process { child, report: log.with_extension("json"), log }
    }
}

impl Process {
    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    #[track_caller]
    pub fn wait_for(&self, phrase: &str) {
        wait_until(&format!("the log says `{phrase}`"), || self.log().contains(phrase));
    }

    /// The id of the run that a submitter has started.
    pub fn run_id(&self) -> String {
        self.wait_for(" is submitted");
        run_id(&self.log())
    }

    pub fn signal(&self, name: &str) {
        signal(self.child.id(), name);
    }

    /// It and all that it has started, as far as they are still there.
    pub fn family(&self) -> Vec<u32> {
        let mut family = vec![self.child.id()];
        for generation in 0.. {
            let Some(&parent) = family.get(generation) else { break };
            family.extend(children_of(parent));
        }
        family
    }

    pub fn finish(mut self) -> Outcome {
        let mut status = None;
        wait_until("the process has ended", || {
            status = self.child.try_wait().unwrap();
            status.is_some()
        });
        let report = fs::read(&self.report).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let status = status.and_then(|status| status.code());
        Outcome { status, stdout: String::new(), stderr: self.log(), report: report.unwrap_or_default() }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("--- a process's log:\n{}", fs::read_to_string(&self.log).unwrap_or_default());
        }
    }
}

pub fn run_id(log: &str) -> String {
    log.split(" is submitted").next().and_then(|start| start.rsplit(' ').next()).unwrap().into()
}

/// A CSV file of the numbers from 0.
pub fn numbers(count: u32) -> String {
    (0..count).fold("n\n".into(), |text, number| text + &format!("{number}\n"))
}

/// A report without what differs from one run to the next.
pub fn essence(report: &Value) -> Value {
    let varies = |key: &str| {
        key.ends_with("seconds") || ["started_at", "date", "agent", "peak_memory_bytes", "bottleneck"].contains(&key)
    };
    match report {
        Value::Array(items) => items.iter().map(essence).collect(),
        Value::Object(members) => {
            members.iter().filter(|(key, _)| !varies(key)).map(|(key, value)| (key.clone(), essence(value))).collect()
        }
        other => other.clone(),
    }
}

/// Runs a file on the pool and then here, and asserts that both end alike.
#[track_caller]
pub fn same_as_local(pool: &Pool, arguments: &[&str]) -> Outcome {
    let remote = pool.submit(arguments);
    let local = pool.flowgate(&[&["run"], arguments].concat());
    assert_eq!(remote.status, local.status, "{}\n{}", remote.stderr, local.stderr);
    assert_eq!(essence(&remote.report), essence(&local.report));
    remote
}
