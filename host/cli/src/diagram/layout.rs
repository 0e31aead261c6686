//! Arranges a graph in rows, top down, with each phase below the one before.

use unicode_width::UnicodeWidthStr;

use super::Picture;

const CHARACTER_WIDTH: f64 = 8.5;
const LEAST_NODE_WIDTH: f64 = 100.0;
const GAP: f64 = 30.0;

/// A node, or the point at which a long arrow crosses a row.
pub struct Slot {
    pub row: usize,
    pub centre: f64,
    pub width: f64,
}

pub struct Layout {
    /// The graph's nodes come first, in their order.
    pub slots: Vec<Slot>,
    /// For each arrow, the slots that it passes, both ends included.
    pub routes: Vec<Vec<usize>>,
    /// Each phase's number and first row.
    pub phases: Vec<(i64, usize)>,
    pub rows: usize,
    pub width: f64,
}

pub fn arrange(graph: &Picture) -> Layout {
    let slots = graph.nodes.iter().map(|node| {
        let characters = node.id.width().max(node.caption.width()) + 3;
        Slot { row: 0, centre: 0.0, width: LEAST_NODE_WIDTH.max(characters as f64 * CHARACTER_WIDTH) }
    });
    let mut layout = Layout { slots: slots.collect(), routes: Vec::new(), phases: Vec::new(), rows: 0, width: 0.0 };
    layout.assign_rows(graph);
    for arrow in &graph.arrows {
        let first_added = layout.slots.len();
        let crossed = layout.slots[arrow.from].row + 1..layout.slots[arrow.to].row;
        layout.slots.extend(crossed.map(|row| Slot { row, centre: 0.0, width: 0.0 }));
        layout.routes.push([arrow.from].into_iter().chain(first_added..layout.slots.len()).chain([arrow.to]).collect());
    }
    layout.place();
    layout
}

impl Layout {
    fn assign_rows(&mut self, graph: &Picture) {
        for phase in graph.phases() {
            let first_row = self.rows;
            self.phases.push((phase, first_row));
            for &node in graph.order.iter().filter(|&&node| graph.nodes[node].phase == phase) {
                let below_feeders =
                    graph.arrows.iter().filter(|arrow| arrow.to == node).map(|arrow| self.slots[arrow.from].row + 1);
                self.slots[node].row = below_feeders.fold(first_row, usize::max);
                self.rows = self.rows.max(self.slots[node].row + 1);
            }
        }
    }

    /// Centres each row, ordered by the mean position of what feeds each slot, which keeps crossings few.
    fn place(&mut self) {
        let (mut rows, mut feeders) = (vec![Vec::new(); self.rows], vec![Vec::new(); self.slots.len()]);
        self.slots.iter().enumerate().for_each(|(position, slot)| rows[slot.row].push(position));
        self.routes.iter().flat_map(|route| route.windows(2)).for_each(|step| feeders[step[1]].push(step[0]));
        let widths: Vec<f64> =
            rows.iter().map(|row| row.iter().map(|&slot| self.slots[slot].width + GAP).sum()).collect();
        self.width = widths.iter().copied().fold(0.0, f64::max);
        for (mut row, width) in rows.into_iter().zip(widths) {
            let pull = |slot: usize| {
                feeders[slot].iter().map(|&feeder| self.slots[feeder].centre).sum::<f64>()
                    / feeders[slot].len().max(1) as f64
            };
            row.sort_by(|&one, &other| pull(one).total_cmp(&pull(other)));
            let mut left = (self.width - width) / 2.0;
            for slot in row {
                let slot = &mut self.slots[slot];
                slot.centre = left + (slot.width + GAP) / 2.0;
                left += slot.width + GAP;
            }
        }
    }
}
