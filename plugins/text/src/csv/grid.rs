//! The finished text of a block of cells, gathered by column and then put together by row.

use std::collections::BTreeMap;

use flowgate_values::{BLOCK_ROWS, Spans, with_widest_vectors};

use crate::write::Flaw;

/// Cells up to this long are copied as one piece of this size, which needs no call.
const SHORT_CELL: usize = 48;

#[derive(Default)]
pub struct Grid {
    /// The text of the cells, in any order.
    pub text: Vec<u8>,
    pub columns: Vec<Spans>,
    /// The first flaw of each row that has one.
    pub flaws: BTreeMap<usize, Flaw>,
    lines: Vec<u8>,
    /// Where each line starts, and the last one ends.
    line_starts: Vec<usize>,
}

impl Grid {
    pub fn begin(&mut self, columns: usize) {
        self.text.clear();
        self.flaws.clear();
        self.columns.resize_with(columns, Spans::default);
    }

    /// Makes the lines of the first `rows` rows. `endings` has what follows each column, which is never empty.
    pub fn join(&mut self, rows: usize, endings: &[Vec<u8>]) {
        assert!(u32::try_from(self.text.len()).is_ok(), "{BLOCK_ROWS} rows hold more than 4 GiB");
        self.text.extend_from_slice(&[0; SHORT_CELL]);
        let size = |(spans, ending): (&Spans, &Vec<u8>)| {
            spans.lengths[..rows].iter().sum::<u32>() as usize + rows * ending.len()
        };
        let needed = self.columns.iter().zip(endings).map(size).sum::<usize>() + SHORT_CELL;
        self.lines.resize(needed.max(self.lines.len()), 0);
        self.line_starts.clear();
        self.line_starts.push(0);
        with_widest_vectors(
            #[inline(always)]
            || self.copy_cells(rows, endings),
        );
    }

    #[inline(always)]
    fn copy_cells(&mut self, rows: usize, endings: &[Vec<u8>]) {
        let (text, lines, mut at) = (&self.text[..], &mut self.lines[..], 0);
        for row in 0..rows.min(BLOCK_ROWS) {
            for (spans, ending) in self.columns.iter().zip(endings) {
                let (start, length) = (spans.starts[row] as usize, spans.lengths[row] as usize);
                if length < SHORT_CELL
                    && let [ending] = ending[..]
                {
                    let cell = &mut lines[at..at + SHORT_CELL];
                    cell.copy_from_slice(&text[start..start + SHORT_CELL]);
                    cell[length] = ending;
                    at += length + 1;
                } else {
                    at += copy_long(&text[start..start + length], ending, &mut lines[at..]);
                }
            }
            self.line_starts.push(at);
        }
    }

    #[inline]
    pub fn line(&self, row: usize) -> Result<&[u8], Flaw> {
        self.flaws.get(&row).cloned().map_or(Ok(&self.lines[self.line_starts[row]..self.line_starts[row + 1]]), Err)
    }
}

#[cold]
fn copy_long(cell: &[u8], ending: &[u8], line: &mut [u8]) -> usize {
    line[..cell.len()].copy_from_slice(cell);
    line[cell.len()..][..ending.len()].copy_from_slice(ending);
    cell.len() + ending.len()
}
