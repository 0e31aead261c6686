//! Reads the commonest spellings eight bytes at a time. `None` only means that the general path must decide.
//!
//! A value is given as a range of a larger text, so that a word may be loaded from beyond its end.

use flowgate_plugin_api::arrow_schema::{DataType, TimeUnit};

use crate::calendar::days_of;
use crate::lanes::Pattern;
use crate::spelling::{Style, exact_range};

pub const POWERS_OF_TEN: [u64; 20] = {
    let mut powers = [1; 20];
    let mut exponent = 1;
    while exponent < 20 {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

pub const ZEROS: u64 = 0x3030_3030_3030_3030;

/// The largest scale at which [`decimal`] cannot overflow.
const MOST_DECIMALS: usize = 8;

/// The commonest spelling of one column's values.
#[derive(Clone, Copy)]
pub enum Shortcut {
    Integer { least: i64, greatest: i64 },
    Decimal { greatest: i64, scale: usize, separator: u8 },
    Date,
    Timestamp { is_utc: bool },
}

impl Shortcut {
    pub fn new(style: &Style, data_type: &DataType) -> Option<Self> {
        if let Some((separator, (least, greatest, scale))) = style.plain_separator().zip(exact_range(data_type)) {
            let [least, greatest] = [least, greatest].map(|bound| bound.clamp(i64::MIN.into(), i64::MAX.into()) as i64);
            if data_type.is_integer() {
                return Some(Self::Integer { least, greatest });
            }
            let scale = usize::try_from(scale).ok().filter(|&scale| scale <= MOST_DECIMALS)?;
            return Some(Self::Decimal { greatest, scale, separator });
        }
        match (style, data_type) {
            (Style::Temporal { mask: None, .. }, DataType::Date32) => Some(Self::Date),
            (Style::Temporal { mask: None, .. }, DataType::Timestamp(TimeUnit::Microsecond, zone)) => {
                Some(Self::Timestamp { is_utc: zone.is_some() })
            }
            _ => None,
        }
    }

    /// The value as Arrow stores it.
    #[inline(always)]
    pub fn read(self, text: &[u8], start: usize, end: usize) -> Option<i64> {
        match self {
            Self::Integer { least, greatest } => {
                integer(text, start, end).filter(|value| (least..=greatest).contains(value))
            }
            Self::Decimal { greatest, scale, separator } => {
                decimal(text, start, end, scale, separator).filter(|value| value.abs() <= greatest)
            }
            Self::Date => date(text, start, end),
            Self::Timestamp { is_utc: false } => timestamp(text, start, end),
            Self::Timestamp { is_utc: true } => {
                timestamp(text, start, start + text.get(start..end)?.strip_suffix(b"Z")?.len())
            }
        }
    }

    /// How a block of such values is read at once, if it can be.
    pub fn pattern(self) -> Option<Pattern> {
        match self {
            Self::Integer { least, greatest } => Pattern::number(greatest, least < 0, 0, 0),
            Self::Decimal { greatest, scale, separator } => Pattern::number(greatest, true, scale, separator),
            Self::Date => Some(Pattern::Date),
            Self::Timestamp { .. } => None,
        }
    }
}

/// Eight bytes, with zeros for those beyond the end of the text.
#[inline(always)]
fn word(text: &[u8], at: usize) -> Option<u64> {
    let rest = text.get(at..)?;
    Some(match rest.first_chunk() {
        Some(&bytes) => u64::from_le_bytes(bytes),
        None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    })
}

/// Whether each byte is at most nine.
#[inline(always)]
pub fn are_digits(values: u64) -> bool {
    (values | values.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080 == 0
}

/// The number whose digits are the bytes of `values`, first digit lowest.
#[inline(always)]
fn combine(values: u64) -> u64 {
    let pairs = (values.wrapping_mul((10 << 8) + 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul((100 << 16) + 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul((10_000 << 32) + 1) >> 32
}

/// One to eight digits.
#[inline(always)]
fn few_digits(text: &[u8], start: usize, length: usize) -> Option<u64> {
    let values = (word(text, start)? ^ ZEROS) << (64 - 8 * length);
    are_digits(values).then(|| combine(values))
}

/// One to sixteen digits.
#[inline(always)]
fn digits(text: &[u8], start: usize, end: usize) -> Option<u64> {
    match end.wrapping_sub(start) {
        length @ 1..=8 => few_digits(text, start, length),
        length @ 9..=16 => Some(few_digits(text, start, length - 8)? * 100_000_000 + few_digits(text, end - 8, 8)?),
        _ => None,
    }
}

#[inline(always)]
fn signed(text: &[u8], start: usize, magnitude: impl Fn(usize) -> Option<u64>) -> Option<i64> {
    let is_negative = *text.get(start)? == b'-';
    let magnitude = magnitude(start + usize::from(is_negative))? as i64;
    Some(if is_negative { -magnitude } else { magnitude })
}

#[inline(always)]
fn integer(text: &[u8], start: usize, end: usize) -> Option<i64> {
    signed(
        text,
        start,
        #[inline(always)]
        |start| digits(text, start, end),
    )
}

/// The value times ten to the `scale`, which is at most [`MOST_DECIMALS`].
#[inline(always)]
fn decimal(text: &[u8], start: usize, end: usize, scale: usize, separator: u8) -> Option<i64> {
    signed(
        text,
        start,
        #[inline(always)]
        |start| {
            let length = end.wrapping_sub(start);
            if length.wrapping_sub(1) >= 8 {
                return long_decimal(text, start, end, scale, separator);
            }
            let values = (word(text, start)? ^ ZEROS) << (64 - 8 * length);
            if are_digits(values) {
                return Some(combine(values) * POWERS_OF_TEN[scale]);
            }
            // Digits have none of these bits, and both separators have one.
            let point = (values & 0x1010_1010_1010_1010).trailing_zeros() & 56;
            let decimals = 7 - point as usize / 8;
            let before = (1 << point) - 1;
            let joined = (values & before) << 8 | (values & !before << 8);
            let is_valid = (values >> point) as u8 == separator ^ b'0' && are_digits(joined) && decimals > 0;
            is_valid.then_some(combine(joined) * POWERS_OF_TEN.get(scale.wrapping_sub(decimals))?)
        },
    )
}

fn long_decimal(text: &[u8], start: usize, end: usize, scale: usize, separator: u8) -> Option<u64> {
    let point = text.get(start..end)?.iter().rposition(|&byte| byte == separator).map(|point| start + point);
    let whole = digits(text, start, point.unwrap_or(end)).filter(|&whole| whole < POWERS_OF_TEN[18 - scale])?;
    let fraction = match point {
        Some(point) => POWERS_OF_TEN[scale.checked_sub(end - point - 1)?] * digits(text, point + 1, end)?,
        None => 0,
    };
    Some(whole * POWERS_OF_TEN[scale] + fraction)
}

/// `2024-03-25`, as days.
#[inline(always)]
fn date(text: &[u8], start: usize, end: usize) -> Option<i64> {
    let bytes: &[u8; 10] = text.get(start..end)?.try_into().ok()?;
    let head = word(bytes, 0)? ^ u64::from_le_bytes(*b"0000-00-");
    let values = (head & 0xffff_ffff) | (head >> 8 & 0xffff << 32) | ((word(bytes, 2)? ^ ZEROS) & 0xffff << 48);
    if head & 0xff00_00ff_0000_0000 != 0 || !are_digits(values) {
        return None;
    }
    let pairs = values.wrapping_mul((10 << 8) + 1) >> 8;
    let pair = |position: u32| u32::from((pairs >> (16 * position)) as u8);
    days_of(pair(0) * 100 + pair(1), pair(2), pair(3))
}

/// `2024-03-25T13:05:09.25`, with `T` or a blank and with up to six decimals, as microseconds.
#[inline(always)]
fn timestamp(text: &[u8], start: usize, end: usize) -> Option<i64> {
    let bytes = text.get(start..end).filter(|bytes| bytes.len() >= 19 && matches!(bytes[10], b'T' | b' '))?;
    let values = word(bytes, 11)? ^ u64::from_le_bytes(*b"00:00:00");
    if values & 0x0000_ff00_00ff_0000 != 0 || !are_digits(values) {
        return None;
    }
    let pairs = values.wrapping_mul((10 << 8) + 1) >> 8;
    let [hour, minute, second] = [0, 24, 48].map(|shift| i64::from((pairs >> shift) as u8));
    let micros = match bytes.len() - 19 {
        0 => 0,
        length @ 2..=7 if bytes[19] == b'.' => few_digits(text, start + 20, length - 1)? * POWERS_OF_TEN[7 - length],
        _ => return None,
    };
    let seconds = date(text, start, start + 10)? * 86_400 + hour * 3600 + minute * 60 + second;
    (hour < 24 && minute < 60 && second < 60).then_some(seconds * 1_000_000 + micros as i64)
}
