//! `filter` and `switch`: each row goes to the port of the first condition that holds.

use datafusion::arrow::array::{BooleanArray, RecordBatch};
use datafusion::arrow::buffer::BooleanBuffer;
use datafusion::arrow::compute::FilterBuilder;
use datafusion::arrow::datatypes::SchemaRef;
use flowgate_plugin_api::abi::MAX_PORTS;
use flowgate_plugin_api::{
    ColumnUse, Component, Description, Error, Example, Node, Opt, Plan, Port, Result, Splitting,
};

use super::details;
use crate::formula::{Failures, Formula};
use crate::language::Scope;
use crate::output::Output;

const UNMATCHED: Port = Node::named_port(0);

pub struct Filter(Router);

#[derive(serde::Deserialize)]
struct FilterOptions {
    r#where: String,
}

impl Component for Filter {
    fn describe() -> Description {
        Description::transformer("filter", "Passes the rows for which a condition is true.")
            .details(&details(
                "A row for which the condition is false or null leaves by `unmatched`. One for which it cannot be \
                 computed (a failed cast, an overflow, a division by zero) is a bad row. Rows keep their order.",
            ))
            .option(Opt::sql("where", "The condition, in SQL.").required())
            .named_output("unmatched", "The rows for which the condition is false or null.")
            .rejects()
            .example(Example::new(
                r#"
<task>
  <param name="least" default="100"/>
  <schema id="order">
    <field name="id" type="int64"/>
    <field name="amount" type="decimal(9,2)"/>
  </schema>
  <reader id="orders" type="inline" schema="order">
    <rows>
      1,99.99
      2,250.00
    </rows>
  </reader>
  <transformer id="big" type="filter" from="orders" where="amount >= :least"/>
  <writer id="out" type="csv" from="big" path="-"/>
</task>"#,
                "id,amount\n2,250.00\n",
            ))
    }

    fn plan(plan: &mut Plan) -> Result<Self> {
        let options: FilterOptions = plan.options()?;
        Router::plan(plan, [("where".into(), options.r#where)]).map(Self)
    }

    fn prune(&mut self, used: &ColumnUse) -> Option<Vec<Vec<bool>>> {
        Some(vec![self.0.needs(used)])
    }

    fn run(&mut self, node: &Node) -> Result<()> {
        self.0.run(node)
    }
}

pub struct Switch(Router);

#[derive(serde::Deserialize)]
struct SwitchOptions {
    case: Vec<Case>,
}

#[derive(serde::Deserialize)]
struct Case {
    when: String,
}

impl Component for Switch {
    fn describe() -> Description {
        let when = Opt::sql("when", "The condition, in SQL.").required();
        Description::transformer("switch", "Sends each row to the output of the first condition that is true.")
            .details(&details(
                "The first `<case>` feeds output 0, the second output 1, and so on up to 16 cases. A condition is \
                 tested only on the rows that no earlier one took. A row for which it cannot be computed is a bad row.",
            ))
            .option(Opt::group("case", "One output and its condition.", [when]).required())
            .many_outputs()
            .named_output("unmatched", "The rows for which no condition is true.")
            .rejects()
            .example(Example::new(
                r#"
<task>
  <reader id="numbers" type="generate" count="7"/>
  <transformer id="kind" type="switch" from="numbers">
    <case when="n % 3 = 0"/>
    <case when="n % 2 = 0"/>
  </transformer>
  <writer id="thirds" type="trash" from="kind:0"/>
  <writer id="other-evens" type="csv" from="kind:1" path="-"/>
</task>"#,
                "n\n2\n4\n",
            ))
    }

    fn plan(plan: &mut Plan) -> Result<Self> {
        let SwitchOptions { case: cases } = plan.options()?;
        let count = cases.len();
        if count > MAX_PORTS as usize {
            let message =
                format!("there are {count} cases, and the most is {MAX_PORTS}; feed `unmatched` to another switch");
            return Err(Error::config(message).at(format!("case/{MAX_PORTS}/when")));
        }
        for port in plan.connected_outputs().into_iter().filter(|port| (count as Port..MAX_PORTS).contains(port)) {
            plan.mistake(Error::config(format!(
                "output {port} has a queue but no <case>; outputs count from 0, and the other rows leave by `unmatched`"
            )));
        }
        let conditions = cases.into_iter().enumerate().map(|(index, case)| (format!("case/{index}/when"), case.when));
        Router::plan(plan, conditions).map(Self)
    }

    fn prune(&mut self, used: &ColumnUse) -> Option<Vec<Vec<bool>>> {
        Some(vec![self.0.needs(used)])
    }

    fn run(&mut self, node: &Node) -> Result<()> {
        self.0.run(node)
    }
}

struct Router {
    input: SchemaRef,
    conditions: Vec<Formula>,
}

impl Router {
    /// `texts` holds each condition after the name of its option.
    fn plan(plan: &mut Plan, texts: impl IntoIterator<Item = (String, String)>) -> Result<Self> {
        plan.splitting(&Splitting::ROW_BY_ROW);
        let (scope, input) = (Scope::new(plan)?, plan.input(0));
        let mut conditions = Vec::new();
        for (port, (option, text)) in (0..).zip(texts) {
            plan.set_output(port, &input)?;
            conditions
                .extend(plan.check(scope.source(option, &text).and_then(|text| Formula::condition(&scope, &text))));
        }
        plan.set_output(UNMATCHED, &input)?;
        plan.stop_on_mistakes()?;
        Ok(Self { input, conditions })
    }

    fn needs(&self, used: &ColumnUse) -> Vec<bool> {
        let mut needed = used.passed_through(&self.input);
        self.conditions.iter().for_each(|condition| condition.mark_needs(&mut needed));
        needed
    }

    fn run(&self, node: &Node) -> Result<()> {
        let ports = (0..self.conditions.len() as Port).chain([UNMATCHED]);
        let outputs = ports.map(|port| Output::new(node, port)).collect::<Result<Vec<_>>>()?;
        let mut earlier = 0;
        while let Some(batch) = node.pull(0)? {
            let mut failures = Failures::default();
            let shares = self.share_out(&batch, &mut failures)?;
            failures.reject(node, &batch, earlier)?;
            earlier += batch.num_rows() as u64;
            for (output, share) in outputs.iter().zip(shares) {
                let share = BooleanArray::new(share, None);
                // Listing the chosen rows is wasted on a port whose columns nobody reads.
                let chosen = std::cell::LazyCell::new(|| FilterBuilder::new(&share).optimize().build());
                output.push(node, share.true_count(), |column| Ok(chosen.filter(batch.column(column))?))?;
            }
        }
        Ok(())
    }

    /// The rows of each condition, then the unmatched ones.
    fn share_out(&self, batch: &RecordBatch, failures: &mut Failures) -> Result<Vec<BooleanBuffer>> {
        let mut shares = Vec::new();
        let mut open = BooleanBuffer::new_set(batch.num_rows());
        for condition in &self.conditions {
            let taken = condition.holds(batch, &open, failures)?;
            open = &(&open ^ &taken) & &failures.survivors(batch.num_rows());
            shares.push(taken);
        }
        shares.push(open);
        Ok(shares)
    }
}
