//! An exchange as its file says. What could hold a password is left out of its JSON.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono::DateTime;
use flowgate_engine::{Place, Problem, Scope, Value};
use flowgate_jobs::{Schedule, Webhook};
use serde::Serialize;

#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct Exchange {
    pub name: String,
    pub file: PathBuf,
    pub centre: System,
    pub systems: Vec<System>,
    pub datasets: Vec<Dataset>,
    /// The task files that may use free SQL on the centre, from the exchange's folder.
    pub sql_allowed: Vec<PathBuf>,
    /// For all the derived jobs.
    #[serde(skip)]
    pub webhooks: Vec<Webhook>,
}

/// A system, or the centre.
#[derive(Clone, Default, Serialize)]
#[non_exhaustive]
pub struct System {
    pub id: String,
    /// What people call it; its id if the file does not say.
    pub name: String,
    /// The options of its `<connection>`, with nothing substituted. Empty if it exchanges only files.
    #[serde(skip)]
    pub(crate) connection: BTreeMap<&'static str, String>,
    /// Other URLs that reach the same database.
    #[serde(skip)]
    pub(crate) aliases: Vec<String>,
    #[serde(skip)]
    pub(crate) place: Option<Place>,
}

#[derive(Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Dataset {
    pub id: String,
    pub name: String,
    /// In the centre.
    pub table: String,
    pub key: Vec<String>,
    pub fields: Vec<Field>,
    /// The id of a system.
    pub producer: String,
    pub schedule: Option<Schedule>,
    pub subscribers: Vec<Subscriber>,
    /// The reader's option and its value; `None` if a hand-written task fills the dataset.
    #[serde(skip)]
    pub(crate) source: Option<(&'static str, String)>,
    #[serde(skip)]
    pub(crate) max_rejects: Option<String>,
    /// Options for every writer of it.
    #[serde(skip)]
    pub(crate) safeguards: Vec<(&'static str, String)>,
    #[serde(skip)]
    pub(crate) overdue: Option<std::time::Duration>,
    #[serde(skip)]
    pub(crate) place: Option<Place>,
}

#[derive(Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Field {
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: String,
    pub nullable: bool,
    /// Its name at the producer.
    pub(crate) from: Option<String>,
    pub(crate) format: Option<String>,
}

#[derive(Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Subscriber {
    pub system: String,
    /// Those that it asks for, as the dataset spells and orders them.
    pub fields: Vec<String>,
    /// In its own database.
    pub table: String,
    /// Whether a derived job delivers to it, and not a hand-written task.
    pub is_delivered: bool,
    #[serde(skip)]
    pub(crate) place: Option<Place>,
}

impl Exchange {
    pub fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(&self.file)
    }

    /// The centre, and then the systems.
    pub fn parties(&self) -> impl Iterator<Item = &System> {
        [&self.centre].into_iter().chain(&self.systems)
    }

    /// Makes the substitutions in a value of a system's connection.
    pub(crate) fn resolve(&self, system: &System, text: &str) -> Result<Value, Problem> {
        let mut scope = Scope::new(self.folder(), DateTime::UNIX_EPOCH);
        let value = scope.resolve(text, &system.place);
        scope.take_outcome().1.into_iter().next().map_or(Ok(value), Err)
    }
}

impl System {
    pub(crate) fn url(&self) -> Option<&str> {
        self.connection.get("url").map(String::as_str)
    }
}

impl Dataset {
    /// Whether a derived job fills it, and not a hand-written task.
    pub fn is_collected(&self) -> bool {
        self.source.is_some()
    }

    /// The name of its derived job.
    pub fn job_name(&self) -> String {
        format!("sync-{}", self.id)
    }
}
