//! Bad rows: counted, limited, sampled for the report, and sent to the port `rejected`.

use std::sync::{Arc, LazyLock};

use arrow_array::builder::{ArrayBuilder, Int64Builder, StringBuilder};
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use flowgate_plugin_api::abi::FIRST_NAMED_PORT;
use flowgate_plugin_api::description::Role;
use flowgate_plugin_api::{BadRow, ErrorClass};

use super::{Answer, Node, Step};
use crate::graph::{REJECTED, RejectLimit};
use crate::report::Reject;
use crate::run::lock;
use crate::{Problem, secrets};

pub(in crate::run) const SAMPLE_ROWS: usize = 10;
const SAMPLE_CHARACTERS: usize = 500;
const BATCH_ROWS: usize = 2048;
const BATCH_BYTES: usize = 1 << 20;

pub(in crate::run) fn rejected_schema() -> SchemaRef {
    static SCHEMA: LazyLock<SchemaRef> = LazyLock::new(|| {
        let text = |name, nullable| Field::new(name, DataType::Utf8, nullable);
        let row = Field::new("row", DataType::Int64, false);
        let fields = [
            text("node", false),
            text("file", true),
            row,
            text("field", true),
            text("reason", false),
            text("raw", true),
        ];
        Arc::new(Schema::new(fields.to_vec()))
    });
    SCHEMA.clone()
}

/// Rejects that have not yet filled a batch.
#[derive(Default)]
pub(super) struct Pending {
    rows: Int64Builder,
    /// `node`, `file`, `field`, `reason` and `raw`.
    texts: [StringBuilder; 5],
}

impl Node {
    pub(super) fn reject(&self, row: BadRow<'_>) -> Answer {
        self.require_step("reject", Step::Run)?;
        self.check_wanted()?;
        let (spec, shared) = (self.spec(), &self.shared);
        let count = {
            let mut facts = self.facts();
            facts.rows_rejected += 1;
            if facts.reject_sample.len() < SAMPLE_ROWS {
                facts.reject_sample.push(sample(&row));
            }
            facts.rows_rejected
        };
        if count == 1 {
            shared.mark_incomplete(self.index, &format!("`{}` rejected rows", spec.id));
        }
        let is_previewed = shared.tap.as_ref().is_some_and(|tap| (tap.node, tap.port) == (self.index, REJECTED));
        let has_queue = spec.outputs.iter().any(|&queue| shared.graph.queues[queue].from_port == REJECTED);
        if has_queue || is_previewed {
            self.keep(&row)?;
        }
        let advice = match spec.general.max_rejects {
            _ if is_previewed => return Ok(()),
            Some(RejectLimit::Count(most)) if count > most => {
                format!("That is bad row {count}, and max-rejects is {most}.")
            }
            None if !has_queue && spec.description().is_some_and(|description| description.rejects) => {
                format!(
                    "To go on past bad rows, set max-rejects, or write them out with from=\"{}:rejected\".",
                    spec.id
                )
            }
            None if !has_queue => String::new(),
            _ => return Ok(()),
        };
        let message = || format!("{}\n    {advice}", describe(&sample(&row)));
        if shared.tap.is_none() {
            return Err(self.fail(Problem::new(ErrorClass::Data, message().trim_end())));
        }
        let is_first_too_many = match spec.general.max_rejects {
            Some(RejectLimit::Count(most)) => count == most + 1,
            _ => count == 1,
        };
        if is_first_too_many {
            shared.warn(Some(self.index), &format!("a run would fail at {}", message()));
        }
        Ok(())
    }

    fn keep(&self, row: &BadRow<'_>) -> Answer {
        let mut pending = lock(&self.state().pending_rejects);
        pending.rows.append_value(row.row as i64);
        let texts = [&self.spec().id, &secrets::redact(row.file), row.field, &secrets::redact(row.reason), row.raw];
        for (position, (builder, text)) in pending.texts.iter_mut().zip(texts).enumerate() {
            let is_optional = position == 1 || position == 2;
            builder.append_option(Some(text).filter(|text| !is_optional || !text.is_empty()));
        }
        let bytes: usize = pending.texts.iter().map(|builder| builder.values_slice().len()).sum();
        if pending.rows.len() >= BATCH_ROWS || bytes >= BATCH_BYTES { self.send_rejects(&mut pending) } else { Ok(()) }
    }

    pub(super) fn flush_rejects(&self) -> Answer {
        self.send_rejects(&mut lock(&self.state().pending_rejects))
    }

    fn send_rejects(&self, pending: &mut Pending) -> Answer {
        let mut columns: Vec<ArrayRef> =
            pending.texts.iter_mut().map(|builder| Arc::new(builder.finish()) as _).collect();
        columns.insert(2, Arc::new(pending.rows.finish()));
        self.deliver(REJECTED, &RecordBatch::try_new(rejected_schema(), columns).expect("the columns match the schema"))
    }

    /// The limits that need the total, which an attempt of one part does not have.
    pub(super) fn judge_rejects(&self) -> Answer {
        let (rejected, first) = {
            let facts = self.facts();
            (facts.rows_rejected, facts.reject_sample.first().map(describe))
        };
        let Some(first) = first.filter(|_| self.shared.tap.is_none() && !self.shared.is_attempt()) else {
            return Ok(());
        };
        let total = self.rows_judged().max(rejected);
        let verdict = match self.spec().general.max_rejects {
            Some(RejectLimit::Percent(most)) if rejected as f64 * 100.0 > most * total as f64 => {
                format!("{rejected} of {total} rows were rejected, and max-rejects is {most}%")
            }
            Some(RejectLimit::Count(most)) if rejected > most => {
                format!("{rejected} rows were rejected in all parts together, and max-rejects is {most}")
            }
            None if rejected == total => format!("every row was rejected ({total}); set max-rejects to allow that"),
            _ => return Ok(()),
        };
        Err(self.fail(Problem::new(ErrorClass::Data, format!("{verdict}. The first: {first}"))))
    }

    /// Where inputs have roles of their own, as rows and keys do, only the first can be rejected.
    pub(in crate::run) fn rows_judged(&self) -> u64 {
        let (spec, facts) = (self.spec(), self.facts());
        if spec.role == Role::Reader {
            return facts.rows_rejected
                + facts.rows_pushed.range(..FIRST_NAMED_PORT).map(|(_, rows)| rows).sum::<u64>();
        }
        let has_roles = spec.description().is_some_and(|description| !description.inputs.names.is_empty());
        let inputs = spec.inputs.iter().take(if has_roles { 1 } else { usize::MAX });
        inputs.map(|&queue| self.shared.queues[queue].rows_taken()).sum()
    }
}

fn sample(row: &BadRow<'_>) -> Reject {
    let [file, field, reason, raw] = [row.file, row.field, row.reason, row.raw].map(|text| {
        let text = secrets::redact(text);
        text.char_indices().nth(SAMPLE_CHARACTERS).map_or(text.clone(), |(end, _)| format!("{}...", &text[..end]))
    });
    Reject { file, row: row.row, field, reason, raw }
}

fn describe(Reject { file, row, field, reason, .. }: &Reject) -> String {
    let place = if file.is_empty() { format!("row {row}") } else { format!("{file}, line {row}") };
    if field.is_empty() { format!("{place}: {reason}") } else { format!("{place}, field `{field}`: {reason}") }
}
