//! What webhooks are to be told. An alert is stored together with its cause, so that neither exists alone.

use flowgate_jobs::{Alert, Webhook};
use rusqlite::Connection;
use serde_json::json;

use crate::error::Result;
use crate::folder::Contents;
use crate::history::runs::Run;
use crate::history::{Moment, RunStatus, Sql, digest};

/// For each webhook. One that was down for long gets only the latest.
const MOST_KEPT: u32 = 100;

/// Tells one of a job's webhooks from the others, also after the file has been edited.
pub fn key(webhook: &Webhook) -> String {
    digest(&webhook.url)
}

pub fn raise(database: &Connection, contents: &Contents, alert: Alert, run: &Run, now: Moment) -> Result<()> {
    let what = match alert {
        Alert::Failure => "failed",
        Alert::Recovery => "succeeded again",
        Alert::Overdue if run.status == RunStatus::Missed => "missed a run",
        Alert::Overdue => "is overdue",
    };
    // Chat services read `text` as markup, so it quotes no error, which may quote rows.
    let text = format!("The Flowgate job {} {what} (run {}).", run.job, run.id);
    let body = json!({ "format_version": 1, "event": alert, "job": run.job, "at": now, "text": text, "run": run });
    let webhooks = contents.jobs.get(&run.job).into_iter().flat_map(|entry| &entry.job.webhooks);
    for hook in webhooks.filter(|webhook| webhook.on.contains(&alert)).map(key) {
        let sql = "INSERT INTO alerts (job, hook, body, raised_at) VALUES (?, ?, ?, ?)";
        database.change(sql, (&run.job, &hook, body.to_string(), now))?;
        let sql = "DELETE FROM alerts WHERE id IN
                   (SELECT id FROM alerts WHERE job = ? AND hook = ? ORDER BY id DESC LIMIT -1 OFFSET ?)";
        database.change(sql, (&run.job, &hook, MOST_KEPT))?;
    }
    Ok(())
}
