//! Appends a block of rows to one column: many cells at once where they are simple, and one at a time where not.

use flowgate_values::Lanes;
use memchr::memchr;

use crate::{Columns, Index, Record, RecordParser};

type Span = Option<(usize, usize)>;

pub struct Filler<'a> {
    pub parser: &'a RecordParser,
    pub text: &'a str,
    pub index: &'a Index,
    pub columns: Columns<'a>,
    pub scratch: String,
    pub lanes: Lanes,
}

impl Filler<'_> {
    /// `rows` has [`Record::before`] of each.
    pub fn fill(&mut self, field: usize, rows: &[u32]) {
        let Some(column) = &self.columns.parsers[field] else { return };
        let Some(place) = self.parser.places[field] else {
            return rows.iter().for_each(|&row| self.append_carefully(field, row));
        };
        let (bytes, syntax) = (self.text.as_bytes(), &self.parser.syntax);
        let (pairs, gap) = (&self.index.separators[place..], syntax.gap_before(place));
        let raw = move |row: u32| -> Span {
            let &[previous, end] = pairs.get(row as usize..row as usize + 2)?.first_chunk()?;
            Some((previous.wrapping_add(gap) as usize, end as usize))
        };
        let is_quoted = |(start, _)| bytes.get(start) == syntax.quote().as_ref();
        // A number or date refuses empty text, and the usual quote, by itself.
        let is_usual = self.parser.null.is_empty() && syntax.quote().is_none_or(|quote| quote == b'"');
        if is_usual && !column.data_type().is_string() && !raw(rows[0]).is_some_and(is_quoted) {
            return self.fill_from(field, rows, raw);
        }
        let (null, quote) = (self.parser.null.as_bytes(), syntax.quote().map_or(u16::MAX, u16::from));
        let has_odd_quotes = self.index.has_doubled_quotes || self.index.has_wrong_quotes;
        self.fill_from(
            field,
            rows,
            #[inline(always)]
            move |row| {
                let (start, end) = raw(row)?;
                let cell = bytes.get(start..end)?;
                if u16::from(*cell.first()?) != quote {
                    return (cell.len() != null.len() || cell != null).then_some((start, end));
                }
                let is_plain = !has_odd_quotes || memchr(quote as u8, &cell[1..]) == Some(cell.len() - 2);
                is_plain.then_some((start + 1, end - 1))
            },
        );
    }

    /// `span` gives where a row's value is, if it stands there as it is.
    #[inline(always)]
    fn fill_from(&mut self, field: usize, rows: &[u32], span: impl Fn(u32) -> Span + Copy) {
        let Some(column) = &self.columns.parsers[field] else { return };
        let spans = |range: std::ops::Range<usize>| {
            rows[range].iter().map(
                #[inline(always)]
                move |&row| span(row),
            )
        };
        let missed = column.read_lanes(self.text, spans(0..rows.len()), &mut self.lanes);
        let mut row = 0;
        while let Some(column) = self.columns.parsers[field].as_mut().filter(|_| row < rows.len()) {
            let is_missed = missed >> row & 1 == 1;
            let alike = if is_missed { !missed >> row } else { missed >> row }.trailing_zeros();
            let end = rows.len().min(row + alike as usize);
            if !is_missed {
                column.append_lanes(&self.lanes, row..end);
                row = end;
                continue;
            }
            row += column.append_run(self.text, spans(row..end));
            if row < end {
                self.append_carefully(field, rows[row]);
                row += 1;
            }
        }
    }

    fn append_carefully(&mut self, field: usize, before: u32) {
        let Self { parser, text, index, columns, scratch, .. } = self;
        let record = Record { before, fields: parser.width };
        let raw = parser.places[field].map(|place| &text[parser.syntax.span(index, record, place)]);
        let cell = raw.map_or(Ok(None), |raw| parser.cell(raw, scratch));
        let flaw = columns.append(field, cell, || index.span(record));
        if let Some((reason, raw)) = flaw.zip(raw).filter(|(_, raw)| parser.looks_like_null(raw)) {
            reason.push_str(&format!("; if it stands for no value, set null=\"{raw}\""));
        }
    }
}
