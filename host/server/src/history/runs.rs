//! Runs, from waiting to ended.

use std::collections::BTreeMap;

use rusqlite::{Connection, Row};
use serde::{Deserialize, Serialize};

use super::{Json, Moment, RunStatus, Sql, Trigger};
use crate::error::{Error, Result};

/// Lists repeat a run's error, so it is cut. The run's steps have it whole.
const LONGEST_ERROR: usize = 2_000;

/// A secret's value is `None`.
pub type StoredParams = BTreeMap<String, Option<String>>;

#[derive(Clone, Debug, Serialize)]
pub struct Run {
    pub id: i64,
    pub job: String,
    pub status: RunStatus,
    pub trigger: Trigger,
    pub requested_by: Option<String>,
    pub date: Moment,
    pub queued_at: Moment,
    pub started_at: Option<Moment>,
    pub seconds: Option<f64>,
    pub rows: i64,
    pub rows_rejected: i64,
    pub error: Option<String>,
    pub missed: i64,
    pub resumed_from: Option<i64>,
    #[serde(skip)]
    pub params: StoredParams,
    #[serde(skip)]
    pub cancelled_by: Option<String>,
}

/// Reads the columns by their place in the table, which is quicker than by name.
pub fn run(row: &Row) -> rusqlite::Result<Run> {
    Ok(Run {
        id: row.get(0)?,
        job: row.get(1)?,
        status: row.get(2)?,
        trigger: row.get(3)?,
        requested_by: row.get(4)?,
        date: row.get(5)?,
        queued_at: row.get(6)?,
        started_at: row.get(7)?,
        seconds: row.get(8)?,
        rows: row.get(9)?,
        rows_rejected: row.get(10)?,
        error: row.get(11)?,
        missed: row.get(12)?,
        resumed_from: row.get(13)?,
        params: row.get::<_, Json<_>>(14)?.0,
        cancelled_by: row.get(15)?,
    })
}

pub struct NewRun<'a> {
    pub job: &'a str,
    pub trigger: Trigger,
    pub date: Moment,
    pub requested_by: Option<&'a str>,
    pub params: &'a StoredParams,
    pub resumed_from: Option<i64>,
}

/// How a run ended.
pub struct Ending {
    pub status: RunStatus,
    pub error: Option<String>,
    pub seconds: Option<f64>,
    pub rows: u64,
    pub rows_rejected: u64,
}

impl Ending {
    pub fn with(status: RunStatus, error: impl Into<String>) -> Self {
        Self { status, error: Some(error.into()), seconds: None, rows: 0, rows_rejected: 0 }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    pub job: Option<String>,
    pub status: Option<RunStatus>,
    pub before: Option<i64>,
    pub limit: Option<u32>,
}

pub fn get(database: &Connection, id: i64) -> Result<Run> {
    let found = database.all("SELECT * FROM runs WHERE id = ?", [id], run)?.pop();
    found.ok_or_else(|| Error::not_found(format!("there is no run {id}; it may be older than the history goes back")))
}

/// Newest first.
pub fn page(database: &Connection, filter: &Filter, limit: u32) -> Result<Vec<Run>> {
    // Spelled out for each case, so that SQLite can choose an index.
    let job = if filter.job.is_some() { "job = ?1" } else { "?1 IS NULL" };
    let status = if filter.status.is_some() { "status = ?2" } else { "?2 IS NULL" };
    let sql = format!("SELECT * FROM runs WHERE {job} AND {status} AND id < ?3 ORDER BY id DESC LIMIT ?4");
    database.all(&sql, (&filter.job, filter.status, filter.before.unwrap_or(i64::MAX), limit), run)
}

pub fn running(database: &Connection) -> Result<Vec<Run>> {
    database.all("SELECT * FROM runs WHERE status = 'running'", [], run)
}

/// Those that wait or are in progress, oldest first.
pub fn active_of(database: &Connection, job: &str) -> Result<Vec<Run>> {
    let sql =
        "SELECT * FROM runs INDEXED BY runs_by_status WHERE status IN ('queued', 'running') AND job = ? ORDER BY id";
    database.all(sql, [job], run)
}

/// The run that resumes this one.
pub fn successor(database: &Connection, id: i64) -> Result<Option<i64>> {
    database.value("SELECT id FROM runs WHERE resumed_from = ?", [id])
}

pub fn queue(database: &Connection, new: &NewRun, now: Moment) -> Result<Run> {
    database.change(
        "INSERT INTO runs (job, status, trigger, requested_by, date, queued_at, params, resumed_from)
         VALUES (?, 'queued', ?, ?, ?, ?, ?, ?)",
        (new.job, new.trigger, new.requested_by, new.date, now, Json(new.params), new.resumed_from),
    )?;
    get(database, database.last_insert_rowid())
}

pub fn start(database: &Connection, id: i64, now: Moment) -> Result<Run> {
    database.change("UPDATE runs SET status = 'running', started_at = ? WHERE id = ?", (now, id))?;
    get(database, id)
}

pub fn end(database: &Connection, id: i64, ending: &Ending, now: Moment) -> Result<Run> {
    let error = ending.error.as_deref().map(|error| &error[..error.floor_char_boundary(LONGEST_ERROR)]);
    database.change(
        "UPDATE runs SET status = ?, error = ?, seconds = ?, rows = ?, rows_rejected = ? WHERE id = ?",
        (ending.status, error, ending.seconds, ending.rows as i64, ending.rows_rejected as i64, id),
    )?;
    let run = get(database, id)?;
    add_to_totals(database, &run, 1, now)?;
    Ok(run)
}

/// Ends a run that waits. One in progress is only marked, and its supervisor sees that.
pub fn cancel(database: &Connection, run: &Run, by: &str, now: Moment) -> Result<Run> {
    database.change("UPDATE runs SET cancelled_by = coalesce(cancelled_by, ?) WHERE id = ?", (by, run.id))?;
    match run.status {
        RunStatus::Queued => end(database, run.id, &Ending::with(RunStatus::Cancelled, cancelled_by(by)), now),
        RunStatus::Running => get(database, run.id),
        ended => Err(Error::conflict(format!("run {} has ended already; its status is `{ended}`", run.id))),
    }
}

pub fn cancelled_by(who: &str) -> String {
    format!("cancelled by {who}")
}

/// Records scheduled times that get no run. Those in a row with one reason share a record.
pub fn miss(database: &Connection, job: &str, first: Moment, count: i64, reason: &str, now: Moment) -> Result<Run> {
    let latest = database.all("SELECT * FROM runs WHERE job = ? ORDER BY id DESC LIMIT 1", [job], run)?.pop();
    let id = match latest.filter(|run| run.status == RunStatus::Missed && run.error.as_deref() == Some(reason)) {
        Some(latest) => latest.id,
        None => {
            let params = &StoredParams::new();
            let new =
                NewRun { job, trigger: Trigger::Schedule, date: first, requested_by: None, params, resumed_from: None };
            queue(database, &new, now)?.id
        }
    };
    let sql = "UPDATE runs SET status = 'missed', missed = missed + ?, error = ? WHERE id = ?";
    database.change(sql, (count, reason, id))?;
    let run = get(database, id)?;
    add_to_totals(database, &run, count, now)?;
    Ok(run)
}

/// Gives up a scheduled run that waits.
pub fn miss_waiting(database: &Connection, run: &Run, reason: &str, now: Moment) -> Result<()> {
    database.change("DELETE FROM runs WHERE id = ?", [run.id])?;
    miss(database, &run.job, run.date, 1, reason, now).map(drop)
}

fn add_to_totals(database: &Connection, run: &Run, count: i64, now: Moment) -> Result<()> {
    let sql = "INSERT INTO totals VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE
               SET runs = runs + ?3, rows = rows + ?4, rows_rejected = rows_rejected + ?5, last_run = ?6, last_at = ?7";
    database.change(sql, (&run.job, run.status, count, run.rows, run.rows_rejected, run.id, now)).map(drop)
}

/// Whether the job's latest run that either succeeded or failed did fail.
pub fn is_failing(database: &Connection, job: &str) -> Result<bool> {
    let sql = "SELECT status FROM totals WHERE job = ? AND status IN ('succeeded', 'failed', 'interrupted')
               ORDER BY last_run DESC";
    Ok(database.value(sql, [job])?.is_some_and(RunStatus::is_failure))
}
