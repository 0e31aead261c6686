//! What separates and quotes the fields of a file.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memrchr2};

use crate::lines::{count_line_breaks, line_break};
use crate::scan::{LastBreak, Scan, Split};
use crate::simd::Level;
use crate::{Index, Record};

/// How often the end of the last record is sought from near the end of a text, before all of it is scanned.
const SETTLING_TRIES: usize = 4;

/// The delimiters and the quote. A quote is special only at the start of a field, so `5" pipe` is plain text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Syntax {
    /// What follows each of the first fields. The last also follows all later ones.
    delimiters: Vec<String>,
    quote: Option<u8>,
}

/// A separator as a task spells it: `\t` or `tab`, `\n` and `\r` stand for those characters.
pub fn unescape(given: &str) -> String {
    if given.eq_ignore_ascii_case("tab") {
        return "\t".into();
    }
    given.replace("\\t", "\t").replace("\\n", "\n").replace("\\r", "\r")
}

impl Syntax {
    /// `own` has the delimiters that the first fields have instead of the file's. The error says what is wrong.
    pub fn new(delimiter: &str, own: &[Option<String>], quote: Option<u8>) -> Result<Self, String> {
        let mut delimiters: Vec<_> = own.iter().map(|own| own.as_deref().unwrap_or(delimiter).to_owned()).collect();
        while delimiters.pop_if(|last| last == delimiter).is_some() {}
        delimiters.push(delimiter.into());
        let is_special = |byte| byte == b'\r' || byte == b'\n' || Some(byte) == quote;
        if delimiters.iter().any(|delimiter| delimiter.is_empty() || delimiter.bytes().any(is_special)) {
            return Err("a delimiter must not be empty, or hold a line break or the quote".into());
        }
        Ok(Self { delimiters, quote })
    }

    /// The syntax in which each line is one field.
    pub fn whole_lines() -> Self {
        Self { delimiters: vec!["\n".into()], quote: None }
    }

    /// The quote that a task's `quote` option names.
    pub fn quote_of(given: &str) -> Result<Option<u8>, String> {
        match given.as_bytes() {
            b"" | b"none" => Ok(None),
            &[quote] if quote.is_ascii_punctuation() => Ok(Some(quote)),
            _ => Err(format!("`{given}` cannot quote fields; give one ASCII punctuation mark, or `none`")),
        }
    }

    pub fn quote(&self) -> Option<u8> {
        self.quote
    }

    /// The delimiter that follows a field.
    pub fn delimiter_after(&self, field: usize) -> &str {
        &self.delimiters[field.min(self.delimiters.len() - 1)]
    }

    /// How far a field starts after the separator before it does.
    pub(crate) fn gap_before(&self, field: usize) -> u32 {
        field.checked_sub(1).map_or(1, |before| self.delimiter_after(before).len() as u32)
    }

    fn scan<'a>(&self, text: &'a [u8]) -> Option<Scan<'a>> {
        let [only] = self.delimiters.as_slice() else { return None };
        (only.len() == 1).then(|| Scan { text, delimiter: only.as_bytes()[0], quote: self.quote })
    }

    /// Finds the records of `text`, which starts with one.
    pub fn split(&self, text: &[u8], index: &mut Index) {
        index.begin();
        match self.scan(text) {
            Some(scan) => Level::fastest().run(Split(scan, index)),
            None => self.split_bytewise(text, index),
        }
        index.finish(text);
    }

    /// The length of the records at the start of `text` that are whole whatever follows.
    pub fn whole_records(&self, text: &[u8]) -> usize {
        // A last CR may be half of a line break.
        let text = text.strip_suffix(b"\r").unwrap_or(text);
        let last_break = if self.quote.is_none_or(|quote| memchr(quote, text).is_none()) {
            memrchr2(b'\n', b'\r', text)
        } else if let Some(scan) = self.scan(text) {
            let from = |start| Some(start + Level::fastest().run(LastBreak(Scan { text: &text[start..], ..scan }))?);
            let last_line = memrchr2(b'\n', b'\r', text).unwrap_or(0);
            scan.settled_places().filter(|&place| place <= last_line).take(SETTLING_TRIES).chain([0]).find_map(from)
        } else {
            let mut index = Index::default();
            self.split_bytewise(text, &mut index);
            index.separators.iter().map(|&at| at as usize).rfind(|&at| line_break(text, at).is_some())
        };
        last_break.map_or(0, |last| last + 1)
    }

    fn split_bytewise(&self, text: &[u8], index: &mut Index) {
        (index.line_breaks, index.has_returns) = (count_line_breaks(text), memchr(b'\r', text).is_some());
        let (mut at, mut field, mut may_open) = (0, 0, true);
        while let Some(&byte) = text.get(at) {
            let delimiter = self.delimiter_after(field).as_bytes();
            if may_open && Some(byte) == self.quote {
                let Some(length) = memchr(byte, &text[at + 1..]) else {
                    index.ends_in_quotes = true;
                    return;
                };
                at += length + 2;
                match text.get(at) {
                    Some(&next) if next == byte => index.has_doubled_quotes = true,
                    None | Some(b'\r' | b'\n') => {}
                    Some(_) => index.has_wrong_quotes |= !text[at..].starts_with(delimiter),
                }
            } else if let Some(length) = line_break(text, at) {
                index.end_record(at);
                index.separators.extend((length == 2).then_some(at as u32 + 1));
                (at, field, may_open) = (at + length, 0, true);
            } else if byte == delimiter[0] && text[at..].starts_with(delimiter) {
                index.separators.push(at as u32);
                (at, field, may_open) = (at + delimiter.len(), field + 1, true);
            } else {
                (at, may_open) = (at + 1, false);
            }
        }
    }

    /// Where a field lies, with its quotes.
    pub(crate) fn span(&self, index: &Index, record: Record, field: usize) -> Range<usize> {
        let before = record.before as usize + field;
        index.separators[before].wrapping_add(self.gap_before(field)) as usize..index.separators[before + 1] as usize
    }

    /// The values of a record; `None` if one is wrongly quoted.
    pub fn values<'a>(&self, text: &'a str, index: &Index, record: Record) -> Option<Vec<Cow<'a, str>>> {
        let mut scratch = String::new();
        let value = |field| {
            let raw = &text[self.span(index, record, field)];
            Some(self.unquote(raw, &mut scratch).ok()?.map_or(Cow::Borrowed(raw), |value| value.to_owned().into()))
        };
        (0..record.fields).map(value).collect()
    }

    /// The value of a field that is quoted, or `None` if it is not. The error completes "the field ...".
    pub(crate) fn unquote<'a>(&self, raw: &str, value: &'a mut String) -> Result<Option<&'a str>, &'static str> {
        let Some(quote) = self.quote.filter(|quote| raw.as_bytes().first() == Some(quote)) else { return Ok(None) };
        value.clear();
        let mut rest = &raw[1..];
        loop {
            let at = memchr(quote, rest.as_bytes()).ok_or("has a quote that is never closed")?;
            let after = &rest.as_bytes()[at + 1..];
            if after.first() == Some(&quote) {
                value.push_str(&rest[..=at]);
                rest = &rest[at + 2..];
            } else if after.iter().all(|&byte| byte == b' ') {
                value.push_str(&rest[..at]);
                return Ok(Some(value));
            } else {
                return Err("goes on after its closing quote; double the quotes within it, or set quote=\"none\"");
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn records(delimiter: &str, text: &str) -> Vec<Option<Vec<String>>> {
        let (syntax, mut index) = (Syntax::new(delimiter, &[], Some(b'"')).unwrap(), Index::default());
        syntax.split(text.as_bytes(), &mut index);
        let values = |record| Some(syntax.values(text, &index, record)?.into_iter().map(Cow::into_owned).collect());
        index.records(text.as_bytes()).map(values).collect()
    }

    #[test]
    fn quotes_count_only_at_the_start_of_a_field() {
        let row = |values: &[&str]| Some(values.iter().map(|&value| value.to_owned()).collect());
        let expected = [row(&["5\" pipe", "a\"\r\nb"]), row(&[""]), None, row(&["", "x"])];
        assert_eq!(records(",", "5\" pipe,\"a\"\"\r\nb\"\r\n\n\"a\"b,c\r,x"), expected);
        assert_eq!(records("¦¦", "5\" pipe¦¦\"a\"\"\r\nb\"\r\n\n\"a\"b¦¦c\r¦¦x"), expected);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn every_path_finds_the_same_separators(text in "[ab,\"\r\né\0]{0,200}|,{60,140}", is_quoted: bool) {
            let (text, syntax) = (text.as_bytes(), Syntax::new(",", &[], is_quoted.then_some(b'"')).unwrap());
            let [mut index, mut bytewise] = <[Index; 2]>::default();
            bytewise.begin();
            syntax.split_bytewise(text, &mut bytewise);
            bytewise.finish(text);
            for level in Level::available() {
                index.begin();
                level.run(Split(syntax.scan(text).unwrap(), &mut index));
                index.finish(text);
                prop_assert_eq!(&index, &bytewise, "{:?}", level);
            }

            let mut starts = bytewise.records(text).map(|record| bytewise.span(record).start).collect::<Vec<_>>();
            starts.extend((text.is_empty() || (text.ends_with(b"\n") && !bytewise.ends_in_quotes)).then_some(text.len()));
            prop_assert_eq!(Some(&syntax.whole_records(text)), starts.last());
        }
    }
}
