//! Cuts a stream into blocks of whole records, which threads can then parse apart.

use std::io::{self, Read};
use std::ops::Range;

use crate::Layout;
use crate::syntax::{self, is_blank, plain_run};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Default)]
pub struct Block {
    bytes: Vec<u8>,
    records: Vec<(u64, Range<usize>)>,
}

impl Block {
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Each record, and the line on which it starts.
    pub fn records(&self) -> impl Iterator<Item = (u64, &[u8])> {
        self.records.iter().map(|(line, range)| (*line, &self.bytes[range.clone()]))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    BeforeArray,
    BeforeFirst,
    AfterComma,
    InRecord,
    InString,
    AfterBackslash,
    AfterArray,
}

pub struct Blocks<R> {
    input: R,
    layout: Layout,
    block_bytes: usize,
    max_record_bytes: usize,
    block: Block,
    /// How much of the block has been looked at, and the line reached.
    scanned: usize,
    line: u64,
    /// Where the unfinished record starts, and on which line.
    start: usize,
    start_line: u64,
    place: Place,
    depth: usize,
    has_begun: bool,
    has_ended: bool,
}

impl<R: Read> Blocks<R> {
    pub fn new(input: R, layout: Layout, block_bytes: usize, max_record_bytes: usize) -> Self {
        Self {
            input,
            layout,
            block_bytes: block_bytes.max(BYTE_ORDER_MARK.len()),
            max_record_bytes,
            block: Block::default(),
            scanned: 0,
            line: 1,
            start: 0,
            start_line: 1,
            place: Place::BeforeArray,
            depth: 0,
            has_begun: false,
            has_ended: false,
        }
    }

    /// For an input that starts at this line of its file.
    pub fn starting_at(self, line: u64) -> Self {
        Self { line, start_line: line, has_begun: line > 1, ..self }
    }

    /// The next block, which has at least one record.
    pub fn next(&mut self) -> io::Result<Option<Block>> {
        while self.block.records.is_empty() {
            if self.has_ended {
                return Ok(None);
            }
            self.block.bytes.drain(..self.start);
            (self.scanned, self.start) = (self.scanned - self.start, 0);
            self.fill()?;
            match self.layout {
                Layout::Lines => self.find_lines()?,
                Layout::Array => self.find_elements()?,
            }
            self.check_size(self.scanned)?;
        }
        let rest = Block { bytes: self.block.bytes[self.start..].to_vec(), records: Vec::new() };
        (self.scanned, self.start) = (self.scanned - self.start, 0);
        Ok(Some(std::mem::replace(&mut self.block, rest)))
    }

    fn fill(&mut self) -> io::Result<()> {
        let bytes = &mut self.block.bytes;
        bytes.reserve(self.block_bytes);
        self.has_ended = (&mut self.input).take(self.block_bytes as u64).read_to_end(bytes)? < self.block_bytes;
        if !std::mem::replace(&mut self.has_begun, true) {
            if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
                return Err(malformed(1, "the file is UTF-16, and JSON must be UTF-8; save it as UTF-8"));
            }
            self.start = if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
            self.scanned = self.start;
        }
        Ok(())
    }

    fn check_size(&self, end: usize) -> io::Result<()> {
        if end - self.start <= self.max_record_bytes {
            return Ok(());
        }
        let limit = self.max_record_bytes;
        Err(malformed(
            self.start_line,
            &format!("a record is over {limit} bytes; raise `max-record-bytes` if that is right"),
        ))
    }

    fn end_record(&mut self, end: usize) -> io::Result<()> {
        self.check_size(end)?;
        let record = &self.block.bytes[self.start..end];
        if let Some(last) = record.iter().rposition(|&byte| !is_blank(byte)) {
            self.block.records.push((self.start_line, self.start..self.start + last + 1));
        }
        Ok(())
    }

    fn find_lines(&mut self) -> io::Result<()> {
        while let Some(length) = memchr::memchr(b'\n', &self.block.bytes[self.scanned..]) {
            self.end_record(self.scanned + length)?;
            self.scanned += length + 1;
            (self.start, self.start_line) = (self.scanned, self.start_line + 1);
        }
        self.scanned = self.block.bytes.len();
        if !self.has_ended {
            return Ok(());
        }
        self.check_size(self.scanned)?;
        if syntax::is_cut_off(&self.block.bytes[self.start..]) {
            return Err(malformed(self.start_line, "the file ends inside a record; it is cut off"));
        }
        self.end_record(self.scanned)
    }

    /// Follows only strings and brackets; the records' own syntax is checked when they are parsed.
    fn find_elements(&mut self) -> io::Result<()> {
        while let Some(&byte) = self.block.bytes.get(self.scanned) {
            match self.place {
                Place::InRecord | Place::InString | Place::AfterBackslash => self.follow_element()?,
                _ => self.step_between_elements(byte)?,
            }
        }
        match self.place {
            Place::BeforeArray if self.has_ended => Err(malformed(1, "the file is empty; an array of no rows is `[]`")),
            Place::AfterArray => Ok(()),
            _ if self.has_ended => Err(malformed(self.line, "the file ends before the array's `]`; it is cut off")),
            _ => Ok(()),
        }
    }

    fn step_between_elements(&mut self, byte: u8) -> io::Result<()> {
        let fault = |reason: &str| Err(malformed(self.line, reason));
        self.place = match (self.place, byte) {
            (place, _) if is_blank(byte) => place,
            (Place::BeforeArray, b'[') => Place::BeforeFirst,
            (Place::BeforeArray, b'{') => {
                return fault("the file starts with an object, not an array; for one object a line use type=\"jsonl\"");
            }
            (Place::BeforeArray, _) => return fault("the file is not a JSON array: it does not start with `[`"),
            (Place::AfterArray, _) => return fault("malformed JSON: there is more after the array's `]`"),
            (Place::BeforeFirst, b']') => Place::AfterArray,
            (_, b']' | b',') => return fault("malformed JSON: the array has a comma with no value beside it"),
            _ => {
                (self.place, self.start_line) = (Place::InRecord, self.line);
                return Ok(());
            }
        };
        self.line += u64::from(byte == b'\n');
        self.scanned += 1;
        self.start = self.scanned;
        Ok(())
    }

    fn follow_element(&mut self) -> io::Result<()> {
        let bytes = &self.block.bytes;
        let (mut at, mut place) = (self.scanned, self.place);
        while let Some(&byte) = bytes.get(at) {
            at += 1;
            match (place, byte) {
                (Place::InRecord, b',' | b']') if self.depth == 0 => {
                    self.end_record(at - 1)?;
                    (self.start, self.scanned) = (at, at);
                    self.place = if byte == b',' { Place::AfterComma } else { Place::AfterArray };
                    return Ok(());
                }
                (Place::InRecord, b'{' | b'[') => self.depth += 1,
                (Place::InRecord, b'}' | b']') => self.depth = self.depth.saturating_sub(1),
                (Place::InRecord, b'\n') => self.line += 1,
                (Place::InRecord, b'"') | (Place::AfterBackslash, _) => {
                    place = Place::InString;
                    at += plain_run(&bytes[at..]);
                }
                (Place::InString, b'"') => place = Place::InRecord,
                (Place::InString, b'\\') => place = Place::AfterBackslash,
                (Place::InString, b'\n') => {
                    return Err(malformed(self.line, "malformed JSON: the line ends inside a string"));
                }
                _ => {}
            }
        }
        (self.scanned, self.place) = (at, place);
        Ok(())
    }
}

fn malformed(line: u64, reason: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("line {line}: {reason}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn records(text: &str, layout: Layout, block_bytes: usize) -> Vec<(u64, String)> {
        let (mut blocks, mut all) = (Blocks::new(text.as_bytes(), layout, block_bytes, 100), Vec::new());
        while let Some(block) = blocks.next().unwrap() {
            all.extend(block.records().map(|(line, record)| (line, String::from_utf8(record.into()).unwrap())));
        }
        all
    }

    #[test]
    fn the_size_of_blocks_changes_nothing() {
        let [first, second] = [r#"{"a":"\\\"],é\\"}"#, r#"{"b":[{},[1,2]]}"#];
        let expected = [(2, first.to_owned()), (4, second.to_owned())];
        let lines = format!("\u{feff}\n{first}\r\n\n{second}");
        let array = format!("\u{feff}[\n {first}\r\n,\n{second}] \n");
        for block_bytes in 1..array.len() + 2 {
            assert_eq!(records(&lines, Layout::Lines, block_bytes), expected, "{block_bytes}");
            assert_eq!(records(&array, Layout::Array, block_bytes), expected, "{block_bytes}");
        }
    }
}
