//! Turns scheduled times into runs, or into records of runs that were missed.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Weak};
use std::time::Duration;

use flowgate_jobs::{Alert, Missed, Schedule};
use rusqlite::Connection;

use super::alerts;
use super::requests::MOST_WAITING;
use crate::error::Result;
use crate::folder::{Contents, Entry};
use crate::history::runs::{self, NewRun, StoredParams};
use crate::history::{History, Moment, RunStatus, Sql, Trigger};

/// A scheduled time that is only this old still gets its run, as after a quick restart.
const GRACE: Duration = Duration::from_secs(60);
const NEVER: Moment = Moment(i64::MAX);

const ABSENT: &str = "the server was not running, or the clock jumped";
const BROKEN: &str = "the job was broken";
const BUSY: &str = "an earlier scheduled run had not ended";

#[derive(Default)]
pub struct Timetable {
    contents: Weak<Contents>,
    /// For each job, a stretch of time in which nothing is due.
    quiet: HashMap<String, Range<Moment>>,
}

/// What is stored of a job's schedule.
pub struct Position {
    rule: String,
    handled_until: Moment,
    pub is_paused: bool,
}

impl Position {
    pub fn of(database: &Connection, job: &str) -> Result<Option<Self>> {
        let sql = "SELECT rule, handled_until, is_paused FROM schedules WHERE job = ?";
        let read = database.all(sql, [job], |row| row.try_into())?.pop();
        Ok(read.map(|(rule, handled_until, is_paused)| Self { rule, handled_until, is_paused }))
    }

    pub fn next(stored: Option<&Self>, schedule: &Schedule, now: Moment) -> Option<Moment> {
        schedule.next_after(stored.map_or(now, |stored| stored.handled_until.max(now)).time()).map(Into::into)
    }
}

pub fn set_paused(database: &Connection, job: &str, is_paused: bool, now: Moment) -> Result<()> {
    let sql = "INSERT INTO schedules VALUES (?1, '', ?2, ?3) ON CONFLICT DO UPDATE SET is_paused = ?3";
    database.change(sql, (job, now, is_paused)).map(drop)
}

impl Timetable {
    /// Handles every time up to `now`, and gives the next.
    pub fn advance(&mut self, history: &History, contents: &Arc<Contents>, now: Moment) -> Result<Option<Moment>> {
        if !self.contents.ptr_eq(&Arc::downgrade(contents)) {
            history.write(|database| forget_unscheduled(database, contents))?;
            *self = Self { contents: Arc::downgrade(contents), quiet: HashMap::new() };
        }
        let scheduled = contents.jobs.values().filter_map(|entry| Some((entry, entry.job.schedule.as_ref()?)));
        let due =
            scheduled.filter(|(entry, _)| !self.quiet.get(&entry.job.name).is_some_and(|span| span.contains(&now)));
        let handled: Vec<_> = history.write(|database| {
            due.map(|(entry, schedule)| {
                let next = Turn { database, contents, entry, schedule, now }.take()?;
                Ok((entry.job.name.clone(), now..next.unwrap_or(NEVER)))
            })
            .collect()
        })?;
        self.quiet.extend(handled);
        Ok(self.quiet.values().map(|span| span.end).min())
    }
}

/// A schedule that is taken out and later put back has missed nothing.
fn forget_unscheduled(database: &Connection, contents: &Contents) -> Result<()> {
    let mut unscheduled = contents.jobs.values().filter(|entry| entry.is_runnable && entry.job.schedule.is_none());
    unscheduled
        .try_for_each(|entry| database.change("DELETE FROM schedules WHERE job = ?", [&entry.job.name]).map(drop))
}

/// One look at one job's schedule.
struct Turn<'a> {
    database: &'a Connection,
    contents: &'a Contents,
    entry: &'a Entry,
    schedule: &'a Schedule,
    now: Moment,
}

impl Turn<'_> {
    fn take(&self) -> Result<Option<Moment>> {
        let (job, rule) = (&self.entry.job.name, self.schedule.to_string());
        let stored = Position::of(self.database, job)?;
        let is_paused = stored.as_ref().is_some_and(|stored| stored.is_paused);
        let since = stored.filter(|stored| stored.rule == rule).map(|stored| stored.handled_until);
        let handled_until = match since {
            None => self.now,
            Some(since) if since > self.now && since.since(self.now) > self.period() => {
                log::warn!("the clock has gone back from {since}; the schedule of `{job}` goes on from the new time");
                self.now
            }
            Some(since) if is_paused => since.max(self.now),
            Some(since) => self.handle_times_after(since)?,
        };
        self.database.change("REPLACE INTO schedules VALUES (?, ?, ?, ?)", (job, &rule, handled_until, is_paused))?;
        Ok(Position::next(Some(&Position { rule, handled_until, is_paused }), self.schedule, self.now))
    }

    /// The longest of the next gaps. A clock that goes back by less repeats no run. One that goes back by more was
    /// wrong, and waiting for it to catch up might take years.
    fn period(&self) -> Duration {
        let times = std::iter::successors(Some(self.now.time()), |&time| self.schedule.next_after(time));
        let times: Vec<Moment> = times.take(8).map(Into::into).collect();
        times.windows(2).map(|pair| pair[1].since(pair[0])).max().unwrap_or(Duration::MAX)
    }

    fn handle_times_after(&self, since: Moment) -> Result<Moment> {
        let due = self.schedule.due(since.time(), self.now.time(), GRACE);
        let mut times: Vec<Moment> = due.run.into_iter().map(Into::into).collect();
        let mut missed = due.skipped.map(|skipped| (Moment::from(skipped.first), skipped.count as i64));
        for time in times.extract_if(.., |_| !self.entry.is_runnable) {
            missed.get_or_insert((time, 0)).1 += 1;
        }
        if let Some((first, count)) = missed {
            let reason = if self.entry.is_runnable { ABSENT } else { BROKEN };
            let run = runs::miss(self.database, &self.entry.job.name, first, count, reason, self.now)?;
            if run.missed == count {
                log::warn!("`{}` missed its run of {first}: {reason}", run.job);
                alerts::raise(self.database, self.contents, Alert::Overdue, &run, self.now)?;
            }
        }
        self.queue(&times)?;
        Ok(due.handled_until.into())
    }

    fn queue(&self, times: &[Moment]) -> Result<()> {
        let Some(&latest) = times.last() else { return Ok(()) };
        let job = &self.entry.job.name;
        let mut earlier = runs::active_of(self.database, job)?;
        // Behind a run that someone asked for, a scheduled one waits.
        earlier.retain(|run| matches!(run.trigger, Trigger::Schedule | Trigger::CatchUp));
        let room = match self.schedule.missed {
            Missed::Skip => usize::from(earlier.is_empty()),
            Missed::Last => {
                for waiting in earlier.iter().filter(|run| run.status == RunStatus::Queued) {
                    runs::miss_waiting(self.database, waiting, BUSY, self.now)?;
                }
                1
            }
            Missed::All => MOST_WAITING.saturating_sub(earlier.len()),
        };
        let (queued, missed) = times.split_at(room.min(times.len()));
        for &date in queued {
            let is_on_time = date == latest && self.now.since(date) <= GRACE;
            let trigger = if is_on_time { Trigger::Schedule } else { Trigger::CatchUp };
            let new =
                NewRun { job, trigger, date, requested_by: None, params: &StoredParams::new(), resumed_from: None };
            runs::queue(self.database, &new, self.now)?;
        }
        if let Some(&first) = missed.first() {
            runs::miss(self.database, job, first, missed.len() as i64, BUSY, self.now)?;
        }
        Ok(())
    }
}
