//! `assert`: a writer that writes nothing, and fails the phase when the data is not as it should be.

use datafusion::arrow::buffer::BooleanBuffer;
use flowgate_plugin_api::{ColumnUse, Component, Description, Error, Example, Node, Opt, Plan, Result};
use flowgate_values::row_text;

use super::details;
use crate::formula::{Failures, Formula};
use crate::language::Scope;

pub struct Assert {
    condition: Option<Formula>,
    min_rows: u64,
    input_width: usize,
}

#[derive(serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Options {
    that: Option<String>,
    min_rows: Option<u64>,
}

impl Component for Assert {
    fn describe() -> Description {
        Description::writer(
            "assert",
            "Fails the phase unless a condition holds for every row and there are enough rows.",
        )
        .details(&details(
            "When it fails, no writer of its phase commits. A condition that is null does not hold; allow for \
                 nulls with `x IS NULL OR …`. Every condition holds for an empty input, so give `min-rows` too when \
                 checking a control total.",
        ))
        .option(Opt::sql("that", "The condition, in SQL."))
        .option(Opt::integer("min-rows", "The fewest rows that the input may have.").min(0))
        .example(Example::new(
            r#"
<task>
  <reader id="numbers" type="generate" count="3"/>
  <writer id="sane" type="assert" from="numbers" that="n BETWEEN 0 AND 9" min-rows="1"/>
  <writer id="out" type="csv" from="numbers" path="-"/>
</task>"#,
            "n\n0\n1\n2\n",
        ))
    }

    fn plan(plan: &mut Plan) -> Result<Self> {
        let options: Options = plan.options()?;
        plan.set_repeatable(true);
        if options.that.is_none() && options.min_rows.is_none() {
            return Err(Error::config("there is nothing to assert; give `that`, `min-rows` or both"));
        }
        let scope = Scope::new(plan)?;
        let condition =
            options.that.map(|text| Formula::condition(&scope, &scope.source("that", &text)?)).transpose()?;
        Ok(Self { condition, min_rows: options.min_rows.unwrap_or(0), input_width: plan.input(0).fields().len() })
    }

    fn prune(&mut self, _used: &ColumnUse) -> Option<Vec<Vec<bool>>> {
        // A row that breaks the condition is shown whole.
        Some(vec![vec![self.condition.is_some(); self.input_width]])
    }

    fn run(&mut self, node: &Node) -> Result<()> {
        let mut rows = 0;
        while let Some(batch) = node.pull(0)? {
            if let Some(condition) = &self.condition {
                let mut failures = Failures::default();
                let holds = condition.holds(&batch, &BooleanBuffer::new_set(batch.num_rows()), &mut failures)?;
                if let Some(row) = (!&holds).set_indices().next() {
                    let broken = format!("`{}` does not hold", condition.excerpt());
                    let names: Vec<_> = batch.schema_ref().fields().iter().map(|field| field.name().as_str()).collect();
                    return Err(Error::data(format!(
                        "{} for row {} ({}): {}",
                        failures.reason(row).unwrap_or(&broken),
                        rows + row as u64 + 1,
                        names.join(","),
                        row_text(&batch, row)
                    )));
                }
            }
            rows += batch.num_rows() as u64;
        }
        if rows < self.min_rows {
            let noun = if rows == 1 { "row" } else { "rows" };
            return Err(Error::data(format!("the input has {rows} {noun}, and `min-rows` is {}", self.min_rows)));
        }
        Ok(())
    }
}
