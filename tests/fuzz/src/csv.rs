//! Delimited text, cut into blocks and read by column, against a reader that takes one character at a time.

use flowgate_delimited::{Index, RecordParser, Syntax, Table};
use flowgate_plugin_api::arrow_schema::{DataType, Field, Schema};
use flowgate_plugin_api::schema::DeclaredSchema;
use flowgate_values::{Dialect, value_text};

use crate::values::{TYPES, data_type, read_slowly};

/// The good rows, and the line of each bad one.
type Outcome = (Vec<Vec<Option<String>>>, Vec<u64>);

struct Settings {
    delimiter: &'static str,
    quote: Option<char>,
    null: &'static str,
    types: Vec<DataType>,
    block_bytes: usize,
}

/// Five bytes of settings, then the text.
pub fn check(bytes: &[u8]) {
    let Some((&[choices, block, ref types @ ..], text)) = bytes.split_first_chunk::<5>() else { return };
    let choose = |shift: u8| usize::from(choices >> shift & 3);
    let settings = Settings {
        delimiter: [",", ",", "\t", "||"][choose(0)],
        quote: [Some('"'), Some('"'), Some('\''), None][choose(2)],
        null: ["", "", "NULL", "0"][choose(4)],
        types: types[..choose(6).max(1)].iter().map(|&at| data_type(TYPES[usize::from(at) % TYPES.len()])).collect(),
        block_bytes: 1 + usize::from(block).pow(2) / 16,
    };
    let text = String::from_utf8_lossy(text);
    let expected = reference(&text, &settings);
    assert_eq!(product(&text, &settings, false), expected);
    assert_eq!(product(&text, &settings, true).1, expected.1, "with no column in use");
}

fn product(mut text: &str, settings: &Settings, is_pruned: bool) -> Outcome {
    let schema = |types: &[DataType]| {
        Schema::new(Vec::from_iter((0..).zip(types).map(|(at, kind)| Field::new(at.to_string(), kind.clone(), true))))
    };
    let table = Table::new(&DeclaredSchema::from_arrow(&schema(&settings.types)), &Dialect::default()).unwrap();
    let table = if is_pruned { table.pruned(&schema(&vec![DataType::Null; settings.types.len()])) } else { table };
    let syntax = Syntax::new(settings.delimiter, &[], settings.quote.map(|quote| quote as u8)).unwrap();
    let parser = RecordParser::positional(syntax, table, settings.null);
    let (mut outcome, mut line, mut index) = (Outcome::default(), 0, Index::default());
    while !text.is_empty() {
        let mut windows = (0..).map_while(|doublings| text.as_bytes().get(..settings.block_bytes << doublings));
        let length = windows.find_map(|window| Some(parser.syntax.whole_records(window)).filter(|&length| length > 0));
        let block;
        (block, text) = text.split_at(length.unwrap_or(text.len()));
        parser.syntax.split(block.as_bytes(), &mut index);
        let parsed = parser.parse(block, &index).unwrap();
        let row = |row| parsed.batch.columns().iter().map(|column| value_text(column, row)).collect();
        outcome.0.extend((0..parsed.batch.num_rows()).map(row));
        outcome.1.extend(parsed.refusals.iter().map(|refusal| line + refusal.line));
        line += parsed.line_count;
    }
    outcome
}

enum Cell {
    Bare(String),
    Quoted(String),
    WronglyQuoted,
}

fn reference(text: &str, settings: &Settings) -> Outcome {
    let (mut outcome, mut rest, mut line, width) = (Outcome::default(), text, 0, settings.types.len());
    while !rest.is_empty() {
        let (start, mut cells) = (rest, vec![next_cell(&mut rest, settings)]);
        while let Some(after) = rest.strip_prefix(settings.delimiter) {
            rest = after;
            cells.push(next_cell(&mut rest, settings));
        }
        rest = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or_default();
        let value = |(cell, kind): (&Cell, &DataType)| match cell {
            Cell::Bare(text) if text == settings.null || (text.is_empty() && width == 1) => Some(None),
            Cell::Bare(text) | Cell::Quoted(text) => read_slowly(text, kind),
            Cell::WronglyQuoted => None,
        };
        match cells.iter().zip(&settings.types).map(value).collect() {
            _ if width > 1 && matches!(&cells[..], [Cell::Bare(only)] if only.trim().is_empty()) => {}
            Some(row) if cells.len() == width => outcome.0.push(row),
            _ => outcome.1.push(line),
        }
        line += start[..start.len() - rest.len()].replace("\r\n", "\n").matches(['\r', '\n']).count() as u64;
    }
    outcome
}

fn next_cell(rest: &mut &str, settings: &Settings) -> Cell {
    let mut quoted: Option<String> = None;
    while let Some((quote, inside)) = settings.quote.and_then(|quote| Some((quote, rest.strip_prefix(quote)?))) {
        let Some((part, after)) = inside.split_once(quote) else {
            *rest = "";
            return Cell::WronglyQuoted;
        };
        quoted = Some(quoted.map_or(part.into(), |before| format!("{before}{quote}{part}")));
        *rest = after;
    }
    let mut bare = String::new();
    while let Some(next) =
        rest.chars().next().filter(|next| !"\r\n".contains(*next) && !rest.starts_with(settings.delimiter))
    {
        bare.push(next);
        *rest = &rest[next.len_utf8()..];
    }
    match quoted {
        None => Cell::Bare(bare),
        Some(text) if bare.chars().all(|next| next == ' ') => Cell::Quoted(text),
        Some(_) => Cell::WronglyQuoted,
    }
}
