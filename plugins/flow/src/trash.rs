//! The writer `trash`.

use flowgate_plugin_api::{ColumnUse, Component, Description, Example, Node, Plan, Result};

pub struct Trash {
    columns: usize,
}

impl Component for Trash {
    fn describe() -> Description {
        Description::writer("trash", "Counts its rows and discards them.")
            .details(
                "It uses no column, so the nodes before it may skip work. They still reject the same rows. \
                 On a `rejected` port, it lets a run go on past bad rows without keeping them.",
            )
            .example(Example::new(
                r#"
<task>
  <reader id="numbers" type="generate" count="4"/>
  <transformer id="halves" type="partition" from="numbers"/>
  <writer id="out" type="csv" from="halves:0" path="-"/>
  <writer id="rest" type="trash" from="halves:1"/>
</task>"#,
                "n\n0\n2\n",
            ))
    }

    fn plan(plan: &mut Plan) -> Result<Self> {
        plan.set_repeatable(true);
        Ok(Self { columns: plan.input(0).fields().len() })
    }

    fn prune(&mut self, _used: &ColumnUse) -> Option<Vec<Vec<bool>>> {
        Some(vec![vec![false; self.columns]])
    }

    fn run(&mut self, node: &Node) -> Result<()> {
        while node.pull(0)?.is_some() {}
        Ok(())
    }
}
