//! A node's thread, which makes every call into the plug-in's instance.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::Mutex;
use std::time::Instant;
use std::{fmt, io, ptr, thread};

use crossbeam_channel::{Receiver, Sender, unbounded};
use flowgate_platform::process;
use flowgate_plugin_api::Splitting;
use flowgate_plugin_api::abi::{self, Status as Code};
use flowgate_plugin_api::description::Role;

use super::{Answer, HOST_TABLE, Node};
use crate::catalog::Loaded;
use crate::run::lock;
use crate::run::parts::Duty;
use crate::{Problem, Status};

/// SQL planners recurse deeply. Only the pages in use take memory.
const STACK_BYTES: usize = 16 << 20;
const THREAD_PREFIX: &str = "node-";

/// The nodes that have a thread, by number, for log records that name none.
static LIVE: Mutex<BTreeMap<usize, Node>> = Mutex::new(BTreeMap::new());

/// The node that the calling thread works for. Nodes are numbered in file order, across all runs of the process.
///
/// It reads the thread's name, and is safe in a signal handler.
pub fn current_node_number() -> Option<usize> {
    process::with_thread_name(|name| name.strip_prefix(THREAD_PREFIX)?.parse().ok())
}

pub(super) fn node_of_this_thread() -> Option<Node> {
    lock(&LIVE).get(&current_node_number()?).cloned()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::run) enum Step {
    Plan,
    Prune,
    Begin,
    Run,
    Prepare,
    Commit,
    Abort,
    Destroy,
    Split,
    Stage,
    Discard,
}

impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// A node's index, and how its step ended.
pub(in crate::run) type Reply = (usize, Code);

/// Starts the thread. It answers each step, and ends with the sender.
pub(in crate::run) fn spawn(node: Node, replies: Sender<Reply>) -> io::Result<Sender<Step>> {
    let (sender, steps) = unbounded();
    let number = node.shared.first_number + node.index;
    thread::Builder::new().name(format!("{THREAD_PREFIX}{number}")).stack_size(STACK_BYTES).spawn(move || {
        lock(&LIVE).insert(number, node.clone());
        serve(&node, &steps, &replies);
        lock(&LIVE).remove(&number);
    })?;
    Ok(sender)
}

fn serve(node: &Node, steps: &Receiver<Step>, replies: &Sender<Reply>) {
    let handle = abi::Node { host: &raw const HOST_TABLE, context: ptr::from_ref(node).cast() };
    let mut instance = Instance { node, handle: &handle, planned: None };
    // If the supervisor gave up on this thread, the instance is still destroyed before its handle goes.
    for step in steps.iter().chain([Step::Destroy]) {
        node.facts().step = Some(step);
        let code = node.guard(|| instance.perform(step).map(|()| abi::OK));
        node.facts().step = None;
        let _ = replies.send((node.index, code));
        if step == Step::Destroy {
            break;
        }
    }
}

struct Instance<'a> {
    node: &'a Node,
    handle: &'a abi::Node,
    planned: Option<(&'static Loaded, *mut c_void)>,
}

impl Instance<'_> {
    fn perform(&mut self, step: Step) -> Answer {
        let Some((library, instance)) = self.planned else {
            return match (step, self.node.shared.duty(self.node.index)) {
                (Step::Plan, Duty::Replays) => {
                    self.node.facts().is_planned = true;
                    Ok(())
                }
                (Step::Plan, _) => self.plan(),
                (Step::Run, Duty::Replays) => self.run(|| self.node.replay().err().unwrap_or(abi::OK)),
                _ => Ok(()),
            };
        };
        let (table, splitting) = (library.table, || library.splitting());
        // SAFETY: the instance is this library's and not yet destroyed, and the handle outlives it.
        let call = |function: Option<unsafe extern "C" fn(_, _) -> _>| unsafe {
            function.map_or(abi::OK, |function| function(ptr::from_ref(self.handle), instance))
        };
        match step {
            Step::Plan => Ok(()),
            Step::Prune => self.judge(step, call(table.prune)),
            Step::Begin => {
                let (started, code) = (Instant::now(), call(table.begin));
                self.node.facts().began_for += started.elapsed();
                self.judge(step, code)
            }
            Step::Run if self.node.shared.duty(self.node.index) == Duty::Publishes => {
                self.run(|| self.node.replay().err().unwrap_or_else(|| call(splitting().and_then(|it| it.publish))))
            }
            Step::Split => self.judge(step, call(splitting().and_then(|it| it.split))),
            Step::Stage => self.judge(step, call(splitting().and_then(|it| it.stage))),
            Step::Discard => self.judge(step, call(splitting().and_then(|it| it.discard))),
            Step::Run => self.run(|| call(table.run)),
            Step::Prepare => self.judge(step, call(table.prepare)),
            Step::Commit => self.judge(step, call(table.commit)),
            Step::Abort => {
                if call(table.abort) == abi::OK {
                    Ok(())
                } else {
                    Err(abi::FAILED)
                }
            }
            Step::Destroy => {
                self.planned = None;
                if let Some(destroy) = table.destroy {
                    // SAFETY: as above; this is the last call.
                    unsafe { destroy(self.handle, instance) };
                }
                Ok(())
            }
        }
    }

    fn plan(&mut self) -> Answer {
        let (node, spec) = (self.node, self.node.spec());
        let (path, wanted) = spec.component.as_ref().ok_or(abi::FAILED)?;
        let refuse = |reason: &str| node.fail(Problem::config(format!("{}: {reason}", path.display())));
        let library = *node.shared.libraries[path].as_ref().map_err(|reason| refuse(reason))?;
        let mut components = library.description.components.iter();
        let position = components.position(|known| (known.role, &known.type_name) == (wanted.role, &wanted.type_name));
        let (position, plan) = position.zip(library.table.plan).expect("the graph was checked against this library");
        node.facts().validates_fully = !library.is_rust || node.shared.settings.validate_fully;

        let mut instance = ptr::null_mut();
        // SAFETY: the handle outlives the instance, and the position is one of the library's description.
        let code = unsafe { plan(self.handle, position as u32, &raw mut instance) };
        self.planned = (code == abi::OK).then_some((library, instance));
        if code == abi::DEFERRED && node.facts().may_defer {
            node.facts().planned_outputs.clear();
            return Err(code);
        }
        self.judge(Step::Plan, code)?;
        if let Some(&queue) = spec.outputs.iter().find(|&&queue| node.shared.queue_schema(queue).is_none()) {
            let port = spec.output_name(node.shared.graph.queues[queue].from_port);
            return Err(node.fault(format!("gave no schema for output {port}")));
        }
        let stages = node.shared.parts.get().is_some() && node.facts().splitting == Some(Splitting::Stages);
        if stages && library.splitting().and_then(|it| it.split.and(it.stage).and(it.publish).and(it.discard)).is_none()
        {
            return Err(node.fault("said that it stages, and lacks a step of the splitting extension"));
        }
        node.facts().is_planned = true;
        Ok(())
    }

    /// Trusts the host's own record over the status, since a plug-in may ignore a failed call or forget to give a reason.
    fn judge(&self, step: Step, code: Code) -> Answer {
        if self.node.facts().has_failed {
            return Err(abi::FAILED);
        }
        self.node.check_cancelled()?;
        match code {
            abi::OK => Ok(()),
            abi::CLOSED if step == Step::Run && self.node.is_unwanted() => Ok(()),
            _ => Err(self.node.fault(format!("returned status {code} from {step} and gave no reason"))),
        }
    }

    fn run(&self, call: impl FnOnce() -> Code) -> Answer {
        let (node, started) = (self.node, Instant::now());
        node.facts().started = Some(started);
        let code = call();
        let flushed = node.flush_rejects();
        let outcome = self.judge(Step::Run, code).and(flushed).and_then(|()| self.check_inputs_were_read());
        let outcome = outcome.and_then(|()| node.judge_rejects());
        let mut facts = node.facts();
        facts.ran_for = Some(started.elapsed());
        facts.status = match outcome {
            Ok(()) => Status::Succeeded,
            Err(_) if facts.has_failed => Status::Failed,
            Err(_) => Status::Cancelled,
        };
        drop(facts);
        node.end_queues(outcome.is_ok());
        outcome
    }

    fn check_inputs_were_read(&self) -> Answer {
        let (node, spec) = (self.node, self.node.spec());
        let mut inputs = spec.inputs.iter().map(|&queue| &node.shared.queues[queue]);
        if spec.role == Role::Writer && !inputs.all(|queue| queue.has_ended()) {
            return Err(node.fault("returned before the end of its input, so rows would be lost"));
        }
        if !node.is_unwanted() && inputs.any(|queue| queue.is_open()) {
            node.facts().passes_on_part = true;
            node.shared.mark_incomplete(node.index, &format!("`{}` stopped before the end of its input", spec.id));
        }
        Ok(())
    }
}
