//! All that a job's run waits for: the ends of its attempts, signals, and the word of its supervisor.

use std::io::{self, BufRead, Read};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, unbounded};
use flowgate_engine::Problem;
use flowgate_jobs::Attempt;
use flowgate_jobs::protocol::{CANCEL, Request};
use flowgate_platform::{Interruption, signals};

use crate::child::{ECHO, interruption};

/// A request may hold the report of an earlier run.
const LONGEST_REQUEST: u64 = 64 << 20;

pub enum Message {
    Ended { step: String, attempt: Box<Attempt> },
    Signal(Interruption),
    Cancel(&'static str),
}

pub struct Inbox {
    pub sender: Sender<Message>,
    receiver: Receiver<Message>,
    /// Why the run was cancelled, if it was.
    pub cancellation: Option<String>,
    /// The first signal, and when it came.
    pub signal: Option<(Interruption, Instant)>,
    /// A second signal has come.
    pub is_urgent: bool,
}

impl Inbox {
    /// From now on, signals arrive here.
    pub fn open() -> Result<Self, Problem> {
        let mut signals = signals::interruptions().map_err(|error| Problem::io("cannot listen for signals", &error))?;
        let (sender, receiver) = unbounded();
        let forward = sender.clone();
        thread::spawn(move || signals.try_for_each(|signal| forward.send(Message::Signal(signal)).ok()));
        Ok(Self { sender, receiver, cancellation: None, signal: None, is_urgent: false })
    }

    /// Cancels the run at the supervisor's word, or at its death.
    pub fn heed_supervisor(&self) {
        let sender = self.sender.clone();
        thread::spawn(move || {
            let is_asked = io::stdin().lines().map_while(Result::ok).any(|line| line.trim() == CANCEL);
            sender.send(Message::Cancel(if is_asked { "cancelled on request" } else { "its supervisor has gone" })).ok()
        });
    }

    /// Waits for one message, for at most `patience`. It returns the end of an attempt, and keeps all else.
    pub fn wait(&mut self, patience: Duration) -> Option<(String, Attempt)> {
        match self.receiver.recv_timeout(patience).ok()? {
            Message::Ended { step, attempt } => return Some((step, *attempt)),
            Message::Signal(signal) => {
                self.is_urgent |= self.signal.get_or_insert((signal, Instant::now())).1.elapsed() > ECHO;
                self.cancellation.get_or_insert_with(|| interruption(signal));
            }
            Message::Cancel(reason) => drop(self.cancellation.get_or_insert_with(|| reason.into())),
        }
        None
    }

    /// Takes what has come while no step was running.
    pub fn catch_up(&mut self) {
        while !self.receiver.is_empty() {
            self.wait(Duration::ZERO);
        }
    }
}

pub fn read_request() -> Result<Request, Problem> {
    let mut line = String::new();
    let read = io::stdin().lock().take(LONGEST_REQUEST).read_line(&mut line);
    read.map_err(|error| Problem::io("cannot read the request", &error))?;
    // The parser's own message may quote a secret.
    let fault =
        |error: serde_json::Error| format!("the request on standard input is wrong at column {}", error.column());
    serde_json::from_str(&line).map_err(|error| Problem::config(fault(error)))
}
