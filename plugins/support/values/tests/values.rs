//! Spellings that must be read, refused and written, and the fast paths against the general ones.

use std::sync::Arc;

use flowgate_plugin_api::arrow_array::types::Int8Type;
use flowgate_plugin_api::arrow_array::*;
use flowgate_plugin_api::arrow_schema::DataType;
use flowgate_plugin_api::schema::{DeclaredField, parse_type};
use flowgate_values::{
    BLOCK_ROWS, ColumnFormatter, ColumnParser, Dialect, Lanes, Spans, parse_scalar, plain_field, row_text, value_text,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const COMMA: Dialect = Dialect { decimal_separator: b',' };

/// A field from `TYPE` or `TYPE FORMAT`.
fn field(declaration: &str) -> DeclaredField {
    let (name, format) = declaration.split_once(' ').map_or((declaration, None), |(name, format)| (name, Some(format)));
    let mut field = plain_field(&parse_type(name).unwrap());
    field.format = format.map(String::from);
    field
}

fn read(field: &DeclaredField, dialect: Dialect, text: &str) -> Result<String, String> {
    let mut parser = ColumnParser::new(field, &dialect)?;
    parser.append(text)?;
    Ok(value_text(&parser.finish(), 0).unwrap_or("null".into()))
}

fn write(field: &DeclaredField, dialect: Dialect, plain: &str) -> String {
    let (array, mut text) = (parse_scalar(plain, field.field.data_type()).unwrap(), b"kept".to_vec());
    ColumnFormatter::new(field, &dialect).unwrap().cells(&array).write(0, &mut text);
    String::from_utf8(text).unwrap().strip_prefix("kept").unwrap().into()
}

#[test]
fn unambiguous_spellings_are_read() {
    let dates = [
        "2024-03-25",
        "2024/3/25",
        "2024.03.25",
        "20240325",
        "25 Mar 2024",
        "25-MAR-2024",
        "25MAR2024",
        "March 25th, 2024",
        "Mon, 25 March 2024",
        "2024年3月25日",
        "25/03/2024",
        "3/25/2024",
        "25.03.2024",
        " 2024-03-25 00:00:00 ",
    ];
    let others = [
        ("date", "04/04/2024", "2024-04-04"),
        ("date", "  ", "null"),
        ("int64", "-9223372036854775808", "-9223372036854775808"),
        ("uint64", "18446744073709551615", "18446744073709551615"),
        ("uint32", "4176160650", "4176160650"),
        ("int32", " +007 ", "7"),
        ("int32", "12.00", "12"),
        ("int32", "12-", "-12"),
        ("int32", "1,234,567", "1234567"),
        ("int32", "\u{2212}1\u{a0}234", "-1234"),
        ("decimal(17,2)", "99999999999999.99", "99999999999999.99"),
        ("decimal(38,0)", &"9".repeat(38), &"9".repeat(38)),
        ("decimal(9,2)", "12,34,567.5", "1234567.50"),
        ("decimal(9,2)", "-.5", "-0.50"),
        ("decimal(9,2)", "1.2500E+2", "125.00"),
        ("decimal(9,2)", "0e999999999999", "0.00"),
        ("float64", "1,000.1", "1000.1"),
        ("float64", "-Infinity", "-inf"),
        ("float32", "0.1", "0.1"),
        ("bool", "Yes", "true"),
        ("bool", "F", "false"),
        ("time", "13:49:13.674123", "13:49:13.674123"),
        ("time", "12:05 AM", "00:05:00"),
        ("timestamp", "2024-03-10 02:30:00", "2024-03-10T02:30:00"),
        ("timestamp", "1969-12-31T23:59:59.5", "1969-12-31T23:59:59.500"),
        ("timestamp", "3/25/2024 1:05 PM", "2024-03-25T13:05:00"),
        ("timestamptz", "2024-01-01 00:00+08", "2023-12-31T16:00:00Z"),
        ("timestamptz", "2023-12-31 16:00Z", "2023-12-31T16:00:00Z"),
        ("binary", "\\x00FF", "00ff"),
        ("int32 #,##0", "1,213", "1213"),
        ("date dd/MM/yyyy", "3/4/2024", "2024-04-03"),
        ("date ddMMyy", "010169", "1969-01-01"),
        ("date ddMMyy", "010168", "2068-01-01"),
    ];
    for (declaration, text, expected) in dates.map(|text| ("date", text, "2024-03-25")).into_iter().chain(others) {
        assert_eq!(read(&field(declaration), Dialect::default(), text).as_deref(), Ok(expected), "{text}");
    }
    assert_eq!(read(&field("decimal(9,2)"), COMMA, "1.234,5").unwrap(), "1234.50");
    assert_eq!(read(&field("float64"), COMMA, "1,5").unwrap(), "1.5");
}

#[test]
fn wrong_and_ambiguous_spellings_are_explained() {
    for (declaration, text, expected) in [
        ("date", "03/04/2024", "`format`"),
        ("date", "25/03/24", "year of four digits"),
        ("date", "2025-05-55", "not a day"),
        ("date", "2023-02-29", "not a day"),
        ("date", "0000-00-00", "not a day"),
        ("date", "2024-03-25 10:00", "time of day"),
        ("date", "45376", "not a date"),
        ("date dd/MM/yyyy", "31/04/2024", "in the format `dd/MM/yyyy`"),
        ("date EEE dd/MM/yyyy", "Tue 25/03/2024", "in the format"),
        ("time", "25:00:00", "time of day"),
        ("time", "10:00:00.1234567", "finer"),
        ("timestamp", "2024-01-01T00:00:00Z", "timestamptz"),
        ("timestamptz", "2024-01-01T00:00:00", "no zone"),
        ("int32", "1,213", "thousands"),
        ("int32", "1.000", "thousands"),
        ("int32", "1.5", "whole number"),
        ("int64", "1.23457E+11", "not a valid int64"),
        ("int8", "128", "range of int8"),
        ("uint8", "-1", "range of uint8"),
        ("int64", "-", "not a valid"),
        ("decimal(5,2)", "1.234", "more decimals"),
        ("decimal(5,2)", "1000", "range"),
        ("decimal(5,2)", "1,5", "decimal-separator=\",\""),
        ("decimal(5,2)", "$5", "`format`"),
        ("decimal(5,2) 0%", "5", "in the format"),
        ("float32", "1e39", "range"),
        ("bool", "maybe", "neither"),
        ("binary", "abc", "hexadecimal"),
        ("date dd/mm/yyyy", "", "`MM` for the month"),
        ("timestamp yyyy-MM-dd hh:mm", "", "`hh` counts to 12"),
        ("date dd/MM", "", "needs a year"),
        ("decimal(5,2) #.##0,00", "", "groups of three"),
        ("string 0", "", "`format` is for"),
    ] {
        let reason = read(&field(declaration), Dialect::default(), text).unwrap_err();
        assert!(reason.contains(expected) && reason.contains(text), "{text}: {reason}");
    }
    assert!(read(&field("float64"), COMMA, "1.234").unwrap_err().contains("thousands"));
}

#[test]
fn masks_write_what_they_read() {
    for (declaration, plain, text) in [
        ("decimal(12,2) #,##0.00", "-1234567.50", "-1,234,567.50"),
        ("decimal(12,2) $#,##0.00;($#,##0.00)", "-1234.50", "($1,234.50)"),
        ("decimal(12,2) $0.00", "-0.05", "-$0.05"),
        ("decimal(12,2) 0.00 €", "3.00", "3.00 €"),
        ("decimal(12,2) 0.00;0.00CR", "-3.00", "3.00CR"),
        ("decimal(12,3) 0.#%", "0.125", "12.5%"),
        ("decimal(12,2) #.##", "0.00", "0"),
        ("int32 00000", "42", "00042"),
        ("float64 #,##0.0", "1e21", "1,000,000,000,000,000,000,000.0"),
        ("float64 0.0", "NaN", "NaN"),
        ("bool J/N", "true", "J"),
        ("date EEEE, d MMMM yyyy", "2024-03-05", "Tuesday, 5 March 2024"),
        ("date yyyyDDD", "2024-12-31", "2024366"),
        ("date yyyy年M月d日", "2024-03-05", "2024年3月5日"),
        ("time h:mm a", "12:05:00", "12:05 PM"),
        ("timestamp yyyyMMddHHmmssSSS", "2024-03-05T01:02:03.040", "20240305010203040"),
        ("timestamptz yyyy-MM-dd'T'HH:mmZ", "2024-03-05T01:02:00Z", "2024-03-05T01:02+0000"),
    ] {
        assert_eq!(write(&field(declaration), Dialect::default(), plain), text);
        assert_eq!(read(&field(declaration), Dialect::default(), text).unwrap(), plain);
    }
    assert_eq!(write(&field("decimal(9,3) #,##0.00"), COMMA, "999.995"), "1.000,00");
    assert_eq!(write(&field("decimal(9,3) 0.00"), COMMA, "-0.004"), "0,00");
}

#[test]
fn an_implied_scale_has_no_separator_and_drops_no_digit() {
    let mut field = field("decimal(9,2)");
    field.implied_scale = Some(3);
    assert_eq!(write(&field, Dialect::default(), "-1.5"), "-1500");
    assert_eq!(read(&field, Dialect::default(), "0001500").unwrap(), "1.50");
    assert!(read(&field, Dialect::default(), "1.5").is_err() && read(&field, Dialect::default(), "1501").is_err());
    field.implied_scale = Some(1);
    assert!(ColumnFormatter::new(&field, &Dialect::default()).unwrap_err().contains("drop decimals"));
}

#[test]
fn a_typed_number_is_never_ambiguous() {
    let mut parser = ColumnParser::new(&field("int32 #,##0"), &COMMA).unwrap();
    ["2.000", "1e3"].into_iter().for_each(|text| parser.append_plain(text).unwrap());
    parser.append("2.000").unwrap();
    assert_eq!(parser.finish().as_ref(), &Int32Array::from(vec![2, 1000, 2000]) as &dyn Array);
}

#[test]
fn a_row_can_be_undone_and_a_default_replaces_null() {
    let mut parser = ColumnParser::new(&field("string"), &Dialect::default()).unwrap();
    [Some("a"), None, Some("undone"), None].into_iter().for_each(|text| parser.append_option(text).unwrap());
    parser.truncate(2);
    parser.append("b").unwrap();
    assert_eq!(parser.finish().as_ref(), &StringArray::from(vec![Some("a"), None, Some("b")]) as &dyn Array);

    let mut field = field("date dd/MM/yyyy");
    for default in ["02/01/2000", "2000-01-02"] {
        field.default = Some(default.into());
        assert_eq!(read(&field, Dialect::default(), "").unwrap(), "2000-01-02");
    }
}

#[test]
fn types_that_tasks_cannot_declare_are_written() {
    let arrays: [ArrayRef; 13] = [
        Arc::new(NullArray::new(1)),
        Arc::new(LargeStringArray::from(vec!["a,b"])),
        Arc::new(StringViewArray::from(vec![""])),
        Arc::new(DictionaryArray::<Int8Type>::from_iter(["x", "y"]).slice(1, 1)),
        Arc::new(TimestampNanosecondArray::from(vec![0, -1]).with_timezone("+08:00").slice(1, 1)),
        Arc::new(TimestampSecondArray::from(vec![253_402_300_800])),
        Arc::new(Date64Array::from(vec![86_400_000])),
        Arc::new(Time32MillisecondArray::from(vec![1500])),
        Arc::new(DurationMillisecondArray::from(vec![-90_500])),
        Arc::new(IntervalYearMonthArray::from(vec![14])),
        Arc::new(Decimal64Array::from(vec![-5]).with_precision_and_scale(9, 3).unwrap()),
        Arc::new(Decimal128Array::from(vec![5]).with_precision_and_scale(9, -2).unwrap()),
        Arc::new(BinaryViewArray::from(vec![&b"\n"[..]])),
    ];
    assert_eq!(
        row_text(&RecordBatch::try_from_iter(arrays.map(|array| ("", array))).unwrap(), 0),
        ",\"a,b\",\"\",y,1969-12-31T23:59:59.999999999Z,10000-01-01T00:00:00,1970-01-02,00:00:01.500,PT-90.5S,P14M,\
         -0.005,500,0a"
    );
    assert!(ColumnFormatter::plain(&DataType::new_list(DataType::Int32, true)).unwrap_err().contains("nested"));
}

fn typed_text() -> impl Strategy<Value = (&'static str, String)> {
    let numbers = [
        "int8",
        "int32",
        "int64",
        "uint16",
        "uint64",
        "decimal(4,2)",
        "decimal(15,2)",
        "decimal(18,0)",
        "decimal(19,7)",
        "decimal(38,8)",
    ];
    let day = "[0-9]{4}[-/][01][0-9][-:][0-3][0-9]";
    let moment =
        proptest::string::string_regex(&format!("{day}[T ][0-2][0-9]:[0-6][0-9][:;][0-6][0-9](\\.[0-9]{{0,7}})?Z?"));
    prop_oneof![
        3 => (prop::sample::select(numbers.to_vec()), "-?[0-9]{0,18}([.,][0-9]{0,9})?|-?[0-9]{0,5}[.,][0-9]{0,3}|-?[0-9]{0,14}[.,][0-9]{2}|[-0-9.,/:é ]{0,9}"),
        1 => (Just("date"), day),
        1 => (prop::sample::select(vec!["timestamp", "timestamptz"]), moment.unwrap()),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn the_fast_path_agrees_with_the_general_one((name, text) in typed_text(), has_comma: bool) {
        let dialect = if has_comma { COMMA } else { Dialect::default() };
        let mut parser = ColumnParser::new(&field(name), &dialect).unwrap();
        let (among_digits, spans) = (format!("12{text}3456789012345678"), [Some((2, 2 + text.len()))].into_iter());
        parser.append_run(&among_digits, spans.clone());
        let mut lanes = Lanes::default();
        if parser.read_lanes(&among_digits, spans, &mut lanes) & 1 == 0 {
            parser.append_lanes(&lanes, 0..1);
        }
        let _ = parser.append(&text);
        // A blank keeps a value from every fast path.
        let (general, values) = (read(&field(name), dialect, &format!(" {text}")), parser.finish());
        for row in 0..values.len() {
            prop_assert_eq!(&Ok(value_text(&values, row).unwrap_or("null".into())), &general);
        }
    }

    #[test]
    fn a_block_is_written_as_its_rows_are(seed: i64, bits in 0..64u32, scale in 0..10i8, has_sign: bool) {
        let value = |row: i64| (seed.wrapping_mul(2 * row + 1) >> bits >> (row % 4 * 9)) & if has_sign { -1 } else { i64::MAX };
        let values = || (0..BLOCK_ROWS as i64).map(value);
        let decimals = Decimal128Array::from_iter_values(values().map(i128::from));
        let array: ArrayRef = match seed.rem_euclid(4) {
            0 => Arc::new(Int64Array::from_iter_values(values())),
            1 => Arc::new(Int32Array::from_iter_values(values().map(|value| value as i32))),
            2 => Arc::new(Date32Array::from_iter_values(values().map(|value| value as i32))),
            _ => Arc::new(decimals.with_precision_and_scale(38, scale).unwrap()),
        };
        let formatter = ColumnFormatter::plain(array.data_type()).unwrap();
        let (cells, mut text, mut spans) = (formatter.cells(&array), b"kept".to_vec(), Spans::default());
        cells.write_block(0..BLOCK_ROWS, &mut text, &mut spans);
        for row in 0..BLOCK_ROWS {
            let mut alone = Vec::new();
            cells.write(row, &mut alone);
            prop_assert_eq!(&text[spans.starts[row] as usize..][..spans.lengths[row] as usize], alone);
        }
    }

    #[test]
    fn numbers_are_written_as_the_standard_library_does(value: i64, digits in 0..19u32, scale in 0..12usize) {
        let value = value % 10i64.pow(digits);
        prop_assert_eq!(value_text(&Int64Array::from(vec![value]), 0).unwrap(), value.to_string());
        let mut expected = format!("{}{:0width$}", if value < 0 { "-" } else { "" }, value.abs(), width = scale + 1);
        if scale > 0 {
            expected.insert(expected.len() - scale, '.');
        }
        let decimals = Decimal128Array::from(vec![i128::from(value)]).with_precision_and_scale(38, scale as i8).unwrap();
        prop_assert_eq!(value_text(&decimals, 0).unwrap(), expected);
    }
}
