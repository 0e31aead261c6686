//! What the tests of jobs share.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use flowgate_tests::{Outcome, Sandbox};
use serde_json::Value;

pub const PLUGINS: &[&str] = &["flow", "sqlite", "text"];

/// A sandbox with this `job.xml`, and `write.xml`, a task that appends a row to `out/${name}.csv`.
pub fn with_job(job: &str) -> Sandbox {
    let sandbox = Sandbox::new(PLUGINS);
    sandbox.write("job.xml", job);
    let task = r#"<task><param name="name" default="rows"/><reader id="in" type="generate" count="1"/>
      <writer id="out" type="csv" from="in" path="out/${name}.csv" header="false" append="true"/></task>"#;
    sandbox.write("write.xml", task);
    sandbox
}

/// A step that runs a script in `sh`.
pub fn shell(id: &str, attributes: &str, script: &str) -> String {
    format!(
        r#"<step id="{id}" exec="sh" {attributes}><arg>-c</arg><arg><![CDATA[{}]]></arg></step>"#,
        script.replace('$', "$$")
    )
}

/// Runs a command that is split at blanks.
pub fn call(sandbox: &Sandbox, command: &str) -> Outcome {
    sandbox.flowgate(&command.split(' ').collect::<Vec<_>>())
}

/// Each step's id and status, with those of nested jobs in brackets.
pub fn statuses(report: &Value) -> String {
    let steps = report["steps"].as_array().unwrap().iter().map(|step| {
        let nested = if step["kind"] == "job" { format!(" [{}]", statuses(step)) } else { String::new() };
        format!("{} {}{nested}", step["id"].as_str().unwrap(), step["status"].as_str().unwrap())
    });
    steps.collect::<Vec<_>>().join(", ")
}

/// A run that is driven as the server drives it.
pub struct Supervised {
    pub process: Child,
    output: BufReader<ChildStdout>,
    pub events: Vec<Value>,
}

impl Supervised {
    pub fn start(sandbox: &Sandbox, file: &str, request: Value) -> Self {
        let mut process = sandbox.command(&["run", file, "--supervised"]).stdin(Stdio::piped()).spawn().unwrap();
        writeln!(process.stdin.as_ref().unwrap(), "{request}").unwrap();
        Self { output: BufReader::new(process.stdout.take().unwrap()), process, events: Vec::new() }
    }

    /// Reads up to the next event of this kind.
    pub fn until(&mut self, kind: &str) -> Value {
        loop {
            let line = (&mut self.output).lines().next().unwrap_or_else(|| panic!("no {kind}: {:?}", self.events));
            let event: Value = serde_json::from_str(&line.unwrap()).unwrap();
            self.events.push(event.clone());
            if event["event"] == kind {
                return event;
            }
        }
    }

    /// The exit status and the report.
    pub fn finish(&mut self) -> (i32, Value) {
        let report = self.until("finished")["report"].take();
        (self.process.wait().unwrap().code().unwrap(), report)
    }
}
