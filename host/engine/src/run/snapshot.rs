//! Turns the state of a run into its report.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use flowgate_plugin_api::abi::FIRST_NAMED_PORT;
use flowgate_plugin_api::description::Role;
use flowgate_plugin_api::schema::type_name;

use flowgate_platform::process;

use super::lock;
use super::shared::Shared;
use crate::graph::REJECTED;
use crate::report::{FieldReport, NodeReport, PhaseReport, PortReport, QueueReport};
use crate::{Report, Status, secrets};

/// Keeps what only the supervisor knows: times, memory and commits.
pub(super) struct Recorder {
    shared: Arc<Shared>,
    base: Report,
    started: Instant,
    current: Option<CurrentPhase>,
    pub committed: Vec<String>,
}

struct CurrentPhase {
    position: usize,
    started: Instant,
    earlier_peak: u64,
}

impl Recorder {
    pub fn new(shared: Arc<Shared>) -> Self {
        let phases = shared.graph.phases().into_iter().map(|number| PhaseReport { number, ..Default::default() });
        let (phases, dry_run) = (phases.collect(), shared.settings.dry_run);
        let base = Report { phases, dry_run, ..Report::starting(&shared.graph.name) };
        Self { shared, base, started: Instant::now(), current: None, committed: Vec::new() }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn begin_phase(&mut self, position: usize) {
        self.base.phases[position].status = Status::Running;
        self.current =
            Some(CurrentPhase { position, started: Instant::now(), earlier_peak: process::resident_memory()[1] });
    }

    /// A phase that did not succeed takes the status of the run, when that ends.
    pub fn end_phase(&mut self, succeeded: bool, is_repeatable: bool) {
        self.sample_memory();
        if let Some(current) = self.current.take().filter(|_| succeeded) {
            self.base.phases[current.position].status = Status::Succeeded;
            self.base.phases[current.position].repeatable = is_repeatable;
        }
    }

    /// The kernel's high-water mark is exact, but says something of this phase only if it has risen in it.
    pub fn sample_memory(&mut self) {
        let Some(current) = &self.current else { return };
        let (phase, [now, peak]) = (&mut self.base.phases[current.position], process::resident_memory());
        phase.peak_memory_bytes = phase.peak_memory_bytes.max(if peak > current.earlier_peak { peak } else { now });
        phase.seconds = current.started.elapsed().as_secs_f64();
    }

    pub fn report(&self) -> Report {
        let shared = &self.shared;
        let mut listed = HashSet::new();
        let committed = self.committed.iter().filter(|&target| listed.insert(target));
        let nodes: Vec<_> = (0..shared.nodes.len()).map(|node| node_report(shared, node)).collect();
        let with_bottleneck =
            |phase: &PhaseReport| PhaseReport { bottleneck: bottleneck(shared, &nodes, phase.number), ..phase.clone() };
        Report {
            seconds: self.elapsed().as_secs_f64(),
            warnings: lock(&shared.warnings).clone(),
            committed: committed.map(|target| secrets::redact(target)).collect(),
            phases: self.base.phases.iter().map(with_bottleneck).collect(),
            nodes,
            queues: (0..shared.queues.len()).map(|queue| queue_report(shared, queue)).collect(),
            ..self.base.clone()
        }
    }
}

fn bottleneck(shared: &Shared, reports: &[NodeReport], phase: i64) -> Option<String> {
    let started =
        reports.iter().zip(&shared.nodes).filter(|(node, _)| node.phase == phase && node.status != Status::Skipped);
    let times = started
        .map(|(report, node)| (report, report.busy_seconds + node.facts().paused_by_rate.elapsed().as_secs_f64()));
    let (slowest, _) = times.clone().max_by(|a, b| a.1.total_cmp(&b.1))?;
    (times.count() > 1).then(|| slowest.id.clone())
}

fn node_report(shared: &Shared, node: usize) -> NodeReport {
    let (spec, facts) = (&shared.graph.nodes[node], shared.nodes[node].facts());
    let inputs = spec.inputs.iter().map(|&queue| PortReport {
        port: spec.input_name(shared.graph.queues[queue].to_port),
        rows: shared.queues[queue].rows_taken(),
        dropped: false,
    });
    let inputs: Vec<_> = inputs.collect();
    let (mut outputs, mut passed_on) = (Vec::new(), 0);
    for (port, name) in spec.output_ports() {
        let rows =
            if port == REJECTED { facts.rows_rejected } else { facts.rows_pushed.get(&port).copied().unwrap_or(0) };
        let dropped = spec.outputs.iter().all(|&queue| shared.graph.queues[queue].from_port != port);
        passed_on += if port < FIRST_NAMED_PORT || (port != REJECTED && !dropped) { rows } else { 0 };
        outputs.extend((port == 0 || rows > 0 || !dropped).then_some(PortReport { port: name, rows, dropped }));
    }
    let taken: u64 = inputs.iter().map(|input| input.rows).sum();
    let (rows_in, rows_out) = match spec.role {
        Role::Reader => (passed_on + facts.rows_rejected, passed_on),
        Role::Transformer => (taken, passed_on),
        Role::Writer => (taken, taken.saturating_sub(facts.rows_rejected)),
    };
    NodeReport {
        id: spec.id.clone(),
        role: spec.role,
        type_name: spec.type_name.clone(),
        library: spec.component.as_ref().map(|(path, _)| path.clone()),
        phase: spec.phase,
        status: facts.status,
        rows_in,
        rows_out,
        rows_rejected: facts.rows_rejected,
        inputs,
        outputs,
        busy_seconds: facts.busy_for().as_secs_f64(),
        waiting_for_input_seconds: facts.waited_for_input.elapsed().as_secs_f64(),
        waiting_for_output_seconds: facts.waited_for_output.elapsed().as_secs_f64(),
        share_done: facts.share_done,
        incomplete: facts.incomplete.clone(),
        counters: facts.counters.clone(),
        rejects: facts.reject_sample.clone(),
    }
}

fn queue_report(shared: &Shared, queue: usize) -> QueueReport {
    let spec = &shared.graph.queues[queue];
    let (from, to) = (&shared.graph.nodes[spec.from], &shared.graph.nodes[spec.to]);
    let end = |id: &str, port: String| if port == "0" { id.into() } else { format!("{id}:{port}") };
    let fields = shared.queue_schema(queue).map(|schema| {
        let fields = schema.fields().iter().map(|field| FieldReport {
            name: secrets::redact(field.name()),
            type_name: type_name(field.data_type()),
            nullable: field.is_nullable(),
        });
        fields.collect()
    });
    QueueReport {
        from: end(&from.id, from.output_name(spec.from_port)),
        to: end(&to.id, to.input_name(spec.to_port)),
        fields,
        rows: shared.queues[queue].rows_taken(),
        spilled_bytes: shared.queues[queue].spilled_bytes(),
    }
}
