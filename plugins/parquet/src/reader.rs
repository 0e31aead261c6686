//! What the two readers share: choosing columns, converting them, and explaining a damaged file.

use std::fs::File;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use flowgate_casts::{Conversion, usual_field};
use flowgate_files::{Cut, Input, Range, Source, match_columns};
use flowgate_plugin_api::arrow_array::{ArrayRef, NullArray, RecordBatch};
use flowgate_plugin_api::arrow_schema::{DataType, Schema, SchemaRef};
use flowgate_plugin_api::schema::DeclaredSchema;
use flowgate_plugin_api::{ColumnUse, Component, Description, Error, Example, Node, Opaque, Opt, Plan, Result};

const BATCH_ROWS: usize = 8192;
const BATCH_BYTES: usize = 1 << 20;

const DETAILS: &str = "\
With no `schema`, the first file gives the fields, and every later file must have the same names. Each gets the task \
type that holds its values: dictionaries and large strings become `string`, a zone becomes `timestamptz`, and seconds \
or milliseconds become microseconds. Nanoseconds, decimals of more than 38 digits, lists, structs and maps pass \
through as they are.

A `schema` picks columns by name, ignoring case, and converts them as `select` casts: a value that its field cannot \
hold exactly is a bad row. Columns that no later node uses are not read, unless a conversion could refuse a row.

Standard input and compressed files are first copied to a scratch file.";

/// Why a file cannot be decoded.
pub type Damage = Box<dyn std::error::Error + Send + Sync>;

/// An open file of one columnar format.
pub trait ColumnarFile: Sized + 'static {
    /// The format, for messages.
    const NAME: &str;

    /// The type, summary, endings and example, and the details that are particular to the format.
    fn describe() -> Description;

    fn open(file: File) -> Result<Self, Damage>;

    fn schema(&self) -> SchemaRef;

    /// As [`Source::split`] asks for them.
    fn cuts(&self, _offsets: &[u64]) -> Vec<Cut> {
        Vec::new()
    }

    /// Limits what is read to a range between those cuts.
    fn narrow(&mut self, _range: Range) {}

    /// Batches of just these columns, which are in ascending order, each with the share of the file read so far.
    fn read(self, columns: Vec<usize>) -> Result<impl Iterator<Item = Result<(RecordBatch, f64), Damage>>, Damage>;
}

/// How many rows make a batch, if `rows` of them take `bytes`.
pub fn batch_rows(rows: usize, bytes: usize) -> usize {
    (BATCH_BYTES / (bytes / rows.max(1)).max(1)).clamp(1, BATCH_ROWS)
}

/// An example that writes a file of this type and reads it back.
pub fn round_trip_example(type_name: &str, writer_options: &str) -> Example {
    let task = format!(
        r#"
<task>
  <phase number="0">
    <reader id="numbers" type="generate" count="2"/>
    <writer id="save" type="{type_name}" from="numbers" path="numbers.{type_name}"{writer_options}/>
  </phase>
  <phase number="1">
    <reader id="load" type="{type_name}" path="numbers.{type_name}" line-field="row"/>
    <writer id="out" type="csv" from="load" path="-"/>
  </phase>
</task>"#
    );
    Example::new(&task, "n,row\n0,1\n1,2\n")
}

pub struct Reader<F> {
    source: Source,
    fields: Fields,
    format: PhantomData<F>,
}

/// The fields that every file must give.
struct Fields {
    wanted: DeclaredSchema,
    /// The file that they were taken from, if the task has no schema.
    model: Option<String>,
}

impl<F: ColumnarFile> Component for Reader<F> {
    fn describe() -> Description {
        let description = F::describe();
        let details = format!("{DETAILS}\n\n{}", description.details);
        description.details(&details).rejects().options(Source::options()).option(Opt::schema(
            "schema",
            "The columns to read, and their types. Without it, all, as the file has them.",
        ))
    }

    fn plan(plan: &mut Plan) -> Result<Self> {
        let mut source = Source::plan(plan)?;
        let fields = match plan.schema("schema")? {
            Some(wanted) => {
                let fields = Fields { wanted, model: None };
                if source.can_peek() {
                    let (name, schema) = peek::<F>(&mut source, plan)?;
                    fields.conversion(&name, &schema).map_err(|error| error.at("schema"))?;
                }
                fields
            }
            None => {
                let (name, schema) = peek::<F>(&mut source, plan)?;
                let fields = schema.fields().iter().map(|field| {
                    let field = usual_field(field);
                    // That the first file has no nulls says nothing about the next.
                    let is_nullable = field.is_nullable() || source.is_glob();
                    field.with_nullable(is_nullable)
                });
                Fields {
                    wanted: DeclaredSchema::from_arrow(&Schema::new(fields.collect::<Vec<_>>())),
                    model: Some(name),
                }
            }
        };
        plan.set_output(0, &source.with_origin(&fields.wanted.arrow())?)?;
        Ok(Self { source, fields, format: PhantomData })
    }

    fn prune(&mut self, _used: &ColumnUse) -> Option<Vec<Vec<bool>>> {
        // Answering at all makes the output's schema show which columns are unused.
        Some(Vec::new())
    }

    fn run(&mut self, node: &Node) -> Result<()> {
        self.source.read_each(node, |input| read_file::<F>(node, &self.fields, input))
    }

    fn commit(&mut self, _node: &Node) -> Result<()> {
        self.source.commit()
    }

    fn split(&mut self, node: &Node, count: u32) -> Result<Vec<Opaque>> {
        self.source.split(node, count, |input, offsets| {
            let file = input.reopen()?;
            Ok(decode::<F, _>(input.name(), || F::open(file))?.cuts(offsets))
        })
    }

    fn stage(&mut self, _node: &Node) -> Result<Opaque> {
        self.source.stage()
    }

    fn publish(&mut self, _node: &Node, tokens: &[Opaque]) -> Result<()> {
        self.source.publish(tokens)
    }
}

impl Fields {
    fn conversion(&self, name: &str, found: &Schema) -> Result<Conversion> {
        let names: Vec<_> = found.fields().iter().map(|field| field.name()).collect();
        let positions = match_columns(&self.wanted.arrow(), &names).map_err(|error| error.within(name))?;
        if let Some(model) = &self.model
            && names.len() > positions.len()
            && let Some(extra) = (0..names.len()).find(|column| !positions.contains(column))
        {
            return Err(Error::data(format!(
                "{name} has a column `{}`, which {model} lacks; give a `schema` to choose the columns",
                names[extra]
            )));
        }
        let mut conversion = Conversion::default();
        for (position, field) in positions.into_iter().zip(&self.wanted.fields) {
            conversion.add(found, position, field).map_err(|error| error.within(name))?;
        }
        Ok(conversion)
    }
}

fn peek<F: ColumnarFile>(source: &mut Source, plan: &Plan) -> Result<(String, SchemaRef)> {
    let (name, file) = source.peek_seekable(plan)?;
    let schema = decode::<F, _>(&name, || F::open(file))?.schema();
    Ok((name, schema))
}

fn read_file<F: ColumnarFile>(node: &Node, fields: &Fields, mut input: Input) -> Result<()> {
    let file = input.seekable()?;
    let name = input.name();
    let mut file = decode::<F, _>(name, || F::open(file))?;
    input.range().into_iter().for_each(|range| file.narrow(range));
    let (found, output) = (file.schema(), node.output_schema(0)?);
    let conversion = fields.conversion(name, &found)?;
    let needed = conversion.needs(&found, |column| output.field(column).data_type() != &DataType::Null);
    let mut batches = decode::<F, _>(name, || file.read((0..needed.len()).filter(|&column| needed[column]).collect()))?;
    let mut first_row = input.range().map_or(1, |range| range.start.line);
    while let Some((batch, share)) = decode::<F, _>(name, || batches.next().transpose())? {
        let step = batch_rows(batch.num_rows(), batch_bytes(&batch)? / 2);
        for start in (0..batch.num_rows()).step_by(step) {
            let rows = step.min(batch.num_rows() - start);
            let mut read = batch.columns().iter().map(|column| column.slice(start, rows));
            let unread = || Arc::new(NullArray::new(rows)) as ArrayRef;
            let columns: Vec<_> =
                needed.iter().map(|&is_read| is_read.then(|| read.next()).flatten().unwrap_or_else(unread)).collect();
            let (converted, ordinals) = conversion.apply(node, name, first_row, &columns, rows)?;
            first_row += rows as u64;
            if converted.num_rows() > 0 {
                node.push(0, input.origin().add(converted, ordinals)?)?;
            }
        }
        input.progress((share * 1e6) as u64, 1_000_000);
    }
    Ok(())
}

/// The bytes that a batch's own rows take, even if it is a slice of a larger one.
pub fn batch_bytes(batch: &RecordBatch) -> Result<usize> {
    batch.columns().iter().map(|column| Ok(column.to_data().get_slice_memory_size()?)).sum()
}

/// Runs one step of a decoder. The decoders trust some offsets in a file, and panic if those are wrong.
fn decode<F: ColumnarFile, T>(name: &str, step: impl FnOnce() -> Result<T, Damage>) -> Result<T> {
    let result = catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(|_| Err("its parts do not fit together".into()));
    result.map_err(|damage| {
        Error::data(format!("{name} is cut off, corrupt or not in {} format ({damage}); get a whole copy", F::NAME))
    })
}
