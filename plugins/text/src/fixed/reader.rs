//! The `fixed` reader.

use std::ops::Range;

use encoding_rs::{DecoderResult, Encoding, UTF_8};
use flowgate_delimited::{Columns, Parsed, Table, count_line_breaks, lines};
use flowgate_files::Source;
use flowgate_plugin_api::schema::{Align, DeclaredSchema};
use flowgate_plugin_api::{ColumnUse, Component, Description, Error, Node, Opaque, Plan, Result};
use serde::Deserialize;

use super::unbroken::Unbroken;
use super::{Slot, Unit, manual, record_width, slots};
use crate::read::{Fault, Margin, Reading, Records, checked_text, whole_lines};
use crate::{encoding, write};

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Options {
    width_unit: Option<Unit>,
    newline: Option<String>,
    short_lines: String,
}

pub struct FixedReader {
    source: Source,
    reading: Reading,
    schema: DeclaredSchema,
    table: Table,
    unit: Option<Unit>,
    has_line_breaks: bool,
    pads_short_lines: bool,
}

impl Component for FixedReader {
    fn describe() -> Description {
        manual::reader()
    }

    fn plan(plan: &mut Plan) -> Result<Self> {
        let source = Source::plan(plan)?;
        let reading = Reading::plan(plan, &source)?;
        let options: Options = plan.options()?;
        let schema = plan.schema("schema")?.ok_or_else(|| Error::internal("the host gave no schema"))?;
        let unit = plan.check(Unit::checked(options.width_unit, reading.encoding)).unwrap_or(Unit::Chars);
        let margins = Margin::BOTH.map(|margin| (margin.schema_option(), reading.margins[margin as usize].as_ref()));
        for (option, schema) in margins.into_iter().chain([("schema", Some(&schema))]) {
            plan.check(slots(schema.iter().flat_map(|schema| &schema.fields), unit).map_err(|error| error.at(option)));
        }
        let has_line_breaks = options.newline.as_deref().map(write::newline).transpose()? != Some("");
        let table = Table::new(&schema, &reading.dialect).map_err(|error| error.at("schema"))?;
        plan.stop_on_mistakes()?;
        plan.set_output(0, &source.with_origin(table.schema())?)?;
        let pads_short_lines = options.short_lines == "pad";
        Ok(Self { source, reading, schema, table, unit: options.width_unit, has_line_breaks, pads_short_lines })
    }

    fn prune(&mut self, _used: &ColumnUse) -> Option<Vec<Vec<bool>>> {
        Some(Vec::new())
    }

    fn run(&mut self, node: &Node) -> Result<()> {
        let table = self.table.clone().pruned(&*node.output_schema(0)?);
        self.source.read_each(node, |input| {
            let (origin, range) = (input.origin().clone(), input.range_bytes()?);
            let name = origin.name();
            let (bytes, encoding) =
                encoding::after_mark(input, self.reading.encoding).map_err(|error| Error::io(name, error))?;
            let unit = Unit::checked(self.unit, encoding).map_err(|error| error.within(name))?;
            let records = |schema: Option<&DeclaredSchema>, table| {
                let fields = schema.map_or(&[][..], |schema| &schema.fields);
                Ok(FixedRecords {
                    table,
                    slots: slots(fields, unit)?,
                    keeps_padding: fields.iter().map(|field| field.trim == Some(false)).collect(),
                    unit,
                    encoding,
                    has_line_breaks: self.has_line_breaks,
                    pads_short_lines: self.pads_short_lines,
                    max_record_bytes: self.reading.max_record_bytes(),
                })
            };
            let body = records(Some(&self.schema), table.clone().with_lines(origin.needs_lines()))?;
            let in_units = |bytes| if unit == Unit::Chars { encoding::decoded(bytes, encoding) } else { bytes };
            let mut bytes = in_units(bytes);
            if !self.has_line_breaks {
                bytes = Box::new(Unbroken::new(bytes, unit, record_width(&body.slots)));
            }
            let mut file = self.reading.open(name, bytes)?;
            if let Some((range, bytes)) = range {
                self.reading.narrow(&mut file, range, in_units(Box::new(bytes)));
            }
            self.reading.pass_on(node, &origin, file, body, records)
        })
    }

    fn commit(&mut self, _node: &Node) -> Result<()> {
        self.source.commit()
    }

    fn split(&mut self, node: &Node, count: u32) -> Result<Vec<Opaque>> {
        if !self.has_line_breaks {
            return self.source.split_by_file(node, count);
        }
        self.source.split(node, count, |input, offsets| {
            let (name, raw) = (input.name().to_owned(), input.reopen()?);
            let (bytes, encoding) =
                encoding::after_mark(input, self.reading.encoding).map_err(|error| Error::io(&name, error))?;
            let file = self.reading.open(&name, encoding::decoded(bytes, encoding))?;
            Ok(self.reading.cuts((file, encoding), raw, offsets, whole_lines))
        })
    }

    fn stage(&mut self, _node: &Node) -> Result<Opaque> {
        self.source.stage()
    }

    fn publish(&mut self, _node: &Node, tokens: &[Opaque]) -> Result<()> {
        self.source.publish(tokens)
    }
}

/// Where widths count bytes, a block is still in the file's encoding; otherwise it is UTF-8.
struct FixedRecords {
    table: Table,
    /// None, for a table whose one field is the whole line.
    slots: Vec<Slot>,
    keeps_padding: Vec<bool>,
    unit: Unit,
    encoding: &'static Encoding,
    has_line_breaks: bool,
    pads_short_lines: bool,
    max_record_bytes: usize,
}

/// The field at fault, and the reason.
type Flaw = (Option<usize>, String);

impl Records for FixedRecords {
    fn whole_records(&self, bytes: &[u8]) -> usize {
        whole_lines(bytes)
    }

    fn parse(&self, block: &[u8]) -> Result<Parsed, Fault> {
        let mut decoded = String::new();
        let text = if self.unit == Unit::Bytes && self.encoding != UTF_8 {
            self.decode(block, &mut decoded).map_err(|position| Fault::undecodable(block, position, self.encoding))?
        } else {
            checked_text(block, self.encoding)?
        };
        let mut columns = self.table.columns();
        let (mut rows, mut ends, mut scratch) = (Vec::new(), Vec::new(), String::new());
        for (number, ((line, _), (raw, _))) in (0..).zip(lines(text.as_bytes()).zip(lines(block))) {
            if raw.len() > self.max_record_bytes {
                return Err(Fault::too_long(number, self.max_record_bytes));
            }
            let known = ends.len();
            match self.cut(&text[line.clone()], &block[raw], &mut ends, &mut scratch) {
                Ok(true) => rows.push(line),
                refused => {
                    ends.truncate(known);
                    refused.err().into_iter().for_each(|(field, reason)| columns.refuse(line.clone(), field, reason));
                }
            }
        }
        (0..self.slots.len().max(1)).for_each(|field| self.fill(field, text, &rows, &ends, &mut columns));
        Ok(columns.finish(text, rows.iter().map(|line| line.start), count_line_breaks(block))?)
    }
}

impl FixedRecords {
    /// The text of `bytes`, or the position of the first that is not valid.
    fn decode<'a>(&self, bytes: &[u8], text: &'a mut String) -> Result<&'a str, usize> {
        let mut decoder = self.encoding.new_decoder_without_bom_handling();
        text.clear();
        text.reserve(decoder.max_utf8_buffer_length_without_replacement(bytes.len()).unwrap_or(0));
        match decoder.decode_to_string_without_replacement(bytes, text, true) {
            (DecoderResult::Malformed(length, after), read) => Err(read.saturating_sub(usize::from(length + after))),
            _ => Ok(text),
        }
    }

    /// Appends where each field ends within `line`, and says whether that is a row rather than a blank line.
    fn cut(&self, line: &str, raw: &[u8], ends: &mut Vec<u32>, scratch: &mut String) -> Result<bool, Flaw> {
        let Some(last) = self.slots.last() else {
            ends.push(line.len() as u32);
            return Ok(true);
        };
        let is_ascii = line.is_ascii();
        let length = if is_ascii || self.unit == Unit::Bytes { raw.len() } else { line.chars().count() };
        let (mut end, mut units) = (0, 0);
        for (field, slot) in self.slots.iter().enumerate() {
            let taken = units.min(length)..(units + slot.width).min(length);
            end += match self.unit {
                _ if is_ascii => taken.len(),
                Unit::Chars => line[end..].chars().take(slot.width).map(char::len_utf8).sum(),
                Unit::Bytes => self.decode(&raw[taken], scratch).map(str::len).map_err(|_| {
                    (
                        Some(field),
                        "the field ends in the middle of a character; check the widths and `width-unit`".into(),
                    )
                })?,
            };
            ends.push(end as u32);
            units += slot.width;
        }
        // Editors drop the blanks at the end of a line, or leave more.
        let lacks_only_blanks =
            last.is_string && last.align == Align::Left && last.pad == ' ' && length + last.width >= units;
        match length {
            _ if length == units => Ok(true),
            _ if line.trim().is_empty() => Ok(false),
            _ if length > units && line[end..].trim().is_empty() => Ok(true),
            _ if length < units && (self.pads_short_lines || (self.has_line_breaks && lacks_only_blanks)) => Ok(true),
            _ => Err((None, format!("the line has {length} {} instead of {units}", self.unit.name()))),
        }
    }

    fn fill(&self, field: usize, text: &str, rows: &[Range<usize>], ends: &[u32], columns: &mut Columns) {
        let count = self.slots.len().max(1);
        let span = |row: usize| {
            let start = rows[row].start + if field == 0 { 0 } else { ends[row * count + field - 1] as usize };
            self.value(field, text, start..rows[row].start + ends[row * count + field] as usize)
        };
        let mut row = 0;
        while let Some(parser) = &mut columns.parsers[field] {
            row += parser.append_run(text, (row..rows.len()).map(span));
            let Some(line) = rows.get(row) else { break };
            columns.append(field, Ok(span(row).map(|(start, end)| &text[start..end])), || line.clone());
            row += 1;
        }
    }

    /// Where the value lies within its padding; `None` for null.
    fn value(&self, field: usize, text: &str, span: Range<usize>) -> Option<(usize, usize)> {
        let cell = &text[span.clone()];
        let Some(slot) = self.slots.get(field).filter(|slot| !(slot.is_string && self.keeps_padding[field])) else {
            return Some((span.start, span.end));
        };
        if cell.bytes().all(|byte| byte == b' ') {
            return None;
        }
        match slot.align {
            _ if !slot.is_string && slot.pad.is_ascii_digit() => Some((span.start, span.end)),
            Align::Left => Some((span.start, span.start + cell.trim_end_matches(slot.pad).len())),
            Align::Right => Some((span.end - cell.trim_start_matches(slot.pad).len(), span.end)),
        }
    }
}
