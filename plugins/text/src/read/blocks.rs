//! Cuts a stream into blocks of whole records, and holds back its last lines.

use std::io::{ErrorKind, Read};

use flowgate_delimited::lines;
use flowgate_plugin_api::Error;
use memchr::memrchr2;

use super::Fault;
use crate::encoding::Bytes;

/// What some systems put after a file's last line.
const END_OF_FILE_MARK: u8 = 0x1a;
const TRAILER_ALLOWANCE: usize = 4 << 10;

#[derive(Clone, Copy)]
pub struct Limits {
    pub block_bytes: usize,
    pub max_record_bytes: usize,
    /// How many lines that are not blank belong to the trailer.
    pub skip_last: usize,
}

pub struct Blocks<'a> {
    bytes: Bytes<'a>,
    limits: Limits,
    buffer: Vec<u8>,
    /// How much of the buffer has been read into. The rest is left over from an earlier block.
    filled: usize,
    /// A block to read into again, which saves clearing a new one.
    spare: Option<Vec<u8>>,
    is_at_end: bool,
}

impl<'a> Blocks<'a> {
    pub fn new(bytes: Bytes<'a>, limits: Limits) -> Self {
        Self { bytes, limits, buffer: Vec::new(), filled: 0, spare: None, is_at_end: false }
    }

    fn text(&self) -> &[u8] {
        &self.buffer[..self.filled]
    }

    /// Reads until the buffer has more than `wanted` bytes or the stream ends.
    fn fill(&mut self, wanted: usize) -> Result<(), Fault> {
        while self.filled <= wanted && !self.is_at_end {
            if self.buffer.len() <= wanted {
                self.buffer.reserve_exact(wanted + 1 - self.buffer.len());
                self.buffer.resize(wanted + 1, 0);
            }
            match self.bytes.read(&mut self.buffer[self.filled..=wanted]) {
                Ok(0) => {
                    self.is_at_end = true;
                    let is_marked = matches!(self.text(), [END_OF_FILE_MARK] | [.., b'\n' | b'\r', END_OF_FILE_MARK]);
                    self.filled -= usize::from(is_marked);
                }
                Ok(count) => self.filled += count,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(Error::io("cannot read", error).into()),
            }
        }
        Ok(())
    }

    /// How many bytes are known to come before the trailer: more than `wanted`, unless they are all there are.
    fn fill_body(&mut self, wanted: usize, skip_last: usize) -> Result<usize, Fault> {
        let mut allowance = if skip_last == 0 { 0 } else { TRAILER_ALLOWANCE };
        loop {
            self.fill(wanted + allowance)?;
            let body = start_of_last_lines(self.text(), skip_last);
            if body > wanted || self.is_at_end {
                return Ok(body);
            } else if allowance > self.limits.max_record_bytes.max(64 << 20) {
                return Err(Fault::too_long(0, self.limits.max_record_bytes));
            }
            allowance *= 2;
        }
    }

    /// The length of about `window` bytes of whole records, or of one longer record; 0 at the end.
    fn measure(&mut self, mut window: usize, skip_last: usize, whole: impl Fn(&[u8]) -> usize) -> Result<usize, Fault> {
        let longest = self.limits.max_record_bytes + "\r\n".len();
        loop {
            let body = self.fill_body(window, skip_last)?;
            let length = if body <= window { body } else { whole(&self.buffer[..window]) };
            if length > 0 || body == 0 {
                return Ok(length);
            } else if window >= longest {
                return Err(Fault::too_long(0, self.limits.max_record_bytes));
            }
            window = longest.min(2 * window);
        }
    }

    /// The next block before the trailer. `whole` gives the length of the whole records at the start of a text.
    pub fn next(&mut self, whole: impl Fn(&[u8]) -> usize) -> Result<Option<Vec<u8>>, Fault> {
        let length = self.measure(self.limits.block_bytes, self.limits.skip_last, whole)?;
        Ok((length > 0).then(|| self.take(length)))
    }

    /// About `bytes` of what [`next`](Self::next) will give, and whether that is all of it.
    pub fn sample(&mut self, bytes: usize, whole: impl Fn(&[u8]) -> usize) -> Result<(&[u8], bool), Fault> {
        let length = self.measure(bytes, self.limits.skip_last, whole)?;
        let is_all = self.is_at_end && length == start_of_last_lines(self.text(), self.limits.skip_last);
        Ok((&self.buffer[..length], is_all))
    }

    /// Up to `most` lines, and how many they are; none only at the end.
    pub fn next_lines(&mut self, most: usize) -> Result<(Vec<u8>, usize), Fault> {
        let length = self.measure(self.limits.block_bytes, 0, whole_lines)?;
        let (count, end) =
            lines(&self.buffer[..length]).take(most).fold((0, 0), |(count, _), (_, next)| (count + 1, next));
        Ok((self.take(end), count))
    }

    pub fn take(&mut self, length: usize) -> Vec<u8> {
        let (mut next, rest) = (self.spare.take().unwrap_or_default(), &self.text()[length..]);
        next.resize(next.len().max(rest.len()), 0);
        next[..rest.len()].copy_from_slice(rest);
        self.filled -= length;
        self.buffer.truncate(length);
        std::mem::replace(&mut self.buffer, next)
    }

    pub fn recycle(&mut self, block: Vec<u8>) {
        self.spare = Some(block).filter(|block| block.capacity() <= 2 * self.limits.block_bytes);
    }

    pub fn skip_last(&self) -> usize {
        self.limits.skip_last
    }

    /// What is left when there is no next block.
    pub fn trailer(mut self) -> Vec<u8> {
        self.buffer.truncate(self.filled);
        self.buffer
    }
}

/// The length of the lines at the start of `text` that are whole whatever follows.
pub fn whole_lines(text: &[u8]) -> usize {
    memrchr2(b'\n', b'\r', text.strip_suffix(b"\r").unwrap_or(text)).map_or(0, |last| last + 1)
}

fn start_of_last_lines(text: &[u8], count: usize) -> usize {
    let mut start = text.len();
    for _ in 0..count {
        if start == 0 {
            break;
        }
        start = memrchr2(b'\n', b'\r', text[..start].trim_ascii_end()).map_or(0, |last| last + 1);
    }
    start
}
