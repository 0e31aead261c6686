//! What the parameters of a request to the server may do.

use flowgate_jobs::Job;
use flowgate_tests::Sandbox;
use serde_json::json;

use crate::support::{Supervised, call, with_job};

const JOB: &str = r#"<job>
  <param name="term" default="t"/> <param name="in" default="inbox/a.csv" within="inbox"/>
  <param name="out" default="out/a.csv"/> <param name="archive" default="done"/> <param name="table" default="t"/>
  <param name="db" default="a"/> <param name="word" default="w"/> <param name="program" default="true"/>
  <param name="site" default="s" fixed="true"/> <param name="from" default="main.${table}"/>
  <step id="a" job="sub/inner.xml"><param name="label" value="${term}"/></step>
  <step id="b" exec="${program}"><arg>${word}</arg></step>
</job>"#;

const INNER: &str = r#"<job><step id="a"><task>
  <param name="from" sql="trusted"/> <param name="private" default="p"/>
  <connection id="db" url="sqlite:${db}.db"/>
  <reader id="in" type="csv" path="${in}" move-to="${archive}"/>
  <writer id="copy" type="csv" from="in" path="${out}"/>
  <writer id="named" type="csv" from="in"><path>out/${label}.csv</path></writer>
</task></step></job>"#;

fn sandbox() -> Sandbox {
    let sandbox = with_job(JOB);
    sandbox.write("sub/inner.xml", INNER);
    ["inbox/a.csv", "inbox/新 b.csv", "private.csv"].iter().for_each(|file| sandbox.write(file, "a\n1\n"));
    std::os::unix::fs::symlink("../private.csv", sandbox.path("inbox/link.csv")).unwrap();
    sandbox
}

#[test]
fn a_request_cannot_reach_past_what_the_job_allows() {
    let sandbox = sandbox();
    let (job, files) = (Job::load(sandbox.path("job.xml")).unwrap(), sandbox.files());
    let absolute = sandbox.path("private.csv").display().to_string();
    for (name, value, complaint) in [
        ("private", "x", "unknown parameter `private`"),
        ("site", "x", "has fixed it"),
        ("table", "x", "part of SQL text"),
        ("db", "x", "part of a connection"),
        ("program", "false", "part of a program's name"),
        ("word", "--force", "with a dash"),
        ("word", "a/b", "within=\"FOLDER\""),
        ("term", "../x", "start with a dot"),
        ("term", "a/b", "within=\"FOLDER\""),
        ("term", "{a}", "hold any of"),
        ("out", "job.xml", "within=\"FOLDER\""),
        ("archive", "elsewhere", "within=\"FOLDER\""),
        ("in", "private.csv", "must stay within"),
        ("in", &absolute, "a request cannot give `in`"),
        ("in", "inbox/link.csv", "must stay within"),
        ("in", "inbox/../private.csv", "start with a dot"),
        ("in", "inbox/*.csv", "hold any of"),
    ] {
        let (status, report) =
            Supervised::start(&sandbox, "job.xml", json!({"params": {name: value}, "untrusted": true})).finish();
        assert!(status == 2 && report["error"].as_str().unwrap().contains(complaint), "{name}={value}: {report}");
        // Only its component knows that `move-to` is a path.
        assert_eq!(
            job.check_request(&[(name.into(), value.into())].into()).is_ok(),
            name == "archive",
            "{name}={value}"
        );
    }
    assert_eq!(sandbox.files(), files);
}

#[test]
fn a_request_sets_what_the_job_allows() {
    let sandbox = sandbox();
    let params = json!({"term": "2026-1 春", "in": "inbox/新 b.csv", "word": "a b"});
    let job = Job::load(sandbox.path("job.xml")).unwrap();
    job.check_request(&serde_json::from_value(params.clone()).unwrap()).unwrap();
    let (status, report) =
        Supervised::start(&sandbox, "job.xml", json!({"params": params, "untrusted": true})).finish();
    assert_eq!(status, 0, "{report}");
    assert_eq!(sandbox.read("sub/out/2026-1 春.csv"), "a\n1\n");
}

#[test]
fn the_command_line_is_not_held_to_it() {
    let sandbox = sandbox();
    call(&sandbox, "run job.xml -p in=private.csv -p out=copy.csv -p table=x -p site=y").succeeds();
    assert_eq!(sandbox.read("copy.csv"), "a\n1\n");
}
