//! `flowgate-cluster schedule`.

use std::ffi::OsString;
use std::time::Duration;

use flowgate_engine::Problem;
use flowgate_jobs::agents::Package;
use flowgate_jobs::{Missed, Rule, Schedule};
use futures::TryStreamExt;
use log::Level;
use temporalio_client::Client;
use temporalio_client::schedules::{
    CreateScheduleOptions, ScheduleAction, ScheduleError, ScheduleOverlapPolicy, ScheduleSpec,
};
use temporalio_client::tonic::Code;

use super::front::{Front, Screen};
use super::{moment, print};
use crate::arguments::{ScheduleOptions, Server};
use crate::submission::Submission;
use crate::table;
use crate::temporal::{self, failure};
use crate::workflow::{Run, WORKFLOW_TYPE};

/// How late a run may start when missed ones are skipped, and when they are made up.
const GRACE: Duration = Duration::from_secs(60);
const LONG_GRACE: Duration = Duration::from_secs(365 * 86_400);

pub async fn schedule(options: &ScheduleOptions, arguments: Vec<OsString>, server: &Server) -> Result<u8, Problem> {
    match (&options.remove, arguments.is_empty()) {
        (None, true) => return list(&temporal::connect(server, None).await?, &server.pool).await,
        (Some(job), true) => return remove(&temporal::connect(server, None).await?, &server.pool, job).await,
        (Some(_), false) => return Err(Problem::config("--remove takes only the job's name")),
        (None, false) => {}
    }
    if let Some(flag) = Front::first_of(&arguments, &["--report", "--date", "--resume", "--backfill"]) {
        return Err(Problem::config(format!("{flag} is for one run, and not for a schedule")));
    }
    let mut front = Front::start(arguments)?;
    let outcome = match front.next_package().await {
        Some(package) => put(package, options, server, &front.screen).await,
        None => Ok(0),
    };
    front.screen.dismiss();
    front.wait().await.and_then(|status| outcome.map(|_| status))
}

async fn put(mut package: Package, options: &ScheduleOptions, server: &Server, screen: &Screen) -> Result<u8, Problem> {
    let (file, name) = (package.file.display().to_string(), package.job.name.clone());
    let schedule = package.schedule.clone().ok_or_else(|| {
        Problem::config(format!("{file} has no <schedule>; give a job such as <job><schedule every=\"15m\"/>..."))
    })?;
    if package.has_webhooks {
        screen.log(Level::Warn, None, "only `flowgate serve` sends webhooks, so this schedule's runs send none".into());
    }
    (package.request.date, package.needs_check) = (None, true);
    screen.tell_what_stays(&package);
    let submission = Submission::new(package, &options.placement, &server.pool)?;
    let id = id_of(&server.pool, &name);
    let action =
        ScheduleAction::start_workflow(Run::run, submission.to_json()?, temporal::workflow_queue(&server.pool), &id);
    let (overlap, grace) = match schedule.missed {
        Missed::Skip => (ScheduleOverlapPolicy::Skip, GRACE),
        Missed::Last => (ScheduleOverlapPolicy::BufferOne, LONG_GRACE),
        Missed::All => (ScheduleOverlapPolicy::BufferAll, LONG_GRACE),
    };

    let (client, spec) = (temporal::connect(server, None).await?, spec_of(&schedule)?);
    let new = CreateScheduleOptions::builder().action(action.clone()).spec(spec.clone()).overlap_policy(overlap);
    let verb = match client.create_schedule(&id, new.build()).await {
        Ok(_) => "is scheduled",
        Err(error) if has_code(&error, Code::AlreadyExists) => "has its schedule replaced",
        Err(error) => return Err(failure(format!("schedule `{name}` for {schedule}"), &error)),
    };
    // A new one too, since only an update can set how late a run may start.
    let handle = client.get_schedule_handle(&id);
    let update = handle.update(
        move |update| {
            update.set_action(action).set_spec(spec).set_overlap_policy(overlap).set_catchup_window(grace);
        },
        Default::default(),
    );
    update.await.map_err(|error| failure(format!("schedule `{name}` for {schedule}"), &error))?;
    print(format!("`{name}` {verb} in the pool `{}`: {schedule}", server.pool))
}

async fn list(client: &Client, pool: &str) -> Result<u8, Problem> {
    let all: Vec<_> = (client.list_schedules(Default::default()).try_collect().await)
        .map_err(|error| failure("list the schedules", &error))?;
    let mut rows = vec![table::header(&["job", "state", "next run", "last run"])];
    for schedule in all.iter().filter(|schedule| schedule.workflow_type() == Some(WORKFLOW_TYPE)) {
        let Some(job) = schedule.schedule_id().strip_prefix(&id_of(pool, "")) else { continue };
        let state = if schedule.paused() { "paused" } else { "active" };
        let next = schedule.future_action_times().first().copied().map(moment).unwrap_or_default();
        let last = schedule.recent_actions().pop().map(|run| run.workflow_id).unwrap_or_default();
        rows.push(vec![job.into(), state.into(), next, last]);
    }
    print(table::render(&rows, |_| false))
}

async fn remove(client: &Client, pool: &str, job: &str) -> Result<u8, Problem> {
    match client.get_schedule_handle(id_of(pool, job)).delete(Default::default()).await {
        Ok(()) => print(format!("the schedule of `{job}` is removed; a run that has started goes on")),
        Err(error) if has_code(&error, Code::NotFound) => Err(Problem::config(format!(
            "`{job}` has no schedule in the pool `{pool}`; `flowgate-cluster schedule` lists them"
        ))),
        Err(error) => Err(failure("remove the schedule", &error)),
    }
}

fn id_of(pool: &str, job: &str) -> String {
    format!("{pool}:{job}")
}

fn has_code(error: &ScheduleError, code: Code) -> bool {
    matches!(error, ScheduleError::Rpc(status) if status.code() == code)
}

fn spec_of(schedule: &Schedule) -> Result<ScheduleSpec, Problem> {
    let mut spec = match &schedule.rule {
        Rule::Every(period) => ScheduleSpec::from_interval(*period),
        Rule::Cron(pattern) => ScheduleSpec::builder().cron_strings(translate(pattern)?).build(),
    };
    spec.timezone_name = schedule.zone.name().into();
    Ok(spec)
}

/// Temporal takes a sixth field for the year and not the second, and wants both kinds of day to match and not either.
fn translate(pattern: &str) -> Result<Vec<String>, Problem> {
    let plain = pattern.to_lowercase().replace('?', "*");
    let (second, [minute, hour, day, month, weekday], year) = match plain.split_whitespace().collect::<Vec<_>>()[..] {
        [minute, hour, day, month, weekday] => ("0", [minute, hour, day, month, weekday], "*"),
        [second, minute, hour, day, month, weekday] => (second, [minute, hour, day, month, weekday], "*"),
        [second, minute, hour, day, month, weekday, year] => (second, [minute, hour, day, month, weekday], year),
        _ => return Ok(vec![plain]),
    };
    if day.contains(['l', 'w']) || weekday.contains(['l', '#']) {
        return Err(Problem::config(format!(
            "`cron` is `{pattern}`, and Temporal has no L, W or #; use `flowgate serve`"
        )));
    }
    let line = |day: &str, weekday: &str| format!("{second} {minute} {hour} {day} {month} {weekday} {year}");
    Ok(match weekday.strip_prefix('+') {
        None if day != "*" && weekday != "*" => vec![line(day, "*"), line("*", weekday)],
        both => vec![line(day, both.unwrap_or(weekday))],
    })
}
