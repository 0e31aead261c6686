//! The extension in C, and plug-ins that were built before it.

use std::mem::offset_of;

use flowgate_plugin_api::abi::splitting::{NAME, Splitting};
use flowgate_tests::outside::{build_c, headers};
use flowgate_tests::{InParts, checkout};

use crate::{sandbox, task};

const IN: &str = r#"<reader id="in" type="generate" count="10"/>"#;
const FLAGS: &[&str] = &["--plugin-dir", "plugins"];

#[test]
fn a_writer_in_c_stages_for_itself() {
    let sandbox = sandbox();
    let layout = [
        format!("-DSIZE={}", size_of::<Splitting>()),
        format!("-DSPLIT_AT={}", offset_of!(Splitting, split)),
        format!("-DDISCARD_AT={}", offset_of!(Splitting, discard)),
    ];
    assert!(std::fs::read_to_string(headers().join("flowgate_splitting.h")).unwrap().contains(&format!("\"{NAME}\"")));
    build_c(&sandbox, "tests/tests/parts/tally.c", &headers(), &layout.each_ref().map(String::as_str));
    let run =
        InParts::new(&sandbox, &task(&format!(r#"{IN}<writer id="out" type="tally" from="in"/>"#))).with_flags(FLAGS);
    run.split(3).exits(0, &["split in 3"]);
    let outcome = run.publish(&run.stage(3)).exits(0, &[r#"publish ["3","3","4"]"#]);
    assert_eq!(outcome.counts("out"), [10, 10, 0]);
    run.step(&["discard"]).exits(0, &["discard after 4"]);
}

#[test]
fn a_plugin_on_the_frozen_header_cannot_split_and_still_runs_at_publication() {
    let sandbox = sandbox();
    build_c(&sandbox, "tests/tests/compatibility/relay.c", &checkout().join("tests/tests/compatibility/frozen"), &[]);
    let run = |phase: u32| {
        let nodes = r#"<transformer id="old" type="relay" from="in"/><writer id="out" type="trash" from="old"/>"#;
        InParts::new(&sandbox, &task(&format!(r#"{IN}<phase number="{phase}">{nodes}</phase>"#))).with_flags(FLAGS)
    };
    run(0).split(2).exits(2, &["node `old`"]);
    assert_eq!(run(1).run(2).succeeds().counts("old"), [10, 10, 0]);
}
