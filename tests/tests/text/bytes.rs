//! Files that a case cannot spell: other encodings, line breaks and sizes.

use flowgate_tests::{Outcome, Sandbox};

use crate::PLUGINS;

const NAME_AND_CODE: &str = r#"<schema id="s"><field name="name" type="string" width="6"/><field name="code" type="string" width="2"/></schema>"#;

/// Prints the file `in` as CSV.
fn read(content: impl AsRef<[u8]>, reader: &str) -> Outcome {
    let sandbox = Sandbox::new(PLUGINS);
    sandbox.write("in", content);
    sandbox.run(&format!(
        r#"<task>{NAME_AND_CODE}<reader id="in" path="in" {reader}/><writer id="out" type="csv" from="in" path="-"/></task>"#
    ))
}

/// Writes inline rows to the file `out`, which holds `before`.
fn write(before: &[u8], rows: &str, writer: &str) -> (Outcome, Vec<u8>) {
    let sandbox = Sandbox::new(PLUGINS);
    sandbox.write("out", before);
    let outcome = sandbox.run(&format!(
        r#"<task>{NAME_AND_CODE}<reader id="in" type="inline" schema="s"><rows>{rows}</rows></reader>
           <writer id="out" from="in" path="out" {writer}/></task>"#
    ));
    (outcome, sandbox.read_bytes("out"))
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn a_byte_order_mark_is_no_part_of_the_header() {
    let text = "\u{feff}\"id\"\tname\r\n1\t张😀\r\n";
    for content in [text.into(), utf16(text, u16::to_le_bytes), utf16(text, u16::to_be_bytes)] {
        assert_eq!(read(content, r#"type="csv""#).succeeds().stdout, "id,name\n1,张😀\n");
    }
}

#[test]
fn legacy_encodings_are_read_and_written() {
    // The second byte of 功 in Big5 is a backslash, and that of 會 a bar.
    let samples: [(&str, &[u8], &str); 3] = [
        ("GBK", b"\xd5\xc5\xc8\xfd", "张三"),
        ("Big5", b"\xa5\x5c\xb7\x7c", "功會"),
        ("windows-1250", b"\xa3\xf3d\x9f", "Łódź"),
    ];
    for (encoding, bytes, text) in samples {
        let (content, options) =
            ([b"name|code\n", bytes, b"|1\n"].concat(), format!(r#"type="csv" encoding="{encoding}""#));
        assert_eq!(read(&content, &options).succeeds().stdout, format!("name,code\n{text},1\n"));
        assert_eq!(write(b"", &format!("{text},1"), &format!(r#"{options} delimiter="|""#)).1, content);
    }
}

#[test]
fn a_character_is_whole_at_every_buffer_edge() {
    // Lines of eleven bytes put a lead byte at every offset modulo any power of two up to their count.
    let rows = 1 << 17;
    let content = [&b"name\n"[..], &b"pppp\xca\xd0tail\n".repeat(rows)].concat();
    let outcome = read(content, r#"type="csv" encoding="GBK""#).succeeds();
    assert!(outcome.stdout == format!("name\n{}", "pppp市tail\n".repeat(rows)));
}

#[test]
fn bytes_of_another_encoding_name_the_option_and_the_line() {
    let late = ["a,b\n", &"1,2\n".repeat(30_000)].concat();
    read([late.as_bytes(), b"caf\xe9,1\n"].concat(), r#"type="csv" block-bytes="4KiB""#)
        .exits(1, &["in, line 30002", "not valid UTF-8", "`encoding`"]);
    read(b"a,b\n1,2\ncaf\xe9,1\n", r#"type="csv""#).exits(1, &["in, line 3", "not valid UTF-8", "`encoding`"]);
    read(b"name,code\n1,\xd5", r#"type="csv" schema="s" encoding="GBK""#).exits(1, &["line 2", "not valid GBK"]);
    read(b"abcdef01\nabcde\xff01\n", r#"type="fixed" schema="s" encoding="GBK" width-unit="bytes""#)
        .exits(1, &["line 2", "not valid GBK"]);
    read(utf16("name,code\n", u16::to_le_bytes), r#"type="csv" schema="s""#).exits(1, &["NUL", "`encoding`"]);
}

#[test]
fn a_character_that_the_encoding_lacks_is_a_bad_row() {
    let (outcome, file) = write(b"", "a,1\n张,2\né,3", r#"type="csv" encoding="windows-1250" max-rejects="1""#);
    assert_eq!(outcome.succeeds().counts("out")[2], 1);
    assert_eq!(file, b"name,code\na,1\n\xe9,3\n");
}

#[test]
fn widths_count_the_bytes_of_the_encoding() {
    let (options, record) = (r#"type="fixed" schema="s" encoding="GBK" width-unit="bytes""#, b"\xd5\xc5\xc8\xfd  01\n");
    assert_eq!(read(record, options).succeeds().stdout, "name,code\n张三,01\n");
    assert_eq!(write(b"", "张三,01", options).1, record);
    assert_eq!(write(b"", "a张三丰,01", &format!(r#"{options} overflow="truncate""#)).1, b"a\xd5\xc5\xc8\xfd 01\n");
    read(b"a\xd5\xc5\xc8\xfd\xd5\xc51\n", options).exits(1, &["name", "middle of a character"]);
}

#[test]
fn every_line_break_ends_a_line_and_quotes_keep_theirs() {
    let outcome = read("a,b\r1,\"x\ny\"\r\n2,\"x\r\ny\"\n\r\n3,z\r\n\x1a", r#"type="csv" line-field="line""#);
    assert_eq!(outcome.succeeds().stdout, "a,b,line\n1,\"x\ny\",2\n2,\"x\r\ny\",4\n3,z,7\n");
}

#[test]
fn an_end_of_file_mark_is_dropped_wherever_a_block_ends() {
    for block in 7..12 {
        let outcome = read("abcdef01\nabcdef02\n\x1a", &format!(r#"type="fixed" schema="s" block-bytes="{block}""#));
        assert_eq!(outcome.succeeds().stdout, "name,code\nabcdef,01\nabcdef,02\n");
    }
}

#[test]
fn a_cut_off_record_with_no_line_break_is_a_bad_row() {
    read("abcdef01abcdef0", r#"type="fixed" schema="s" newline="none""#).exits(1, &["7 characters instead of 8"]);
}

#[test]
fn an_append_continues_the_file_as_it_is() {
    assert_eq!(
        write(b"NAME,code\r\nx,0", "a,1", r#"type="csv" append="true" newline="crlf""#).1,
        b"NAME,code\r\nx,0\r\na,1\r\n"
    );
    let options = r#"type="csv" append="true" encoding="UTF-16""#;
    let once = write(b"", "a,1", options).1;
    assert_eq!(write(&once, "b,2", options).1, utf16("\u{feff}name,code\na,1\nb,2\n", u16::to_le_bytes));
    let (outcome, file) = write(&once, "b,2", r#"type="csv" append="true""#);
    outcome.exits(1, &["UTF-16LE", "`encoding`"]);
    assert_eq!(file, once);
}

#[test]
fn a_record_may_be_far_longer_than_a_block_but_not_than_its_limit() {
    let content = format!("name,code\na,1\n\"{}\",2\nb,3\n", "long\n".repeat(400_000));
    assert!(read(&content, r#"type="csv" schema="s""#).succeeds().stdout == content);
    read(&content, r#"type="csv" schema="s" max-record-bytes="1MiB""#).exits(1, &["line 3", "max-record-bytes"]);
}

#[test]
fn a_header_may_be_longer_than_the_sample() {
    let line = |prefix: &str| (0..2000).map(|column| format!("{prefix}{column}")).collect::<Vec<_>>().join(",") + "\n";
    let content = line(&"name".repeat(10)) + &line("");
    assert!(read(content.replace(',', ";"), r#"type="csv""#).succeeds().stdout == content);
}

#[test]
fn a_title_is_quoted_in_the_log_and_not_in_the_report() {
    let outcome = read("Ada Lovelace\nid,name\n1,a\n2,b\n", r#"type="csv""#).exits(0, &["Ada Lovelace"]);
    let report = outcome.report.to_string();
    assert!(report.contains("above the header") && !report.contains("Lovelace"), "{report}");
}
