//! Runs: looking at them, asking for them, and stopping them.

use axum::http::StatusCode;
use axum::response::Response;
use chrono::NaiveDate;
use serde::Deserialize;
use serde_json::{Value, json};

use super::call::{Call, answer, ok};
use super::steps;
use crate::error::{Error, Result};
use crate::folder::Contents;
use crate::history::runs::{self, Filter, Run};
use crate::history::{Moment, Trigger, details};
use crate::scheduler::{Order, Params, check_resumable, params_to_resume};
use crate::server::Server;

const MOST_RUNS: u32 = 500;
const MOST_LINES: u32 = 1_000;

pub fn list(server: &Server, call: &Call) -> Result<Response> {
    let filter: Filter = call.query()?;
    let limit = filter.limit.unwrap_or(50);
    if !(1..=MOST_RUNS).contains(&limit) {
        return Err(Error::bad_request(format!("`limit` is {limit}; give 1 to {MOST_RUNS}")));
    }
    let mut runs = server.history.read(|database| runs::page(database, &filter, limit + 1))?;
    let has_more = runs.drain(runs.len().min(limit as usize)..).count() > 0;
    ok(json!({ "next": runs.last().filter(|_| has_more).map(|run| run.id), "runs": runs }))
}

pub fn show(server: &Server, call: &Call) -> Result<Response> {
    let (id, contents) = (id(call)?, server.folder.contents());
    server.history.read(|database| {
        let run = runs::get(database, id)?;
        let mut shown = json!(run);
        shown["params"] = run.params.iter().map(|(name, value)| (name, value.as_deref().unwrap_or("***"))).collect();
        shown["can_cancel"] = (run.status.is_active() && run.cancelled_by.is_none()).into();
        shown["can_resume"] = (contents.runnable(&run.job).is_ok() && check_resumable(database, &run).is_ok()).into();
        shown["steps"] = steps::of_run(database, &run, contents.jobs.get(&run.job).map(|entry| &entry.job))?.into();
        ok(shown)
    })
}

pub fn log(server: &Server, call: &Call) -> Result<Response> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Query {
        #[serde(default)]
        from: u32,
    }

    let (id, Query { from }) = (id(call)?, call.query()?);
    server.history.read(|database| {
        let has_ended = !runs::get(database, id)?.status.is_active();
        let lines = details::log(database, id, from, MOST_LINES)?;
        let count = lines.len() as u32;
        ok(json!({ "lines": lines, "next": from + count, "complete": has_ended && count < MOST_LINES }))
    })
}

pub fn start(server: &Server, call: &Call) -> Result<Response> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        #[serde(default)]
        params: Value,
        date: Option<String>,
    }

    let Body { params, date } = call.json()?;
    let contents = server.folder.contents();
    let order = order(server, call, &contents, call.part("name"), texts(params)?)?;
    let date = match date.as_deref().map(str::trim) {
        None => Moment::now(),
        Some(text) => match text.parse::<NaiveDate>() {
            Ok(day) => order.job.start_of(day).into(),
            Err(_) => text.parse().map_err(|_| {
                Error::bad_request("write `date` as a day, 2026-12-24, or as a time, 2026-12-24T02:00:00Z")
            })?,
        },
    };
    answer(StatusCode::ACCEPTED, request(server, &order, Trigger::Manual, &[date])?.pop())
}

pub fn backfill(server: &Server, call: &Call) -> Result<Response> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        #[serde(default)]
        params: Value,
        from: String,
        to: String,
    }

    let Body { params, from, to } = call.json()?;
    let contents = server.folder.contents();
    let order = order(server, call, &contents, call.part("name"), texts(params)?)?;
    let day = |text: &str| text.trim().parse().map_err(|_| Error::bad_request("write `from` and `to` as 2026-12-24"));
    let dates = order.job.backfill(day(&from)?, day(&to)?).map_err(Error::bad_request)?;
    let dates: Vec<_> = dates.into_iter().map(Moment::from).collect();
    answer(StatusCode::ACCEPTED, json!({ "runs": request(server, &order, Trigger::Backfill, &dates)? }))
}

fn order<'a>(server: &Server, call: &'a Call, contents: &'a Contents, job: &str, params: Params) -> Result<Order<'a>> {
    Order::new(
        &contents.runnable(job)?.job,
        &call.caller.name,
        params,
        &(server.plugins.find)().map_err(Error::internal)?,
    )
}

fn request(server: &Server, order: &Order, trigger: Trigger, dates: &[Moment]) -> Result<Vec<Run>> {
    let queued = server.scheduler.lock().request(&server.history, order, trigger, dates, Moment::now());
    server.wake();
    queued
}

pub fn resume(server: &Server, call: &Call) -> Result<Response> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        #[serde(default)]
        params: Value,
    }

    let (id, Body { params }, contents) = (id(call)?, call.json()?, server.folder.contents());
    let earlier = server.history.read(|database| runs::get(database, id))?;
    server.history.read(|database| check_resumable(database, &earlier))?;
    let order = order(server, call, &contents, &earlier.job, params_to_resume(&earlier, texts(params)?)?)?;
    let run = server.scheduler.lock().resume(&server.history, &order, &earlier, Moment::now())?;
    server.wake();
    answer(StatusCode::ACCEPTED, run)
}

pub fn cancel(server: &Server, call: &Call) -> Result<Response> {
    let (id, by) = (id(call)?, &call.caller.name);
    let run = server.history.write(|database| runs::cancel(database, &runs::get(database, id)?, by, Moment::now()))?;
    answer(StatusCode::ACCEPTED, run)
}

pub fn cancel_all(server: &Server, call: &Call) -> Result<Response> {
    let (name, by) = (call.part("name"), &call.caller.name);
    let cancelled = server.history.write(|database| {
        let active = runs::active_of(database, name)?;
        active.iter().try_for_each(|run| runs::cancel(database, run, by, Moment::now()).map(drop))?;
        Ok(active.len())
    })?;
    if cancelled == 0 {
        server.folder.contents().entry(name)?;
    }
    answer(StatusCode::ACCEPTED, json!({ "cancelled": cancelled }))
}

fn id(call: &Call) -> Result<i64> {
    call.part("id").parse().map_err(|_| Error::not_found("there is no such run; a run's id is a number"))
}

/// Unlike serde's complaints, these quote no value, which may be a secret.
fn texts(params: Value) -> Result<Params> {
    let params = match params {
        Value::Null => return Ok(Params::new()),
        Value::Object(params) => params.into_iter(),
        _ => return Err(Error::bad_request("`params` must be an object of names and values")),
    };
    let text = |(name, value)| match value {
        Value::String(text) => Ok((name, text)),
        _ => Err(Error::bad_request(format!("the parameter `{name}` must be a string; put it in quotes"))),
    };
    params.map(text).collect()
}
