//! Draws a [`Layout`] as SVG.

use std::collections::BTreeMap;
use std::fmt::Write;

use quick_xml::escape::escape;

use super::Picture;
use super::layout::{Layout, arrange};

const MARGIN: f64 = 60.0;
const NODE_HEIGHT: f64 = 44.0;
const ROW_GAP: f64 = 60.0;
const ROW_HEIGHT: f64 = NODE_HEIGHT + ROW_GAP;

pub fn draw(graph: &Picture) -> String {
    let layout = arrange(graph);
    let (width, height) = (layout.width + 2.0 * MARGIN, layout.rows as f64 * ROW_HEIGHT);
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="{} 0 {width} {height}" font-family="sans-serif" font-size="12" text-anchor="middle">
<title>{}</title>
<marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" markerHeight="8" orient="auto"><path d="M0 0L8 4L0 8z" fill="#555"/></marker>
<rect x="{0}" width="{width}" height="{height}" fill="white"/>
"##,
        -MARGIN,
        escape(&graph.name)
    );
    for &(phase, row) in layout.phases.iter().filter(|_| layout.phases.len() > 1) {
        let (x, y) = (-MARGIN, row as f64 * ROW_HEIGHT);
        let _ = writeln!(svg, r##"<path d="M{x} {y}h{width}" stroke="#bbb" stroke-dasharray="4"/>"##);
        let _ = writeln!(
            svg,
            r##"<text x="{}" y="{}" text-anchor="start" fill="#777">phase {phase}</text>"##,
            x + 6.0,
            y + 16.0
        );
    }
    // Arrows that take the same route share one line and one label.
    let mut labels: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (arrow, route) in graph.arrows.iter().zip(&layout.routes) {
        labels.entry(route).or_default().push(arrow.label.as_str());
    }
    labels.iter().for_each(|(route, labels)| draw_arrow(&layout, route, &labels.join(", "), &mut svg));
    for (node, slot) in graph.nodes.iter().zip(&layout.slots) {
        let (x, y, width, fill) = (slot.centre, top(slot.row), slot.width, node.colour);
        let left = x - width / 2.0;
        let _ = writeln!(
            svg,
            r##"<rect x="{left}" y="{y}" width="{width}" height="{NODE_HEIGHT}" rx="6" fill="{fill}" stroke="#555"/>
<text x="{x}" y="{}" font-size="13" font-weight="bold">{}</text><text x="{x}" y="{}" fill="#444">{}</text>"##,
            y + 19.0,
            escape(&node.id),
            y + 35.0,
            escape(&node.caption)
        );
    }
    svg + "</svg>\n"
}

fn top(row: usize) -> f64 {
    row as f64 * ROW_HEIGHT + ROW_GAP / 2.0
}

fn draw_arrow(layout: &Layout, route: &[usize], label: &str, svg: &mut String) {
    let mut path = String::new();
    for (position, step) in route.windows(2).enumerate() {
        let (from, to) = (&layout.slots[step[0]], &layout.slots[step[1]]);
        let (start, end) = (top(from.row) + NODE_HEIGHT, top(to.row));
        let (verb, middle) = (if position == 0 { 'M' } else { 'L' }, (start + end) / 2.0);
        let _ = write!(path, "{verb}{0} {start}C{0} {middle} {1} {middle} {1} {end}", from.centre, to.centre);
    }
    let _ = writeln!(svg, r##"<path d="{path}" fill="none" stroke="#555" marker-end="url(#arrow)"/>"##);
    if let [.., from, to] = *route
        && !label.is_empty()
    {
        let (x, y) =
            ((layout.slots[from].centre + layout.slots[to].centre) / 2.0, top(layout.slots[to].row) - ROW_GAP / 2.0);
        let halo = r#"stroke="white" stroke-width="5" paint-order="stroke""#;
        let _ = writeln!(svg, r#"<text x="{x}" y="{}" {halo}>{}</text>"#, y + 4.0, escape(label));
    }
}
