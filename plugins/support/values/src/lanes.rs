//! Reads numbers and dates a block at a time, in loops that compile to vector instructions.
//!
//! Each value gets a lane with the 16 bytes at its start. A lane that is not in the commonest spelling is only marked
//! as missed, for the slower paths to decide.

use crate::block::BLOCK_ROWS;
use crate::calendar::DAYS_FROM_MARCH_0000_TO_1970;
use crate::quick::{POWERS_OF_TEN, ZEROS, are_digits};
use crate::with_widest_vectors;

const LANE_BYTES: usize = 16;

/// Where each of some values starts and ends in a text; `None` for one that does not stand there as it is.
pub trait Places: ExactSizeIterator<Item = Option<(usize, usize)>> {}

impl<T: ExactSizeIterator<Item = Option<(usize, usize)>>> Places for T {}

/// The spelling that lanes are read in.
#[derive(Clone, Copy)]
pub enum Pattern {
    Number(Digits),
    /// `2024-03-25`.
    Date,
}

/// An optional minus and whole digits, then nothing, or the separator and exactly `scale` decimals.
#[derive(Clone, Copy)]
pub struct Digits {
    /// So few that the value is in range, whatever they are.
    most_whole: u64,
    is_signed: bool,
    scale: usize,
    separator: u8,
}

impl Pattern {
    /// For an integer or decimal whose unscaled values reach `greatest`.
    pub fn number(greatest: i64, is_signed: bool, scale: usize, separator: u8) -> Option<Self> {
        let most_whole = u64::from((greatest as u64 + 1).ilog10()).checked_sub(scale as u64)?;
        (scale < 8).then_some(Self::Number(Digits { most_whole, is_signed, scale, separator }))
    }
}

/// Room to read a block in. Make one, and use it for every column.
pub struct Lanes {
    bytes: [[u64; 2]; BLOCK_ROWS],
    lengths: [u64; BLOCK_ROWS],
    pub(crate) values: [i64; BLOCK_ROWS],
}

impl Default for Lanes {
    fn default() -> Self {
        Self { bytes: [[0; 2]; BLOCK_ROWS], lengths: [0; BLOCK_ROWS], values: [0; BLOCK_ROWS] }
    }
}

impl Lanes {
    /// Loads a lane for each span, of which there are at most [`BLOCK_ROWS`].
    #[inline(never)]
    pub(crate) fn load(&mut self, text: &[u8], spans: impl Places) {
        self.lengths[spans.len()..].fill(0);
        // Zipping the lanes in instead takes more registers than there are.
        for (row, span) in spans.enumerate() {
            match span.and_then(|(start, end)| {
                Some((text.get(start..start.wrapping_add(LANE_BYTES))?, end.wrapping_sub(start)))
            }) {
                Some((bytes, length)) => {
                    self.bytes[row % BLOCK_ROWS] = [0, 1].map(|word| u64::from_le_bytes(bytes.as_chunks().0[word]));
                    self.lengths[row % BLOCK_ROWS] = length as u64;
                }
                None => {
                    std::hint::cold_path();
                    self.lengths[row % BLOCK_ROWS] = 0;
                }
            }
        }
    }

    /// Sets the values if `builds`, and returns a bit for each lane that was missed.
    pub(crate) fn read(&mut self, pattern: Pattern, builds: bool) -> u64 {
        with_widest_vectors(
            #[inline(always)]
            || if builds { self.read_as::<true>(pattern) } else { self.read_as::<false>(pattern) },
        )
    }

    #[inline(always)]
    fn read_as<const BUILDS: bool>(&mut self, pattern: Pattern) -> u64 {
        macro_rules! each {
            (|$bytes:ident, $length:ident| $read:expr) => {{
                let mut missed = 0;
                for row in 0..BLOCK_ROWS {
                    let ($bytes, $length) = (self.bytes[row], self.lengths[row]);
                    let (value, is_valid) = $read;
                    missed |= u64::from(!is_valid) << row;
                    if BUILDS {
                        self.values[row] = value;
                    }
                }
                missed
            }};
        }
        let Pattern::Number(digits) = pattern else { return each!(|bytes, length| date(bytes, length)) };
        let is_long = self.lengths.iter().fold(false, |any, &length| any | (length > 8));
        match (is_long, digits.scale > 0) {
            (false, false) => each!(|bytes, length| digits.read::<false, false>(bytes, length)),
            (false, true) => each!(|bytes, length| digits.read::<false, true>(bytes, length)),
            (true, false) => each!(|bytes, length| digits.read::<true, false>(bytes, length)),
            (true, true) => each!(|bytes, length| digits.read::<true, true>(bytes, length)),
        }
    }
}

impl Digits {
    /// The value, and whether it is valid. Without `MAY_BE_LONG`, the length is at most 8.
    #[inline(always)]
    fn read<const MAY_BE_LONG: bool, const IS_SCALED: bool>(self, [low, high]: [u64; 2], length: u64) -> (i64, bool) {
        let is_negative = low & 0xff == u64::from(b'-');
        let (low, high) = ((low ^ ZEROS) & if is_negative { !0xff } else { !0 }, high ^ ZEROS);
        // The text moves to the end of the two words, and zeros fill their start.
        let shift = length.wrapping_neg() % 8 * 8;
        let (first, mut last) = match MAY_BE_LONG && length > 8 {
            true => (low << shift, high << shift | low >> 1 >> (63 - shift)),
            false => (0, low << shift),
        };
        let point = 56 - 8 * (self.scale % 8);
        let has_point = IS_SCALED && last >> point & 0xff == u64::from(self.separator ^ b'0');
        let (mut whole, mut first_weight, mut weight) = (length.wrapping_sub(is_negative.into()), 100_000_000, 1);
        if has_point {
            let before = (1 << point) - 1;
            last = (last & before) << 8 | (last & !before << 8);
            (whole, first_weight) = (whole.wrapping_sub(self.scale as u64 + 1), 10_000_000);
        } else if IS_SCALED {
            weight = POWERS_OF_TEN[self.scale % 8] as u32;
        }
        let digits = u64::from(combine(first)) * first_weight + u64::from(combine(last));
        let magnitude = digits.wrapping_mul(weight.into()) as i64;
        let is_valid = are_digits(first)
            & are_digits(last)
            & (whole.wrapping_sub(1) < self.most_whole)
            & (length.wrapping_sub(1) < LANE_BYTES as u64)
            & (self.is_signed | !is_negative);
        (if is_negative { magnitude.wrapping_neg() } else { magnitude }, is_valid)
    }
}

/// Each two digits as a number in 16 bits.
#[inline(always)]
fn pairs(digits: u64) -> u64 {
    digits.wrapping_mul(10).wrapping_add(digits >> 8) & 0x00ff_00ff_00ff_00ff
}

/// The number whose digits are the bytes of `digits`. It multiplies only 32 bits, which every vector unit can.
#[inline(always)]
fn combine(digits: u64) -> u32 {
    let four = |pairs: u64| (pairs & 0xff) * 100 + (pairs >> 16 & 0xff);
    let pairs = pairs(digits);
    (four(pairs) * 10_000 + four(pairs >> 32)) as u32
}

/// Days since 1970, and whether they are valid. A leap day is missed.
#[inline(always)]
fn date([low, high]: [u64; 2], length: u64) -> (i64, bool) {
    let head = low ^ u64::from_le_bytes(*b"0000-00-");
    let digits = (head & 0xffff_ffff) | (head >> 8 & 0xffff << 32) | (high ^ ZEROS) << 48;
    let pairs = pairs(digits);
    let (year, month, day) = ((pairs & 0xff) * 100 + (pairs >> 16 & 0xff), pairs >> 32 & 0xff, pairs >> 48);
    let month_length = if month == 2 { 28 } else { 30 | (month ^ month >> 3) & 1 };
    let is_valid = (length == 10)
        & (head & 0xff00_00ff_0000_0000 == 0)
        & are_digits(digits)
        & (year > 0)
        & (month.wrapping_sub(1) < 12)
        & (day.wrapping_sub(1) < month_length);
    // Years start in March, so that the leap day is their last.
    let year = year.wrapping_sub((month < 3).into()) & 0xffff;
    let month = (if month < 3 { month + 9 } else { month.wrapping_sub(3) }) & 0xff;
    let centuries = (year * 5243) >> 19;
    let days = ((year * 1461) >> 2) + (centuries >> 2) + ((month * 979 + 15) >> 5) + day - centuries;
    (days as i64 - DAYS_FROM_MARCH_0000_TO_1970 - 1, is_valid)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::calendar::days_of;

    #[test]
    fn every_date_but_a_leap_day_is_read() {
        for year in (0..=9999).filter(|year| year % 7 == 0 || year % 100 < 2 || *year == 9999) {
            for (month, day) in (0..14).flat_map(|month| [0, 1, 28, 29, 30, 31, 32].map(|day| (month, day))) {
                let text = format!("{year:04}-{month:02}-{day:02},12345");
                let words = text.as_bytes().as_chunks().0;
                let (days, is_valid) = date([0, 1].map(|word| u64::from_le_bytes(words[word])), 10);
                let expected = days_of(year, month, day).filter(|_| (month, day) != (2, 29));
                assert_eq!(is_valid.then_some(days), expected, "{text}");
            }
        }
    }
}
