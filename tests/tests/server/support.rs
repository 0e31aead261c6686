//! A server on a free port of the loopback address, and a client for it.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::Child;
use std::thread;
use std::time::Duration;

use flowgate_tests::Sandbox;
use flowgate_tests::processes::{signal, wait_until};
use serde_json::{Value, json};
use ureq::http::{HeaderMap, Request};

use crate::document;

/// A step that goes on until the file `open` exists, and notes each of its starts and its process id.
pub const GATE: &str = r#"<step id="gate" exec="sh"><arg>-c</arg>
    <arg>echo $$$$ >> entered; until [ -e open ]; do sleep 0.05; done</arg></step>"#;

pub const COPY: &str = r#"<task>
    <schema id="s"><field name="n" type="int32"/></schema>
    <reader id="in" type="csv" path="in.csv" schema="s"/>
    <writer id="out" type="csv" from="in" path="out.csv"/>
</task>"#;

/// A sandbox whose folder `jobs` has these files.
pub fn folder(files: &[(&str, &str)]) -> Sandbox {
    let mut sandbox = Sandbox::new(&["flow", "text", "sqlite"]);
    sandbox.set_variable("NO_PROXY", "*");
    fs::create_dir(sandbox.path("jobs")).unwrap();
    files.iter().for_each(|(name, text)| sandbox.write(&format!("jobs/{name}"), text));
    sandbox
}

pub fn job(inside: &str) -> String {
    format!("<job>{inside}</job>")
}

/// The ids of the processes that have entered [`GATE`], once there are so many.
pub fn wait_for_gate(sandbox: &Sandbox, count: usize) -> Vec<u32> {
    let entered = || fs::read_to_string(sandbox.path("jobs/entered")).unwrap_or_default();
    wait_until("a run is at the gate", || entered().matches('\n').count() >= count);
    entered().lines().map(|line| line.parse().unwrap()).collect()
}

pub struct Server<'a> {
    sandbox: &'a Sandbox,
    process: Child,
    /// The first line that it printed.
    pub greeting: String,
    /// Such as `127.0.0.1:4711`.
    pub address: String,
    pub token: String,
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    pub json: Value,
}

impl<'a> Server<'a> {
    pub fn start(sandbox: &'a Sandbox, flags: &[&str]) -> Self {
        let log = File::options().create(true).append(true).open(sandbox.path("server.log")).unwrap();
        let mut command = sandbox.command(&[&["serve", "jobs", "--listen", "127.0.0.1:0"], flags].concat());
        let mut process = command.stderr(log).spawn().unwrap();
        let greeting = BufReader::new(process.stdout.as_mut().unwrap()).lines().next();
        let greeting = greeting.unwrap_or_else(|| panic!("it did not start: {}", sandbox.read("server.log"))).unwrap();
        let address = greeting.split('/').nth(2).unwrap().into();
        greeting.split_once("#token=").inspect(|(_, token)| sandbox.write("token", token));
        Self { sandbox, process, greeting, address, token: sandbox.read("token") }
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// Gives the exit status.
    pub fn stop(mut self, signal_name: &str) -> Option<i32> {
        signal(self.id(), signal_name);
        self.process.wait().unwrap().code()
    }

    /// A request with only these headers.
    #[track_caller]
    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> Answer {
        let request = Request::builder().method(method).uri(format!("http://{}{path}", self.address));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().new_agent();
        let response =
            if body.is_empty() { agent.run(request.body(()).unwrap()) } else { agent.run(request.body(body).unwrap()) };
        let (head, mut body) = response.unwrap().into_parts();
        let (status, text) = (head.status.as_u16(), body.read_to_string().unwrap());
        let json = serde_json::from_str(&text).unwrap_or_default();
        if status >= 400 || path.starts_with("/api/") || path == "/healthz" {
            document::check(method, path, status, &json);
        }
        Answer { status, headers: head.headers, text, json }
    }

    /// Like a good client, it waits when it is told that it asks too often.
    #[track_caller]
    pub fn call_as(&self, token: &str, method: &str, path: &str, body: &Value) -> Answer {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        loop {
            match self.send(method, path, &[("Authorization", &format!("Bearer {token}"))], &body) {
                Answer { status: 429, .. } => thread::sleep(Duration::from_millis(100)),
                answer => return answer,
            }
        }
    }

    #[track_caller]
    pub fn call(&self, method: &str, path: &str, body: Value) -> Answer {
        self.call_as(&self.token, method, path, &body)
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.call("GET", path, Value::Null).succeeds()
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Answer {
        self.call("POST", path, body)
    }

    #[track_caller]
    pub fn make_token(&self, name: &str, role: &str) -> String {
        self.post("/api/tokens", json!({ "name": name, "role": role })).succeeds()["token"].as_str().unwrap().into()
    }

    /// Gives the run's id.
    #[track_caller]
    pub fn start_run(&self, job: &str, params: Value) -> Value {
        self.post(&format!("/api/jobs/{job}/run"), json!({ "params": params })).succeeds()["id"].clone()
    }

    /// Gives the first answer that meets the condition.
    #[track_caller]
    pub fn wait_for(&self, path: &str, condition: impl Fn(&Value) -> bool) -> Value {
        let mut answer = Value::Null;
        wait_until(&format!("{path} is as expected"), || {
            answer = self.call("GET", path, Value::Null).json;
            condition(&answer)
        });
        answer
    }

    /// The run, once it has ended, which must be with this status.
    #[track_caller]
    pub fn ended(&self, id: &Value, status: &str) -> Value {
        let run =
            self.wait_for(&format!("/api/runs/{id}"), |run| run["status"] != "queued" && run["status"] != "running");
        assert_eq!(run["status"], status, "{run:#}\n{}", self.log(id));
        run
    }

    pub fn log(&self, id: &Value) -> String {
        column(&self.get(&format!("/api/runs/{id}/log"))["lines"], "").join("\n")
    }
}

impl Drop for Server<'_> {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
        if thread::panicking() {
            eprintln!("The server's log:\n{}", self.sandbox.read("server.log"));
        }
    }
}

impl Answer {
    #[track_caller]
    pub fn succeeds(self) -> Value {
        assert!(self.status < 300, "{}: {}", self.status, self.text);
        self.json
    }

    #[track_caller]
    pub fn refuses(self, status: u16, phrase: &str) {
        assert!(self.status == status && self.text.contains(phrase), "{}: {}", self.status, self.text);
    }
}

/// What each item of a list has at a JSON pointer, as text.
#[track_caller]
pub fn column(list: &Value, pointer: &str) -> Vec<String> {
    let values = list.as_array().unwrap().iter().map(|item| item.pointer(pointer).unwrap());
    values.map(|value| value.as_str().map_or(value.to_string(), Into::into)).collect()
}

/// Everything that the server has written down, as text.
pub fn all_records(sandbox: &Sandbox) -> String {
    let files = sandbox.files().into_iter().filter(|file| file.contains(".flowgate/") || file == "server.log");
    files.map(|file| String::from_utf8_lossy(&fs::read(sandbox.path(&file)).unwrap_or_default()).into_owned()).collect()
}
