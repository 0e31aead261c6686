//! Keeps the values of rows out of Temporal.
//!
//! A report quotes them in its rejected rows and in errors about data. An agent puts a note in the place of each, and
//! leaves the texts in the submitter's mailbox, a folder beside the task, if it can reach that.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use flowgate_engine::Report;
use flowgate_jobs::{Attempt, JobReport, StepReport};
use flowgate_plugin_api::ErrorClass;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

const OPENING: &str = "[withheld ";

/// What one assignment has withheld.
#[derive(Default, Serialize, Deserialize)]
pub struct Withheld {
    /// Each note, and the text that it stands for.
    texts: Vec<(String, String)>,
}

impl Withheld {
    pub fn take_from(attempt: &mut Attempt, assignment: u32, agent: &str) -> Self {
        let mut texts = Vec::new();
        let mut withhold = |text: &mut String, hint: &str| {
            let note = format!("{OPENING}{assignment}.{}{hint}]", texts.len());
            texts.push((note.clone(), std::mem::replace(text, note)));
        };
        let Some(report) = &mut attempt.report else {
            // The error of a program quotes what it printed last.
            if let Some((error, code)) = attempt.error.as_mut().zip(attempt.exit_code.filter(|&code| code != 0)) {
                withhold(
                    error,
                    &format!(": the program ended with exit status {code}; see the log of agent `{agent}`"),
                );
            }
            return Self { texts };
        };
        let about_data = report.problems.iter_mut().filter(|problem| problem.class == ErrorClass::Data);
        for problem in about_data.filter(|_| !attempt.in_doubt) {
            let node = report.nodes.iter().find(|node| problem.node.as_ref() == Some(&node.id));
            let first = node.and_then(|node| node.rejects.first()).map(|reject| {
                let field = if reject.field.is_empty() { String::new() } else { format!(", field `{}`", reject.field) };
                let file = if reject.file.is_empty() { "row".into() } else { format!("{}, line", reject.file) };
                format!(", first at {file} {}{field}", reject.row)
            });
            let whole = problem.to_string();
            let hint = format!(": an error in the data{}; see the log of agent `{agent}`", first.unwrap_or_default());
            withhold(&mut problem.message, &hint);
            for error in report.error.iter_mut().chain(&mut attempt.error) {
                *error = error.replace(&whole, &problem.to_string());
            }
        }
        for reject in report.nodes.iter_mut().flat_map(|node| &mut node.rejects) {
            withhold(&mut reject.reason, "");
            withhold(&mut reject.raw, "");
        }
        Self { texts }
    }

    /// Does nothing if the mailbox is not on this machine.
    pub fn post(&self, mailbox: &Path, assignment: u32) {
        if !self.texts.is_empty() {
            let _ = serde_json::to_vec(self).map(|json| fs::write(mailbox.join(format!("{assignment}.json")), json));
        }
    }
}

/// A report of progress, which needs no rejected rows.
pub fn without_rows(mut report: Report) -> Report {
    report.nodes.iter_mut().for_each(|node| node.rejects.clear());
    (report.error, report.problems) = (None, Vec::new());
    report
}

/// Cuts the report of an earlier run down to what resuming needs.
pub fn keep_only_successes(report: &mut JobReport) {
    fn forget_errors(steps: &mut [StepReport]) {
        for step in steps {
            step.error = None;
            step.attempts.iter_mut().for_each(|attempt| attempt.error = None);
            forget_errors(&mut step.steps);
        }
    }
    *report = report.in_brief();
    (report.error, report.problems, report.params, report.runs) = Default::default();
    forget_errors(&mut report.steps);
}

/// Puts back what has reached the mailbox.
pub fn restore<T: Serialize + DeserializeOwned>(report: T, mailbox: &Path) -> T {
    let mut opened = BTreeMap::new();
    let mut look_up = |note_onwards: &str| {
        let (assignment, rest) = note_onwards[OPENING.len()..].split_once('.')?;
        let assignment: u32 = assignment.parse().ok()?;
        let position: usize = rest.split([':', ']']).next()?.parse().ok()?;
        let withheld: &Withheld = opened.entry(assignment).or_insert_with(|| {
            let json = fs::read(mailbox.join(format!("{assignment}.json"))).unwrap_or_default();
            serde_json::from_slice(&json).unwrap_or_default()
        });
        withheld.texts.get(position).cloned()
    };
    let Ok(mut json) = serde_json::to_value(&report) else { return report };
    each_string(&mut json, &mut |string| {
        let found: Vec<_> = string.match_indices(OPENING).filter_map(|(at, _)| look_up(&string[at..])).collect();
        found.into_iter().for_each(|(note, text)| *string = string.replace(&note, &text));
    });
    serde_json::from_value(json).unwrap_or(report)
}

fn each_string(value: &mut Value, change: &mut impl FnMut(&mut String)) {
    match value {
        Value::String(string) => change(string),
        Value::Array(values) => values.iter_mut().for_each(|value| each_string(value, change)),
        Value::Object(members) => members.values_mut().for_each(|value| each_string(value, change)),
        _ => {}
    }
}
