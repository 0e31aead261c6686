//! The `jsonl` and `json` readers.

use std::io::Read;
use std::sync::Arc;

use flowgate_files::{Input, Source};
use flowgate_plugin_api::arrow_schema::{Field, Schema};
use flowgate_plugin_api::schema::DeclaredSchema;
use flowgate_plugin_api::{Component, Description, Error, InOrder, Node, Opaque, Plan, Result, log};
use flowgate_records::{ExtraFields, LeftOut};
use serde::Deserialize;

use crate::blocks::Blocks;
use crate::decode::{ARRAY_ADVICE, Decoded, Mapping};
use crate::infer::{MAX_FIELDS, Sample};
use crate::{Layout, embedded, ranges};

/// One thread cuts the blocks, and keeps no more than these busy.
const MOST_THREADS: usize = 4;
const BLOCK_BYTES: usize = 1 << 20;
/// A record of a few bytes still takes room in every field, so a wide schema gets smaller blocks.
const BLOCK_BYTES_TIMES_FIELDS: usize = 32 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Options {
    #[serde(default)]
    json_fields: Vec<String>,
    extra_fields: Option<ExtraFields>,
    sample_bytes: usize,
    max_record_bytes: usize,
}

pub struct Reader<const IS_ARRAY: bool> {
    source: Source,
    mapping: Arc<Mapping>,
    max_record_bytes: usize,
}

impl<const IS_ARRAY: bool> Component for Reader<IS_ARRAY> {
    fn describe() -> Description {
        Layout::of(IS_ARRAY).describe_reader()
    }

    fn plan(plan: &mut Plan) -> Result<Self> {
        let options: Options = plan.options()?;
        let mut source = Source::plan(plan)?;
        let declared = plan.schema("schema")?;
        let is_declared = declared.is_some();
        let mut schema = match declared {
            Some(schema) => schema,
            None => {
                let peek = source.peek(plan)?;
                let name = peek.name().to_owned();
                let fields = infer(peek, &name, Layout::of(IS_ARRAY), &options).map_err(|error| error.at("path"))?;
                DeclaredSchema::from_arrow(&Schema::new(fields))
            }
        };
        let marked = embedded::mark(&schema.arrow(), &options.json_fields)?;
        schema.fields.iter_mut().zip(marked).for_each(|(declared, field)| declared.field = field);
        plan.set_output(0, &source.with_origin(&schema.arrow())?)?;
        plan.works_in_parallel();
        let mapping = Mapping::new(schema, is_declared, ExtraFields::or_default(options.extra_fields, is_declared))?;
        Ok(Self { source, mapping: Arc::new(mapping), max_record_bytes: options.max_record_bytes })
    }

    fn run(&mut self, node: &Node) -> Result<()> {
        let (layout, mapping) = (Layout::of(IS_ARRAY), &self.mapping);
        let mut found = vec![false; mapping.names().count()];
        let (mut left_out, mut has_records) = (LeftOut::default(), false);
        let block_bytes = BLOCK_BYTES.min(BLOCK_BYTES_TIMES_FIELDS / found.len().max(1));
        let mut pool = InOrder::new(node.threads().min(MOST_THREADS));
        self.source.read_each(node, |input: Input| {
            let origin = input.origin().clone();
            let (bytes, line) = ranges::bytes_and_first_line(input)?;
            let mut blocks = Blocks::new(bytes, layout, block_bytes, self.max_record_bytes).starting_at(line);
            let mut deliver = |decoded: Result<Decoded>| {
                let decoded = decoded.map_err(|error| error.within(origin.name()))?;
                has_records = true;
                found.iter_mut().zip(decoded.found).for_each(|(ever, here)| *ever |= here);
                decoded.chunks.into_iter().try_for_each(|chunk| chunk.send(node, &origin, &mut left_out))
            };
            let end = loop {
                let (block, mapping) = match blocks.next() {
                    Ok(Some(block)) => (block, mapping.clone()),
                    end => break end,
                };
                pool.submit(move || mapping.decode(&block, layout))?.map_or(Ok(()), &mut deliver)?;
            };
            // A fault in an earlier block is the one to report.
            while let Some(decoded) = pool.wait()? {
                deliver(decoded)?;
            }
            end.map(drop).map_err(|error| Error::io(origin.name(), error))
        })?;
        left_out.warn();
        let absent = mapping.names().zip(found).filter(|(_, found)| !found).map(|(name, _)| format!("`{name}`"));
        let absent: Vec<_> = absent.collect();
        if has_records && !absent.is_empty() {
            log::warn!("no record has the key {}", absent.join(" or "));
        }
        Ok(())
    }

    fn commit(&mut self, _: &Node) -> Result<()> {
        self.source.commit()
    }

    fn split(&mut self, node: &Node, count: u32) -> Result<Vec<Opaque>> {
        if IS_ARRAY { self.source.split_by_file(node, count) } else { self.source.split(node, count, ranges::cuts) }
    }

    fn stage(&mut self, _node: &Node) -> Result<Opaque> {
        self.source.stage()
    }

    fn publish(&mut self, _node: &Node, tokens: &[Opaque]) -> Result<()> {
        self.source.publish(tokens)
    }
}

fn infer(input: impl Read, name: &str, layout: Layout, options: &Options) -> Result<Vec<Field>> {
    let mut blocks = Blocks::new(input, layout, BLOCK_BYTES.min(options.sample_bytes), options.max_record_bytes);
    let (mut sample, mut bytes) = (Sample::default(), 0);
    while bytes < options.sample_bytes
        && let Some(block) = blocks.next().map_err(|error| Error::io(name, error))?
    {
        bytes += block.size();
        for (line, record) in block.records() {
            sample.add(line, record);
            if sample.has_too_many_keys() {
                let message = format!("{name} has over {MAX_FIELDS} different keys, the limit; give a `schema`");
                return Err(Error::data(message));
            }
        }
    }
    let fault = sample.first_fault.take();
    let fields = sample.fields(&options.json_fields);
    let advice = if layout == Layout::Lines { ARRAY_ADVICE } else { "" };
    match fault {
        _ if !fields.is_empty() => Ok(fields),
        Some(fault) => Err(Error::data(format!("{name}: {fault}{advice}"))),
        None => Err(Error::data(format!("{name} has no keys, so the fields are unknown; give a `schema`"))),
    }
}
