//! `jsonl` and `json`: objects, one to a line or in one array.

mod blocks;
mod decode;
mod embedded;
mod encode;
mod infer;
mod manual;
mod number;
mod ranges;
mod reader;
mod syntax;
mod writer;

use reader::Reader;
use writer::Writer;

/// How records lie in a file.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    Lines,
    Array,
}

impl Layout {
    const fn of(is_array: bool) -> Self {
        if is_array { Self::Array } else { Self::Lines }
    }
}

flowgate_plugin_api::export_plugin!(
    vendor = "Flowgate",
    components = [Reader<false>, Writer<false>, Reader<true>, Writer<true>]
);
