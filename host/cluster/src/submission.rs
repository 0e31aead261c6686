//! What goes through Temporal. It stays in histories and schedules, so later versions only add keys.

use std::path::PathBuf;
use std::time::Duration;

use chrono::{DateTime, Utc};
use flowgate_engine::{Problem, Report};
use flowgate_jobs::agents::Package;
use serde::{Deserialize, Serialize};

use crate::arguments::Placement;
use crate::withholding;

const FORMAT_VERSION: u32 = 1;
/// Temporal takes 2 MiB in one payload.
pub const MOST_BYTES: usize = 1536 << 10;

/// One run of a task or job.
#[derive(Clone, Serialize, Deserialize)]
pub struct Submission {
    pub format_version: u32,
    pub pool: String,
    pub package: Package,
    /// What every step needs, beside its own.
    pub labels: Vec<String>,
    /// How long an agent may be silent before it counts as lost.
    pub patience: Duration,
    pub partitions: Option<Partitions>,
    /// Where agents that can reach it leave what they [withhold](crate::withholding).
    pub mailbox: Option<PathBuf>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Partitions {
    pub count: u32,
    /// Each run stages in a folder of its own in this one.
    pub folder: PathBuf,
}

/// What one agent is to do. It fetches the submission from the run's history, which thus holds that only once.
#[derive(Clone, Serialize, Deserialize)]
pub struct Assignment {
    /// Counts the assignments of a run.
    pub number: u32,
    pub step: String,
    pub duty: Duty,
    pub labels: Vec<String>,
    pub date: DateTime<Utc>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Duty {
    /// Finding a job's mistakes before its first step.
    Check,
    Whole,
    Split,
    Part(u32),
    /// With a token for each part.
    Publish(Vec<String>),
    Discard,
}

/// The details of a heartbeat.
#[derive(Clone, Serialize, Deserialize)]
pub struct Heartbeat {
    pub agent: String,
    pub step: String,
    /// Such as `part 2`; empty for a whole step.
    pub duty: String,
    pub progress: Option<Report>,
}

/// An agent's word that it is about to do what must not be done twice.
#[derive(Clone, Serialize, Deserialize)]
pub struct Venture {
    pub assignment: u32,
    pub effects: Vec<String>,
}

impl Submission {
    pub fn new(mut package: Package, placement: &Placement, pool: &str) -> Result<Self, Problem> {
        package.request.resume.iter_mut().for_each(withholding::keep_only_successes);
        if size_of(&package) > MOST_BYTES {
            let advice = "keep rows in files of their own, or divide the job";
            let size = size_of(&package) >> 10;
            return Err(Problem::config(format!(
                "its files take {size} KiB, and {} can travel; {advice}",
                MOST_BYTES >> 10
            )));
        }
        let (pool, labels, patience) = (pool.into(), placement.labels.clone(), placement.heartbeat_timeout);
        Ok(Self { format_version: FORMAT_VERSION, pool, package, labels, patience, partitions: None, mailbox: None })
    }

    pub fn to_json(&self) -> Result<serde_json::Value, Problem> {
        serde_json::to_value(self).map_err(|error| Problem::config(format!("cannot submit it: {error}")))
    }

    /// Refuses one that a later Flowgate has made.
    pub fn from_json(json: serde_json::Value) -> Result<Self, Problem> {
        match json["format_version"].as_u64() {
            Some(version) if version > FORMAT_VERSION.into() => Err(Problem::config(format!(
                "the run was submitted in format {version}, and this Flowgate reads up to {FORMAT_VERSION}; upgrade it"
            ))),
            _ => serde_json::from_value(json)
                .map_err(|error| Problem::config(format!("the submission cannot be read: {error}"))),
        }
    }
}

impl Assignment {
    pub fn describe(&self) -> String {
        format!("{} {}", self.step, self.duty.describe()).trim().into()
    }
}

impl Duty {
    pub fn describe(&self) -> String {
        match self {
            Self::Check => "check".into(),
            Self::Whole => String::new(),
            Self::Split => "split".into(),
            Self::Part(index) => format!("part {index}"),
            Self::Publish(_) => "publish".into(),
            Self::Discard => "discard".into(),
        }
    }
}

pub fn size_of(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}
