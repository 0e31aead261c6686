//! A text file that is cut into ranges gives the rows, lines and rejects that it gives whole.

use flowgate_tests::{InParts, seeded};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::{same_as_local, sandbox, task};

const FIELDS: &str =
    r#"<schema><field name="n" type="int32" width="4"/><field name="t" type="string" width="6"/></schema>"#;
const WRITERS: &str = r#"<writer id="rows" type="csv" from="in" path="out/rows.csv"/>
    <writer id="bad" type="csv" from="in:rejected" path="out/bad.csv"/>"#;
const MARGINS: &str = r#"<writer id="head" type="csv" from="in:header" path="out/head.csv"/>
    <writer id="tail" type="csv" from="in:trailer" path="out/tail.csv"/>"#;

/// Lines with any ending, of which the last may lack one.
fn lines(line: &'static str, endings: &'static [&'static str]) -> impl Strategy<Value = String> {
    (vec((line, select(endings)), 0..60), any::<bool>()).prop_map(|(lines, is_ended)| {
        let text: String = lines.into_iter().map(|(line, ending)| line + ending).collect();
        if is_ended { text } else { text.trim_end_matches(['\r', '\n']).into() }
    })
}

/// In GBK, the second byte of this character is that of `|`.
fn encoded(text: &str, encoding: &str) -> Vec<u8> {
    match encoding {
        "GBK" => text.split('亅').map(str::as_bytes).collect::<Vec<_>>().join(&b"\x81|"[..]),
        "UTF-16" => "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect(),
        "marked" => format!("\u{feff}{text}").into(),
        _ => text.into(),
    }
}

fn compare(kind: &str, content: &[u8], options: &str, writers: &str, count: u32) -> Vec<u64> {
    let sandbox = sandbox();
    sandbox.write("in.txt", content);
    let reader =
        format!(r#"<reader id="in" type="{kind}" path="in.txt" line-field="line" max-rejects="100%" {options}>"#);
    same_as_local(&sandbox, &format!("{reader}{FIELDS}</reader>{writers}"), count)
}

fn compare_text(kind: &str, (head, body): (&str, &str), options: &str, encoding: &str, has_margins: bool, count: u32) {
    let (title, total) = if has_margins { ("a \"title\n\n", "\ntotal\r\n\nend\n\n") } else { ("", "") };
    let margins = if has_margins { r#"skip="2" skip-last="2""# } else { "" };
    let options = format!(r#"{options} {margins} encoding="{}""#, encoding.replace("marked", "UTF-8"));
    let content = encoded(&format!("{title}{head}{body}{total}"), encoding);
    compare(kind, &content, &options, &[WRITERS, MARGINS][..=usize::from(has_margins)].concat(), count);
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn csv_is_cut_only_between_records(
        body in lines(r#"[0-9x]{1,2}\|("([a亅|\r\n]|""|\n1\|b\n){0,6}"|[a亅]{1,3}"?)|7|"#, &["\n", "\r\n", "\r"]),
        encoding in select(&["UTF-8", "marked", "GBK", "UTF-16"][..]),
        block in select(&[1, 17, 1 << 19][..]),
        has_margins: bool,
        count in 2..7_u32,
    ) {
        let options = format!(r#"delimiter="|" block-bytes="{block}""#);
        compare_text("csv", ("n|t\r\n", &body), &options, encoding, has_margins, count);
    }

    #[test]
    fn fixed_lines_keep_their_numbers(
        body in lines("[0-9]{3}[0-9x][a亅\"]{2,7}|", &["\n", "\r\n", "\r"]),
        (encoding, unit) in select(&[("UTF-8", "chars"), ("marked", "bytes"), ("GBK", "bytes"), ("GBK", "chars")][..]),
        has_margins: bool,
        count in 2..6_u32,
    ) {
        compare_text("fixed", ("", &body), &format!(r#"width-unit="{unit}""#), encoding, has_margins, count);
    }

    #[test]
    fn json_lines_keep_their_numbers(
        body in lines(r#"\{"n":([1-9]|"x"),"t":"(a|亅|\\n){0,9}"\}| |\[\]"#, &["\n", "\r\n"]),
        encoding in select(&["UTF-8", "marked"][..]),
        count in 2..6_u32,
    ) {
        compare("jsonl", &encoded(&body, encoding), "", WRITERS, count);
    }
}

#[test]
fn the_ranges_are_about_even() {
    let rows = |row: &str| row.repeat(4000);
    for (kind, text, options) in [
        ("csv", "n,t\n".to_owned() + &rows("1,\"a\n2,b\"\n"), r#"block-bytes="1000""#),
        ("fixed", rows("0001abcdef\r\n"), ""),
        ("jsonl", rows("{\"n\":1,\"t\":\"a\"}\n"), ""),
    ] {
        let parts = compare(kind, text.as_bytes(), options, WRITERS, 4);
        assert!(parts.iter().all(|rows| (990..=1010).contains(rows)), "{kind}: {parts:?}");
    }
}

#[test]
fn files_with_fewer_records_than_parts_are_read_once() {
    for text in ["", "n,t", "n,t\n", "n,t\n1,a", "n,t\n1,\"a\nb\"", "\n\nn,t\n1,a\n\u{1a}"] {
        compare("csv", text.as_bytes(), "", WRITERS, 4);
    }
    compare("csv", b"\xef\xbb\xbf1,a\n2,b\n", r#"header="false""#, WRITERS, 2);
    assert_eq!(compare("fixed", b"0001abcdef0002ghijkl", r#"newline="none""#, WRITERS, 3), [0, 2, 0]);
}

#[test]
fn a_fault_is_reported_at_its_line_in_the_file() {
    let sandbox = sandbox();
    sandbox.write("in.csv", format!("n,t\n{}x,a\n", "1,\"a\nb\"\n".repeat(100)));
    let nodes = format!(
        r#"<reader id="in" type="csv" path="in.csv">{FIELDS}</reader><writer id="out" type="trash" from="in"/>"#
    );
    let run = InParts::new(&sandbox, &task(&nodes));
    run.split(3).succeeds();
    run.attempt(3).exits(1, &["in.csv, line 202, field `n`"]);
}
