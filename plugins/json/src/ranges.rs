//! Cutting a file of JSON lines into ranges of bytes.

use std::io::{BufRead, BufReader, Read};

use flowgate_files::{Cut, Input};
use flowgate_plugin_api::{Error, Result};
use memchr::{memchr_iter, memrchr};

const BUFFER_BYTES: usize = 256 << 10;

/// Cuts at the start of the line in which each offset lies.
pub fn cuts(input: Input, offsets: &[u64]) -> Result<Vec<Cut>> {
    let name = input.name().to_owned();
    let mut bytes = BufReader::with_capacity(BUFFER_BYTES, input);
    let (mut cut, mut read) = (Cut { position: 0, line: 1 }, 0);
    let mut cuts = vec![cut];
    for &offset in offsets {
        loop {
            let buffer = bytes.fill_buf().map_err(|error| Error::io(&name, error))?;
            let length = (offset - read).min(buffer.len() as u64) as usize;
            if length == 0 {
                break;
            } else if let Some(last) = memrchr(b'\n', &buffer[..length]) {
                let lines = memchr_iter(b'\n', &buffer[..length]).count() as u64;
                cut = Cut { position: read + last as u64 + 1, line: cut.line + lines };
            }
            bytes.consume(length);
            read += length as u64;
        }
        cuts.push(cut);
    }
    Ok(cuts)
}

/// What is to be read of a file.
pub fn bytes_and_first_line(input: Input) -> Result<(Box<dyn Read>, u64)> {
    Ok(match input.range_bytes()? {
        Some((range, bytes)) => (Box::new(bytes), range.start.line),
        None => (Box::new(input), 1),
    })
}
