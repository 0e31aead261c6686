//! Who may ask for what.

use serde_json::{Value, json};

use crate::document::operations;
use crate::support::{COPY, GATE, Server, all_records, column, folder, job};

#[test]
fn every_route_needs_the_role_that_the_document_gives() {
    let sandbox = folder(&[]);
    let server = Server::start(&sandbox, &[]);
    let roles = ["viewer", "operator", "admin"];
    let tokens = roles.map(|role| server.make_token(&format!("the {role}"), role));
    let mut open = Vec::new();
    for (method, path, operation) in operations() {
        let url = path.replace(['{', '}'], "");
        let Some(least) = roles.iter().position(|role| operation["x-role"] == *role) else {
            server.send(&method, &url, &[], "").succeeds();
            open.push(path);
            continue;
        };
        server.send(&method, &format!("{url}?token={}", server.token), &[], "").refuses(401, "Bearer");
        server.call_as(&server.token[..60], &method, &url, &Value::Null).refuses(401, "Bearer");
        for (rank, token) in tokens.iter().enumerate() {
            let status = server.call_as(token, &method, &url, &Value::Null).status;
            assert!((status == 403) == (rank < least) && status != 401 && status < 500, "{method} {url}: {status}");
        }
    }
    open.sort();
    assert_eq!(open, ["/api/openapi.json", "/healthz"]);
    server.send("GET", "/api/unknown", &[], "").refuses(401, "Bearer");
    server.call("GET", "/api/unknown", Value::Null).refuses(404, "no such route");
    server.call("GET", "/api/jobs/j/run", Value::Null).refuses(405, "openapi");
}

#[test]
fn tokens_are_made_and_revoked_and_never_stored() {
    let sandbox = folder(&[]);
    let server = Server::start(&sandbox, &[]);
    let by_api = server.make_token("Žofie", "operator");
    let by_command = sandbox.flowgate(&["token", "create", "jobs", "grafana"]).succeeds().stdout;
    let me = |token: &str| server.call_as(token.trim(), "GET", "/api/me", &Value::Null);
    assert_eq!([&me(&by_api).succeeds()["name"], &me(&by_command).succeeds()["role"]], ["Žofie", "viewer"]);
    assert_eq!(column(&server.get("/api/tokens")["tokens"], "/name"), ["admin", "grafana", "Žofie"]);
    assert_eq!(sandbox.flowgate(&["token", "list", "jobs"]).succeeds().stdout.lines().count(), 3);
    let records = all_records(&sandbox);
    assert!(
        records.contains("grafana")
            && [&server.token, &by_api, &by_command].iter().all(|token| !records.contains(&token[3..40]))
    );

    server.post("/api/tokens", json!({ "name": "grafana", "role": "admin" })).refuses(409, "already");
    server.post("/api/tokens", json!({ "name": "..", "role": "admin" })).refuses(400, "letter or digit");
    server.call("DELETE", "/api/tokens/admin", Value::Null).refuses(409, "last administrator");
    server.call("DELETE", "/api/tokens/grafana", Value::Null).succeeds();
    sandbox.flowgate(&["token", "revoke", "jobs", "Žofie"]).succeeds();
    assert_eq!([me(&by_api).status, me(&by_command).status, me(&server.token).status], [401, 401, 200]);
}

#[test]
fn other_sites_and_names_are_refused() {
    let sandbox = folder(&[]);
    let server = Server::start(&sandbox, &["--allow-host", "etl.test"]);
    let (bearer, own) = (format!("Bearer {}", server.token), format!("http://{}", server.address));
    for (header, value, status) in [
        ("Host", "localhost:1", 200),
        ("Host", "[::1]:1", 200),
        ("Host", "ETL.test", 200),
        ("Host", "other.test", 403),
        ("Host", "127.0.0.1.other.test", 403),
        ("Origin", &own, 200),
        ("Origin", "https://etl.test", 200),
        ("Origin", "http://127.0.0.1:1", 403),
        ("Origin", "https://other.test", 403),
        ("Origin", "null", 403),
    ] {
        for path in ["/api/overview", "/"] {
            let answer = server.send("GET", path, &[("Authorization", &bearer), (header, value)], "");
            assert_eq!(answer.status, status, "{header}: {value}");
            assert!(answer.headers["content-security-policy"].to_str().unwrap().starts_with("default-src 'none'"));
            assert!(!answer.headers.contains_key("access-control-allow-origin"));
        }
    }
    server.send("GET", "/../../Cargo.toml", &[], "").refuses(404, "no such page");
}

#[test]
fn bodies_and_rates_are_limited() {
    let sandbox = folder(&[("j.xml", &job(GATE))]);
    let server = Server::start(&sandbox, &[]);
    server.post("/api/jobs/j/run", json!({ "date": "x".repeat(66_000) })).refuses(413, "64 KiB");
    server.post("/api/jobs/j/run", json!({ "parms": {} })).refuses(400, "unknown field `parms`");
    server.post("/api/jobs/j/run", json!({ "params": { "n": 1 } })).refuses(400, "must be a string");
    server.call("GET", "/api/runs?limit=501", Value::Null).refuses(400, "1 to 500");

    let mut answers = (0..20_000).map(|_| server.send("GET", "/api/me", &[], ""));
    assert_eq!(answers.find(|answer| answer.status == 429).unwrap().headers["retry-after"], "1");
    let bearer = format!("Bearer {}", server.token);
    assert_eq!(server.send("GET", "/api/runs", &[("Authorization", &bearer)], "").succeeds()["runs"], json!([]));
}

#[test]
fn a_request_sets_only_what_the_job_allows() {
    let task = r#"<task><param name="table" sql="trusted"/><connection id="db" url="sqlite:db.sqlite"/>
        <reader id="q" type="sqlite" connection="db" query="select 1 as n from ${table}"/>
        <writer id="t" type="trash" from="q"/></task>"#;
    let params = r#"<param name="table" default="sqlite_master"/><param name="mode" default="a" fixed="true"/>
        <param name="in" default="inbox/a.csv" within="inbox"/><param name="name" default="out"/>"#;
    let steps = r#"<step id="copy" task="copy.xml"/><step id="sql" task="sql.xml"/>"#;
    let copy = COPY.replace("in.csv", "${in}").replace("out.csv", "out/${name}.csv");
    let sandbox = folder(&[
        ("j.xml", &job(&format!("{params}{steps}"))),
        ("copy.xml", &copy),
        ("sql.xml", task),
        ("db.sqlite", ""),
        ("inbox/b.csv", "n\n2\n"),
    ]);
    std::os::unix::fs::symlink("../..", sandbox.path("jobs/inbox/up")).unwrap();
    let server = Server::start(&sandbox, &[]);
    let outside = sandbox.path("token").display().to_string();
    for (name, value) in [
        ("table", "sqlite_master"),
        ("mode", "b"),
        ("unknown", "1"),
        ("in", "../token"),
        ("in", &outside),
        ("in", "inbox/up/token"),
        ("in", "copy.xml"),
        ("name", "../../escaped"),
    ] {
        server.post("/api/jobs/j/run", json!({ "params": { name: value } })).refuses(400, &format!("`{name}`"));
        let backfill = json!({ "from": "2026-01-01", "to": "2026-01-01", "params": { name: value } });
        server.post("/api/jobs/j/backfill", backfill).refuses(400, &format!("`{name}`"));
    }
    assert_eq!(server.get("/api/runs")["runs"], json!([]));
    server.ended(&server.start_run("j", json!({ "in": "inbox/b.csv", "name": "b" })), "succeeded");
    assert_eq!(sandbox.read("jobs/out/b.csv"), "n\n2\n");
}

#[test]
fn secrets_reach_the_run_and_nothing_else() {
    let params = r#"<param name="key" secret="true"/><param name="pin" default="pin-default"/><param name="term"/>"#;
    let steps = r#"<step id="s" exec="sh"><arg>-c</arg><arg>echo "is $$KEY" | tee seen; test -e open</arg>
        <env name="KEY" value="${key}"/></step>
        <step id="t"><task><param name="pin" secret="true"/><reader id="r" type="generate" count="1"/>
        <writer id="w" type="trash" from="r"/></task></step>"#;
    let sandbox = folder(&[("j.xml", &job(&format!("{params}{steps}")))]);
    let server = Server::start(&sandbox, &[]);
    server.post("/api/jobs/j/run", json!({ "params": { "term": "1" } })).refuses(400, "`key`");
    let secrets = json!({ "key": "key-given", "pin": "pin-given" });
    let id = server.start_run("j", json!({ "key": "key-given", "pin": "pin-given", "term": "spring" }));
    assert_eq!(server.ended(&id, "failed")["params"], json!({ "key": "***", "pin": "***", "term": "spring" }));
    assert_eq!(sandbox.read("jobs/seen"), "is key-given\n");
    assert!(server.log(&id).contains("is ***"));

    sandbox.write("jobs/open", "");
    let resume = |params| server.post(&format!("/api/runs/{id}/resume"), json!({ "params": params }));
    resume(Value::Null).refuses(400, "secret parameter `key` again");
    resume(json!({ "key": "a", "pin": "b", "term": "autumn" })).refuses(400, "`term` cannot change");
    server.ended(&resume(secrets).succeeds()["id"], "succeeded");
    let everything = all_records(&sandbox) + &server.get("/api/jobs/j").to_string();
    assert!(everything.contains("spring"));
    ["key-given", "pin-given", "pin-default"]
        .iter()
        .for_each(|secret| assert!(!everything.contains(secret), "{secret}"));
}
