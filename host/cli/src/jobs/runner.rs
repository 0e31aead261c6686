//! Drives a [`Flow`] on this machine, with a thread and a process for each attempt.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use crossbeam_channel::{Sender, unbounded};
use flowgate_engine::{Problem, secrets};
use flowgate_jobs::protocol::Event;
use flowgate_jobs::{Attempt, Flow, Given, Job, JobReport, Order};
use flowgate_plugin_api::ErrorClass;

use super::attempt::Workshop;
use super::inbox::{Inbox, Message};
use super::show::Audience;
use super::state::State;
use crate::child::Stop;
use crate::console;

const LONGEST_WAIT: Duration = Duration::from_secs(3_600);

/// The time of day, which goes on steadily even if the machine's clock is set.
#[derive(Clone, Copy)]
pub struct Clock(DateTime<Utc>, Instant);

impl Clock {
    pub fn start() -> Self {
        Self(Utc::now(), Instant::now())
    }

    pub fn now(self) -> DateTime<Utc> {
        self.0 + self.1.elapsed()
    }
}

pub struct Runner<'a> {
    pub job: &'a Job,
    pub workshop: &'a Workshop,
    pub state: &'a State,
    pub audience: Audience,
    pub clock: Clock,
}

impl Runner<'_> {
    pub fn drive(&self, mut flow: Flow, given: &Given, inbox: &mut Inbox) -> JobReport {
        let resolved = match self.job.resolve(given) {
            Ok(resolved) => resolved,
            Err(mistakes) => return JobReport::refused(&self.job.name, mistakes, self.clock.now()),
        };
        let leaves: BTreeMap<_, _> = self.job.leaves().into_iter().map(|leaf| (leaf.path.clone(), leaf)).collect();
        inbox.catch_up();
        thread::scope(|threads| {
            let mut running: BTreeMap<String, Sender<Stop>> = BTreeMap::new();
            loop {
                inbox.cancellation.iter().for_each(|reason| flow.cancel(reason));
                let orders = flow.advance(self.clock.now());
                let standing = self.complete(flow.brief_report(), given);
                self.state.save(&standing);
                self.audience.tell(&Event::Job { report: standing.into() });
                for order in orders {
                    let (step, attempt, timeout) = match order {
                        Order::Start { step, attempt, timeout, .. } => (step, attempt, timeout),
                        Order::Stop { step, reason } => {
                            let _ = running[&step].send(Stop::Gently(reason));
                            continue;
                        }
                    };
                    self.audience.tell(&Event::StepStarted { step: step.clone(), attempt });
                    let ((stop, stops), ended, leaf, resolved) =
                        (unbounded(), inbox.sender.clone(), &leaves[&step], &resolved);
                    running.insert(step.clone(), stop);
                    threads.spawn(move || {
                        let attempt = || self.workshop.attempt(leaf, resolved, timeout, stops, self.audience);
                        let attempt = console::within_step(&step, || catch_unwind(AssertUnwindSafe(attempt)));
                        let panic = |_| Attempt::failed(&Problem::new(ErrorClass::Internal, "Flowgate has panicked"));
                        ended.send(Message::Ended { step, attempt: attempt.unwrap_or_else(panic).into() }).ok()
                    });
                }
                if inbox.is_urgent {
                    running.values().for_each(|stop| drop(stop.send(Stop::AtOnce)));
                }
                if flow.is_over() {
                    return self.complete(flow.report(), given);
                }
                let patience = flow.wake_at().map(|time| (time - self.clock.now()).to_std().unwrap_or_default());
                if let Some((step, attempt)) = inbox.wait(patience.unwrap_or(LONGEST_WAIT).min(LONGEST_WAIT)) {
                    running.remove(&step);
                    flow.finish(&step, attempt, self.clock.now());
                    if let Some(attempt) = flow.last_attempt(&step) {
                        self.audience.tell(&Event::StepEnded { attempt: attempt.clone().into(), step });
                    }
                }
            }
        })
    }

    fn complete(&self, mut report: JobReport, given: &Given) -> JobReport {
        report.params = given.params.iter().map(|(name, value)| (name.clone(), secrets::redact(value))).collect();
        (report.date, report.untrusted) = (Some(given.date), given.untrusted);
        report.dry_run = self.workshop.settings.dry_run;
        report
    }
}
