//! The graph of a task or a job as SVG, Graphviz or Mermaid text.

mod layout;
mod picture;
mod svg;

use std::fmt::Write;

use picture::Node;
pub use picture::Picture;

use crate::arguments::GraphFormat;

pub fn draw(graph: &Picture, format: GraphFormat) -> String {
    match format {
        GraphFormat::Svg => svg::draw(graph),
        GraphFormat::Dot => dot(graph),
        GraphFormat::Mermaid => mermaid(graph),
    }
}

/// Writes each node, inside the two lines that `frame` gives for its phase if there are several.
fn write_nodes(
    graph: &Picture,
    text: &mut String,
    frame: impl Fn(i64) -> [String; 2],
    line: impl Fn(usize, &Node) -> String,
) {
    let phases = graph.phases();
    for &phase in &phases {
        let [open, close] = if phases.len() > 1 { frame(phase) } else { Default::default() };
        let nodes = graph.nodes.iter().enumerate().filter(|(_, node)| node.phase == phase);
        let _ = write!(text, "{open}{}{close}", nodes.map(|(position, node)| line(position, node)).collect::<String>());
    }
}

fn dot(graph: &Picture) -> String {
    let escape = |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"");
    let mut text = format!("digraph \"{}\" {{\n  node [shape=box, style=\"rounded,filled\"];\n", escape(&graph.name));
    let frame = |phase| [format!("  subgraph cluster_{phase} {{\n  label=\"phase {phase}\";\n"), "  }\n".into()];
    write_nodes(graph, &mut text, frame, |_, node| {
        let (id, caption) = (escape(&node.id), escape(&node.caption));
        format!("  \"{id}\" [label=\"{id}\\n{caption}\", fillcolor=\"{}\"];\n", node.colour)
    });
    for arrow in &graph.arrows {
        let [from, to] = [arrow.from, arrow.to].map(|node| escape(&graph.nodes[node].id));
        let _ = writeln!(text, "  \"{from}\" -> \"{to}\" [label=\"{}\"];", escape(&arrow.label));
    }
    text + "}\n"
}

fn mermaid(graph: &Picture) -> String {
    let escape = |text: &str| -> String {
        let is_plain = |character: char| character.is_alphanumeric() || " -_.".contains(character);
        text.chars()
            .map(|character| if is_plain(character) { character.into() } else { format!("#{};", character as u32) })
            .collect()
    };
    let mut text = "flowchart TD\n".to_owned();
    let frame = |phase| [format!("  subgraph phase{phase} [\"phase {phase}\"]\n"), "  end\n".into()];
    write_nodes(graph, &mut text, frame, |position, node| {
        format!("  n{position}[\"{}<br/>{}\"]\n", escape(&node.id), escape(&node.caption))
    });
    for arrow in &graph.arrows {
        let label = Some(&arrow.label).filter(|label| !label.is_empty());
        let label = label.map(|label| format!("|\"{}\"|", escape(label))).unwrap_or_default();
        let _ = writeln!(text, "  n{} -->{label} n{}", arrow.from, arrow.to);
    }
    text
}
