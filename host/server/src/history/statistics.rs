//! What the overview, the trends and the metrics read.

use rusqlite::Connection;
use serde::Serialize;

use super::runs::{Run, run};
use super::{Moment, RunStatus, Sql};
use crate::error::Result;

const RECENT_RUNS: u32 = 15;
const RUNS_IN_TRENDS: u32 = 200;

/// How a job stands.
#[derive(Serialize)]
pub struct Activity {
    pub running: Option<i64>,
    pub queued: i64,
    pub overdue: bool,
    pub last_run: Option<Run>,
    pub recent: Vec<Brief>,
}

#[derive(Serialize)]
pub struct Brief {
    id: i64,
    status: RunStatus,
    started_at: Moment,
    seconds: Option<f64>,
}

pub fn activity(database: &Connection, job: &str) -> Result<Activity> {
    let sql = "SELECT id, status, coalesce(started_at, date), seconds FROM runs
               WHERE job = ? AND status <> 'queued' ORDER BY id DESC LIMIT ?";
    let recent = database.all(sql, (job, RECENT_RUNS), |row| {
        Ok(Brief { id: row.get(0)?, status: row.get(1)?, started_at: row.get(2)?, seconds: row.get(3)? })
    })?;
    let sql =
        "SELECT * FROM runs WHERE job = ? AND started_at NOTNULL AND status <> 'running' ORDER BY id DESC LIMIT 1";
    let last_run = database.all(sql, [job], run)?.pop();
    let sql = "SELECT max(id) FILTER (WHERE status = 'running'), count(*) FILTER (WHERE status = 'queued'),
                      coalesce(max(is_overdue), 0)
               FROM runs INDEXED BY runs_by_status WHERE status IN ('queued', 'running') AND job = ?";
    let (running, queued, overdue) = database.prepare_cached(sql)?.query_row([job], |row| row.try_into())?;
    Ok(Activity { running, queued, overdue, last_run, recent })
}

#[derive(Serialize)]
pub struct Trends {
    days: Vec<Day>,
    runs: Vec<Run>,
}

#[derive(Serialize)]
struct Day {
    day: String,
    succeeded: i64,
    failed: i64,
    seconds: f64,
    longest_seconds: f64,
    rows: i64,
    rows_rejected: i64,
}

pub fn trends(database: &Connection, job: &str, since: Moment) -> Result<Trends> {
    let ended = "FROM runs WHERE job = ? AND started_at >= ? AND status <> 'running'";
    let sql = format!(
        "SELECT date(started_at / 1000, 'unixepoch') AS day, sum(status = 'succeeded'),
                sum(status IN ('failed', 'interrupted')), coalesce(avg(seconds) FILTER (WHERE status = 'succeeded'), 0),
                coalesce(max(seconds), 0), sum(rows), sum(rows_rejected) {ended} GROUP BY day ORDER BY day"
    );
    let days = database.all(&sql, (job, since), |row| {
        let (day, succeeded, failed, seconds, longest_seconds, rows, rows_rejected) = row.try_into()?;
        Ok(Day { day, succeeded, failed, seconds, longest_seconds, rows, rows_rejected })
    })?;
    let mut runs =
        database.all(&format!("SELECT * {ended} ORDER BY id DESC LIMIT ?"), (job, since, RUNS_IN_TRENDS), run)?;
    runs.reverse();
    Ok(Trends { days, runs })
}

/// All of a job's runs that ever ended with one status.
pub struct Total {
    pub status: RunStatus,
    pub runs: i64,
    pub rows: i64,
    pub rows_rejected: i64,
    pub last_at: Moment,
}

pub fn totals(database: &Connection, job: &str) -> Result<Vec<Total>> {
    database.all("SELECT status, runs, rows, rows_rejected, last_at FROM totals WHERE job = ?", [job], |row| {
        let (status, runs, rows, rows_rejected, last_at) = row.try_into()?;
        Ok(Total { status, runs, rows, rows_rejected, last_at })
    })
}
