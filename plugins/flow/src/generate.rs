//! The reader `generate`.

use std::ops::Range;
use std::sync::Arc;

use flowgate_plugin_api::arrow_array::{Int64Array, RecordBatch};
use flowgate_plugin_api::arrow_schema::{DataType, Field, Schema};
use flowgate_plugin_api::{Component, Description, Example, Node, Opaque, Opt, Plan, Result, Splitting};

const BATCH_ROWS: i64 = 8192;

#[derive(serde::Deserialize)]
struct Options {
    count: i64,
}

pub struct Generate {
    numbers: Range<i64>,
}

fn schema() -> Schema {
    Schema::new(vec![Field::new("n", DataType::Int64, false)])
}

impl Component for Generate {
    fn describe() -> Description {
        Description::reader("generate", "Makes rows of one int64 field, `n`, that counts from 0.")
            .details("Follow it with `reformat` to make test data of any shape.")
            .option(Opt::integer("count", "How many rows to make.").min(0).required())
            .example(Example::new(
                r#"
<task>
  <reader id="numbers" type="generate" count="3"/>
  <writer id="out" type="csv" from="numbers" path="-"/>
</task>"#,
                "n\n0\n1\n2\n",
            ))
    }

    fn plan(plan: &mut Plan) -> Result<Self> {
        plan.set_output(0, &schema())?;
        plan.splitting(&Splitting::Reads);
        let all = 0..plan.options::<Options>()?.count;
        Ok(Self { numbers: plan.part()?.map_or(Ok(all), |part| part.read())? })
    }

    fn split(&mut self, _node: &Node, count: u32) -> Result<Vec<Opaque>> {
        let start = |part: u32| (i128::from(self.numbers.end) * i128::from(part) / i128::from(count)) as i64;
        (0..count).map(|part| Opaque::new(&(start(part)..start(part + 1)))).collect()
    }

    fn run(&mut self, node: &Node) -> Result<()> {
        let schema = Arc::new(schema());
        for first in self.numbers.clone().step_by(BATCH_ROWS as usize) {
            let end = first.saturating_add(BATCH_ROWS).min(self.numbers.end);
            let numbers = Arc::new(Int64Array::from_iter_values(first..end));
            node.push(0, RecordBatch::try_new(schema.clone(), vec![numbers])?)?;
            node.progress(end.abs_diff(self.numbers.start), self.numbers.end.abs_diff(self.numbers.start));
        }
        Ok(())
    }
}
