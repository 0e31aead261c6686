//! `flowgate serve --pool`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use flowgate_tests::processes::wait_until;
use serde_json::Value;

use crate::pool::{Pool, RATE, numbers};

struct Server {
    process: Child,
    address: String,
    authorization: String,
}

impl Server {
    fn start(pool: &Pool) -> Self {
        let mut command = pool.sandbox.command(&["serve", "jobs", "--listen", "127.0.0.1:0", "--pool", &pool.name]);
        let mut process = command.env_remove("FLOWGATE_POOL").stderr(Stdio::null()).spawn().unwrap();
        let link = BufReader::new(process.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        let (address, token) = (link.split('/').nth(2).unwrap(), link.split_once("#token=").unwrap().1);
        Self { address: address.into(), authorization: format!("Bearer {token}"), process }
    }

    fn call(&self, method: &str, path: &str) -> Value {
        let client =
            ureq::Agent::new_with_config(ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build());
        let request = ureq::http::Request::builder().method(method).uri(format!("http://{}/api/{path}", self.address));
        let request = request.header("Authorization", &self.authorization).body("").unwrap();
        serde_json::from_str(&client.run(request).unwrap().body_mut().read_to_string().unwrap()).unwrap_or_default()
    }

    /// Gives the run once its text holds `phrase`.
    fn wait_for(&self, path: &str, phrase: &str) -> Value {
        let mut run = Value::Null;
        wait_until(&format!("{path} shows {phrase}"), || {
            std::thread::sleep(std::time::Duration::from_millis(100));
            run = self.call("GET", path);
            run.to_string().contains(phrase)
        });
        run
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
fn the_server_sends_its_runs_to_a_pool_and_shows_their_agents() {
    let pool = Pool::new();
    pool.write(
        "jobs/load.xml",
        format!(
            r#"<job><step id="s"><task><reader id="in" type="generate" count="500" {RATE}/>
        <writer id="out" type="csv" from="in" path="out.csv"/></task></step></job>"#
        ),
    );
    let (slow, server) = (pool.slow_agent("slow"), Server::start(&pool));
    let run = format!("runs/{}", server.call("POST", "jobs/load/run")["id"]);
    server.wait_for(&run, "generate");
    server.call("POST", &format!("{run}/cancel"));
    server.wait_for(&run, "cancelled");
    assert!(!pool.path("jobs/out.csv").exists());
    slow.signal("TERM");
    slow.finish().succeeds();

    let _quick = pool.agent("quick", &[]);
    let run = format!("runs/{}", server.call("POST", "jobs/load/run")["id"]);
    server.wait_for(&run, r#""agent":"quick""#);
    assert_eq!(pool.read("jobs/out.csv"), numbers(500));
}
