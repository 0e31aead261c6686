//! Prometheus' text format.

use std::fmt::Write;

use axum::http::header;
use axum::response::{IntoResponse, Response};

use super::call::Call;
use super::jobs::{State, Summary};
use crate::error::Result;
use crate::history::statistics::{self, Total};
use crate::history::{Moment, RunStatus, Sql};
use crate::server::Server;

const ENDINGS: [RunStatus; 5] =
    [RunStatus::Succeeded, RunStatus::Failed, RunStatus::Cancelled, RunStatus::Interrupted, RunStatus::Missed];

type Measure = fn(&Summary, &[Total]) -> Option<f64>;

/// The label is `name`, since Prometheus keeps `job` for its own use.
const OF_EACH_JOB: &[(&str, &str, Measure)] = &[
    ("job_broken", "Whether its files have mistakes.", |job, _| flag(job.state == State::Broken)),
    ("job_failing", "Whether it has failed, and not succeeded since.", |job, _| flag(job.is_failing)),
    ("job_overdue", "Whether a run is overdue.", |job, _| flag(job.activity.overdue)),
    ("job_paused", "Whether its schedule is paused.", |job, _| flag(job.paused)),
    ("job_running", "Whether a run is in progress.", |job, _| flag(job.activity.running.is_some())),
    ("job_queued_runs", "Runs that wait.", |job, _| Some(job.activity.queued as f64)),
    ("job_last_duration_seconds", "How long its last run took.", |job, _| job.activity.last_run.as_ref()?.seconds),
    ("job_last_success_timestamp_seconds", "When a run last succeeded.", |_, totals| {
        totals.iter().find(|total| total.status == RunStatus::Succeeded).map(|total| seconds(total.last_at))
    }),
    ("job_next_run_timestamp_seconds", "Its next scheduled time.", |job, _| job.next_run_at.map(seconds)),
    ("rows_written_total", "Rows that its runs wrote.", |_, totals| sum(totals, |total| total.rows)),
    ("rows_rejected_total", "Rows that its runs rejected.", |_, totals| sum(totals, |total| total.rows_rejected)),
];

pub fn show(server: &Server, _: &Call) -> Result<Response> {
    let contents = server.folder.contents();
    let (jobs, alerts) = server.history.read(|database| {
        let jobs = Summary::all(database, &contents, Moment::now())?.into_iter();
        let jobs = jobs.map(|job| Ok((label(job.name), statistics::totals(database, job.name)?, job)));
        Ok((jobs.collect::<Result<Vec<_>>>()?, database.value::<i64>("SELECT count(*) FROM alerts", [])?))
    })?;
    let mut text = String::new();
    let mut family = |name: &str, help: &str, samples: &mut dyn Iterator<Item = (String, f64)>| {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        let _ = writeln!(text, "# HELP flowgate_{name} {help}\n# TYPE flowgate_{name} {kind}");
        text.extend(samples.map(|(labels, value)| format!("flowgate_{name}{labels} {value}\n")));
    };
    for (name, help, value) in [
        ("jobs", "Jobs in the folder.", jobs.len() as f64),
        ("broken_files", "Files that cannot be read.", contents.broken_files.len() as f64),
        ("undelivered_alerts", "Webhook calls that are still to be made.", alerts.unwrap_or(0) as f64),
    ] {
        family(name, help, &mut std::iter::once((String::new(), value)));
    }
    let mut runs = jobs.iter().flat_map(|(label, totals, _)| {
        let count = |status| totals.iter().find(|total| total.status == status).map_or(0, |total| total.runs);
        ENDINGS.map(|status| (format!("{{{label},status=\"{status}\"}}"), count(status) as f64))
    });
    family("runs_total", "Runs by how they ended.", &mut runs);
    for (name, help, measure) in OF_EACH_JOB {
        let mut samples =
            jobs.iter().filter_map(|(label, totals, job)| Some((format!("{{{label}}}"), measure(job, totals)?)));
        family(name, help, &mut samples);
    }
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text).into_response())
}

fn label(job: &str) -> String {
    format!("name=\"{}\"", job.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

fn flag(is_set: bool) -> Option<f64> {
    Some(is_set.into())
}

fn seconds(moment: Moment) -> f64 {
    moment.0 as f64 / 1e3
}

fn sum(totals: &[Total], count: fn(&Total) -> i64) -> Option<f64> {
    Some(totals.iter().map(count).sum::<i64>() as f64)
}
