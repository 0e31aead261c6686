//! Splits text whose delimiter is one byte, by arithmetic on the bit masks of 64 bytes at a time.

use memchr::memrchr_iter;

use crate::Index;
use crate::simd::{Instructions, Kernel, Slots};

/// How far from its end a text is searched for a quote that settles whether it is inside quotes.
const SETTLING_BYTES: usize = 16 << 10;

#[derive(Clone, Copy)]
pub struct Scan<'a> {
    pub text: &'a [u8],
    pub delimiter: u8,
    pub quote: Option<u8>,
}

/// One bit for each byte of a block, first byte lowest.
#[derive(Clone, Copy)]
struct Masks {
    delimiters: u64,
    quotes: u64,
    returns: u64,
    feeds: u64,
}

/// What one block leaves for the next. `may_open` and `has_closed` are in the lowest bit, and `inside` fills all.
struct Quoting {
    inside: u64,
    may_open: u64,
    has_closed: u64,
    /// Not zero once a quote has followed a closing one.
    doubled: u64,
    /// Not zero once text has followed a closing quote.
    trailing: u64,
}

impl Quoting {
    /// The bytes that are outside quotes. `present` marks those that belong to the text.
    #[inline(always)]
    fn outside(&mut self, instructions: impl Instructions, masks: Masks, present: u64) -> u64 {
        let separators = masks.delimiters | masks.returns | masks.feeds;
        let mut quotes = masks.quotes;
        loop {
            let inside = instructions.prefix_xor(quotes) ^ self.inside;
            let closing = quotes & !inside;
            // A quote opens only at the start of a field, or as the second of a pair. Any other is plain text.
            let stray = quotes & inside & !((separators | closing) << 1 | self.may_open);
            if stray == 0 {
                let after_closing = closing << 1 | self.has_closed;
                self.doubled |= after_closing & quotes;
                self.trailing |= after_closing & !(quotes | separators) & present;
                self.inside = ((inside as i64) >> 63) as u64;
                self.may_open = (separators | closing) >> 63;
                self.has_closed = closing >> 63;
                return !inside;
            }
            std::hint::cold_path();
            quotes ^= stray & stray.wrapping_neg();
        }
    }
}

impl Scan<'_> {
    /// Calls `visit` with each block's position, its masks, and the mask of its bytes outside quotes.
    #[inline(always)]
    fn each_block(self, instructions: impl Instructions, mut visit: impl FnMut(usize, Masks, u64)) -> Quoting {
        let mut quoting = Quoting { inside: 0, may_open: 1, has_closed: 0, doubled: 0, trailing: 0 };
        let (blocks, rest) = self.text.as_chunks::<64>();
        let mut last = [0; 64];
        last[..rest.len()].copy_from_slice(rest);
        let (quote, quote_mask) = self.quote.map_or((0, 0), |quote| (quote, u64::MAX));
        macro_rules! scan_block {
            ($number:expr, $block:expr, $present:expr) => {{
                let masks = Masks {
                    delimiters: instructions.find($block, self.delimiter) & $present,
                    quotes: instructions.find($block, quote) & quote_mask & $present,
                    returns: instructions.find($block, b'\r'),
                    feeds: instructions.find($block, b'\n'),
                };
                visit($number * 64, masks, quoting.outside(instructions, masks, $present));
            }};
        }
        for (number, block) in blocks.iter().enumerate() {
            scan_block!(number, block, u64::MAX);
        }
        scan_block!(blocks.len(), &last, (1 << rest.len()) - 1);
        quoting
    }

    /// Places near the end that are outside quotes whatever comes before, last first. Such a place follows a lone quote
    /// that follows plain text: inside quotes that one closes them, and outside it cannot open any.
    pub fn settled_places(self) -> impl Iterator<Item = usize> {
        let (first, quote) = (self.text.len().saturating_sub(SETTLING_BYTES), self.quote.unwrap_or_default());
        let settles = move |&at: &usize| match self.text.get(at.wrapping_sub(1)..).and_then(<[u8]>::first_chunk) {
            Some(&[before, _, after]) => after != quote && ![quote, self.delimiter, b'\r', b'\n'].contains(&before),
            None => false,
        };
        memrchr_iter(quote, &self.text[first..]).map(move |at| first + at).filter(settles).map(|at| at + 1)
    }
}

/// Finds the last byte of a line break outside quotes.
pub struct LastBreak<'a>(pub Scan<'a>);

impl Kernel for LastBreak<'_> {
    type Output = Option<usize>;

    #[inline(always)]
    fn run(self, instructions: impl Instructions) -> Option<usize> {
        let mut last = (0, 0);
        self.0.each_block(
            instructions,
            #[inline(always)]
            |start, masks, outside| {
                let breaks = (masks.returns | masks.feeds) & outside;
                last = std::hint::select_unpredictable(breaks == 0, last, (start, breaks));
            },
        );
        Some(last.0 + last.1.checked_ilog2()? as usize)
    }
}

/// Fills an index that has just begun.
pub struct Split<'a>(pub Scan<'a>, pub &'a mut Index);

impl Kernel for Split<'_> {
    type Output = ();

    #[inline(always)]
    fn run(self, instructions: impl Instructions) {
        let Self(scan, index) = self;
        let (mut after_return, mut returns, mut line_breaks) = (0, 0, 0);
        // As locals, their lengths stay in registers.
        let (mut positions, mut record_ends) =
            (std::mem::take(&mut index.separators), std::mem::take(&mut index.record_ends));
        let quoting = scan.each_block(
            instructions,
            #[inline(always)]
            |start, masks, outside| {
                let breaks = masks.returns | (masks.feeds & !(masks.returns << 1 | after_return));
                (after_return, returns) = (masks.returns >> 63, returns | masks.returns);
                line_breaks += u64::from(breaks.count_ones());

                let (separators, mut ends) =
                    ((masks.delimiters | masks.returns | masks.feeds) & outside, breaks & outside);
                let known = positions.len() as u32;
                append_positions(instructions, &mut positions, start as u32, separators);
                // Whether a block has a line break cannot be foreseen, so one is always noted, and perhaps dropped.
                let count = record_ends.len() + ends.count_ones() as usize;
                loop {
                    record_ends.push(known + (separators & !ends & ends.wrapping_sub(1)).count_ones());
                    ends &= ends.wrapping_sub(1);
                    if ends == 0 {
                        break;
                    }
                }
                record_ends.truncate(count);
            },
        );
        (index.separators, index.record_ends) = (positions, record_ends);
        (index.line_breaks, index.has_returns) = (line_breaks, returns != 0);
        (index.has_doubled_quotes, index.has_wrong_quotes) = (quoting.doubled != 0, quoting.trailing != 0);
        index.ends_in_quotes = quoting.inside != 0;
    }
}

#[inline(always)]
fn append_positions(instructions: impl Instructions, positions: &mut Vec<u32>, start: u32, bits: u64) {
    positions.reserve(size_of::<Slots>() / size_of::<u32>());
    let length = positions.len() + bits.count_ones() as usize;
    instructions.positions(start, bits, positions.spare_capacity_mut().first_chunk_mut().expect("it was reserved"));
    // SAFETY: a slot has been written for each bit.
    unsafe { positions.set_len(length) };
}
