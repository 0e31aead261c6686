//! The exchange map, and decisions on subscriptions.

use axum::response::Response;
use chrono::Utc;
use flowgate_engine::Status;
use flowgate_exchange::{Dataset, Decision, Transfer, Verdict};
use rusqlite::Connection;
use serde::Deserialize;
use serde_json::{Value, json};

use super::call::{Call, ok};
use super::jobs::{State, Summary};
use crate::error::{Error, Result};
use crate::folder::{Contents, Rules};
use crate::history::{Moment, details};
use crate::server::Server;

const MOST_DECISIONS: usize = 500;

pub fn show(server: &Server, _: &Call) -> Result<Response> {
    let contents = server.folder.contents();
    let Rules { exchange, ledger } = contents.rules()?;
    let datasets: Vec<_> = server
        .history
        .read(|database| exchange.datasets.iter().map(|known| dataset(database, &contents, known)).collect())?;
    ok(json!({
        "centre": exchange.centre.name,
        "systems": exchange.systems.iter().map(|system| json!({ "name": system.id, "title": system.name })).collect::<Value>(),
        "datasets": datasets,
        "decisions": ledger.decisions.iter().rev().take(MOST_DECISIONS).map(decision).collect::<Value>(),
    }))
}

fn dataset(database: &Connection, contents: &Contents, dataset: &Dataset) -> Result<Value> {
    let ledger = &contents.rules()?.ledger;
    let freshness = |subscriber| freshness(database, contents, &Transfer { dataset: dataset.id.clone(), subscriber });
    let subscriptions = dataset.subscribers.iter().map(|subscriber| {
        let subscription = ledger.subscription(dataset, subscriber);
        Ok(json!({
            "system": subscription.system,
            "fields": subscription.fields,
            "approved_fields": subscription.approved_fields,
            "state": subscription.state,
            "freshness": freshness(Some(subscriber.system.clone()))?,
        }))
    });
    Ok(json!({
        "name": dataset.id,
        "title": dataset.name,
        "table": dataset.table,
        "key": dataset.key,
        "fields": dataset.fields.iter().map(|field| json!({ "name": field.name, "type": field.type_name })).collect::<Value>(),
        "producer": dataset.producer,
        "freshness": freshness(None)?,
        "subscriptions": subscriptions.collect::<Result<Value>>()?,
    }))
}

fn freshness(database: &Connection, contents: &Contents, transfer: &Transfer) -> Result<Value> {
    let last_success_at = details::last_transfer(database, transfer)?;
    let steps = contents.jobs.values().flat_map(|entry| entry.transfers.iter().map(move |step| (entry, step)));
    let maker = steps.filter(|(_, (_, made))| made == transfer).min_by_key(|(entry, _)| !entry.is_derived);
    let Some((entry, (step, _))) = maker else {
        return Ok(json!({ "job": null, "state": null, "last_success_at": last_success_at }));
    };
    let job = Summary::of(database, entry, Moment::now())?;
    let report = job.activity.last_run.map(|run| details::job_report(database, run.id)).transpose()?.flatten();
    let has_succeeded = report.is_some_and(|report| report.step(step).is_some_and(|it| it.status == Status::Succeeded));
    let state = if job.state == State::Failed && has_succeeded { State::Succeeded } else { job.state };
    Ok(json!({ "job": job.name, "state": state, "last_success_at": last_success_at }))
}

fn decision(decision: &Decision) -> Value {
    let action = match decision.verdict {
        Verdict::Requested => "request",
        Verdict::Approved => "approve",
        Verdict::Revoked => "revoke",
    };
    let Decision { at, by, dataset, system, fields, note, .. } = decision;
    let note = note.as_deref().unwrap_or_default();
    json!({ "at": at, "by": by, "action": action, "dataset": dataset, "system": system, "fields": fields, "note": note })
}

pub fn request(server: &Server, call: &Call) -> Result<Response> {
    decide(server, call, Verdict::Requested)
}

pub fn approve(server: &Server, call: &Call) -> Result<Response> {
    decide(server, call, Verdict::Approved)
}

pub fn revoke(server: &Server, call: &Call) -> Result<Response> {
    decide(server, call, Verdict::Revoked)
}

fn decide(server: &Server, call: &Call, verdict: Verdict) -> Result<Response> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        note: Option<String>,
    }

    let (contents, Body { note }) = (server.folder.contents(), call.json()?);
    let (dataset, system, note) = (call.part("dataset"), call.part("system"), note.filter(|note| !note.is_empty()));
    let made = contents.rules()?.exchange.decide(dataset, system, verdict, &call.caller.name, Utc::now(), note);
    let made = made.map_err(|problem| Error::bad_request(problem.message))?;
    server.folder.refresh(&server.plugins);
    ok(decision(&made))
}
