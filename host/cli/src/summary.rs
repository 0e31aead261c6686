//! The closing table of a run.

use std::fmt::Write;

use bytesize::ByteSize;
use flowgate_engine::report::{NodeReport, PortReport};
use flowgate_engine::{Report, Status};
use indicatif::HumanCount;

use crate::table;

const MOST_TARGETS_LISTED: usize = 8;

pub fn render(report: &Report) -> String {
    let mut rows = vec![table::header(&["node", "type", "status", "in", "out", "rejected", "busy", "ports"])];
    let mut nodes: Vec<_> = report.nodes.iter().collect();
    nodes.sort_by_key(|node| node.phase);
    rows.extend(nodes.iter().map(|node| {
        let [rows_in, rows_out, rejected] = [node.rows_in, node.rows_out, node.rows_rejected].map(count);
        let (id, type_name, busy) = (node.id.clone(), node.type_name.clone(), seconds(node.busy_seconds));
        vec![id, type_name, node.status.to_string(), rows_in, rows_out, rejected, busy, ports(node)]
    }));
    let mut text = table::render(&rows, |column| (3..=6).contains(&column)) + "\n";

    for node in nodes.iter().filter(|node| !node.counters.is_empty()) {
        let counters: Vec<_> =
            node.counters.iter().map(|(name, amount)| format!("{name} {}", count(*amount))).collect();
        let _ = writeln!(text, "{}: {}", node.id, counters.join(", "));
    }
    for phase in &report.phases {
        let (time, memory) = (seconds(phase.seconds), ByteSize(phase.peak_memory_bytes));
        let bottleneck = phase.bottleneck.as_ref().map(|id| format!("; bottleneck: {id}")).unwrap_or_default();
        let _ = match phase.status {
            Status::Skipped => writeln!(text, "phase {}: skipped", phase.number),
            _ => writeln!(text, "phase {}: {time}, peak memory {memory}{bottleneck}", phase.number),
        };
    }
    let committed = commits(&report.committed, report.dry_run);
    text + &format!("{} {} in {}; {committed}", report.task, report.status, seconds(report.seconds))
}

pub fn commits(targets: &[String], is_dry_run: bool) -> String {
    match targets.split_at_checked(MOST_TARGETS_LISTED) {
        _ if is_dry_run => "dry run, nothing committed".into(),
        _ if targets.is_empty() => "nothing committed".into(),
        Some((first, rest @ [_, ..])) => format!("committed {} and {} more", first.join(", "), rest.len()),
        _ => format!("committed {}", targets.join(", ")),
    }
}

/// The rows at each port, unless the totals say it all.
fn ports(node: &NodeReport) -> String {
    let describe = |side: &'static str| {
        move |PortReport { port, rows, dropped, .. }: &PortReport| {
            let side = if port.parse::<u32>().is_ok() { side } else { "" };
            format!("{side}{port}: {}{}", count(*rows), if *dropped { " dropped" } else { "" })
        }
    };
    let inputs = node.inputs.iter().filter(|_| node.inputs.len() > 1).map(describe("in "));
    let outputs = node.outputs.iter().filter(|port| node.outputs.len() > 1 || port.dropped).map(describe("out "));
    inputs.chain(outputs).collect::<Vec<_>>().join("; ")
}

pub fn count(rows: u64) -> String {
    HumanCount(rows).to_string()
}

fn seconds(seconds: f64) -> String {
    format!("{seconds:.2} s")
}
