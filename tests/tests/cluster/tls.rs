//! TLS and API keys. The development server has neither, so nginx stands in front of it and demands both.

use std::net::TcpStream;
use std::process::{Child, Command};

use flowgate_tests::databases::Authority;
use flowgate_tests::processes::wait_until;

use crate::pool::Pool;
use crate::temporal::{free_port, program};

const KEY: &str = "Key4Tests";

struct Proxy(Child);

impl Drop for Proxy {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn start_proxy(pool: &Pool, authority: &Authority, port: u16) -> Proxy {
    let (identity, folder) = (authority.issue("server", "IP:127.0.0.1"), pool.temp_folder());
    let [certificate, key, trusted, folder] =
        [&identity.certificate, &identity.key, &identity.authority, &folder].map(|it| it.display());
    let temp_paths =
        ["client_body", "proxy", "fastcgi", "scgi", "uwsgi"].map(|kind| format!("{kind}_temp_path {folder};"));
    let settings = format!(
        r#"daemon off; master_process off; user root; pid {folder}/pid; error_log stderr crit; events {{}}
        http {{ access_log off; {} server {{
            listen 127.0.0.1:{port} ssl http2; ssl_certificate {certificate}; ssl_certificate_key {key};
            ssl_client_certificate {trusted}; ssl_verify_client on;
            location / {{ if ($http_authorization != "Bearer {KEY}") {{ return 401; }} grpc_pass {}; }}
        }} }}"#,
        temp_paths.concat(),
        pool.temporal.address()
    );
    pool.write("nginx.conf", settings);
    let mut nginx = Command::new(program("nginx", "nginx"));
    let mut proxy = Proxy(nginx.args(["-e", "/dev/null", "-c"]).arg(pool.path("nginx.conf")).spawn().unwrap());
    wait_until("nginx listens", || {
        assert_eq!(proxy.0.try_wait().unwrap(), None);
        TcpStream::connect(("127.0.0.1", port)).is_ok()
    });
    proxy
}

#[test]
fn certificates_and_keys_come_from_variables_or_a_profile() {
    let (pool, authority, port) = (Pool::new(), Authority::new("authority"), free_port());
    let _proxy = start_proxy(&pool, &authority, port);
    let (client, address) = (authority.issue("client", "DNS:client"), format!("127.0.0.1:{port}"));
    let [certificate, key, trusted] =
        [&client.certificate, &client.key, &client.authority].map(|it| it.to_str().unwrap());
    let variables = [
        ("TEMPORAL_ADDRESS", &*address),
        ("TEMPORAL_API_KEY", KEY),
        ("TEMPORAL_TLS_CLIENT_CERT_PATH", certificate),
        ("TEMPORAL_TLS_CLIENT_KEY_PATH", key),
        ("TEMPORAL_TLS_SERVER_CA_CERT_PATH", trusted),
    ];
    let agent = pool.agent_with("a", &[], &variables);
    pool.write(
        "temporal.toml",
        format!(
            "[profile.safe]\napi_key = '{KEY}'\n[profile.safe.tls]\nclient_cert_path = '{certificate}'\n\
         client_key_path = '{key}'\nserver_ca_cert_path = '{trusted}'"
        ),
    );
    pool.task(r#"<reader id="in" type="generate" count="1"/>"#);
    let outcome =
        pool.submit(&["task.xml", "--address", &address, "--config-file", "temporal.toml", "--profile", "safe"]);
    assert_eq!(outcome.succeeds().report["agent"], "a");
    assert!(!agent.log().contains(KEY));

    let stranger = Authority::new("stranger");
    let stranger = stranger.certificate().display().to_string();
    for (name, value) in [("TEMPORAL_API_KEY", "Wrong4Key"), ("TEMPORAL_TLS_SERVER_CA_CERT_PATH", &stranger)] {
        let refused = pool.command(&["agents"]).envs(variables).env(name, value).output().unwrap();
        assert!(!pool.outcome(refused).exits(1, &["cannot reach Temporal"]).stderr.contains("4Key"));
    }
}
