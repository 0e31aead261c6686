//! Where the fields of a block of text lie.

use std::ops::Range;

/// The separators of one block, which is shorter than 4 GiB. Reuse it, so that splitting allocates nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Index {
    /// One before the start, then each delimiter and each byte of a line break that is outside quotes.
    pub(crate) separators: Vec<u32>,
    /// The positions in `separators` at which records end.
    pub(crate) record_ends: Vec<u32>,
    pub(crate) has_returns: bool,
    pub(crate) has_doubled_quotes: bool,
    /// Whether a quote is never closed, or anything but a separator follows its field.
    pub(crate) has_wrong_quotes: bool,
    pub(crate) ends_in_quotes: bool,
    pub(crate) line_breaks: u64,
}

/// One record of an [`Index`].
#[derive(Clone, Copy, Debug)]
pub struct Record {
    /// The position among the separators of the one before its first field.
    pub(crate) before: u32,
    /// How many fields it has; a blank line has one.
    pub fields: usize,
}

impl Index {
    pub(crate) fn begin(&mut self) {
        self.separators.clear();
        self.separators.push(u32::MAX);
        self.record_ends.clear();
        (self.has_doubled_quotes, self.has_wrong_quotes, self.ends_in_quotes) = (false, false, false);
    }

    pub(crate) fn end_record(&mut self, position: usize) {
        self.record_ends.push(self.separators.len() as u32);
        self.separators.push(position as u32);
    }

    /// Ends a last record that has no line break.
    pub(crate) fn finish(&mut self, text: &[u8]) {
        self.has_wrong_quotes |= self.ends_in_quotes;
        if self.ends_in_quotes || text.last().is_some_and(|last| !matches!(last, b'\n' | b'\r')) {
            self.end_record(text.len());
        }
    }

    /// The records of the text that was split.
    pub fn records<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Record> + 'a {
        let mut before = 0;
        self.record_ends.iter().map(move |&end| {
            let record = Record { before, fields: (end - before) as usize };
            let is_pair = self.has_returns && text[self.separators[end as usize] as usize..].starts_with(b"\r\n");
            before = end + u32::from(is_pair);
            record
        })
    }

    /// Where a record lies, without its line break.
    pub fn span(&self, record: Record) -> Range<usize> {
        let before = record.before as usize;
        self.separators[before].wrapping_add(1) as usize..self.separators[before + record.fields] as usize
    }

    /// Whether the last record has a quote that is never closed.
    pub fn ends_in_quotes(&self) -> bool {
        self.ends_in_quotes
    }
}
