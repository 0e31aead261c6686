//! What a run's process told: reports and the log.

use std::collections::HashMap;

use flowgate_engine::Report;
use flowgate_exchange::Transfer;
use flowgate_jobs::JobReport;
use rusqlite::Connection;
use serde_json::Value;

use super::{Json, Moment, Sql};
use crate::error::Result;

pub fn job_report(database: &Connection, run: i64) -> Result<Option<JobReport>> {
    let report = database.value("SELECT report FROM reports WHERE run = ? AND step = ''", [run])?;
    Ok(report.map(|Json(report)| report))
}

pub fn store_job_report(database: &Connection, run: i64, report: &JobReport) -> Result<()> {
    database.change("REPLACE INTO reports VALUES (?, '', ?)", (run, Json(report))).map(drop)
}

/// By the path of their step.
pub fn task_reports(database: &Connection, run: i64) -> Result<HashMap<String, Value>> {
    let sql = "SELECT step, report FROM reports WHERE run = ? AND step <> ''";
    Ok(database.all(sql, [run], |row| Ok((row.get(0)?, row.get::<_, Json<_>>(1)?.0)))?.into_iter().collect())
}

pub fn store_task_report(database: &Connection, run: i64, step: &str, report: &Report) -> Result<()> {
    database.change("REPLACE INTO reports VALUES (?, ?, ?)", (run, step, Json(report))).map(drop)
}

pub fn log(database: &Connection, run: i64, from: u32, limit: u32) -> Result<Vec<String>> {
    let sql = "SELECT text FROM log_lines WHERE run = ? AND number >= ? ORDER BY number LIMIT ?";
    database.all(sql, (run, from, limit), |row| row.get(0))
}

pub fn append_to_log(database: &Connection, run: i64, line: &str) -> Result<()> {
    let sql = "INSERT INTO log_lines
               VALUES (?1, coalesce((SELECT max(number) FROM log_lines WHERE run = ?1) + 1, 0), ?2)";
    database.change(sql, (run, line)).map(drop)
}

/// When the last step started that made the transfer.
pub fn last_transfer(database: &Connection, transfer: &Transfer) -> Result<Option<Moment>> {
    database.value("SELECT started_at FROM transfers WHERE dataset = ? AND subscriber = ?", key(transfer))
}

pub fn store_transfer(database: &Connection, transfer: &Transfer, started_at: Moment) -> Result<()> {
    let (dataset, subscriber) = key(transfer);
    database.change("REPLACE INTO transfers VALUES (?, ?, ?)", (dataset, subscriber, started_at)).map(drop)
}

fn key(transfer: &Transfer) -> (&str, &str) {
    (&transfer.dataset, transfer.subscriber.as_deref().unwrap_or_default())
}
