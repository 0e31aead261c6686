//! Adding many rows by `LOAD DATA LOCAL`, from memory.
//!
//! That statement turns errors into warnings, and skips or changes the rows. So its work is kept only if it took every
//! row with no warning, and is otherwise left to [`insert`](crate::insert), which finds out what is wrong.

use std::io::{self, Write};

use flowgate_database::dialect::MySql;
use flowgate_database::{Bindable, Cell, Column, Dialect};
use flowgate_plugin_api::arrow_array::ArrayRef;
use flowgate_plugin_api::{ErrorClass, Result};
use futures_util::{StreamExt, stream};
use mysql_async::Conn;
use mysql_async::prelude::Queryable;

use crate::failure::failure;

/// Fewer rows do not repay the extra statements.
const FEWEST_ROWS: usize = 500;
/// The server stores one piece while the next is spelled.
const PIECE_ROWS: usize = 256;
const PACKET_OVERHEAD: usize = 64;
/// Those that make the same of a value's text as of the bound value.
const PLAIN_TYPES: [&str; 12] = [
    "tinyint",
    "smallint",
    "int",
    "bigint",
    "decimal",
    "date",
    "time",
    "datetime",
    "timestamp",
    "text",
    "char",
    "varchar",
];
/// In hexadecimal, which no `sql_mode` reads differently.
const LAYOUT: &str = "CHARACTER SET utf8mb4 FIELDS TERMINATED BY 0x09 ESCAPED BY 0x5c LINES TERMINATED BY 0x0a";

pub fn suits(columns: &[Column], rows: usize) -> bool {
    rows >= FEWEST_ROWS && columns.iter().all(|column| PLAIN_TYPES.contains(&column.native.as_str()))
}

/// Adds all of the rows, or none and answers `false`. `packet_bytes` is the server's `max_allowed_packet`.
pub async fn load(
    connection: &mut Conn,
    packet_bytes: usize,
    table: &str,
    columns: &[Column],
    arrays: &[ArrayRef],
) -> Result<bool> {
    let (rows, arrays, room) = (arrays[0].len(), arrays.to_vec(), packet_bytes.saturating_sub(PACKET_OVERHEAD).max(1));
    let packets = (0..rows).step_by(PIECE_ROWS).flat_map(move |first| {
        let piece: Vec<_> = arrays.iter().map(|array| array.slice(first, PIECE_ROWS.min(rows - first))).collect();
        match lines(&piece) {
            Ok(lines) => lines.chunks(room).map(|packet| Ok(packet.to_vec().into())).collect(),
            Err(error) => vec![Err(io::Error::from(error))],
        }
    });
    connection.query_drop("SAVEPOINT fg_load").await.map_err(failure)?;
    // Whatever name the server then asks for, it gets these rows, and only once.
    connection.set_infile_handler(async { Ok(stream::iter(packets).boxed()) });
    let names: Vec<_> = columns.iter().map(|column| MySql.quote(&column.name)).collect();
    let statement = format!("LOAD DATA LOCAL INFILE 'rows' INTO TABLE {table} {LAYOUT} ({})", names.join(", "));
    match connection.query_drop(statement).await.map_err(failure) {
        Ok(()) if connection.get_warnings() == 0 && connection.affected_rows() == rows as u64 => Ok(true),
        Err(error) if error.class() == Some(ErrorClass::Transient) => Err(error),
        _ => connection.query_drop("ROLLBACK TO SAVEPOINT fg_load").await.map(|()| false).map_err(failure),
    }
}

fn lines(arrays: &[ArrayRef]) -> Result<Vec<u8>> {
    let (values, mut text) = (Bindable::all(arrays)?, Vec::new());
    for row in 0..arrays[0].len() {
        for (position, column) in (1..).zip(&values) {
            match column.cell(row) {
                Cell::Null => text.extend_from_slice(b"\\N"),
                Cell::Integer(number) => drop(write!(text, "{number}")),
                Cell::Text(value) => escape(value.as_bytes(), &mut text),
                Cell::Float(_) | Cell::Bytes(_) => unreachable!("no plain type has such values"),
            }
            text.push(if position < values.len() { b'\t' } else { b'\n' });
        }
    }
    Ok(text)
}

fn escape(value: &[u8], text: &mut Vec<u8>) {
    let mut start = 0;
    for at in memchr::memchr3_iter(b'\\', b'\t', b'\n', value) {
        text.extend_from_slice(&value[start..at]);
        text.push(b'\\');
        start = at;
    }
    text.extend_from_slice(&value[start..]);
}
