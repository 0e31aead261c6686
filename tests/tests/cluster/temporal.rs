//! Temporal's development server on loopback, and its own client to look at it.

use std::fs::File;
use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, OnceLock};

use flowgate_tests::checkout;
use flowgate_tests::processes::wait_until;
use serde_json::Value;

/// It is stopped and its files are removed when this process ends in any way.
pub struct Temporal {
    folder: PathBuf,
    port: u16,
    is_durable: bool,
    process: Mutex<Option<Child>>,
    keeper: Child,
}

impl Temporal {
    /// The server for tests that leave it running.
    pub fn shared() -> Arc<Self> {
        static SERVER: OnceLock<Arc<Temporal>> = OnceLock::new();
        SERVER.get_or_init(|| Self::start(false)).clone()
    }

    /// A server of the caller's own. A durable one keeps its state in a file.
    pub fn start(is_durable: bool) -> Arc<Self> {
        let folder = tempfile::Builder::new().prefix("flowgate-temporal-").tempdir().unwrap().keep();
        let mut keeper = Command::new("sh");
        keeper.arg(checkout().join("tests/servers/keeper.sh")).arg(&folder).arg("KILL");
        keeper.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut server =
            Self { folder, port: 0, is_durable, process: Mutex::default(), keeper: keeper.spawn().unwrap() };
        // Another process may take the port before the server does.
        let started = (0..5).any(|_| {
            server.port = free_port();
            server.launch()
        });
        assert!(started, "Temporal does not start:\n{}", server.log());
        Arc::new(server)
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    pub fn crash(&self) {
        if let Some(mut process) = self.process.lock().unwrap().take() {
            process.kill().unwrap();
            self.tell_keeper("");
            process.wait().unwrap();
        }
    }

    pub fn start_again(&self) {
        wait_until("Temporal has started again", || self.launch());
    }

    /// What Temporal's own client prints as JSON, with payloads decoded.
    #[track_caller]
    pub fn ask(&self, arguments: &[&str]) -> Value {
        let mut client = Command::new(program("temporal", "temporalio-cli"));
        client.args(["--disable-config-env", "--disable-config-file", "--address", &self.address()]);
        let output = client.args(["--output", "json"]).args(arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap_or_default()
    }

    /// A workflow's whole history as text, with every payload decoded.
    pub fn history(&self, id: &str) -> String {
        fn flatten(value: &Value, text: &mut String) {
            match value {
                Value::Array(values) => values.iter().for_each(|value| flatten(value, text)),
                Value::Object(members) => members.values().for_each(|value| flatten(value, text)),
                Value::String(string) => text.extend([string, "\n", &decode_base64(string), "\n"]),
                _ => {}
            }
        }
        let mut text = String::new();
        flatten(&self.ask(&["workflow", "show", "--workflow-id", id]), &mut text);
        text
    }

    /// Whether the server came up.
    fn launch(&self) -> bool {
        let mut command = Command::new(checkout().join("tests/servers/temporal.sh"));
        command.arg(self.port.to_string()).current_dir(&self.folder);
        if self.is_durable {
            command.args(["--db-filename", "temporal.db", "--sqlite-pragma", "synchronous=OFF"]);
        }
        let log = File::create(self.folder.join("log")).unwrap();
        command.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log);
        let mut process = self.process.lock().unwrap();
        let child = process.insert(command.spawn().unwrap());
        self.tell_keeper(&child.id().to_string());
        let mut ended = false;
        wait_until("Temporal is ready", || {
            ended = child.try_wait().unwrap().is_some();
            ended || (self.log().contains(&format!(":{}", self.port)) && TcpStream::connect(self.address()).is_ok())
        });
        if ended {
            self.tell_keeper("");
            *process = None;
        }
        !ended
    }

    fn tell_keeper(&self, process: &str) {
        writeln!(self.keeper.stdin.as_ref().unwrap(), "{process}").unwrap();
    }

    fn log(&self) -> String {
        std::fs::read_to_string(self.folder.join("log")).unwrap()
    }
}

impl Drop for Temporal {
    fn drop(&mut self) {
        self.crash();
        // Waiting closes the keeper's input first.
        let _ = self.keeper.wait();
    }
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// The path of a program, which is fetched if it is missing.
pub fn program(name: &str, package: &str) -> String {
    let output = Command::new(checkout().join("tests/servers/conda.sh")).args([name, package]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim_end().into()
}

/// Decodes as far as the text is Base64.
fn decode_base64(text: &str) -> String {
    const DIGITS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let digits: Vec<_> = text.chars().map_while(|digit| DIGITS.find(digit)).collect();
    let bytes = digits.chunks(4).flat_map(|group| {
        let bits = group.iter().zip([18, 12, 6, 0]).fold(0, |bits, (digit, shift)| bits | digit << shift);
        (bits as u32).to_be_bytes().into_iter().take(group.len()).skip(1)
    });
    String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into()
}
