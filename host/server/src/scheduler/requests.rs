//! Runs that someone asks for.

use chrono::Utc;
use flowgate_engine::{Catalog, secrets};
use flowgate_exchange::govern;
use flowgate_jobs::{Given, Job};
use rusqlite::Connection;

use super::{Params, Scheduler};
use crate::error::{Error, Result};
use crate::folder::holds_secret;
use crate::history::runs::{self, NewRun, Run, StoredParams};
use crate::history::{History, Moment, RunStatus, Trigger, details};

/// For each job.
pub const MOST_WAITING: usize = 1_000;

/// A request whose parameters the job allows. The run checks them again, against the files as they are then.
pub struct Order<'a> {
    pub job: &'a Job,
    by: &'a str,
    params: Params,
    stored: StoredParams,
}

impl<'a> Order<'a> {
    pub fn new(job: &'a Job, by: &'a str, params: Params, catalog: &Catalog) -> Result<Self> {
        secrets::apart(|| {
            let mistakes = |params| {
                job.survey(&Given { params, untrusted: true, date: Utc::now() }, catalog, None, govern).mistakes
            };
            let mut refusals = job.check_request(&params).err().unwrap_or_else(|| mistakes(params.clone()));
            let is_complete =
                job.params.iter().all(|param| param.default.is_some() || params.contains_key(&param.name));
            if is_complete && !refusals.is_empty() {
                // What is wrong whatever the parameters is for the run to tell.
                let anyway = mistakes(Params::new());
                refusals.retain(|refusal| !anyway.contains(refusal));
            }
            if !refusals.is_empty() {
                let messages: Vec<_> = refusals.iter().map(|refusal| secrets::redact(&refusal.message)).collect();
                return Err(Error::bad_request(messages.join("\n")));
            }
            let stored =
                params.iter().map(|(name, value)| (name.clone(), (!holds_secret(value)).then(|| value.clone())));
            Ok(Self { job, by, stored: stored.collect(), params })
        })
    }

    fn queue(
        &self,
        database: &Connection,
        trigger: Trigger,
        dates: &[Moment],
        resumed_from: Option<i64>,
        now: Moment,
    ) -> Result<Vec<Run>> {
        let (job, params, count) = (&self.job.name, &self.stored, dates.len());
        let waiting = runs::active_of(database, job)?.iter().filter(|run| run.status == RunStatus::Queued).count();
        if waiting + count > MOST_WAITING {
            return Err(Error::conflict(format!(
                "{waiting} runs of `{job}` wait, and {count} more would pass the limit of {MOST_WAITING}; ask for fewer"
            )));
        }
        let new = |date| NewRun { job, trigger, date, requested_by: Some(self.by), params, resumed_from };
        dates.iter().map(|&date| runs::queue(database, &new(date), now)).collect()
    }
}

impl Scheduler {
    /// Queues a run for each date.
    pub fn request(
        &mut self,
        history: &History,
        order: &Order,
        trigger: Trigger,
        dates: &[Moment],
        now: Moment,
    ) -> Result<Vec<Run>> {
        let queued = history.write(|database| order.queue(database, trigger, dates, None, now))?;
        self.remember_secrets(order, &queued);
        Ok(queued)
    }

    /// Queues a run of what `earlier` left undone.
    pub fn resume(&mut self, history: &History, order: &Order, earlier: &Run, now: Moment) -> Result<Run> {
        let mut queued = history.write(|database| {
            check_resumable(database, earlier)?;
            let queued = order.queue(database, Trigger::Resume, &[earlier.date], Some(earlier.id), now)?;
            // The new run starts out with the old one's report, which retention may remove before it starts.
            if let Some(report) = details::job_report(database, earlier.id)? {
                details::store_job_report(database, queued[0].id, &report)?;
            }
            Ok(queued)
        })?;
        self.remember_secrets(order, &queued);
        Ok(queued.remove(0))
    }

    fn remember_secrets(&mut self, order: &Order, queued: &[Run]) {
        if order.stored.values().any(Option::is_none) {
            self.secrets.extend(queued.iter().map(|run| (run.id, order.params.clone())));
        }
    }
}

pub fn check_resumable(database: &Connection, run: &Run) -> Result<()> {
    if !run.status.is_failure() && run.status != RunStatus::Cancelled {
        return Err(Error::conflict(format!("run {} cannot be resumed; its status is `{}`", run.id, run.status)));
    }
    match runs::successor(database, run.id)? {
        Some(later) => Err(Error::conflict(format!("run {} has been resumed already, by run {later}", run.id))),
        None => Ok(()),
    }
}

/// Those of the earlier run, with its secrets given again.
pub fn params_to_resume(earlier: &Run, mut secrets: Params) -> Result<Params> {
    let params = earlier.params.iter().map(|(name, stored)| match stored.clone().or_else(|| secrets.remove(name)) {
        Some(value) => Ok((name.clone(), value)),
        None => Err(Error::bad_request(format!("give the secret parameter `{name}` again; it is not stored"))),
    });
    let params = params.collect::<Result<_>>()?;
    match secrets.keys().next() {
        Some(name) => Err(Error::bad_request(format!("`{name}` cannot change in a resumed run; start a new run"))),
        None => Ok(params),
    }
}
