//! Fills a table from the records of a block.

use flowgate_plugin_api::Result;
use flowgate_values::{BLOCK_ROWS, Lanes, quoted};

use crate::filler::Filler;
use crate::{Columns, Index, Parsed, Record, Syntax, Table, count_line_breaks};

const USUAL_NULL_MARKERS: [&str; 8] = ["\\N", "NULL", "None", "NA", "N/A", "#N/A", "NaN", "-"];

/// What becomes of a record that has only delimiters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EmptyRows {
    Keep,
    /// Keeps it, and says where the first is in [`Parsed::first_empty_row`].
    Report,
    Skip,
}

/// How the records of one file become rows.
#[derive(Clone)]
pub struct RecordParser {
    pub syntax: Syntax,
    pub table: Table,
    /// How many fields a record has.
    pub width: usize,
    /// For each field of the table, its place in a record. With none it takes its default.
    pub places: Vec<Option<usize>>,
    /// The unquoted text that stands for null.
    pub null: String,
    pub empty_rows: EmptyRows,
}

/// The records of a block that have the right number of fields.
struct Rows<'a> {
    text: &'a str,
    index: &'a Index,
    /// [`Record::before`] of each.
    before: Vec<u32>,
}

impl RecordParser {
    /// For records that hold the table's fields in its order.
    pub fn positional(syntax: Syntax, table: Table, null: &str) -> Self {
        let width = table.schema().fields().len();
        Self {
            syntax,
            table,
            width,
            places: (0..width).map(Some).collect(),
            null: null.into(),
            empty_rows: EmptyRows::Keep,
        }
    }

    /// Parses `text`, which [`Syntax::split`] has put into `index`.
    pub fn parse(&self, text: &str, index: &Index) -> Result<Parsed> {
        let mut columns = self.table.columns();
        let rows = self.rows(text, index, &mut columns);
        self.reserve(&rows, &mut columns);
        let mut filler = Filler { parser: self, text, index, columns, scratch: String::new(), lanes: Lanes::default() };
        // Each column is filled from a block of rows before the next, so that their text stays in the fastest cache.
        for before in rows.before.chunks(BLOCK_ROWS) {
            (0..self.places.len()).for_each(|field| filler.fill(field, before));
        }
        let starts = rows.before.iter().map(|&before| index.separators[before as usize].wrapping_add(1) as usize);
        let mut parsed = filler.columns.finish(text, starts, index.line_breaks)?;
        if self.empty_rows == EmptyRows::Report && self.width > 1 {
            let mut spans = rows.before.iter().map(|&before| index.span(Record { before, fields: self.width }));
            let first = spans.find(|span| span.len() < self.width);
            parsed.first_empty_row = first.map(|span| count_line_breaks(&text.as_bytes()[..span.start]));
        }
        Ok(parsed)
    }

    fn rows<'a>(&self, text: &'a str, index: &'a Index, columns: &mut Columns) -> Rows<'a> {
        let mut before = Vec::with_capacity(index.record_ends.len());
        let mut scratch = String::new();
        let is_width_enough = self.empty_rows != EmptyRows::Skip && !index.has_wrong_quotes;
        for record in index.records(text.as_bytes()) {
            if is_width_enough && record.fields == self.width {
                before.push(record.before);
                continue;
            }
            let raw = |field| &text[self.syntax.span(index, record, field)];
            let is_empty = || (0..record.fields).all(|field| raw(field).trim().is_empty());
            if (self.empty_rows == EmptyRows::Skip || (record.fields == 1 && self.width > 1)) && is_empty() {
                continue;
            }
            let flaw = |field| self.cell(raw(field), &mut scratch).err().map(|reason| (field, reason));
            // Wrong quotes in any column refuse the row, even in one that is not read: they may have swallowed rows.
            if let Some((place, reason)) = index.has_wrong_quotes.then(|| (0..record.fields).find_map(flaw)).flatten() {
                columns.refuse(index.span(record), self.places.iter().position(|&known| known == Some(place)), reason);
            } else if record.fields == self.width {
                before.push(record.before);
            } else {
                let plural = if record.fields == 1 { "" } else { "s" };
                let reason = format!("the row has {} field{plural} instead of {}", record.fields, self.width);
                columns.refuse(index.span(record), None, reason);
            }
        }
        Rows { text, index, before }
    }

    /// Sizes each column from a sample of its cells, so that few must grow.
    fn reserve(&self, rows: &Rows, columns: &mut Columns) {
        const STRIDE: usize = 16;
        for (parser, place) in columns.parsers.iter_mut().zip(&self.places) {
            let (Some(parser), &Some(place)) = (parser, place) else { continue };
            let length = |&before| self.syntax.span(rows.index, Record { before, fields: self.width }, place).len();
            let is_text = parser.data_type().is_string();
            let sampled: usize = if is_text { rows.before.iter().step_by(STRIDE).map(length).sum() } else { 0 };
            parser.reserve(rows.before.len(), (sampled * (STRIDE + 2)).min(rows.text.len()));
        }
    }

    pub(crate) fn looks_like_null(&self, raw: &str) -> bool {
        raw != self.null && USUAL_NULL_MARKERS.iter().any(|marker| marker.eq_ignore_ascii_case(raw))
    }

    pub(crate) fn cell<'a>(&self, raw: &'a str, scratch: &'a mut String) -> Result<Option<&'a str>, String> {
        match self.syntax.unquote(raw, scratch) {
            Ok(None) if raw == self.null || (raw.is_empty() && self.width == 1) => Ok(None),
            Ok(value) => Ok(Some(value.unwrap_or(raw))),
            Err(flaw) => Err(format!("{} {flaw}", quoted(raw))),
        }
    }
}
