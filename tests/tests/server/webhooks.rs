//! Alerts, as a receiver on the loopback address gets them.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use flowgate_tests::Sandbox;
use flowgate_tests::processes::wait_until;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::Value;

use crate::support::{GATE, Server, all_records, folder};

const PATH: &str = "/hooks/secret-path";
const NEEDS_FILE: &str = r#"<step id="s" exec="test"><arg>-e</arg><arg>open</arg></step>"#;

/// It answers with the status in the sandbox's file `status`, or 200, and passes on each body with that status.
struct Receiver(mpsc::Receiver<(u16, Value)>);

impl Receiver {
    fn start(sandbox: &mut Sandbox, tls: Option<Arc<ServerConfig>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let scheme = if tls.is_some() { "https" } else { "http" };
        sandbox.set_variable("HOOK", &format!("{scheme}://{}{PATH}", listener.local_addr().unwrap()));
        let ((sender, calls), status_file) = (mpsc::channel(), sandbox.path("status"));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let status = std::fs::read_to_string(&status_file).map_or(200, |status| status.parse().unwrap_or(500));
                let body = match &tls {
                    Some(tls) => answer(StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), stream), status),
                    None => answer(stream, status),
                };
                body.map(|body| sender.send((status, body)));
            }
        });
        Self(calls)
    }

    /// The next call that got this status.
    fn next(&self, status: u16) -> Value {
        let mut calls = std::iter::repeat_with(|| self.0.recv_timeout(Duration::from_secs(120)).unwrap());
        calls.find(|call| call.0 == status).unwrap().1
    }
}

fn answer(stream: impl Read + Write, status: u16) -> Option<Value> {
    let mut stream = BufReader::new(stream);
    let head: Vec<_> = stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    assert_eq!(*head.first()?, format!("POST {PATH} HTTP/1.1"));
    let mut body = vec![0; head.iter().find_map(|line| line.strip_prefix("content-length: "))?.parse().unwrap()];
    stream.read_exact(&mut body).ok()?;
    write!(stream.get_mut(), "HTTP/1.1 {status} Status\r\ncontent-length: 0\r\n\r\n").ok()?;
    serde_json::from_slice(&body).ok()
}

fn hooked(attributes: &str, step: &str) -> Sandbox {
    folder(&[("j.xml", &format!(r#"<job {attributes}><webhook url="${{env:HOOK}}"/>{step}</job>"#))])
}

#[test]
fn failure_and_recovery_arrive_in_order_through_an_outage_and_a_restart() {
    let mut sandbox = hooked("", NEEDS_FILE);
    let receiver = Receiver::start(&mut sandbox, None);
    sandbox.write("status", "503");
    let server = Server::start(&sandbox, &[]);
    let failed = server.ended(&server.start_run("j", Value::Null), "failed");
    sandbox.write("jobs/open", "");
    server.ended(&server.start_run("j", Value::Null), "succeeded");
    assert_eq!(receiver.next(503), receiver.next(503));
    server.stop("KILL");

    sandbox.write("status", "200");
    let _server = Server::start(&sandbox, &[]);
    let [failure, recovery] = [(); 2].map(|()| receiver.next(200));
    assert_eq!([&failure["event"], &failure["job"], &recovery["event"]], ["failure", "j", "recovery"]);
    assert_eq!([&failure["run"]["id"], &failure["run"]["error"]], [&failed["id"], &failed["error"]]);
    let records = all_records(&sandbox);
    assert!(records.contains("it answered 503") && !records.contains(PATH));
}

#[test]
fn an_overdue_run_is_told_while_it_goes_on() {
    let mut sandbox = hooked(r#"overdue="1s""#, GATE);
    let receiver = Receiver::start(&mut sandbox, None);
    let server = Server::start(&sandbox, &[]);
    server.start_run("j", Value::Null);
    assert_eq!(receiver.next(200)["event"], "overdue");
    assert_eq!(server.get("/api/jobs/j")["state"], "overdue");
}

#[test]
fn https_needs_a_certificate_that_the_system_trusts() {
    let mut sandbox = hooked("", NEEDS_FILE);
    for name in ["own", "other"] {
        let request = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={name} -keyout {name}.key \
             -out {name}.pem -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        );
        let made = Command::new("openssl").args(request.split(' ')).current_dir(sandbox.path("")).output().unwrap();
        assert!(made.status.success(), "{made:?}");
    }
    let certificate = CertificateDer::from_pem_file(sandbox.path("own.pem")).unwrap();
    let key = PrivateKeyDer::from_pem_file(sandbox.path("own.key")).unwrap();
    #[allow(deprecated, reason = "it is the provider that the server has")]
    let tls = ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let tls = tls
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate], key)
        .unwrap();
    let receiver = Receiver::start(&mut sandbox, Some(tls.into()));

    sandbox.set_variable("SSL_CERT_FILE", sandbox.path("other.pem").to_str().unwrap());
    let server = Server::start(&sandbox, &[]);
    server.start_run("j", Value::Null);
    wait_until("the certificate is refused", || sandbox.read("server.log").contains("certificate"));
    drop(server);
    assert!(receiver.0.try_recv().is_err());
    sandbox.set_variable("SSL_CERT_FILE", sandbox.path("own.pem").to_str().unwrap());
    let _server = Server::start(&sandbox, &[]);
    assert_eq!(receiver.next(200)["event"], "failure");
}
