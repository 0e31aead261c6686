//! The served folder as it was last read.

mod listing;
mod reading;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use flowgate_engine::secrets;
use flowgate_exchange::{Exchange, FILE_NAME, Ledger, Transfer};
use flowgate_jobs::Job;
use listing::Listing;
use parking_lot::{Mutex, RwLock};
use serde::Serialize;

use crate::Plugins;
use crate::error::{Error, Result};

/// A job may be mended by a change that is not watched, such as a new plug-in.
const RETRY_BROKEN: Duration = Duration::from_secs(30);

pub struct Folder {
    root: PathBuf,
    /// Not if they run on other machines, which have their own plug-ins and variables.
    checks_tasks: bool,
    contents: RwLock<Arc<Contents>>,
    last_read: Mutex<Option<(Listing, Instant)>>,
}

#[derive(Default)]
pub struct Contents {
    pub jobs: BTreeMap<String, Arc<Entry>>,
    pub broken_files: Vec<BrokenFile>,
    /// Those of `exchange.xml` if there is one, or what is wrong with them.
    pub rules: Option<Result<Rules, String>>,
}

pub struct Rules {
    pub exchange: Exchange,
    pub ledger: Ledger,
}

pub struct Entry {
    /// If its file is broken, as it last was whole, or else as far as it can be understood.
    pub job: Job,
    /// Relative to the folder.
    pub file: PathBuf,
    pub is_derived: bool,
    /// The datasets that its steps move, each with the step's path.
    pub transfers: Vec<(String, Transfer)>,
    /// The parameters whose defaults must not be shown.
    pub secret_defaults: Vec<String>,
    pub problems: Vec<String>,
    /// With problems only in its tasks it is still run, so that it fails as loudly as any other.
    pub is_runnable: bool,
}

#[derive(PartialEq, Serialize)]
pub struct BrokenFile {
    pub file: String,
    pub problems: Vec<String>,
}

impl Folder {
    pub fn new(root: PathBuf, checks_tasks: bool) -> Self {
        Self { root, checks_tasks, contents: Default::default(), last_read: Default::default() }
    }

    pub fn contents(&self) -> Arc<Contents> {
        self.contents.read().clone()
    }

    /// Reads the files again if any has changed.
    pub fn refresh(&self, plugins: &Plugins) {
        let (mut last_read, earlier) = (self.last_read.lock(), self.contents());
        let ledger = Exchange::ledger_beside(&self.root.join(FILE_NAME));
        let listing =
            Listing::of(&self.root, earlier.jobs.values().flat_map(|entry| entry.job.files()).chain([ledger]));
        let has_broken_job = earlier.jobs.values().any(|entry| !entry.problems.is_empty());
        let is_current =
            |(known, at): &(Listing, Instant)| *known == listing && !(has_broken_job && at.elapsed() > RETRY_BROKEN);
        if !last_read.as_ref().is_some_and(is_current) {
            let catalog = (plugins.find)().inspect_err(|problem| log::error!("{problem}"));
            let (checks_tasks, catalog) = (self.checks_tasks && catalog.is_ok(), catalog.unwrap_or_default());
            let contents = reading::read(&self.root, &listing, &earlier, &catalog, checks_tasks);
            contents.log_news_since(&earlier);
            *self.contents.write() = contents.into();
            *last_read = Some((listing, Instant::now()));
        }
    }
}

impl Contents {
    pub fn entry(&self, name: &str) -> Result<&Arc<Entry>> {
        self.jobs.get(name).ok_or_else(|| Error::not_found(format!("the folder has no job `{name}`")))
    }

    pub fn runnable(&self, name: &str) -> Result<&Arc<Entry>> {
        match self.entry(name)? {
            entry if entry.is_runnable => Ok(entry),
            entry => Err(Error::conflict(format!("`{name}` is broken: {}", entry.problems.join("\n")))),
        }
    }

    pub fn rules(&self) -> Result<&Rules> {
        let rules = self.rules.as_ref().ok_or_else(|| Error::not_found("the folder has no exchange.xml"))?;
        rules.as_ref().map_err(|problems| Error::conflict(format!("the exchange rules are broken: {problems}")))
    }

    fn log_news_since(&self, earlier: &Self) {
        for (name, entry) in &self.jobs {
            if earlier.jobs.get(name).is_none_or(|old| old.problems != entry.problems) {
                entry.problems.iter().for_each(|problem| log::warn!("`{name}` is broken: {problem}"));
            }
        }
        for broken in self.broken_files.iter().filter(|broken| !earlier.broken_files.contains(broken)) {
            broken.problems.iter().for_each(|problem| log::warn!("{} is broken: {problem}", broken.file));
        }
        if !self.jobs.keys().eq(earlier.jobs.keys()) {
            log::info!("jobs in the folder: {}", self.jobs.len());
        }
    }
}

/// As far as is known from the tasks that have been checked within the same [`secrets::apart`].
pub fn holds_secret(value: &str) -> bool {
    !secrets::password_spans(value).is_empty() || secrets::redact(value) != value
}
