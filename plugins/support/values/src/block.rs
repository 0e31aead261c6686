//! Spells numbers and dates a block at a time, in loops that compile to vector instructions.
//!
//! Each value gets a slot of 16 bytes. Its text is a span of the slot, so no lane shifts by an amount of its own.

use std::array::from_fn;

use crate::calendar::{date_since_march_0000, days_since_march_0000};
use crate::with_widest_vectors;

/// How many rows [`Cells::write_block`](crate::Cells::write_block) takes at most.
pub const BLOCK_ROWS: usize = 64;

const SLOT: usize = 16;
const ZEROS: u16 = 0x3030;
const EIGHT_DIGITS: u64 = 100_000_000;
/// Leaves room in a slot for a sign and a separator.
const FOURTEEN_DIGITS: u64 = 100_000_000_000_000;

/// Where the text of each row of a block lies in a buffer, which is shorter than 4 GiB.
#[derive(Clone)]
pub struct Spans {
    pub starts: [u32; BLOCK_ROWS],
    pub lengths: [u32; BLOCK_ROWS],
}

impl Default for Spans {
    fn default() -> Self {
        Self { starts: [0; BLOCK_ROWS], lengths: [0; BLOCK_ROWS] }
    }
}

impl Spans {
    /// Makes what `write` appends to `out` the text of a row.
    pub fn set<T>(&mut self, row: usize, out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        let start = out.len();
        let result = write(out);
        (self.starts[row], self.lengths[row]) = (start as u32, (out.len() - start) as u32);
        result
    }
}

/// A whole block of values.
#[derive(Clone, Copy)]
pub enum Block<'a> {
    Int32(&'a [i32; BLOCK_ROWS]),
    Int64(&'a [i64; BLOCK_ROWS]),
    Decimal { values: &'a [i128; BLOCK_ROWS], scale: i8, separator: u8 },
    Date(&'a [i32; BLOCK_ROWS]),
}

impl Block<'_> {
    /// Appends the slots, unless some value does not fit one.
    pub fn write(self, out: &mut Vec<u8>, spans: &mut Spans) -> Option<()> {
        with_widest_vectors(
            #[inline(always)]
            || self.write_portable(out, spans),
        )
    }

    #[inline(always)]
    fn write_portable(self, out: &mut Vec<u8>, spans: &mut Spans) -> Option<()> {
        let mut widened = [0; BLOCK_ROWS];
        let (values, scale, separator) = match self {
            Self::Date(days) => return dates(days, out, spans),
            Self::Int64(values) => (values, 0, 0),
            Self::Int32(values) => {
                widened = values.map(i64::from);
                (&widened, 0, 0)
            }
            Self::Decimal { values, scale, separator } => {
                let mut lost = 0;
                for (narrow, &value) in widened.iter_mut().zip(values) {
                    *narrow = value as i64;
                    lost |= (value >> 64) as i64 ^ (*narrow >> 63);
                }
                (&widened, (lost == 0 && (0..8).contains(&scale)).then_some(scale as u32)?, separator)
            }
        };
        numbers(values, scale, separator, out, spans)
    }
}

/// The digits of two numbers below 10,000 for each row. Lanes of 16 bits divide twice as many at once.
#[inline(always)]
fn digits_of_halves(halves: &[[u16; 2]; BLOCK_ROWS]) -> [u64; BLOCK_ROWS] {
    let mut pairs = [[0; 2]; 2 * BLOCK_ROWS];
    for (pairs, &half) in pairs.iter_mut().zip(halves.as_flattened()) {
        *pairs = [half / 100, half % 100];
    }
    let mut digits = [[0; 2]; 4 * BLOCK_ROWS];
    for (digits, &pair) in digits.iter_mut().zip(pairs.as_flattened()) {
        *digits = ((pair / 10) | (pair % 10) << 8 | ZEROS).to_le_bytes();
    }
    let words = digits.as_flattened().as_chunks().0;
    from_fn(|row| u64::from_le_bytes(words[row]))
}

/// The eight digits of each value, and how many of them follow its leading zeros.
#[inline(always)]
fn eight_digits(values: &[u32; BLOCK_ROWS]) -> ([u64; BLOCK_ROWS], [u32; BLOCK_ROWS]) {
    let (mut halves, mut counts) = ([[0; 2]; BLOCK_ROWS], [0; BLOCK_ROWS]);
    for row in 0..BLOCK_ROWS {
        let value = values[row];
        halves[row] = [(value / 10_000) as u16, (value % 10_000) as u16];
        for largest in [0, 9, 99, 999, 9_999, 99_999, 999_999, 9_999_999] {
            counts[row] += u32::from(value as i32 > largest);
        }
    }
    (digits_of_halves(&halves), counts)
}

#[inline(always)]
fn numbers(values: &[i64; BLOCK_ROWS], scale: u32, separator: u8, out: &mut Vec<u8>, spans: &mut Spans) -> Option<()> {
    let (mut low, mut bits, mut signs) = ([0; BLOCK_ROWS], 0, 0);
    for (low, &value) in low.iter_mut().zip(values) {
        *low = value.unsigned_abs() as u32;
        bits |= value.unsigned_abs();
        signs |= value;
    }
    let (mut first_words, mut first_counts) = ([u64::from_le_bytes([b'0'; 8]); BLOCK_ROWS], [0; BLOCK_ROWS]);
    if bits >= FOURTEEN_DIGITS {
        return None;
    } else if bits >= EIGHT_DIGITS {
        low = from_fn(|row| (values[row].unsigned_abs() % EIGHT_DIGITS) as u32);
        (first_words, first_counts) = eight_digits(&from_fn(|row| (values[row].unsigned_abs() / EIGHT_DIGITS) as u32));
    }
    let (mut last_words, counts) = eight_digits(&low);
    if scale > 0 {
        let (whole, point) = (u64::MAX >> (8 * scale), u64::from(separator) << (56 - 8 * scale));
        for (first, last) in first_words.iter_mut().zip(&mut last_words) {
            *first = *first >> 8 | *last << 56;
            *last = (*last & whole) >> 8 | point | (*last & !whole);
        }
    }
    let base = out.len() as u32;
    for row in 0..BLOCK_ROWS {
        let digits = if first_counts[row] > 0 { first_counts[row] + 8 } else { counts[row] };
        spans.lengths[row] = digits.max(scale + 1) + u32::from(scale > 0);
        spans.starts[row] = base + (SLOT * (row + 1)) as u32 - spans.lengths[row];
    }
    append_slots(&first_words, &last_words, out);
    if signs < 0 {
        for ((start, length), &value) in spans.starts.iter_mut().zip(&mut spans.lengths).zip(values) {
            out[*start as usize - 1] = b'-';
            *start -= u32::from(value < 0);
            *length += u32::from(value < 0);
        }
    }
    Some(())
}

#[inline(always)]
fn dates(days: &[i32; BLOCK_ROWS], out: &mut Vec<u8>, spans: &mut Spans) -> Option<()> {
    if !days.iter().fold(true, |all, &days| all & days_since_march_0000(days).1) {
        return None;
    }
    let mut halves = [[0; 2]; BLOCK_ROWS];
    for row in 0..BLOCK_ROWS {
        let (year, month, day) = date_since_march_0000(days_since_march_0000(days[row]).0);
        halves[row] = [year as u16, (month * 100 + day) as u16];
    }
    let (digits, dashes) = (digits_of_halves(&halves), u64::from_le_bytes(*b"\0\0\0\0-\0\0-"));
    let first_words = from_fn(|row| (digits[row] & 0xffff_ffff) | (digits[row] & 0xffff << 32) << 8 | dashes);
    let base = out.len() as u32;
    *spans = Spans { starts: from_fn(|row| base + (SLOT * row) as u32), lengths: [10; BLOCK_ROWS] };
    append_slots(&first_words, &from_fn(|row| digits[row] >> 48), out);
    Some(())
}

#[inline(always)]
fn append_slots(first_words: &[u64; BLOCK_ROWS], last_words: &[u64; BLOCK_ROWS], out: &mut Vec<u8>) {
    let mut slots = [[[0; 8]; 2]; BLOCK_ROWS];
    for row in 0..BLOCK_ROWS {
        slots[row] = [first_words[row].to_le_bytes(), last_words[row].to_le_bytes()];
    }
    out.extend_from_slice(slots.as_flattened().as_flattened());
}
