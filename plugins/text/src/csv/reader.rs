//! The `csv` reader.

use std::cell::RefCell;
use std::collections::HashSet;
use std::io::Read;

use encoding_rs::Encoding;
use flowgate_delimited::{EmptyRows, Index, Parsed, RecordParser, Syntax, Table, count_line_breaks};
use flowgate_files::{Source, find_columns, match_columns};
use flowgate_plugin_api::arrow_schema::{DataType, Field, Schema};
use flowgate_plugin_api::schema::DeclaredSchema;
use flowgate_plugin_api::{ColumnUse, Component, Description, Error, Node, Opaque, Plan, Result, log};
use flowgate_values::quoted;
use serde::Deserialize;

use super::header::{self, column_name};
use super::{FieldDelimiters, Options, manual};
use crate::encoding;
use crate::read::{Fault, Reading, Records, TextFile, checked_text};

const SAMPLE_BYTES: usize = 64 << 10;
const LARGEST_SAMPLE: usize = 1 << 20;
const MOST_COLUMNS: usize = 100_000;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct OwnOptions {
    empty_rows: Option<String>,
}

pub struct CsvReader {
    source: Source,
    format: CsvFormat,
    table: Table,
}

struct CsvFormat {
    reading: Reading,
    options: Options,
    empty_rows: EmptyRows,
    schema: Option<DeclaredSchema>,
    /// The syntaxes that a file may have. The first is for a file of one column.
    candidates: Vec<Syntax>,
    /// Whether a delimiter follows the last field too.
    is_closed: bool,
}

/// A file whose header has been read.
struct Opened<'a> {
    file: TextFile<'a>,
    encoding: &'static Encoding,
    syntax: Syntax,
    /// What its columns are called; `None` if it has no lines to tell by.
    names: Option<Vec<String>>,
    /// The first line of a title above the header.
    title: Option<String>,
}

/// The header of the file before. Finding one costs more than a small file's rows, and most files repeat it.
#[derive(Default)]
struct LastHeader(Option<(Vec<u8>, Syntax, Vec<String>)>);

impl Component for CsvReader {
    fn describe() -> Description {
        manual::reader()
    }

    fn plan(plan: &mut Plan) -> Result<Self> {
        let mut source = Source::plan(plan)?;
        let format = CsvFormat::plan(plan, &source)?;
        let schema = match &format.schema {
            Some(schema) => schema.clone(),
            None => {
                let peek = source.peek(plan)?;
                let name = peek.name().to_owned();
                let names = format.open(&name, peek, &mut LastHeader::default())?.names.ok_or_else(|| {
                    Error::data(format!("{name} has no lines, so the fields are unknown; give a `schema`")).at("path")
                })?;
                let fields: Vec<_> = names.into_iter().map(|name| Field::new(name, DataType::Utf8, true)).collect();
                DeclaredSchema::from_arrow(&Schema::new(fields))
            }
        };
        let table = Table::new(&schema, &format.reading.dialect).map_err(|error| error.at("schema"))?;
        plan.set_output(0, &source.with_origin(table.schema())?)?;
        Ok(Self { source, format, table })
    }

    fn run(&mut self, node: &Node) -> Result<()> {
        let Self { source, format, table } = self;
        let table = table.clone().pruned(&*node.output_schema(0)?);
        let mut last_header = LastHeader::default();
        source.read_each(node, |input| {
            let (origin, range) = (input.origin().clone(), input.range_bytes()?);
            let Opened { mut file, encoding, syntax, names, title } =
                format.open(origin.name(), input, &mut last_header)?;
            if let Some((range, bytes)) = range {
                format.reading.narrow(&mut file, range, encoding::decoded(Box::new(bytes), encoding));
            }
            if let Some(title) = title {
                // It may be a row, and warnings travel with the report, as into a pool's history.
                log::info!("{} starts with {title}", file.name);
                log::warn!("{}: the lines above the header are passed over; set `skip` if that is right", file.name);
            }
            let records = |parser| CsvRecords { parser, encoding, max_record_bytes: format.reading.max_record_bytes() };
            let table = table.clone().with_lines(origin.needs_lines());
            let parser =
                format.parser(syntax.clone(), table, names.as_deref()).map_err(|error| error.within(&file.name))?;
            format.reading.pass_on(node, &origin, file, records(parser), |schema, table| {
                Ok(records(format.margin_parser(&syntax, schema, table)?))
            })
        })
    }

    fn prune(&mut self, _used: &ColumnUse) -> Option<Vec<Vec<bool>>> {
        Some(Vec::new())
    }

    fn commit(&mut self, _node: &Node) -> Result<()> {
        self.source.commit()
    }

    fn split(&mut self, node: &Node, count: u32) -> Result<Vec<Opaque>> {
        let format = &self.format;
        self.source.split(node, count, |input, offsets| {
            let (name, raw) = (input.name().to_owned(), input.reopen()?);
            let Opened { file, encoding, syntax, .. } = format.open(&name, input, &mut LastHeader::default())?;
            Ok(format.reading.cuts((file, encoding), raw, offsets, |bytes| syntax.whole_records(bytes)))
        })
    }

    fn stage(&mut self, _node: &Node) -> Result<Opaque> {
        self.source.stage()
    }

    fn publish(&mut self, _node: &Node, tokens: &[Opaque]) -> Result<()> {
        self.source.publish(tokens)
    }
}

impl CsvFormat {
    fn plan(plan: &mut Plan, source: &Source) -> Result<Self> {
        let reading = Reading::plan(plan, source)?;
        let options: Options = plan.options()?;
        let schema = plan.schema("schema")?;
        let own = FieldDelimiters::of(schema.iter().flat_map(|schema| &schema.fields));
        let delimiters =
            if reading.dialect.decimal_separator == b',' { [";", ",", "\t", "|"] } else { [",", ";", "\t", "|"] };
        let is_decided =
            options.delimiter.is_some() || (!own.between.is_empty() && own.between.iter().all(Option::is_some));
        let delimiters = delimiters.into_iter().filter(|&delimiter| delimiter != options.quote);
        let candidates =
            delimiters.take(if is_decided { 1 } else { 4 }).map(|delimiter| options.syntax(delimiter, &own));
        let candidates = candidates.collect::<Result<_>>()?;
        let empty_rows = match plan.options::<OwnOptions>()?.empty_rows.as_deref() {
            None => EmptyRows::Report,
            Some("skip") => EmptyRows::Skip,
            Some(_) => EmptyRows::Keep,
        };
        Ok(Self { reading, options, empty_rows, schema, candidates, is_closed: own.closing.is_some() })
    }

    fn open<'a>(&self, name: &str, bytes: impl Read + 'a, last: &mut LastHeader) -> Result<Opened<'a>> {
        let (bytes, encoding) =
            encoding::after_mark(bytes, self.reading.encoding).map_err(|error| Error::io(name, error))?;
        let file = self.reading.open(name, encoding::decoded(bytes, encoding))?;
        let mut opened = Opened { file, encoding, syntax: self.candidates[0].clone(), names: None, title: None };
        self.read_header(&mut opened, last).map_err(|fault| fault.locate(name, opened.file.line))?;
        Ok(opened)
    }

    fn read_header(&self, opened: &mut Opened, last: &mut LastHeader) -> Result<(), Fault> {
        let whole = |bytes: &[u8]| {
            let lengths = self.candidates.iter().map(|syntax| syntax.whole_records(bytes));
            lengths.filter(|&length| length > 0).min().unwrap_or(0)
        };
        let mut sample_bytes = SAMPLE_BYTES;
        let (sample, readings) = loop {
            let (sample, is_all) = opened.file.blocks.sample(sample_bytes, whole)?;
            if let Some((line, syntax, names)) = last.0.as_ref().filter(|(line, ..)| sample.starts_with(line)) {
                (opened.syntax, opened.names) = (syntax.clone(), Some(names.clone()));
                opened.file.pass_over(line.len());
                return Ok(());
            }
            let sample = checked_text(sample, opened.encoding)?;
            let readings: Vec<_> = self.candidates.iter().map(|syntax| header::Reading::new(syntax, sample)).collect();
            if !readings[0].is_empty() {
                break (sample, readings);
            }
            // So far there are only blank lines, which may be rows unless a header follows.
            let length = sample.len();
            if self.options.header {
                opened.file.pass_over(length);
            } else {
                sample_bytes *= 2;
            }
            if is_all || sample_bytes > LARGEST_SAMPLE {
                return Ok(());
            }
        };
        let choice = header::choose(&readings, self.schema.as_ref(), self.options.header)
            .map_err(|message| Fault::At { line: 0, message })?;
        let line = choice.line();
        let fault = |message: &str| Err(Fault::at(sample.as_bytes(), line.start, message.into()));
        if line.cells.len() > MOST_COLUMNS {
            return fault(&format!("there are more than {MOST_COLUMNS} columns"));
        } else if line.cells.is_empty() && (self.options.header || self.schema.is_none()) {
            return fault("a quote in the first line is not closed, or text follows it; check `quote` and `delimiter`");
        } else if self.options.header && line.cells.iter().any(|cell| cell.contains('\0')) {
            return fault("the header has NUL bytes; if the file is text, set `encoding`, perhaps to UTF-16");
        }
        opened.syntax = choice.syntax().clone();
        opened.title = choice.has_title().then(|| quoted(sample.trim_start().lines().next().unwrap_or_default()));
        opened.names = Some(match (self.options.header, &self.schema) {
            (true, Some(_)) => line.cells.clone(),
            (true, None) => line.names(),
            (false, _) => (0..line.cells.len()).map(column_name).collect(),
        });
        if self.options.header {
            let (length, text) = (line.next, &sample[..line.next]);
            // A header of one cell may be a title, and a last CR half of a line break.
            let is_certain = !choice.has_title() && line.filled() > 1 && text.ends_with('\n');
            last.0 =
                opened.names.clone().filter(|_| is_certain).map(|names| (text.into(), opened.syntax.clone(), names));
            opened.file.pass_over(length);
        }
        Ok(())
    }

    fn parser(&self, syntax: Syntax, table: Table, names: Option<&[String]>) -> Result<RecordParser> {
        let mut parser = RecordParser::positional(syntax, table, &self.options.null);
        parser.empty_rows = self.empty_rows;
        parser.width += usize::from(self.is_closed);
        let Some(names) = names.filter(|_| self.options.header) else { return Ok(parser) };
        let fields = parser.table.schema();
        parser.places = find_columns(fields, names)?;
        parser.width = names.len();
        let has_default =
            |field: usize| self.schema.as_ref().is_some_and(|schema| schema.fields[field].default.is_some());
        let is_unnamed = parser.places.iter().all(Option::is_none);
        let missing = (0..parser.places.len())
            .find(|&field| parser.places[field].is_none() && (is_unnamed || !has_default(field)));
        if let Some(field) = missing {
            let error = match_columns(&fields.project(&[field])?, names).err();
            let error =
                error.unwrap_or_else(|| Error::data(format!("no column is named `{}`", fields.field(field).name())));
            let advice = if is_unnamed { "; if the file has no header, set header=\"false\"" } else { "" };
            return Err(Error::data(format!("{error}{advice}")));
        }
        // A column that is simply absent is what a default is for. With one left over, it may be misspelt.
        if let Some(field) = parser.places.iter().position(Option::is_none)
            && names.len() > parser.places.iter().flatten().count()
            && let Err(error) = match_columns(&fields.project(&[field])?, names)
        {
            log::warn!("{error}, so the field takes its default");
        }
        if self.schema.is_none() && names.len() > parser.places.len() {
            let read: HashSet<_> = parser.places.iter().flatten().collect();
            let extra = (0..names.len()).find(|place| !read.contains(place)).unwrap_or_default();
            return Err(Error::data(format!(
                "the column {} is not in the first file, and would be lost; give a `schema` with the fields to read",
                quoted(&names[extra])
            )));
        }
        Ok(parser)
    }

    fn margin_parser(&self, file: &Syntax, schema: Option<&DeclaredSchema>, table: Table) -> Result<RecordParser> {
        let Some(schema) = schema else { return Ok(RecordParser::positional(Syntax::whole_lines(), table, "")) };
        let own = FieldDelimiters::of(&schema.fields);
        let mut parser = RecordParser::positional(
            self.options.syntax(file.delimiter_after(usize::MAX), &own)?,
            table,
            &self.options.null,
        );
        parser.width += usize::from(own.closing.is_some());
        Ok(parser)
    }
}

struct CsvRecords {
    parser: RecordParser,
    encoding: &'static Encoding,
    max_record_bytes: usize,
}

impl Records for CsvRecords {
    fn whole_records(&self, bytes: &[u8]) -> usize {
        self.parser.syntax.whole_records(bytes)
    }

    fn parse(&self, block: &[u8]) -> Result<Parsed, Fault> {
        thread_local!(static INDEX: RefCell<Index> = RefCell::default());
        let text = checked_text(block, self.encoding)?;
        INDEX.with_borrow_mut(|index| {
            self.parser.syntax.split(block, index);
            let spans = || index.records(block).map(|record| index.span(record));
            if block.len() > self.max_record_bytes
                && let Some(long) = spans().find(|span| span.len() > self.max_record_bytes)
            {
                return Err(Fault::too_long(count_line_breaks(&block[..long.start]), self.max_record_bytes));
            }
            // The lines after such a quote are rows of their own, which one bad row must not take with it.
            if index.ends_in_quotes()
                && let Some(last) = spans().last().filter(|last| text[last.clone()].trim_end().contains(['\r', '\n']))
            {
                let message = "a quote in this record is never closed; close it, or set quote=\"none\"";
                return Err(Fault::at(block, last.start, message.into()));
            }
            Ok(self.parser.parse(text, index)?)
        })
    }
}
