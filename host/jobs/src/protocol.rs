//! How a program drives `flowgate run FILE --supervised`.
//!
//! It writes one line of JSON to standard input, a [`Request`], and keeps that open. The line [`CANCEL`] cancels the
//! run, and so does the end of the input. Standard output has one [`Event`] a line; skip those that you do not know.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use flowgate_engine::Report;
use serde::{Deserialize, Serialize};

use crate::{Attempt, JobReport};

pub const CANCEL: &str = "cancel";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    /// As with `-p`.
    pub params: BTreeMap<String, String>,
    /// Whether they came from someone who may start the job, but not change its files.
    pub untrusted: bool,
    /// The scheduled time.
    #[serde(with = "crate::stored::optional_time")]
    pub date: Option<DateTime<Utc>>,
    /// The report of a run to go on from. It also gives the date and the parameters that are not given here.
    pub resume: Option<JobReport>,
    /// Which derived job to run, if the file is an exchange.
    pub job: Option<String>,
    /// The path of a task or program, to make just one attempt of that.
    pub step: Option<String>,
}

/// `step` is a path such as `nested/load`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    /// How the run stands, without the reports of its tasks.
    Job {
        report: Box<JobReport>,
    },
    StepStarted {
        step: String,
        attempt: u32,
    },
    Progress {
        step: String,
        report: Box<Report>,
    },
    StepEnded {
        step: String,
        attempt: Box<Attempt>,
    },
    /// `level` is `error`, `warn`, `info`, `debug` or `trace`; `source` is a node's id, or `flowgate`.
    Log {
        time: String,
        level: String,
        step: Option<String>,
        source: String,
        message: String,
    },
    /// The last event, also of a job that was refused.
    Finished {
        report: Box<JobReport>,
    },
}
