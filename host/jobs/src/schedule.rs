//! When a job is due, as functions of a given time.

use std::fmt;
use std::time::Duration;

use chrono::{DateTime, Days, NaiveDate, NaiveTime, SubsecRound, TimeDelta, Utc};
use chrono_tz::Tz;
use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule};
use flowgate_engine::Problem;
use serde::{Deserialize, Serialize};

use crate::Job;

type Time = DateTime<Utc>;

const MOST_MADE_UP: usize = 1_000;
const MOST_BACKFILLED: usize = 10_000;
/// The times of a cron pattern can only be counted one by one.
const MOST_COUNTED: usize = 100_000;
const LONGEST_PERIOD: Duration = Duration::from_secs(10 * 366 * 86_400);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Schedule {
    pub rule: Rule,
    #[serde(with = "crate::stored::zone")]
    pub zone: Tz,
    pub missed: Missed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rule {
    Cron(String),
    /// Counted from the start of 1970 in UTC, so that it keeps its beat through restarts.
    Every(Duration),
}

/// Which of the runs that could not start in time are made up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Missed {
    #[default]
    Skip,
    Last,
    All,
}

/// What to do about the scheduled times that have passed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Due {
    /// The times to run for, oldest first.
    pub run: Vec<Time>,
    pub skipped: Option<Skipped>,
    /// The `last` of the next call.
    pub handled_until: Time,
}

/// A row of scheduled times that get no run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Skipped {
    pub first: Time,
    pub last: Time,
    /// For `cron`, counting stops at 100,000.
    pub count: u64,
}

impl Schedule {
    /// Fails with what is wrong with the rule.
    pub fn new(rule: Rule, zone: Tz) -> Result<Self, String> {
        match &rule {
            Rule::Every(period) if period.as_secs() == 0 || period.subsec_nanos() > 0 || *period > LONGEST_PERIOD => {
                return Err("`every` must be whole seconds, from 1s to 10 years".into());
            }
            Rule::Every(_) => {}
            Rule::Cron(pattern) => {
                let advice = "write minute, hour, day of the month, month and day of the week, as in `0 2 * * *`";
                let cron = parse(pattern).map_err(|error| {
                    format!("`cron` is `{pattern}`: {}; {advice}", error.to_string().trim_end_matches('.'))
                })?;
                cron.find_next_occurrence(&DateTime::UNIX_EPOCH, true)
                    .map_err(|_| format!("`cron` is `{pattern}`, and no day of the calendar matches that"))?;
            }
        }
        Ok(Self { rule, zone, missed: Missed::Skip })
    }

    /// The first scheduled time that is later than `time`.
    pub fn next_after(&self, time: Time) -> Option<Time> {
        self.times_after(time).next()
    }

    /// Sorts the scheduled times after `last` and up to `now` into those to run and those to skip. The latest has not
    /// been missed if it is at most `grace` old. Nothing is due while the clock is behind `last`.
    pub fn due(&self, last: Time, now: Time, grace: Duration) -> Due {
        let passed = || self.times_until(now).take_while(|&time| time > last);
        let is_fresh = |time: Time| (now - time).to_std().is_ok_and(|age| age <= grace);
        let wanted = match self.missed {
            Missed::Skip => usize::from(passed().next().is_some_and(is_fresh)),
            Missed::Last => 1,
            Missed::All => MOST_MADE_UP,
        };
        let mut passed = passed();
        let mut run: Vec<_> = passed.by_ref().take(wanted).collect();
        run.reverse();
        let skipped = passed.next().and_then(|latest| {
            let first = self.next_after(last)?;
            let count = match self.rule {
                Rule::Every(period) => (latest - first).num_seconds().unsigned_abs() / period.as_secs().max(1) + 1,
                Rule::Cron(_) => passed.take(MOST_COUNTED - 1).count() as u64 + 1,
            };
            Some(Skipped { first, last: latest, count })
        });
        Due { run, skipped, handled_until: last.max(now) }
    }

    /// The scheduled times after `time`, ascending.
    pub fn times_after(&self, time: Time) -> impl Iterator<Item = Time> + use<> {
        let (beat, zone) = (self.beat(), self.zone);
        let next = move |time: &Time| match beat.as_ref()? {
            Beat::Cron(cron) => Some(cron.find_next_occurrence(&time.with_timezone(&zone), false).ok()?.to_utc()),
            Beat::Seconds(period) => Time::from_timestamp((time.timestamp().div_euclid(*period) + 1) * period, 0),
        };
        std::iter::successors(next(&time.trunc_subsecs(0)), next)
    }

    /// The scheduled times up to and with `time`, descending.
    fn times_until(&self, time: Time) -> impl Iterator<Item = Time> + use<> {
        let (beat, zone) = (self.beat(), self.zone);
        let previous = move |time: &Time| match beat.as_ref()? {
            Beat::Cron(cron) => Some(cron.find_previous_occurrence(&time.with_timezone(&zone), false).ok()?.to_utc()),
            Beat::Seconds(period) => Time::from_timestamp((time.timestamp() - 1).div_euclid(*period) * period, 0),
        };
        std::iter::successors(previous(&(time.trunc_subsecs(0) + TimeDelta::seconds(1))), previous)
    }

    fn beat(&self) -> Option<Beat> {
        match &self.rule {
            Rule::Cron(pattern) => parse(pattern).ok().map(|cron| Beat::Cron(cron.into())),
            Rule::Every(period) => Some(Beat::Seconds(period.as_secs().clamp(1, LONGEST_PERIOD.as_secs()) as i64)),
        }
    }
}

enum Beat {
    Cron(Box<Cron>),
    Seconds(i64),
}

fn parse(pattern: &str) -> Result<Cron, croner::errors::CronError> {
    // By default a list such as `30 2,14 * * *` would lose a run in spring, and gain one in autumn.
    CronParser::builder().fixed_time_rule(FixedTimeRule::NoWildcard).sloppy_ranges(true).build().parse(pattern)
}

impl fmt::Display for Schedule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.rule {
            Rule::Cron(pattern) => write!(formatter, "{pattern} ({})", self.zone),
            Rule::Every(period) => write!(formatter, "every {}", humantime::format_duration(*period)),
        }
    }
}

impl Job {
    /// The zone of its days, and of its `${date:...}`.
    pub fn zone(&self) -> Tz {
        self.schedule.as_ref().map_or(Tz::UTC, |schedule| schedule.zone)
    }

    /// The first moment of a day in its zone, which is not midnight where the clocks skip that.
    pub fn start_of(&self, day: NaiveDate) -> Time {
        let midnight = day.and_time(NaiveTime::MIN);
        let times = (0..=48).filter_map(|halves| midnight.checked_add_signed(TimeDelta::minutes(30 * halves)));
        let first = times.filter_map(|time| time.and_local_timezone(self.zone()).earliest()).next();
        first.map_or(midnight.and_utc(), |time| time.to_utc())
    }

    /// The times of the runs for these days, both included: those of its `cron`, or else the start of each day.
    pub fn backfill(&self, from: NaiveDate, to: NaiveDate) -> Result<Vec<Time>, Problem> {
        if from > to {
            return Err(Problem::config(format!("the range starts on {from}, after its end on {to}; swap the two")));
        }
        let times: Vec<_> = match &self.schedule {
            Some(schedule @ Schedule { rule: Rule::Cron(_), .. }) => {
                let start = self.start_of(from).checked_sub_signed(TimeDelta::seconds(1)).unwrap_or(Time::MIN_UTC);
                let end = self.start_of(to.checked_add_days(Days::new(1)).unwrap_or(to));
                schedule.times_after(start).take_while(|&time| time < end).take(MOST_BACKFILLED + 1).collect()
            }
            _ => {
                let days = from.iter_days().take_while(|&day| day <= to);
                days.take(MOST_BACKFILLED + 1).map(|day| self.start_of(day)).collect()
            }
        };
        match times.len() {
            0 => Err(Problem::config(format!("the job has no scheduled time from {from} to {to}"))),
            1..=MOST_BACKFILLED => Ok(times),
            _ => {
                Err(Problem::config(format!("that is more runs than the limit of {MOST_BACKFILLED}; take fewer days")))
            }
        }
    }
}
