//! Cutting a text file into ranges of whole records, and reading one of them.

use std::fs::File;
use std::io::{BufRead, BufReader};

use encoding_rs::Encoding;
use flowgate_files::{Cut, Range};

use super::blocks::Limits;
use super::{Blocks, Fault, Reading, TextFile};
use crate::encoding::Bytes;

impl Reading {
    /// The cuts for [`flowgate_files::Source::split`], in a file that has been opened up to its records. `raw` is the
    /// same file once more, and `whole` gives the length of the whole records at the start of a text.
    ///
    /// Only a scan from the start can tell a line break inside quotes from the end of a record.
    pub fn cuts(
        &self,
        (mut file, encoding): (TextFile, &'static Encoding),
        raw: File,
        offsets: &[u64],
        whole: impl Fn(&[u8]) -> usize,
    ) -> Vec<Cut> {
        let has_records = file.blocks.sample(1, &whole).is_ok_and(|(sample, _)| !sample.is_empty());
        let mut raw = RawLines::new(raw, self.limits);
        // In other encodings, the bytes of a line break may be part of a character.
        if !encoding.is_ascii_compatible() || !has_records || raw.advance_to(file.line).is_err() {
            return Vec::new();
        }
        let mut cuts = vec![raw.cut];
        let mut is_over = false;
        for &offset in offsets {
            while raw.cut.position < offset && !is_over {
                let window = (offset - raw.cut.position).min(self.limits.block_bytes as u64) as usize;
                // A fault is left for the attempt that meets it.
                let length = file.blocks.sample(window, &whole).ok().filter(|(_, is_all)| !is_all).map(|it| it.0.len());
                length.into_iter().for_each(|length| file.pass_over(length));
                is_over = length.is_none() || raw.advance_to(file.line).is_err();
            }
            cuts.push(raw.cut);
        }
        cuts
    }

    /// Has an opened file go on with a range, instead of with all its records.
    pub fn narrow<'a>(&self, file: &mut TextFile<'a>, range: Range, bytes: Bytes<'a>) {
        let skip_last = if range.end.is_none() { self.limits.skip_last } else { 0 };
        (file.blocks, file.line) = (Blocks::new(bytes, Limits { skip_last, ..self.limits }), range.start.line);
        if !range.is_first {
            file.header.clear();
        }
    }
}

/// Finds where lines start in the bytes of a file, which decoding would move.
struct RawLines {
    blocks: Blocks<'static>,
    cut: Cut,
}

impl RawLines {
    fn new(file: File, limits: Limits) -> Self {
        let mut bytes = BufReader::new(file);
        let mark = bytes.fill_buf().ok().and_then(Encoding::for_bom).map_or(0, |(_, length)| length);
        bytes.consume(mark);
        Self { blocks: Blocks::new(Box::new(bytes), limits), cut: Cut { position: mark as u64, line: 1 } }
    }

    fn advance_to(&mut self, line: u64) -> Result<(), Fault> {
        let mut cut = self.cut;
        while cut.line < line {
            let (text, count) = self.blocks.next_lines((line - cut.line) as usize)?;
            if count == 0 {
                return Err(Fault::At { line: cut.line, message: "the file has changed".into() });
            }
            cut = Cut { position: cut.position + text.len() as u64, line: cut.line + count as u64 };
        }
        self.cut = cut;
        Ok(())
    }
}
