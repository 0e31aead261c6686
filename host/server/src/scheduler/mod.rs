//! Decides what runs when. It reads no clock and starts no process: it is told the time, and says what to start.

pub mod alerts;
mod requests;
#[cfg(test)]
mod tests;
pub mod timetable;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use flowgate_jobs::{Alert, JobReport};
pub use requests::{Order, check_resumable, params_to_resume};
use rusqlite::Connection;
use timetable::Timetable;

use crate::error::Result;
use crate::folder::{Contents, Entry};
use crate::history::runs::{self, Ending, Run};
use crate::history::{History, Moment, RunStatus, Sql, details};

pub type Params = BTreeMap<String, String>;

pub const SERVER_STOPPED: &str = "the server stopped during this run";

pub struct Scheduler {
    most_runs: usize,
    timetable: Timetable,
    /// The secret parameters of runs that wait, which are kept nowhere else.
    secrets: HashMap<i64, Params>,
}

pub struct Tick {
    /// These are marked as running. Each must be brought to [`finish`].
    pub starts: Vec<Start>,
    /// The next scheduled time of any job.
    pub next_at: Option<Moment>,
}

pub struct Start {
    pub run: Run,
    pub entry: Arc<Entry>,
    pub params: Params,
    pub resumes: Option<JobReport>,
}

impl Scheduler {
    /// Marks the runs that an earlier server left in progress.
    pub fn recover(history: &History, contents: &Contents, most_runs: usize, now: Moment) -> Result<Self> {
        history.write(|database| {
            runs::running(database)?.iter().try_for_each(|run| {
                finish(database, contents, run, &Ending::with(RunStatus::Interrupted, SERVER_STOPPED), now)
            })
        })?;
        Ok(Self { most_runs, timetable: Timetable::default(), secrets: HashMap::new() })
    }

    /// `survivors` are the runs of an earlier server whose processes are still there.
    pub fn tick(
        &mut self,
        history: &History,
        contents: &Arc<Contents>,
        survivors: &[i64],
        now: Moment,
    ) -> Result<Tick> {
        let next_at = self.timetable.advance(history, contents, now)?;
        let starts = history.write(|database| {
            mark_overdue(database, contents, now)?;
            self.start_waiting(database, contents, survivors, now)
        })?;
        let is_waiting = |id| history.read(|database| runs::get(database, id)).is_ok_and(|run| run.status.is_active());
        self.secrets.retain(|&id, _| is_waiting(id));
        Ok(Tick { starts, next_at })
    }

    fn start_waiting(
        &self,
        database: &Connection,
        contents: &Contents,
        survivors: &[i64],
        now: Moment,
    ) -> Result<Vec<Start>> {
        let mut busy: HashSet<_> = runs::running(database)?.into_iter().map(|run| run.job).collect();
        let room = self.most_runs.saturating_sub(busy.len());
        busy.extend(survivors.iter().filter_map(|&id| runs::get(database, id).ok()).map(|run| run.job));
        // A job's runs go in order. Among jobs, a long back-fill gives way.
        let sql = "SELECT * FROM runs WHERE id IN (SELECT min(id) FROM runs WHERE status = 'queued' GROUP BY job)
                   ORDER BY trigger = 'backfill', id";
        let mut starts = Vec::new();
        for run in database.all(sql, [], runs::run)?.into_iter().filter(|run| !busy.contains(&run.job)) {
            if starts.len() == room {
                break;
            }
            let secrets = self.secrets.get(&run.id);
            let value = |name, stored: &Option<String>| stored.clone().or_else(|| secrets?.get(name).cloned());
            let params = run.params.iter().map(|(name, stored)| Some((name.clone(), value(name, stored)?))).collect();
            let ending = match (contents.runnable(&run.job), params) {
                (Ok(entry), Some(params)) => {
                    let resumes = details::job_report(database, run.id)?;
                    let run = runs::start(database, run.id, now)?;
                    starts.push(Start { run, entry: entry.clone(), params, resumes });
                    continue;
                }
                (Ok(_), None) => Ending::with(
                    RunStatus::Interrupted,
                    "the server stopped while this run waited, and its secret parameters are not stored; resume it",
                ),
                (Err(error), _) => Ending::with(RunStatus::Failed, error.message),
            };
            runs::start(database, run.id, now)?;
            finish(database, contents, &run, &ending, now)?;
        }
        Ok(starts)
    }
}

/// Records the end of a run, and raises the alert that it calls for.
pub fn finish(database: &Connection, contents: &Contents, run: &Run, ending: &Ending, now: Moment) -> Result<()> {
    let was_failing = runs::is_failing(database, &run.job)?;
    let run = runs::end(database, run.id, ending, now)?;
    let level = if run.status.is_failure() { log::Level::Warn } else { log::Level::Info };
    let cause = run.error.as_ref().map(|error| format!(": {error}")).unwrap_or_default();
    log::log!(level, "run {} of `{}` {}{cause}", run.id, run.job, run.status);
    match run.status {
        RunStatus::Succeeded if was_failing => alerts::raise(database, contents, Alert::Recovery, &run, now),
        status if status.is_failure() => alerts::raise(database, contents, Alert::Failure, &run, now),
        _ => Ok(()),
    }
}

fn mark_overdue(database: &Connection, contents: &Contents, now: Moment) -> Result<()> {
    // Runs that were queued together are not late for waiting behind each other.
    let sql = "SELECT id, job, iif(trigger IN ('backfill', 'catch-up'), started_at, queued_at) AS due
               FROM runs WHERE status IN ('queued', 'running') AND NOT is_overdue AND due NOTNULL";
    for (id, job, due) in database.all(sql, [], |row| <(i64, String, Moment)>::try_from(row))? {
        if contents.jobs.get(&job).and_then(|entry| entry.job.overdue).is_some_and(|limit| now.since(due) >= limit) {
            database.change("UPDATE runs SET is_overdue = 1 WHERE id = ?", [id])?;
            log::warn!("run {id} of `{job}` is overdue");
            alerts::raise(database, contents, Alert::Overdue, &runs::get(database, id)?, now)?;
        }
    }
    Ok(())
}
