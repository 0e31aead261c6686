//! The parent's side: shows what the child reports, passes signals on, and explains a child that dies.

use std::io::{self, BufRead, BufReader, PipeWriter, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use crossbeam_channel::{Receiver, Sender, bounded};
use flowgate_engine::{Problem, Report, Status, clear_abandoned_runs};
use flowgate_platform::{Interruption, children, signals};
use flowgate_plugin_api::ErrorClass;

use super::{Event, Job};
use crate::cluster::agent;
use crate::{FAILED, REFUSED};

/// The child gives up on hung nodes by itself, well within this. It is for a child that is stuck as a whole.
const BACKSTOP: Duration = Duration::from_secs(70);
/// For a child that has sent its report, or whose output a program that it started still holds open.
pub const LINGER: Duration = Duration::from_secs(1);
/// `timeout` and the like signal both the process and its group, which is one request.
pub const ECHO: Duration = Duration::from_millis(500);
pub const LONGEST_PRINTED_LINE: u64 = 1 << 20;

pub struct Outcome {
    pub report: Report,
    signal: Option<Interruption>,
}

impl Outcome {
    pub fn new(report: Report, signal: Option<Interruption>) -> Self {
        Self { report, signal }
    }

    /// For a task that never reached a child.
    pub fn refused(task: &str, problem: Problem) -> Self {
        let mut report = Report::starting(task);
        report.end(Status::Failed, vec![problem]);
        Self { report, signal: None }
    }

    pub fn exit_status(&self) -> u8 {
        match (self.report.status, self.signal) {
            (Status::Succeeded, _) => 0,
            (Status::Cancelled, Some(signal)) => signal.exit_status(),
            _ if self.report.is_refusal() => REFUSED,
            _ => FAILED,
        }
    }
}

/// What a job asks of a step that is running.
pub enum Stop {
    Gently(String),
    AtOnce,
}

enum Message {
    Event(Event),
    Printed(String),
    Signal(Interruption),
    Stop(Stop),
    PipeClosed,
    StderrClosed,
}

pub fn supervise(job: &Job, observer: impl FnMut(&Report)) -> Outcome {
    oversee(job, signals::interruptions().map(|signals| signals.map(Message::Signal)), true, observer)
}

/// For a job, which attends to signals itself. Without `has_streams`, `-` reads nothing and writes nowhere.
pub fn supervise_step(job: &Job, stops: Receiver<Stop>, has_streams: bool, observer: impl FnMut(&Report)) -> Report {
    oversee(job, Ok(stops.into_iter().map(Message::Stop)), has_streams, observer).report
}

fn oversee(
    job: &Job,
    requests: io::Result<impl Iterator<Item = Message> + Send + 'static>,
    has_streams: bool,
    observer: impl FnMut(&Report),
) -> Outcome {
    // Checking the task here too teaches this process its secrets, before any plug-in can print one.
    let name = job.graph().name;
    let outcome = requests
        .and_then(|requests| start(job, requests, has_streams))
        .and_then(|(child, orders, messages)| watch(child, orders, &messages, job, Report::starting(&name), observer));
    outcome.unwrap_or_else(|error| {
        Outcome::refused(&name, Problem::new(ErrorClass::Transient, format!("cannot run the task's process: {error}")))
    })
}

fn start(
    job: &Job,
    mut requests: impl Iterator<Item = Message> + Send + 'static,
    has_streams: bool,
) -> io::Result<(Child, PipeWriter, Receiver<Message>)> {
    let mut command = Command::new(env::current_exe()?);
    command.arg("internal-worker").stderr(Stdio::piped());
    if !has_streams {
        command.stdin(Stdio::null()).stdout(Stdio::null());
    }
    // For the temporary files that plug-ins' own libraries make.
    command.env(children::TEMP_VARIABLE, &job.settings.temp_dir);
    let (mut child, events, mut orders) = children::spawn_connected(command)?;
    // If the child has died already, watching it says why.
    let _ = orders
        .write_all((serde_json::to_string(&(job, log::max_level() as usize, agent::briefing()))? + "\n").as_bytes());

    let (sender, messages) = bounded(256);
    forward(events, u64::MAX, sender.clone(), Message::PipeClosed, |line| {
        serde_json::from_str(line).ok().map(Message::Event)
    });
    let stderr = child.stderr.take().expect("it is piped");
    forward(stderr, LONGEST_PRINTED_LINE, sender.clone(), Message::StderrClosed, |line| {
        Some(Message::Printed(line.trim_end().into()))
    });
    thread::spawn(move || requests.try_for_each(|request| sender.send(request).ok()));
    Ok((child, orders, messages))
}

/// Sends what `parse` makes of each line, from a thread of its own.
pub fn forward<T: Send + 'static>(
    source: impl Read + Send + 'static,
    longest: u64,
    sender: Sender<T>,
    at_end: T,
    parse: fn(&str) -> Option<T>,
) {
    thread::spawn(move || {
        let (mut source, mut line) = (BufReader::new(source), Vec::new());
        while source.by_ref().take(longest).read_until(b'\n', &mut line).is_ok_and(|bytes| bytes > 0) {
            parse(&String::from_utf8_lossy(&line)).map(|message| sender.send(message));
            line.clear();
        }
        sender.send(at_end).ok()
    });
}

fn watch(
    mut child: Child,
    mut orders: PipeWriter,
    messages: &Receiver<Message>,
    job: &Job,
    mut report: Report,
    mut observer: impl FnMut(&Report),
) -> io::Result<Outcome> {
    let (started, mut stop_reason) = (Instant::now(), None);
    let (mut signal, mut signalled_at, mut culprit, mut open_streams) = (None, None, None, 2);
    let mut deadline = job.settings.timeout.and_then(|timeout| started.checked_add(timeout.saturating_add(BACKSTOP)));
    while open_streams > 0 {
        let message = deadline.map_or_else(|| messages.recv().ok(), |deadline| messages.recv_deadline(deadline).ok());
        match message {
            Some(Message::Event(Event::Log { level, target, message })) => {
                let level = log::Level::iter().find(|&known| known as usize == level).unwrap_or(log::Level::Info);
                log::log!(target: &target, level, "{message}");
            }
            Some(Message::Event(Event::Progress(latest))) => {
                report = *latest;
                agent::tell_progress(&report);
                observer(&report);
            }
            Some(Message::Event(Event::Ask(question))) => drop(writeln!(orders, "{}", agent::ask(question))),
            Some(Message::Event(Event::Signal(number))) => signal = signal.or(Interruption::from_number(number)),
            Some(Message::Event(Event::Culprit(node))) => culprit = culprit.or(Some(node)),
            Some(Message::Event(Event::Finished(last))) => (report, deadline) = (*last, Some(Instant::now() + LINGER)),
            Some(Message::Printed(line)) => log::info!(target: "plug-in", "{line}"),
            Some(Message::Signal(latest)) => {
                let first = *signalled_at.get_or_insert_with(Instant::now);
                let _ = if first.elapsed() > ECHO { child.kill() } else { writeln!(orders, "{}", latest as i32) };
                (signal, deadline) = (signal.or(Some(latest)), Some(first + BACKSTOP));
            }
            Some(Message::Stop(Stop::Gently(reason))) => {
                let _ = writeln!(orders, "{}", reason.replace('\n', " "));
                (stop_reason, deadline) = (Some(reason), Some(Instant::now() + BACKSTOP));
            }
            Some(Message::Stop(Stop::AtOnce)) => drop(child.kill()),
            Some(Message::PipeClosed) => (open_streams, deadline) = (open_streams - 1, Some(Instant::now() + LINGER)),
            Some(Message::StderrClosed) => open_streams -= 1,
            None => break,
        }
    }
    let _ = child.kill();
    let status = child.wait()?;
    if report.status == Status::Running {
        clear_abandoned_runs(&job.settings.temp_dir);
        signal = signal.or(children::ending_interruption(status));
        report.seconds = started.elapsed().as_secs_f64();
        match signal.map(interruption).or(stop_reason).filter(|_| culprit.is_none()) {
            Some(reason) => report.end(Status::Cancelled, vec![Problem::new(ErrorClass::Transient, reason)]),
            None => {
                let problem = explain_death(&report, status, culprit);
                report.end(Status::Failed, vec![problem]);
            }
        }
    }
    Ok(Outcome { report, signal })
}

pub fn interruption(signal: Interruption) -> String {
    format!("cancelled by {}", signals::name(signal))
}

fn explain_death(report: &Report, status: ExitStatus, culprit: Option<usize>) -> Problem {
    let library =
        |node: &flowgate_engine::report::NodeReport| node.library.clone().unwrap_or_default().display().to_string();
    let end = children::describe_end(status);
    if let Some(node) = culprit.and_then(|position| report.nodes.get(position)) {
        return Problem::new(ErrorClass::Internal, format!("the plug-in {end}; the fault is in {}", library(node)))
            .of_node(&node.id);
    }
    let running = report.nodes.iter().filter(|node| node.status == Status::Running);
    let running: Vec<_> =
        running.map(|node| format!("\n    `{}` was running, from {}", node.id, library(node))).collect();
    let (class, advice) = match children::may_have_lacked_memory(status) {
        true => (ErrorClass::Transient, "; if the machine ran out of memory, lower --memory"),
        false => (ErrorClass::Internal, ""),
    };
    Problem::new(class, format!("the task's process {end}{advice}{}", running.concat()))
}
