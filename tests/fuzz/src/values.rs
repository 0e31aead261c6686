//! Numbers and dates against string arithmetic and chrono, and every path of reading and writing against the others.

use chrono::{NaiveDate, NaiveDateTime};
use flowgate_plugin_api::arrow_schema::DataType;
use flowgate_plugin_api::schema::parse_type;
use flowgate_values::{ColumnFormatter, ColumnParser, Dialect, Lanes, Spans, parse_scalar, plain_field, value_text};

pub const TYPES: [&str; 16] = [
    "string",
    "int8",
    "int32",
    "int64",
    "uint16",
    "uint64",
    "decimal(3,3)",
    "decimal(15,2)",
    "decimal(19,7)",
    "decimal(38,10)",
    "float64",
    "bool",
    "date",
    "time",
    "timestamp",
    "timestamptz",
];

pub fn data_type(name: &str) -> DataType {
    parse_type(name).unwrap()
}

/// The value in its plain spelling, if the text is one. A blank keeps it from every fast path.
pub fn read_slowly(text: &str, kind: &DataType) -> Option<Option<String>> {
    let text = if kind.is_string() { text.into() } else { format!(" {text}") };
    Some(value_text(&parse_scalar(&text, kind).ok()?, 0))
}

/// A byte that chooses the type, then the value, then perhaps `|` and a format.
pub fn check(bytes: &[u8]) {
    let Some((&choice, text)) = bytes.split_first() else { return };
    let (kind, text) = (data_type(TYPES[usize::from(choice) % TYPES.len()]), String::from_utf8_lossy(text));
    let (text, format) = text.split_once('|').map_or((&*text, None), |(text, format)| (text, Some(format)));
    let found = read_slowly(text, &kind);
    if let Some(expected) = reference(text, &kind) {
        assert_eq!(found, expected.map(Some));
    }
    check_fast_paths(text, &kind, &found);
    if let Some(Some(plain)) = &found {
        assert_eq!(read_slowly(plain, &kind), found, "what is written is read back");
    }
    if let Some(format) = format {
        check_format(text, format, &kind);
    }
}

/// For a text in the plain spelling: the value, if the type has room for it.
fn reference(text: &str, kind: &DataType) -> Option<Option<String>> {
    let shape: String = text.chars().map(|next| if next.is_ascii_digit() { '0' } else { next }).collect();
    match *kind {
        DataType::Date32 if shape == "0000-00-00" && !text.starts_with("0000") => {
            Some(text.parse::<NaiveDate>().ok().map(|_| text.into()))
        }
        DataType::Timestamp(_, None) if shape == "0000-00-00T00:00:00" && !text.starts_with("0000") => {
            Some(text.parse::<NaiveDateTime>().ok().filter(|_| !text.ends_with("60")).map(|_| text.into()))
        }
        DataType::Decimal128(precision, scale) => decimal(text, precision.into(), scale as usize),
        _ if kind.is_integer() && !text.contains('.') => {
            let bits = 8 * kind.primitive_width()? as u32;
            let least = if kind.is_signed_integer() { -(1_i128 << (bits - 1)) } else { 0 };
            let fits = |text: &String| (least..least + (1 << bits)).contains(&text.parse().unwrap());
            Some(decimal(text, 38, 0)?.filter(fits))
        }
        _ => None,
    }
}

fn decimal(text: &str, precision: usize, scale: usize) -> Option<Option<String>> {
    let (sign, digits) = text.strip_prefix('-').map_or(("", text), |digits| ("-", digits));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, "0"));
    if [whole, fraction].iter().any(|part| part.is_empty() || !part.bytes().all(|byte| byte.is_ascii_digit())) {
        return None;
    }
    let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
    let (sign, point) = (if whole.len() + fraction.len() == 0 { "" } else { sign }, if scale > 0 { "." } else { "" });
    let fits = whole.len() + scale <= precision && fraction.len() <= scale;
    Some(fits.then(|| format!("{sign}{whole:0>1}{point}{fraction:0<scale$}")))
}

fn check_fast_paths(text: &str, kind: &DataType, expected: &Option<Option<String>>) {
    const COPIES: usize = 12;
    let mut parser = ColumnParser::new(&plain_field(kind), &Dialect::default()).unwrap();
    let (among_digits, mut lanes) = (format!("1{text}2345678901234567"), Lanes::default());
    let spans = [Some((1, 1 + text.len())); COPIES].into_iter();
    if parser.read_lanes(&among_digits, spans.clone(), &mut lanes) & 1 == 0 {
        parser.append_lanes(&lanes, 0..COPIES);
    }
    parser.append_run(&among_digits, spans);
    assert_eq!(parser.append(text).is_ok(), expected.is_some());

    let (values, formatter) = (parser.finish(), ColumnFormatter::plain(kind).unwrap());
    let (cells, mut written, mut spans) = (formatter.cells(&values), Vec::new(), Spans::default());
    cells.write_block(0..values.len(), &mut written, &mut spans);
    for row in 0..values.len() {
        let text = || String::from_utf8_lossy(&written[spans.starts[row] as usize..][..spans.lengths[row] as usize]);
        assert_eq!(&Some((!cells.is_null(row)).then(|| text().into())), expected);
    }
}

/// A format may lose digits, so there is no reference: nothing may panic, and what is written must be text.
fn check_format(text: &str, format: &str, kind: &DataType) {
    let mut field = plain_field(kind);
    field.format = Some(format.into());
    let mut written = Vec::new();
    if let Ok(formatter) = ColumnFormatter::new(&field, &Dialect::default())
        && let Some(value) = parse_scalar(text, kind).ok().filter(|value| value.is_valid(0))
    {
        formatter.cells(&value).write(0, &mut written);
    }
    let written = String::from_utf8(written).unwrap();
    if let Ok(mut parser) = ColumnParser::new(&field, &Dialect::default()) {
        let accepted = [text, &written].into_iter().filter(|text| parser.append(text).is_ok()).count();
        assert_eq!(parser.finish().len(), accepted);
    }
}
