//! The transformer `copy`.

use flowgate_plugin_api::arrow_schema::SchemaRef;
use flowgate_plugin_api::{ColumnUse, Component, Description, Example, Node, Plan, Port, Result, Splitting};

use crate::ports::fan_out;

pub struct CopyToAll {
    input: SchemaRef,
    outputs: Vec<Port>,
}

impl Component for CopyToAll {
    fn describe() -> Description {
        Description::transformer("copy", "Sends every row to all of its outputs.")
            .details("The outputs share the rows' memory. Several queues from one port of any node do the same.")
            .many_outputs()
            .example(Example::new(
                r#"
<task>
  <reader id="numbers" type="generate" count="2"/>
  <transformer id="both" type="copy" from="numbers"/>
  <writer id="out" type="csv" from="both:0" path="-"/>
  <writer id="backup" type="csv" from="both:1" path="backup.csv"/>
</task>"#,
                "n\n0\n1\n",
            ))
    }

    fn plan(plan: &mut Plan) -> Result<Self> {
        plan.splitting(&Splitting::ROW_BY_ROW);
        Ok(Self { input: plan.input(0), outputs: fan_out(plan)? })
    }

    fn prune(&mut self, used: &ColumnUse) -> Option<Vec<Vec<bool>>> {
        Some(vec![used.passed_through(&self.input)])
    }

    fn run(&mut self, node: &Node) -> Result<()> {
        while let Some(batch) = node.pull(0)? {
            self.outputs.iter().try_for_each(|&port| node.push(port, batch.clone()))?;
        }
        Ok(())
    }
}
