//! Steps that are repeated, come late, die or are given the wrong things.

use std::fs;
use std::process::Child;

use flowgate_tests::InParts;
use flowgate_tests::processes::{children_of, signal, wait_until};

use crate::{numbers, sandbox, task};

fn appending(options: &str) -> String {
    task(&format!(
        r#"<param name="rate" default="1000000"/><reader id="in" type="generate" count="1000" rate="${{rate}}"/>
           <writer id="out" type="csv" from="in" path="out.csv" append="true"/>{options}"#
    ))
}

/// An attempt that has begun to stage, and would take minutes.
fn slow_attempt(run: &InParts) -> Child {
    let files = || {
        fs::read_dir(run.staging().join("attempts"))
            .unwrap()
            .flat_map(|it| fs::read_dir(it.unwrap().path()).unwrap())
            .count()
    };
    let (before, child) = (files(), run.start(&["run", "--part", "1", "-p", "rate=2"]));
    wait_until("the attempt stages", || files() > before);
    child
}

#[test]
fn exactly_one_attempt_of_each_part_is_published_however_often_it_is_asked() {
    let sandbox = sandbox();
    let run = InParts::new(&sandbox, &appending(""));
    let (first, second) = (run.stage(2), run.stage(2));
    let mut killed = slow_attempt(&run);
    killed.kill().and_then(|()| killed.wait()).unwrap();
    let published = run.publish(&[second[1].clone(), first[0].clone()]).succeeds();
    assert_eq!(run.publish(&second).exits(0, &["published already"]).report, published.report);
    run.attempt(1).exits(1, &["too late"]);
    run.discard();
    run.discard();
    run.publish(&first).exits(1, &["there is no run in"]);
    assert_eq!(sandbox.read("out.csv"), numbers(1000));
}

#[test]
fn splits_and_publications_side_by_side_act_once() {
    let sandbox = sandbox();
    let run = InParts::new(&sandbox, &appending(""));
    for split in [(); 3].map(|()| run.start(&["split", "--parts", "2"])) {
        sandbox.outcome(split.wait_with_output().unwrap()).succeeds();
    }
    let tokens = [run.token(1), run.token(2)];
    for publication in [(); 3].map(|()| run.start(&["publish", "--token", &tokens.join(",")])) {
        let outcome = sandbox.outcome(publication.wait_with_output().unwrap());
        assert!(outcome.status == Some(0) || outcome.stderr.contains("in doubt"), "{}", outcome.stderr);
    }
    run.publish(&tokens).succeeds();
    assert_eq!(sandbox.read("out.csv"), numbers(1000));
}

#[test]
fn an_attempt_that_goes_on_after_the_discard_leaves_nothing() {
    let sandbox = sandbox();
    let run = InParts::new(&sandbox, &appending(""));
    let tokens = run.stage(2);
    let late = slow_attempt(&run);
    let worker = children_of(late.id())[0];
    signal(worker, "STOP");
    run.publish(&tokens).succeeds();
    run.discard();
    signal(worker, "CONT");
    assert_eq!(sandbox.outcome(late.wait_with_output().unwrap()).exits(1, &["too late"]).stdout, "");
    assert!(!run.has_staged_files());
    assert_eq!((sandbox.read("out.csv"), sandbox.files()), (numbers(1000), vec!["out.csv".into(), "task.xml".into()]));
}

#[test]
fn a_publication_that_dies_is_redone_before_its_commit_and_in_doubt_after() {
    for (phase, has_committed) in [(0, false), (1, true)] {
        let sandbox = sandbox();
        let slow = format!(
            r#"<param name="late" default="1000"/><phase number="{phase}">
               <reader id="slow" type="inline" rate="${{late}}"><schema><field name="n" type="int32"/></schema>
               <rows>{}</rows></reader><writer id="log" type="csv" from="slow" path="log.csv"/></phase>"#,
            "1\n".repeat(300)
        );
        let run = InParts::new(&sandbox, &appending(&slow));
        let tokens = run.stage(2);
        let mut dying = run.start(&["publish", "--token", &tokens.join(","), "-p", "late=1"]);
        wait_until("the slow writer has begun", || sandbox.path(".log.csv.flowgate-staged").exists());
        signal(children_of(dying.id())[0], "KILL");
        dying.wait().unwrap();
        let again = run.publish(&tokens);
        assert_eq!(again.report["parts"]["in_doubt"], has_committed);
        if has_committed {
            again.exits(1, &["in doubt", "check out.csv, log.csv"])
        } else {
            again.succeeds()
        };
        assert_eq!(sandbox.read("out.csv"), numbers(1000));
        run.discard();
    }
}

#[test]
fn a_publication_that_never_said_how_it_ended_is_repeated_only_if_that_is_harmless() {
    for appends in [true, false] {
        let sandbox = sandbox();
        let run = InParts::new(&sandbox, &appending("").replace("true", &appends.to_string()));
        let tokens = run.stage(2);
        run.publish(&tokens).succeeds();
        fs::remove_file(run.staging().join("outcome.json")).unwrap();
        let again = run.publish(&tokens).exits(i32::from(appends), &["out.csv"]);
        assert_eq!(again.report["parts"]["in_doubt"], appends);
        assert_eq!(sandbox.read("out.csv"), numbers(1000));
    }
}

#[test]
fn a_publication_that_is_overtaken_by_the_discard_changes_nothing() {
    let sandbox = sandbox();
    let waiting = r#"<reader id="pipe" type="csv" path="-"><schema><field name="n" type="int32"/></schema></reader>
        <writer id="log" type="csv" from="pipe" path="log.csv"/>"#;
    let run = InParts::new(&sandbox, &appending(waiting));
    let tokens = run.stage(1);
    let late = run.command(&["publish", "--token", &tokens[0]]).stdin(std::process::Stdio::piped()).spawn().unwrap();
    let staged = sandbox.path(".out.csv.flowgate-staged");
    wait_until("all rows are written", || fs::read_to_string(&staged).is_ok_and(|text| text == numbers(1000)));
    run.discard();
    sandbox.outcome(late.wait_with_output().unwrap()).exits(1, &["too late"]);
    assert_eq!(sandbox.files(), ["task.xml"]);
}

#[test]
fn wrong_tokens_parts_and_tasks_are_refused() {
    let sandbox = sandbox();
    let run = InParts::new(&sandbox, &appending(""));
    run.attempt(1).exits(1, &["there is no run in"]);
    let (tokens, foreign) = (run.stage(2), InParts::new(&sandbox, &appending("")).stage(2));
    run.attempt(3).exits(2, &["there is no part 3"]);
    run.split(3).exits(2, &["holds a run of 2 parts"]);
    run.publish(&tokens[..1]).exits(2, &["part 2 has 0 tokens"]);
    run.publish(&[tokens.clone(), vec![run.token(1)]].concat()).exits(2, &["part 1 has 2 tokens"]);
    run.publish(&foreign).exits(2, &["no attempt of this run gave the token"]);
    run.step(&["run", "--part", "1", "--partition", "1/2"]).exits(2, &["takes no --partition"]);
    run.step(&["publish", "--token", &tokens.join(","), "--dry-run"]).succeeds();
    sandbox.write("task.xml", appending(r#"<writer id="more" type="trash" from="in"/>"#));
    run.publish(&tokens).exits(2, &["other nodes or queues"]);
    run.discard();
    assert_eq!(sandbox.files(), ["task.xml"]);
}

#[test]
fn a_folder_with_other_files_or_of_a_newer_release_is_left_alone() {
    let sandbox = sandbox();
    let run = InParts::new(&sandbox, &appending(""));
    fs::create_dir_all(run.staging()).unwrap();
    for (name, phrase) in [("notes.json", "holds other files"), ("run.json", "format version 2")] {
        fs::write(run.staging().join(name), r#"{"format_version": 2}"#).unwrap();
        run.split(2).exits(2, &[phrase]);
        run.step(&["discard"]).exits(2, &[phrase]);
        assert!(run.staging().join(name).exists());
    }
}

#[test]
fn staged_rows_that_were_cut_off_are_not_published() {
    let sandbox = sandbox();
    let run = InParts::new(&sandbox, &appending(""));
    let tokens = run.stage(2);
    let path = run.staging().join("attempts/2/queue-0.arrows");
    let bytes = fs::read(&path).unwrap();
    let schema_bytes = 8 + u32::from_le_bytes(bytes[4..8].try_into().unwrap()) as usize;
    for length in [schema_bytes, bytes.len() / 2] {
        fs::write(&path, &bytes[..length]).unwrap();
        run.publish(&tokens).exits(1, &["queue-0.arrows is damaged"]);
    }
    assert_eq!(sandbox.files(), ["task.xml"]);
}
