//! Having a pool run the steps, through `flowgate-cluster submit`.

use std::io::{PipeReader, PipeWriter};
use std::sync::OnceLock;
use std::time::Duration;
use std::{process, thread};

use chrono::Utc;
use crossbeam_channel::{Receiver, RecvTimeoutError, unbounded};
use flowgate_engine::{Problem, Report, Status, carried};
use flowgate_jobs::JobReport;
use flowgate_jobs::agents::{self, FromSubmitter, Package, ToSubmitter};
use flowgate_jobs::protocol::Event;
use flowgate_platform::{Interruption, signals};
use flowgate_plugin_api::ErrorClass;

use crate::child::Outcome;
use crate::console;
use crate::jobs::Inbox;

const TICK: Duration = Duration::from_millis(50);

static SUBMITTER: OnceLock<Submitter> = OnceLock::new();

pub struct Submitter {
    pipe: PipeWriter,
    news: Receiver<FromSubmitter>,
}

pub(super) fn attach(input: PipeReader, pipe: PipeWriter) {
    carried::start_recording();
    let (forward, news) = unbounded();
    let _ = SUBMITTER.set(Submitter { pipe, news });
    thread::spawn(move || {
        for message in agents::receive(input) {
            match message {
                FromSubmitter::Signal(number) => {
                    Interruption::from_number(number).into_iter().for_each(signals::interrupt_self)
                }
                message => drop(forward.send(message)),
            }
        }
    });
}

pub fn submitter() -> Option<&'static Submitter> {
    SUBMITTER.get()
}

impl Submitter {
    /// Gives `observer` every event but the log and the end.
    pub fn run_job(&self, package: Package, inbox: &mut Inbox, mut observer: impl FnMut(&Event)) -> JobReport {
        let mut standing = JobReport::refused(&package.job.name, Vec::new(), Utc::now());
        let (mut package, mut has_cancelled) = (Some(package), false);
        loop {
            inbox.catch_up();
            let message = match (&inbox.cancellation, package.take()) {
                (Some(reason), package) if inbox.is_urgent || package.is_some() => {
                    return standing.cut_off(Status::Cancelled, Problem::new(ErrorClass::Transient, reason));
                }
                (Some(reason), _) => {
                    (!std::mem::replace(&mut has_cancelled, true)).then(|| ToSubmitter::Cancel(reason.clone()))
                }
                (None, package) => package.map(|package| ToSubmitter::Submit(package.into())),
            };
            let sent = message.map_or(Ok(()), |message| agents::send(&self.pipe, &message));
            match sent.map_err(|_| RecvTimeoutError::Disconnected).and_then(|()| self.news.recv_timeout(TICK)) {
                Ok(FromSubmitter::Event(Event::Finished { report })) => return *report,
                Ok(FromSubmitter::Event(Event::Log { level, step, message, .. })) => {
                    let log = || log::log!(level.parse().unwrap_or(log::Level::Info), "{message}");
                    step.map_or_else(log, |step| console::within_step(&step, log));
                }
                Ok(FromSubmitter::Event(event)) => {
                    observer(&event);
                    if let Event::Job { report } = event {
                        standing = *report;
                    }
                }
                Ok(FromSubmitter::Leave) => process::exit(0),
                Ok(FromSubmitter::Signal(_)) | Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    let message = "flowgate-cluster has ended, and the run may go on; see `flowgate-cluster status`";
                    return standing.cut_off(Status::Failed, Problem::new(ErrorClass::Internal, message));
                }
            }
        }
    }

    pub fn run_task(&self, package: Package, mut observer: impl FnMut(&Report)) -> Result<Outcome, Problem> {
        let mut inbox = Inbox::open()?;
        let report = self.run_job(package, &mut inbox, |event| match event {
            Event::Progress { report, .. } => observer(report),
            Event::StepEnded { attempt, .. } if attempt.transient => {
                log::warn!("an attempt met a transient error: {}", attempt.error.as_deref().unwrap_or_default());
            }
            _ => {}
        });
        let report = report.into_task_report();
        report.agent.iter().for_each(|agent| log::info!("it ran on {agent}"));
        Ok(Outcome::new(report, inbox.signal.map(|(signal, _)| signal)))
    }
}
