//! Running jobs, and what the API then tells.

use flowgate_tests::processes::{children_of, is_alive, signal, wait_until};
use serde_json::{Value, json};

use crate::support::{COPY, GATE, Server, column, folder, job, wait_for_gate};

const NOTE_DATE: &str =
    r#"<step id="note" exec="sh"><arg>-c</arg><arg>echo ${date:yyyy-MM-dd HH} >> dates</arg></step>"#;

#[test]
fn a_failed_run_shows_its_cause_and_resumes_from_the_failed_step() {
    let steps = r#"<step id="load" task="copy.xml" after="note"/>
        <step id="last" exec="true" after="load"/><step id="alert" exec="true" on-failure="load"/>"#;
    let nightly = job(&format!("{NOTE_DATE}{steps}"));
    let sandbox =
        folder(&[("nightly.xml", &nightly), ("copy.xml", COPY), ("in.csv", "n\n1\n<b>\n"), ("a.xml", &job(GATE))]);
    let server = Server::start(&sandbox, &[]);
    assert_eq!(column(&server.get("/api/jobs/nightly")["steps"], "/file"), ["sh", "copy.xml", "true", "true"]);

    let first = server.post("/api/jobs/nightly/run", json!({ "date": "2026-12-24" })).succeeds()["id"].clone();
    let run = server.ended(&first, "failed");
    assert_eq!(column(&run["steps"], "/status"), ["succeeded", "failed", "skipped", "succeeded"]);
    let report = &run["steps"][1]["report"];
    assert_eq!([&report["problems"][0]["node"], &report["nodes"][0]["rejects"][0]["raw"]], ["in", "<b>"]);
    assert_eq!([&run["requested_by"], &run["rows"], &run["can_resume"]], [&json!("admin"), &json!(0), &json!(true)]);
    assert!(server.log(&first).contains("load"), "{}", server.log(&first));
    assert_eq!(column(&server.get("/api/overview")["jobs"], "/state"), ["failed", "idle"]);

    sandbox.write("jobs/in.csv", "n\n1\n2\n");
    let resume = || server.post(&format!("/api/runs/{first}/resume"), Value::Null);
    let run = server.ended(&resume().succeeds()["id"], "succeeded");
    assert_eq!(column(&run["steps"], "/reused"), ["true", "false", "false", "false"]);
    assert_eq!((&run["rows"], &run["resumed_from"]), (&json!(2), &first));
    assert!(column(&run["steps"][1]["report"]["committed"], "")[0].ends_with("out.csv"));
    assert_eq!([sandbox.read("jobs/dates"), sandbox.read("jobs/out.csv")], ["2026-12-24 00\n", "n\n1\n2\n"]);
    resume().refuses(409, "resumed already");
    server.post(&format!("/api/runs/{}/resume", run["id"]), Value::Null).refuses(409, "succeeded");

    assert_eq!(column(&server.get("/api/jobs/nightly")["recent"], "/status"), ["succeeded", "failed"]);
    let trends = server.get("/api/jobs/nightly/trends?days=2");
    assert_eq!(column(&trends["runs"], "/rows"), ["0", "2"]);
    let total = |key| column(&trends["days"], key).iter().map(|count| count.parse::<u32>().unwrap()).sum::<u32>();
    assert_eq!(["/succeeded", "/failed", "/rows"].map(total), [1, 1, 2]);
}

#[test]
fn a_run_is_seen_live_and_can_be_cancelled() {
    let slow = r#"<step id="slow"><task><reader id="in" type="generate" count="1000000" rate="200"/>
        <writer id="out" type="csv" from="in" path="out.csv"/></task></step><step id="next" exec="true" after="slow"/>"#;
    let sandbox = folder(&[("inner.xml", &job(slow)), ("outer.xml", &job(r#"<step id="nested" job="inner.xml"/>"#))]);
    let server = Server::start(&sandbox, &[]);
    let id = server.start_run("outer", Value::Null);
    let rows = |run: &Value| run["steps"][0]["steps"][0]["report"]["queues"][0]["rows"].as_u64();
    let run = server.wait_for(&format!("/api/runs/{id}"), |run| rows(run) > Some(0));
    server.wait_for(&format!("/api/runs/{id}"), |later| rows(later) > rows(&run));
    assert_eq!(column(&run["steps"][0]["steps"], "/status"), ["running", "pending"]);
    assert!(run["steps"][0]["steps"][0]["started_at"].is_string());
    assert_eq!(server.get(&format!("/api/runs/{id}/log"))["complete"], false);

    let cancel = || server.post(&format!("/api/runs/{id}/cancel"), Value::Null);
    cancel().succeeds();
    assert_eq!(server.ended(&id, "cancelled")["error"], "cancelled by admin");
    assert!(!sandbox.path("jobs/out.csv").exists());
    cancel().refuses(409, "has ended");
}

#[test]
fn runs_wait_for_their_job_and_for_the_limit() {
    let sandbox = folder(&[("a.xml", &job(GATE)), ("b.xml", &job(GATE)), ("c.xml", &job(GATE))]);
    let server = Server::start(&sandbox, &["--max-runs", "2"]);
    let ids = ["a", "a", "b", "c", "c"].map(|job| server.start_run(job, Value::Null));
    wait_for_gate(&sandbox, 2);
    assert_eq!(
        column(&server.get("/api/runs")["runs"], "/status"),
        ["queued", "queued", "running", "queued", "running"]
    );
    assert_eq!(column(&server.get(&format!("/api/runs/{}", ids[1]))["steps"], "/status"), ["pending"]);
    assert_eq!(server.post("/api/jobs/c/cancel", Value::Null).succeeds()["cancelled"], 2);
    sandbox.write("jobs/open", "");
    for (id, status) in ids.iter().zip(["succeeded", "succeeded", "succeeded", "cancelled", "cancelled"]) {
        server.ended(id, status);
    }
    assert_eq!(wait_for_gate(&sandbox, 3).len(), 3);
}

#[test]
fn a_backfill_gives_each_run_its_date_and_pages_list_them_all() {
    let sandbox =
        folder(&[("j.xml", &job(&format!(r#"<schedule cron="0 2 1-5 3 *" zone="Asia/Shanghai"/>{NOTE_DATE}"#)))]);
    let server = Server::start(&sandbox, &[]);
    server.post("/api/jobs/j/pause", Value::Null).succeeds();
    let backfill = |from, to| server.post("/api/jobs/j/backfill", json!({ "from": from, "to": to }));
    let runs = backfill("2024-02-28", "2024-03-03").succeeds()["runs"].clone();
    server.ended(&runs[2]["id"], "succeeded");
    assert_eq!(sandbox.read("jobs/dates"), "2024-03-01 02\n2024-03-02 02\n2024-03-03 02\n");

    let page = server.get("/api/runs?job=j&status=succeeded&limit=2");
    let rest = server.get(&format!("/api/runs?limit=2&before={}", page["next"]));
    assert_eq!([column(&page["runs"], "/id"), column(&rest["runs"], "/id")].concat(), ["3", "2", "1"]);
    assert!(rest["next"].is_null());
    backfill("2024-03-03", "2024-03-01").refuses(400, "swap");
    backfill("1800-01-01", "2024-03-01").refuses(409, "limit of 1000");
    backfill("yesterday", "today").refuses(400, "2026-12-24");
}

#[test]
fn a_schedule_runs_by_itself_until_it_is_paused() {
    let sandbox =
        folder(&[("tick.xml", &job(r#"<schedule every="1s"/><step id="s" exec="true"/>"#)), ("a.xml", &job(GATE))]);
    let server = Server::start(&sandbox, &[]);
    let has_runs = |count| move |page: &Value| page["runs"].as_array().unwrap().len() >= count;
    let page = server.wait_for("/api/runs?status=succeeded", has_runs(2));
    assert_eq!(page["runs"][0]["trigger"], "schedule");

    let paused = server.post("/api/jobs/tick/pause", Value::Null).succeeds();
    assert!(paused["paused"] == true && paused["next_run_at"].is_null());
    server.wait_for("/api/jobs/tick", |job| job["state"] == "paused" && job["queued"] == 0);
    let count = server.get("/api/runs?status=succeeded")["runs"].as_array().unwrap().len();
    assert!(server.post("/api/jobs/tick/unpause", Value::Null).succeeds()["next_run_at"].is_string());
    server.wait_for("/api/runs?status=succeeded", has_runs(count + 1));
    server.post("/api/jobs/a/pause", Value::Null).refuses(409, "no schedule");
}

#[test]
fn a_run_that_is_killed_fails_alone() {
    let sandbox = folder(&[("j.xml", &job(GATE))]);
    let server = Server::start(&sandbox, &[]);
    let id = server.start_run("j", Value::Null);
    let gate = wait_for_gate(&sandbox, 1)[0];
    children_of(server.id()).into_iter().for_each(|run| signal(run, "KILL"));
    let run = server.ended(&id, "failed");
    assert!(run["error"].as_str().unwrap().contains("SIGKILL"), "{run}");
    assert_eq!(run["steps"][0]["status"], "interrupted");
    wait_until("its program has ended", || !is_alive(gate));
    sandbox.write("jobs/open", "");
    server.ended(&server.start_run("j", Value::Null), "succeeded");
}

#[test]
fn a_long_log_comes_in_pages_and_is_bounded() {
    let chatter = r#"<step id="s" exec="seq"><arg>-f</arg><arg>%02000.0f</arg><arg>3000</arg></step>"#;
    let sandbox = folder(&[("j.xml", &job(chatter))]);
    let server = Server::start(&sandbox, &[]);
    let id = server.start_run("j", Value::Null);
    server.ended(&id, "succeeded");
    let (mut lines, mut page) = (Vec::new(), json!({ "next": 0, "complete": false }));
    while page["complete"] == false {
        page = server.get(&format!("/api/runs/{id}/log?from={}", page["next"]));
        lines.extend(column(&page["lines"], ""));
    }
    assert!(lines.pop().unwrap().contains("lines are left out"));
    let numbers: Vec<usize> = lines.iter().filter_map(|line| line.rsplit(' ').next()?.parse().ok()).collect();
    assert!((2_000..2_100).contains(&numbers.len()) && numbers.iter().copied().eq(1..=numbers.len()), "{numbers:?}");
}

#[test]
fn metrics_count_runs_under_any_name() {
    let named = r#"<job name='学籍 "Žák"/1\'><step id="s" task="copy.xml"/></job>"#;
    let sandbox = folder(&[("j.xml", named), ("copy.xml", COPY), ("in.csv", "n\n1\n2\n3\n")]);
    let server = Server::start(&sandbox, &[]);
    let name = percent_encoding::utf8_percent_encode(r#"学籍 "Žák"/1\"#, percent_encoding::NON_ALPHANUMERIC);
    server.ended(&server.start_run(&name.to_string(), Value::Null), "succeeded");
    let metrics = server.call("GET", "/metrics", Value::Null).text;
    for line in [
        "# TYPE flowgate_runs_total counter",
        r#"flowgate_runs_total{name="学籍 \"Žák\"/1\\",status="succeeded"} 1"#,
        r#"flowgate_runs_total{name="学籍 \"Žák\"/1\\",status="failed"} 0"#,
        r#"flowgate_rows_written_total{name="学籍 \"Žák\"/1\\"} 3"#,
        "flowgate_jobs 1",
    ] {
        assert!(metrics.lines().any(|known| known == line), "{line} is not in:\n{metrics}");
    }
}

#[test]
fn the_components_and_the_document_are_served() {
    let sandbox = folder(&[]);
    let server = Server::start(&sandbox, &[]);
    let components = server.get("/api/components")["components"].as_array().unwrap().clone();
    let csv = components.iter().find(|component| component["type"] == "csv" && component["role"] == "reader").unwrap();
    assert!(["path", "rate"].iter().all(|option| column(&csv["options"], "/name").contains(&option.to_string())));
    assert_eq!(server.send("GET", "/api/openapi.json", &[], "").succeeds(), *crate::document::DOCUMENT);
}
