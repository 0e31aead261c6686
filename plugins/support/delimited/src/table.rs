//! The columns that a block of text fills, and the rows that it sets aside.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;
use std::sync::Arc;

use arrow_select::filter::FilterBuilder;
use flowgate_plugin_api::arrow_array::{ArrayRef, BooleanArray, NullArray, RecordBatch};
use flowgate_plugin_api::arrow_schema::{Schema, SchemaRef};
use flowgate_plugin_api::schema::DeclaredSchema;
use flowgate_plugin_api::{BadRow, Error, Node, Result, pruned_batch};
use flowgate_values::{ColumnParser, Dialect};

use crate::LineCounter;

/// The fields that a reader fills.
#[derive(Clone)]
pub struct Table {
    schema: SchemaRef,
    /// `None` for a column that is unused and cannot refuse a row.
    parsers: Vec<Option<ColumnParser>>,
    needs_lines: bool,
}

/// A [`Table`] being filled from one block.
pub struct Columns<'a> {
    table: &'a Table,
    pub parsers: Vec<Option<ColumnParser>>,
    /// The first flaw of each bad row, by where the row starts: its end, its field and the reason.
    flaws: BTreeMap<usize, (usize, Option<usize>, String)>,
}

/// What a block of text held. Its lines count from 0.
pub struct Parsed {
    pub batch: RecordBatch,
    /// The line of each row, if the table needs them.
    pub lines: Vec<u64>,
    pub refusals: Vec<Refusal>,
    /// How many lines the block has.
    pub line_count: u64,
    /// The line of the first row that has only delimiters, if that is asked for.
    pub first_empty_row: Option<u64>,
}

/// A bad row.
#[derive(Debug)]
pub struct Refusal {
    pub line: u64,
    pub field: String,
    pub reason: String,
    pub raw: String,
}

impl Table {
    /// Fails on the first field whose attributes do not suit its type.
    pub fn new(schema: &DeclaredSchema, dialect: &Dialect) -> Result<Self> {
        let parsers = schema.fields.iter().map(|declared| {
            let parser = ColumnParser::new(declared, dialect);
            parser.map(Some).map_err(|reason| Error::config(format!("field `{}`: {reason}", declared.field.name())))
        });
        Ok(Self { schema: schema.arrow(), parsers: parsers.collect::<Result<_>>()?, needs_lines: false })
    }

    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    /// Keeps only what `output` uses. That starts with this table's fields, and gives unused ones the Null type.
    #[must_use]
    pub fn pruned(mut self, output: &Schema) -> Self {
        self.schema = Arc::new(Schema::new(&output.fields()[..self.parsers.len()]));
        for (parser, field) in self.parsers.iter_mut().zip(self.schema.fields()) {
            if field.data_type().is_null() {
                parser.take_if(|parser| !parser.can_fail());
                parser.iter_mut().for_each(ColumnParser::mark_unused);
            }
        }
        self
    }

    /// Sets whether [`Parsed::lines`] is filled.
    #[must_use]
    pub fn with_lines(self, needs_lines: bool) -> Self {
        Self { needs_lines, ..self }
    }

    pub fn columns(&self) -> Columns<'_> {
        Columns { table: self, parsers: self.parsers.clone(), flaws: BTreeMap::new() }
    }
}

impl Columns<'_> {
    /// Marks the record at `span` as bad. If it is among the rows, its place in each column must still be filled.
    pub fn refuse(&mut self, span: Range<usize>, field: Option<usize>, reason: String) {
        self.flaws.entry(span.start).or_insert((span.end, field, reason));
    }

    /// Appends a cell of the record at `span`: its text, `None` for null, or why it has neither.
    /// If that makes the row bad, gives the reason, for the caller to add advice.
    pub fn append(
        &mut self,
        field: usize,
        cell: Result<Option<&str>, String>,
        span: impl FnOnce() -> Range<usize>,
    ) -> Option<&mut String> {
        let parser = self.parsers[field].as_mut()?;
        let reason = cell.and_then(|text| parser.append_option(text)).err()?;
        parser.append_placeholder();
        let span = span();
        let Entry::Vacant(entry) = self.flaws.entry(span.start) else { return None };
        Some(&mut entry.insert((span.end, Some(field), reason)).2)
    }

    /// The good rows and the bad ones. `starts` has where each row starts in `text`.
    pub fn finish(
        self,
        text: &str,
        starts: impl ExactSizeIterator<Item = usize> + Clone,
        line_count: u64,
    ) -> Result<Parsed> {
        let line_at = || {
            let mut counter = LineCounter::new(text.as_bytes());
            move |position| counter.lines_before(position)
        };
        let Self { table, parsers, flaws } = self;
        let is_good = |start: &usize| !flaws.contains_key(start);
        let keep = (!flaws.is_empty()).then(|| BooleanArray::from_iter(starts.clone().map(|start| is_good(&start))));
        let keep = keep.map(|keep| FilterBuilder::new(&keep).optimize().build());
        let rows = keep.as_ref().map_or(starts.len(), |keep| keep.count());
        let columns = parsers.into_iter().zip(table.schema.fields()).map(|(parser, field)| {
            let Some(mut parser) = parser.filter(|_| !field.data_type().is_null()) else {
                return Ok(Arc::new(NullArray::new(rows)) as ArrayRef);
            };
            let column = parser.finish();
            keep.as_ref().map_or(Ok(column.clone()), |keep| keep.filter(&column))
        });
        let batch = pruned_batch(&table.schema, columns.collect::<Result<Vec<_>, _>>()?, rows)?;
        let lines = if table.needs_lines { starts.filter(is_good).map(line_at()).collect() } else { Vec::new() };
        let mut line_at = line_at();
        let refusals = flaws.into_iter().map(|(start, (end, field, reason))| Refusal {
            line: line_at(start),
            field: field.map(|field| table.schema.field(field).name().clone()).unwrap_or_default(),
            reason,
            raw: text[start..end].into(),
        });
        Ok(Parsed { batch, lines, refusals: refusals.collect(), line_count, first_empty_row: None })
    }
}

impl Parsed {
    /// Hands the bad rows to the host. `first_line` is the number of the block's first line in `file`.
    pub fn reject(&self, node: &Node, file: &str, first_line: u64) -> Result<()> {
        self.refusals.iter().try_for_each(|Refusal { line, field, reason, raw }| {
            node.reject(BadRow { file, row: first_line + line, field, reason, raw })
        })
    }
}
