//! Checks JSON text and finds its values, without building any.

use std::fmt;

/// How deep arrays and objects may lie within one record.
pub const MAX_DEPTH: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    Bool,
    Number,
    /// A string with no backslash in it.
    Text,
    EscapedText,
    Nested,
}

/// A value as the file spells it, quotes included.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub source: &'a str,
}

impl<'a: 'b, 'b> Token<'a> {
    /// A string's content, or the source of any other value, on one line.
    #[inline]
    pub fn text(&self, scratch: &'b mut String) -> Result<&'b str, String> {
        match self.kind {
            Kind::Text => Ok(&self.source[1..self.source.len() - 1]),
            Kind::EscapedText => unescape(&self.source[1..self.source.len() - 1], scratch)
                .ok_or_else(|| "the string holds half of a surrogate pair, which is no character".into()),
            Kind::Nested => Ok(compact(self.source, scratch)),
            Kind::Null | Kind::Bool | Kind::Number => Ok(self.source),
        }
    }
}

/// Where and why a text is not JSON.
#[derive(Debug)]
pub struct Fault {
    /// The byte at fault.
    at: usize,
    reason: String,
    /// False if the text is JSON, but not what a record must be.
    pub is_malformed: bool,
}

impl Fault {
    fn new(at: usize, reason: impl Into<String>) -> Box<Self> {
        Box::new(Self { at, reason: reason.into(), is_malformed: true })
    }

    /// The line at fault, in a record that starts on line `first`.
    pub fn line(&self, first: u64, record: &[u8]) -> u64 {
        first + memchr::memchr_iter(b'\n', &record[..self.at]).count() as u64
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.reason)
    }
}

/// The one value that `text` holds.
pub fn value(text: &str) -> Result<Token<'_>, Box<Fault>> {
    let mut scanner = Scanner { text, at: 0 };
    let token = scanner.value(0)?;
    scanner.end().map(|()| token)
}

/// Lists the keys and values of the object that `record` must hold.
pub fn members<'a>(record: &'a [u8], members: &mut Vec<(Token<'a>, Token<'a>)>) -> Result<(), Box<Fault>> {
    members.clear();
    let text = simdutf8::compat::from_utf8(record)
        .map_err(|error| Fault::new(error.valid_up_to(), "the text is not UTF-8, as JSON must be; save it as UTF-8"))?;
    let mut scanner = Scanner { text, at: 0 };
    if scanner.peek() != Some(b'{') {
        let reason = match value(text)?.kind {
            Kind::Nested => "the record is an array, not an object",
            _ => "the record is a single value, not an object",
        };
        return Err(Box::new(Fault { at: 0, reason: reason.into(), is_malformed: false }));
    }
    scanner.object(0, |key, value| members.push((key, value)))?;
    scanner.end()
}

/// Whether a text opens an object and ends before it closes.
pub fn is_cut_off(text: &[u8]) -> bool {
    let (mut depth, mut is_in_string, mut bytes) = (0_i64, false, text.iter());
    while let Some(byte) = bytes.next() {
        match (byte, is_in_string) {
            (b'"', _) => is_in_string = !is_in_string,
            (b'\\', true) => _ = bytes.next(),
            (b'{' | b'[', false) => depth += 1,
            (b'}' | b']', false) => depth -= 1,
            _ => {}
        }
    }
    text.trim_ascii_start().starts_with(b"{") && depth > 0
}

pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

/// How many bytes at the start can stand in a string as they are.
#[inline]
pub fn plain_run(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word & (ONES * 0x80);
    let (words, rest) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let found = below(word, 0x20) | below(word ^ (ONES * 0x22), 1) | below(word ^ (ONES * 0x5c), 1);
        if found != 0 {
            return index * 8 + found.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + rest.iter().take_while(|&&byte| byte >= 0x20 && byte != b'"' && byte != b'\\').count()
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Scanner<'a> {
    #[inline]
    fn byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    /// The next byte that is not blank.
    #[inline]
    fn peek(&mut self) -> Option<u8> {
        while self.byte().is_some_and(is_blank) {
            self.at += 1;
        }
        self.byte()
    }

    #[inline]
    fn take(&mut self, wanted: u8) -> bool {
        let found = self.peek() == Some(wanted);
        self.at += usize::from(found);
        found
    }

    #[cold]
    fn expected(&self, what: &str) -> Box<Fault> {
        let found: String = self.text[self.at..].chars().take(20).take_while(|&next| next != '\n').collect();
        let found = match self.byte() {
            None => "the end of the record".into(),
            Some(control @ ..0x20) => format!("the control character U+{control:04X}"),
            Some(_) => format!("`{}`", found.trim_end()),
        };
        Fault::new(self.at, format!("malformed JSON: expected {what}, found {found}"))
    }

    fn end(&mut self) -> Result<(), Box<Fault>> {
        if self.peek().is_none() { Ok(()) } else { Err(self.expected("nothing after the value")) }
    }

    #[inline(always)]
    fn value(&mut self, depth: usize) -> Result<Token<'a>, Box<Fault>> {
        let first = self.peek();
        let start = self.at;
        let kind = match first {
            Some(b'"') => self.string()?,
            Some(b'-' | b'0'..=b'9') => self.number()?,
            Some(b'{' | b'[') => self.nested(depth + 1)?,
            Some(b't') => self.word("true", Kind::Bool)?,
            Some(b'f') => self.word("false", Kind::Bool)?,
            _ => self.word("null", Kind::Null)?,
        };
        Ok(Token { kind, source: &self.text[start..self.at] })
    }

    fn word(&mut self, word: &str, kind: Kind) -> Result<Kind, Box<Fault>> {
        if !self.text[self.at..].starts_with(word) {
            return Err(self.expected("a value"));
        }
        self.at += word.len();
        Ok(kind)
    }

    #[inline(never)]
    fn nested(&mut self, depth: usize) -> Result<Kind, Box<Fault>> {
        if depth > MAX_DEPTH {
            let reason = format!("arrays and objects are nested more than {MAX_DEPTH} deep, which is the limit");
            return Err(Fault::new(self.at, reason));
        }
        if !self.take(b'[') {
            self.object(depth, |_, _| {})?;
        } else if !self.take(b']') {
            self.value(depth)?;
            while self.take(b',') {
                self.value(depth)?;
            }
            if !self.take(b']') {
                return Err(self.expected("`,` or `]`"));
            }
        }
        Ok(Kind::Nested)
    }

    #[inline]
    fn object(&mut self, depth: usize, mut member: impl FnMut(Token<'a>, Token<'a>)) -> Result<(), Box<Fault>> {
        self.at += 1;
        if self.take(b'}') {
            return Ok(());
        }
        loop {
            if self.peek() != Some(b'"') {
                return Err(self.expected("a key in double quotes"));
            }
            let start = self.at;
            let key = Token { kind: self.string()?, source: &self.text[start..self.at] };
            if !self.take(b':') {
                return Err(self.expected("`:`"));
            }
            member(key, self.value(depth)?);
            if !self.take(b',') {
                return if self.take(b'}') { Ok(()) } else { Err(self.expected("`,` or `}`")) };
            }
        }
    }

    #[inline(always)]
    fn string(&mut self) -> Result<Kind, Box<Fault>> {
        let mut kind = Kind::Text;
        self.at += 1;
        loop {
            let bytes = self.text.as_bytes();
            self.at += plain_run(&bytes[self.at..]);
            self.at += match &bytes[self.at..] {
                [b'"', ..] => break,
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
                [b'\\', b'u', a, b, c, d, ..] if [a, b, c, d].iter().all(|digit| digit.is_ascii_hexdigit()) => 6,
                [b'\\', ..] => return Err(self.expected("an escape such as `\\n`, `\\\\` or `\\u00e9`")),
                _ => return Err(self.expected("the string's closing quote")),
            };
            kind = Kind::EscapedText;
        }
        self.at += 1;
        Ok(kind)
    }

    #[inline]
    fn number(&mut self) -> Result<Kind, Box<Fault>> {
        self.at += usize::from(self.byte() == Some(b'-'));
        if self.byte() == Some(b'0') {
            self.at += 1;
        } else {
            self.digits()?;
        }
        if self.byte() == Some(b'.') {
            self.at += 1;
            self.digits()?;
        }
        if matches!(self.byte(), Some(b'e' | b'E')) {
            self.at += 1;
            self.at += usize::from(matches!(self.byte(), Some(b'+' | b'-')));
            self.digits()?;
        }
        Ok(Kind::Number)
    }

    #[inline]
    fn digits(&mut self) -> Result<(), Box<Fault>> {
        let count = self.text.as_bytes()[self.at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += count;
        if count == 0 { Err(self.expected("a digit")) } else { Ok(()) }
    }
}

/// Undoes escapes that the scanner has checked. `None` for a lone surrogate.
fn unescape<'a>(mut rest: &str, out: &'a mut String) -> Option<&'a str> {
    out.clear();
    while let Some((before, escape)) = rest.split_once('\\') {
        out.push_str(before);
        let unit = |at: usize| u16::from_str_radix(escape.get(at..at + 4)?, 16).ok();
        let (character, length) = match escape.as_bytes()[0] {
            b'b' => ('\u{8}', 1),
            b'f' => ('\u{c}', 1),
            b'n' => ('\n', 1),
            b'r' => ('\r', 1),
            b't' => ('\t', 1),
            b'u' => {
                let second = escape[5..].starts_with("\\u").then(|| unit(7)).flatten();
                let character = char::decode_utf16(unit(1).into_iter().chain(second)).next()?.ok()?;
                (character, character.len_utf16() * 6 - 1)
            }
            itself => (char::from(itself), 1),
        };
        out.push(character);
        rest = &escape[length..];
    }
    out.push_str(rest);
    Some(out)
}

/// Valid JSON without the blanks between its tokens.
fn compact<'a>(source: &'a str, out: &'a mut String) -> &'a str {
    out.clear();
    let (mut scanner, mut copied) = (Scanner { text: source, at: 0 }, 0);
    while let Some(byte) = scanner.byte() {
        if is_blank(byte) {
            out.push_str(&source[copied..scanner.at]);
            scanner.peek();
            copied = scanner.at;
        } else if byte != b'"' || scanner.string().is_err() {
            scanner.at += 1;
        }
    }
    if copied == 0 {
        return source;
    }
    out.push_str(&source[copied..]);
    out
}

/// Appends `text` as a JSON string.
#[inline]
pub fn write_string(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    let mut rest = text;
    loop {
        let (plain, special) = rest.split_at(plain_run(rest));
        out.extend_from_slice(plain);
        let Some((&byte, after)) = special.split_first() else { break };
        match byte {
            b'"' | b'\\' => out.extend_from_slice(&[b'\\', byte]),
            b'\n' => out.extend_from_slice(b"\\n"),
            b'\r' => out.extend_from_slice(b"\\r"),
            b'\t' => out.extend_from_slice(b"\\t"),
            _ => {
                let digit = |value: u8| b"0123456789abcdef"[usize::from(value)];
                out.extend_from_slice(&[b'\\', b'u', b'0', b'0', digit(byte >> 4), digit(byte & 15)]);
            }
        }
        rest = after;
    }
    out.push(b'"');
}
