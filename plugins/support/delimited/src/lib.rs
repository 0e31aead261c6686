//! Delimited text to Arrow columns.
//!
//! A [`Syntax`] splits a block of whole records into an [`Index`] of its separators. A [`RecordParser`] then fills
//! the columns of a [`Table`] from the index, one column at a time. Blocks are independent, so threads can share them.

mod filler;
mod index;
mod lines;
mod records;
mod scan;
mod simd;
mod syntax;
mod table;

pub use index::{Index, Record};
pub use lines::{LineCounter, count_line_breaks, lines};
pub use records::{EmptyRows, RecordParser};
pub use syntax::{Syntax, unescape};
pub use table::{Columns, Parsed, Refusal, Table};
