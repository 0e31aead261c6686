//! The nodes' threads, and the one loop in which the supervisor waits for them, for stop requests and for the clock.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Select, Sender, unbounded};
use flowgate_plugin_api::{ErrorClass, abi};

use super::node::{self, Node, Reply, Step};
use super::shared::Shared;
use super::snapshot::Recorder;
use super::{StopRequest, lock, parts};
use crate::graph::FileSet;
use crate::{Problem, Report, Status};

pub(super) type Observer<'a> = Box<dyn FnMut(&Report) + 'a>;

const TICK: Duration = Duration::from_millis(50);
const MOST_NODES_FOR_MILESTONES: usize = 64;
const TICKS_AN_OBSERVATION: u32 = 4;
/// How long a cancelled node has to return before it counts as hung.
const GRACE: Duration = Duration::from_secs(3);
/// The same for calls that are worth waiting for: a commit or a rollback.
const LONG_GRACE: Duration = Duration::from_secs(30);
const URGENT_GRACE: Duration = Duration::from_millis(300);

pub(super) struct Crew<'a> {
    pub shared: Arc<Shared>,
    pub recorder: Recorder,
    /// Nodes that have begun, and neither committed nor aborted.
    pub undecided: BTreeSet<usize>,
    /// While this holds, a request to stop cancels nothing.
    pub is_committing: bool,
    threads: BTreeMap<usize, Sender<Step>>,
    hung: BTreeSet<usize>,
    replies: (Sender<Reply>, Receiver<Reply>),
    stop_requests: Receiver<StopRequest>,
    /// The first request to stop, or the timeout, and when it came.
    stop: Option<(Status, Problem, Instant)>,
    is_urgent: bool,
    observer: Observer<'a>,
    last_tick: Instant,
    ticks: u32,
}

impl<'a> Crew<'a> {
    pub fn new(shared: Arc<Shared>, observer: Observer<'a>, stop_requests: Receiver<StopRequest>) -> Self {
        let (undecided, threads, hung) = Default::default();
        Self {
            recorder: Recorder::new(shared.clone()),
            shared,
            undecided,
            is_committing: false,
            threads,
            hung,
            replies: unbounded(),
            stop_requests,
            stop: None,
            is_urgent: false,
            observer,
            last_tick: Instant::now(),
            ticks: 0,
        }
    }

    pub fn node(&self, index: usize) -> Node {
        Node { shared: self.shared.clone(), index }
    }

    /// Has the nodes perform a step side by side, and returns those for which it succeeded.
    pub fn call(&mut self, step: Step, nodes: &[usize]) -> Vec<usize> {
        let mut pending: BTreeSet<_> = nodes.iter().copied().filter(|&node| self.send(node, step)).collect();
        let (started, mut succeeded) = (Instant::now(), BTreeSet::new());
        while !pending.is_empty() {
            let mut select = Select::new();
            select.recv(&self.replies.1);
            let _ = select.ready_timeout(TICK);
            for (node, code) in self.replies.1.try_iter() {
                succeeded.extend((pending.remove(&node) && code == abi::OK).then_some(node));
            }
            self.tick();
            let overdue: Vec<_> = pending.extract_if(.., |&node| self.is_overdue(node, step, started)).collect();
            overdue.into_iter().for_each(|node| self.abandon(node, step));
        }
        nodes.iter().copied().filter(|node| succeeded.contains(node)).collect()
    }

    fn send(&mut self, index: usize, step: Step) -> bool {
        if step == Step::Plan && !self.threads.contains_key(&index) && !self.hung.contains(&index) {
            match node::spawn(self.node(index), self.replies.0.clone()) {
                Ok(sender) => drop(self.threads.insert(index, sender)),
                Err(error) => drop(self.node(index).fail(Problem::io("cannot start a thread", &error))),
            }
        }
        self.threads.get(&index).is_some_and(|thread| thread.send(step).is_ok())
    }

    fn is_overdue(&self, node: usize, step: Step, started: Instant) -> bool {
        let grace = match step {
            _ if self.is_urgent => URGENT_GRACE,
            Step::Commit | Step::Abort | Step::Discard => LONG_GRACE,
            _ => GRACE,
        };
        let since = self.shared.nodes[node].cancel.cancelled_at().or(self.stop.as_ref().map(|(_, _, at)| *at));
        since.is_some_and(|since| since.max(started).elapsed() > grace)
    }

    fn abandon(&mut self, node: usize, step: Step) {
        self.threads.remove(&node);
        self.hung.insert(node);
        let spec = &self.shared.graph.nodes[node];
        let library = spec.component.as_ref().map(|(path, _)| path.display().to_string()).unwrap_or_default();
        let doubt = if step == Step::Commit { "; check whether its target changed" } else { "" };
        let message = match spec.targets.iter().any(FileSet::is_standard_stream) && self.shared.streams.is_writing() {
            true => "was left behind, waiting for standard output to be read".into(),
            false => format!("hung in {step}: it did not stop when asked, and was left behind ({library}){doubt}"),
        };
        self.shared.warn(Some(node), &message);
        self.apply_stop();
        // What keeps its work on failure may be waiting for this node's rows.
        self.shared.cancel_all(Status::Failed, Problem::new(ErrorClass::Internal, message).of_node(&spec.id));
    }

    /// Attends to stop requests, the timeout, the memory samples and the observer.
    pub fn tick(&mut self) {
        for request in self.stop_requests.try_iter() {
            self.is_urgent |= request.is_urgent;
            let problem = Problem::new(ErrorClass::Transient, request.reason);
            self.stop.get_or_insert((Status::Cancelled, problem, Instant::now()));
        }
        if let Some(timeout) = self.shared.settings.timeout.filter(|&timeout| self.recorder.elapsed() > timeout) {
            let problem = || Problem::new(ErrorClass::Transient, self.timeout_message(timeout));
            self.stop = self.stop.clone().or_else(|| Some((Status::Failed, problem(), Instant::now())));
        }
        if !self.is_committing {
            self.apply_stop();
        }
        if self.last_tick.elapsed() >= TICK {
            (self.last_tick, self.ticks) = (Instant::now(), self.ticks + 1);
            self.recorder.sample_memory();
            if !self.shared.settings.dry_run {
                lock(&self.shared.staging).start_writeback();
            }
            if self.ticks.is_multiple_of(TICKS_AN_OBSERVATION) {
                parts::stop_if_late(&self.shared);
                self.observe();
            }
        }
    }

    fn timeout_message(&self, timeout: Duration) -> String {
        let nodes = self.shared.graph.nodes.iter().zip(&self.shared.nodes);
        let busy: Vec<_> = nodes.filter(|(_, state)| state.facts().step.is_some()).map(|(spec, _)| &*spec.id).collect();
        let unfinished = if busy.is_empty() { String::new() } else { format!("; unfinished: {}", busy.join(", ")) };
        format!("timed out after {}{unfinished}", humantime::format_duration(timeout))
    }

    fn apply_stop(&self) {
        if let Some((status, problem, _)) = &self.stop {
            self.shared.cancel_all(*status, problem.clone());
        }
    }

    /// Shows a change at once. A large task waits for the next tick, since each report lists every node.
    pub fn milestone(&mut self) {
        if self.shared.nodes.len() <= MOST_NODES_FOR_MILESTONES {
            self.observe();
        }
    }

    pub fn observe(&mut self) {
        (self.observer)(&self.recorder.report());
    }

    /// Aborts those of the nodes that are undecided, and destroys them all.
    pub fn release(&mut self, nodes: &[usize]) {
        let undecided: Vec<_> = nodes.iter().copied().filter(|node| self.undecided.remove(node)).collect();
        self.call(Step::Abort, &undecided);
        self.call(Step::Destroy, nodes);
        self.threads.retain(|node, _| !nodes.contains(node));
    }

    /// Releases everything, and gives the final report.
    pub fn dismiss(mut self) -> Report {
        // The outcome is settled, so a late request to stop only limits the wait.
        let ending = lock(&self.shared.ending).take();
        self.release(&self.threads.keys().copied().collect::<Vec<_>>());
        lock(&self.shared.staging).clear();
        self.shared.remove_scratch();
        self.shared.cursors.release();
        let mut report = self.recorder.report();
        match ending {
            Some(ending) => report.end(ending.status, ending.problems),
            None => report.end(Status::Succeeded, Vec::new()),
        }
        report
    }
}
