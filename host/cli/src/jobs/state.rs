//! What is kept between the runs of a job: the lock that makes them take turns, and the last report.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use flowgate_engine::{CursorStore, Problem};
use flowgate_jobs::{Job, JobReport};
use flowgate_platform::{files, locks};

use super::inbox::Inbox;

const PAUSE: Duration = Duration::from_millis(100);

pub struct State {
    /// The start of its files' names.
    stem: PathBuf,
    lock: Option<File>,
}

impl State {
    /// `name` tells apart the jobs of one file.
    pub fn of(job: &Job, name: Option<&str>, state_dir: Option<&Path>) -> Self {
        let file = job.file.file_name().unwrap_or_default().to_string_lossy();
        let name = name.map_or(file.to_string(), |name| format!("{file}.{name}"));
        Self { stem: CursorStore::new(job.folder(), &name, state_dir).stem(), lock: None }
    }

    /// Waits until no other run of the job is going, or until this one is cancelled or out of time.
    pub fn take_turn(&mut self, inbox: &mut Inbox, timeout: Option<Duration>) {
        let (started, mut has_told) = (Instant::now(), false);
        while inbox.cancellation.is_none() && timeout.is_none_or(|timeout| started.elapsed() < timeout) {
            match self.try_lock() {
                Ok(true) => return,
                Ok(false) if std::mem::replace(&mut has_told, true) => {}
                Ok(false) => log::info!("waiting for another run of the job to end"),
                Err(error) => {
                    let path = self.path("lock");
                    return log::warn!(
                        "cannot write {}: {error}; runs may overlap, unless you give --state-dir",
                        path.display()
                    );
                }
            }
            inbox.wait(PAUSE);
        }
    }

    pub fn last_report(&mut self) -> Result<JobReport, Problem> {
        if !self.path("last.json").exists() {
            return Err(Problem::config("--resume: no run of this job is on record; run it without --resume"));
        } else if self.try_lock().is_ok_and(|is_free| !is_free) {
            return Err(Problem::config("--resume: the job is running; wait for that run to end"));
        }
        read_report(&self.path("last.json"))
    }

    /// Records how the run stands, if it has its turn.
    pub fn save(&self, report: &JobReport) {
        let (draft, target) = (self.path("last.json.new"), self.path("last.json"));
        let write = || {
            fs::write(&draft, serde_json::to_vec(report)?)?;
            files::replace(&draft, &target)
        };
        if let Some(Err(error)) = self.lock.as_ref().map(|_| write()) {
            log::warn!("cannot write {}: {error}; to resume this run, name its report", target.display());
            let _ = fs::remove_file(target);
        }
    }

    fn try_lock(&mut self) -> io::Result<bool> {
        if self.lock.is_none() {
            fs::create_dir_all(self.stem.parent().unwrap_or(&self.stem))?;
            let file = File::options().create(true).append(true).open(self.path("lock"))?;
            self.lock = locks::try_hold(&file)?.then_some(file);
        }
        Ok(self.lock.is_some())
    }

    fn path(&self, ending: &str) -> PathBuf {
        self.stem.with_added_extension(ending)
    }
}

pub fn read_report(path: &Path) -> Result<JobReport, Problem> {
    let report = fs::read(path).map_err(|error| error.to_string()).and_then(|json| JobReport::from_json(&json));
    report.map_err(|cause| Problem::config(format!("--resume: cannot use {}: {cause}", path.display())))
}
