//! Queues: valid graphs end, whatever their shape, and conserve rows.

use std::fmt::Write;

use flowgate_tests::seeded;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::support::{assert_nothing_left, sandbox};

/// An output, with the rows that it must give.
#[derive(Clone)]
struct Stream {
    port: String,
    phase: u32,
    rows: u64,
    queues: usize,
}

#[derive(Default)]
struct Builder {
    xml: String,
    streams: Vec<Stream>,
}

impl Builder {
    fn add(&mut self, id: &str, element: &str, inputs: &[usize], is_later: bool) -> u32 {
        let phase = inputs.iter().map(|&input| self.streams[input].phase).max().unwrap_or(0) + u32::from(is_later);
        let _ = writeln!(self.xml, r#"<phase number="{phase}"><{element} id="{id}"/></phase>"#);
        for (port, &input) in inputs.iter().enumerate() {
            self.streams[input].queues += 1;
            let _ = writeln!(self.xml, r#"<queue from="{}" to="{id}:{port}" capacity="1"/>"#, self.streams[input].port);
        }
        phase
    }

    fn transformer(&mut self, id: &str, kind: u8, picks: &[Index], is_later: bool) {
        let free: Vec<_> = (0..self.streams.len()).filter(|&stream| self.streams[stream].queues < 4).collect();
        let inputs: Vec<_> = picks.iter().take(if kind < 3 { 3 } else { 1 }).map(|pick| *pick.get(&free)).collect();
        let total: u64 = inputs.iter().map(|&input| self.streams[input].rows).sum();
        let (type_and_options, outputs) = match kind {
            0 | 1 => (r#"type="concatenate""#, vec![total]),
            2 => (r#"type="gather""#, vec![total]),
            3 => (r#"type="copy""#, vec![total, total]),
            4 => (r#"type="partition""#, vec![total.div_ceil(2), total / 2]),
            _ => (r#"type="limit" rows="20000""#, vec![total.min(20_000)]),
        };
        let phase = self.add(id, &format!("transformer {type_and_options}"), &inputs, is_later);
        let streams = outputs.into_iter().enumerate().map(|(port, rows)| Stream {
            port: format!("{id}:{port}"),
            phase,
            rows,
            queues: 0,
        });
        self.streams.extend(streams);
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn random_graphs_with_tiny_queues_end_and_conserve_rows(
        counts in prop::collection::vec(prop_oneof![1 => Just(0u64), 6 => 1..600_000u64], 1..3),
        nodes in prop::collection::vec((0..6u8, prop::collection::vec(any::<Index>(), 2..4), prop::bool::weighted(0.1)), 1..9),
    ) {
        let mut graph = Builder::default();
        for (number, rows) in counts.into_iter().enumerate() {
            graph.add(&format!("r{number}"), &format!(r#"reader type="generate" count="{rows}""#), &[], false);
            graph.streams.push(Stream { port: format!("r{number}"), phase: 0, rows, queues: 0 });
        }
        for (number, (kind, picks, is_later)) in nodes.iter().enumerate() {
            graph.transformer(&format!("t{number}"), *kind, picks, *is_later);
        }
        let ends: Vec<_> = (0..graph.streams.len()).filter(|&stream| graph.streams[stream].queues == 0).collect();
        for &end in &ends {
            graph.add(&format!("w{end}"), r#"writer type="trash""#, &[end], false);
        }

        let sandbox = sandbox();
        let outcome = sandbox.run_with(&format!("<task>{}</task>", graph.xml), &["--timeout", "2m"]).succeeds();
        for end in ends {
            prop_assert_eq!(outcome.counts(&format!("w{end}"))[0], graph.streams[end].rows, "{}", graph.xml);
        }
        assert_nothing_left(&sandbox);
    }
}

#[test]
fn a_fork_that_rejoins_spills_only_where_it_must_and_keeps_the_order() {
    let sandbox = sandbox();
    let task = r#"<task>
        <reader id="in" type="generate" count="300000"/>
        <transformer id="twice" type="concatenate"/>
        <writer id="out" type="csv" from="twice" path="out.csv"/>
        <queue from="in" to="twice:0" capacity="10"/>
        <queue from="in" to="twice:1" max-bytes="1KiB"/>
      </task>"#;
    let outcome = sandbox.run(task).succeeds();
    let queues = outcome.report["queues"].as_array().unwrap();
    let spilled: Vec<_> = queues.iter().filter(|queue| queue["spilled_bytes"] != 0).map(|queue| &queue["to"]).collect();
    assert_eq!(spilled, ["twice:1"]);
    let once: String = (0..300_000).map(|n| format!("{n}\n")).collect();
    assert!(sandbox.read("out.csv") == format!("n\n{once}{once}"));
}

#[test]
fn the_bottleneck_is_the_node_that_the_others_wait_for() {
    let outcome = sandbox()
        .run(
            r#"<task>
  <reader id="quick" type="generate" count="10"/>
  <reader id="slow" type="generate" count="20" rate="10"/>
  <transformer id="both" type="concatenate" from="quick, slow"/>
  <writer id="out" type="trash" from="both"/>
</task>"#,
        )
        .exits(0, &["bottleneck: slow"]);
    assert_eq!(outcome.report["phases"][0]["bottleneck"], "slow");
}
