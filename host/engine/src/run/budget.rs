//! Divides a run's memory and cores among the queues and nodes of one phase.

use super::queue::Load;
use super::shared::Shared;

const QUEUE_BYTES: u64 = 4 << 20;
/// Shared by many queues, so that a batch is still in the processor's cache when it reaches the end of a long graph.
const PHASE_QUEUE_BYTES: u64 = 16 << 20;
const QUEUE_ROWS: u64 = 1 << 20;
/// What a streaming node gets when others in its phase hold rows.
const STREAMING_BYTES: u64 = 24 << 20;

pub(super) fn divide(shared: &Shared, phase: &[usize]) {
    let mut memory = shared.settings.memory;
    let queues: Vec<_> = phase.iter().flat_map(|&node| &shared.graph.nodes[node].inputs).copied().collect();
    let most_a_queue = memory / 4 / queues.len().max(1) as u64;
    let usual = QUEUE_BYTES.min(PHASE_QUEUE_BYTES / queues.len().max(1) as u64);
    for queue in queues {
        let spec = &shared.graph.queues[queue];
        let bytes = spec.max_bytes.unwrap_or(usual).min(most_a_queue);
        shared.queues[queue].set_limit(Load { rows: spec.capacity.unwrap_or(QUEUE_ROWS), bytes });
        memory -= bytes;
    }

    let count =
        |has: fn(&super::node::Facts) -> bool| phase.iter().filter(|&&node| has(&shared.nodes[node].facts())).count();
    let (holders, parallel) = (count(|facts| facts.holds_rows) as u64, count(|facts| facts.is_parallel));
    let streamers = phase.len() as u64 - holders;
    let streaming = match holders {
        0 => memory / streamers.max(1),
        _ => STREAMING_BYTES.min(memory / 3 / streamers.max(1)),
    };
    let holding = (memory - streaming * streamers) / holders.max(1);
    // Nodes of a pipeline are seldom busy together, so the cores are promised twice over.
    let threads = (2 * shared.settings.threads).div_ceil(parallel.max(1)).min(shared.settings.threads);
    for &node in phase {
        let mut facts = shared.nodes[node].facts();
        facts.memory = if facts.holds_rows { holding } else { streaming };
        facts.threads = if facts.is_parallel { threads } else { 1 };
    }
}
