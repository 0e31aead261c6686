//! Jobs, and how they stand.

use std::path::Path;
use std::time::Duration;

use axum::response::Response;
use flowgate_jobs::{Missed, Rule, Schedule};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::call::{Call, ok};
use super::steps;
use crate::error::{Error, Result};
use crate::folder::{BrokenFile, Contents, Entry};
use crate::history::statistics::{self, Activity};
use crate::history::{Moment, RunStatus, runs};
use crate::scheduler::timetable::{self, Position};
use crate::server::Server;

/// In the order of the overview. A job has the first that applies.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Broken,
    Failed,
    Overdue,
    Running,
    Paused,
    Succeeded,
    Idle,
}

#[derive(Serialize)]
pub struct Summary<'a> {
    pub name: &'a str,
    description: Option<&'a str>,
    file: &'a Path,
    pub state: State,
    derived: bool,
    schedule: Option<ScheduleView>,
    pub paused: bool,
    pub next_run_at: Option<Moment>,
    problems: &'a [String],
    #[serde(skip)]
    pub is_failing: bool,
    #[serde(flatten)]
    pub activity: Activity,
}

#[derive(Serialize)]
struct ScheduleView {
    cron: Option<String>,
    every: Option<String>,
    zone: &'static str,
    missed: Missed,
}

impl From<&Schedule> for ScheduleView {
    fn from(schedule: &Schedule) -> Self {
        let (cron, every) = match &schedule.rule {
            Rule::Cron(cron) => (Some(cron.to_string()), None),
            Rule::Every(period) => (None, Some(humantime::format_duration(*period).to_string())),
        };
        Self { cron, every, zone: schedule.zone.name(), missed: schedule.missed }
    }
}

impl<'a> Summary<'a> {
    pub fn of(database: &Connection, entry: &'a Entry, now: Moment) -> Result<Self> {
        let job = &entry.job;
        let activity = statistics::activity(database, &job.name)?;
        let position = Position::of(database, &job.name)?;
        let paused = position.as_ref().is_some_and(|position| position.is_paused);
        let schedule = job.schedule.as_ref().filter(|_| entry.is_runnable && !paused);
        let is_failing = runs::is_failing(database, &job.name)?;
        let state = match activity.last_run.as_ref().map(|run| run.status) {
            _ if !entry.problems.is_empty() => State::Broken,
            _ if is_failing => State::Failed,
            _ if activity.overdue => State::Overdue,
            _ if activity.running.is_some() => State::Running,
            _ if paused => State::Paused,
            Some(RunStatus::Succeeded) => State::Succeeded,
            _ => State::Idle,
        };
        Ok(Self {
            name: &job.name,
            description: job.description.as_deref(),
            file: &entry.file,
            state,
            derived: entry.is_derived,
            schedule: job.schedule.as_ref().map(Into::into),
            paused,
            next_run_at: schedule.and_then(|schedule| Position::next(position.as_ref(), schedule, now)),
            problems: &entry.problems,
            is_failing,
            activity,
        })
    }

    /// By name.
    pub fn all(database: &Connection, contents: &'a Contents, now: Moment) -> Result<Vec<Self>> {
        contents.jobs.values().map(|entry| Self::of(database, entry, now)).collect()
    }
}

pub fn overview(server: &Server, _: &Call) -> Result<Response> {
    #[derive(Serialize)]
    struct Overview<'a> {
        now: Moment,
        jobs: Vec<Summary<'a>>,
        broken_files: &'a [BrokenFile],
        has_exchange: bool,
    }

    let (contents, now) = (server.folder.contents(), Moment::now());
    let mut jobs = server.history.read(|database| Summary::all(database, &contents, now))?;
    jobs.sort_by_key(|job| job.state);
    ok(Overview { now, jobs, broken_files: &contents.broken_files, has_exchange: contents.rules.is_some() })
}

pub fn show(server: &Server, call: &Call) -> Result<Response> {
    let contents = server.folder.contents();
    let entry = contents.entry(call.part("name"))?;
    let mut job = json!(server.history.read(|database| Summary::of(database, entry, Moment::now()))?);
    let params = entry.job.params.iter().filter(|param| !param.fixed).map(|param| {
        json!({
            "name": param.name,
            "description": param.description,
            "default": param.default.as_ref().filter(|_| !entry.secret_defaults.contains(&param.name)),
            "required": param.default.is_none(),
            "secret": param.secret,
        })
    });
    job["params"] = params.collect();
    job["steps"] = entry.job.steps.iter().map(steps::plan).collect();
    ok(job)
}

pub fn pause(server: &Server, call: &Call) -> Result<Response> {
    set_paused(server, call, true)
}

pub fn unpause(server: &Server, call: &Call) -> Result<Response> {
    set_paused(server, call, false)
}

fn set_paused(server: &Server, call: &Call, is_paused: bool) -> Result<Response> {
    let name = call.part("name");
    if server.folder.contents().entry(name)?.job.schedule.is_none() {
        return Err(Error::conflict(format!("`{name}` has no schedule")));
    }
    server.history.write(|database| timetable::set_paused(database, name, is_paused, Moment::now()))?;
    log::info!("{} {} `{name}`", call.caller.name, if is_paused { "paused" } else { "unpaused" });
    show(server, call)
}

pub fn trends(server: &Server, call: &Call) -> Result<Response> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Query {
        days: Option<u32>,
    }

    let (name, days) = (call.part("name"), call.query::<Query>()?.days.unwrap_or(30));
    server.folder.contents().entry(name)?;
    if !(1..=3660).contains(&days) {
        return Err(Error::bad_request(format!("`days` is {days}; give 1 to 3660")));
    }
    let since = Moment::now().minus(Duration::from_secs(24 * 3600) * days);
    ok(server.history.read(|database| statistics::trends(database, name, since))?)
}
