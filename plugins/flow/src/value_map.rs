//! The transformer `value-map`.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_select::filter::filter_record_batch;
use flowgate_plugin_api::arrow_array::{BooleanArray, RecordBatch};
use flowgate_plugin_api::arrow_schema::{DataType, Field, Schema};
use flowgate_plugin_api::schema::parse_type;
use flowgate_plugin_api::{
    BadRow, ColumnUse, Component, Description, Error, Example, Node, Opt, Plan, Result, Splitting, find_field,
    pruned_batch,
};
use flowgate_values::{
    ColumnFormatter, ColumnParser, Dialect, parse_scalar, plain_field, quoted, row_text, value_text,
};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Options {
    field: String,
    into: Option<String>,
    result_type: String,
    map: Vec<Pair>,
    default: Option<String>,
    unmapped: String,
}

#[derive(Deserialize)]
struct Pair {
    from: String,
    to: Option<String>,
}

enum Unmapped {
    Reject,
    Keep,
    Default(String),
}

/// Values are compared by their plain text, which is the same for equal values of one type.
pub struct ValueMap {
    source: usize,
    /// The column that gets the result: the source, or one past the input's last.
    target: usize,
    input_columns: usize,
    formatter: ColumnFormatter,
    parser: ColumnParser,
    pairs: HashMap<Vec<u8>, Option<String>>,
    unmapped: Unmapped,
}

impl Component for ValueMap {
    fn describe() -> Description {
        let pair = [
            Opt::text("from", "A value of the field's type. Strings must match exactly.").required(),
            Opt::text("to", "What it becomes; null if this is left out."),
        ];
        Description::transformer("value-map", "Replaces the values of a field by a fixed list.")
            .details("Null stays null. For a list that is kept in a file or table, use `hash-join`.")
            .rejects()
            .option(Opt::text("field", "The field to look up.").required())
            .option(Opt::text("into", "A new field for the result, added last. Without it, `field` is replaced."))
            .option(Opt::text("result-type", "The type of the result.").default("string"))
            .option(Opt::group("map", "One value and its replacement.", pair).required())
            .option(Opt::text("default", "The result for a value that is not listed."))
            .option(
                Opt::choice(
                    "unmapped",
                    &["reject", "keep"],
                    "With no `default`, whether a value that is not listed makes a bad row or stays as it is.",
                )
                .default("reject"),
            )
            .example(Example::new(
                r#"
<task>
  <reader id="numbers" type="generate" count="3"/>
  <transformer id="words" type="value-map" from="numbers" field="n" into="word" default="many">
    <map from="0" to="none"/>
    <map from="1" to="one"/>
  </transformer>
  <writer id="out" type="csv" from="words" path="-"/>
</task>"#,
                "n,word\n0,none\n1,one\n2,many\n",
            ))
    }

    fn plan(plan: &mut Plan) -> Result<Self> {
        plan.splitting(&Splitting::ROW_BY_ROW);
        let (input, options) = (plan.input(0), plan.options::<Options>()?);
        let source = find_field(&input, &options.field).map_err(|error| error.at("field"))?;
        let from = input.field(source);
        let formatter = ColumnFormatter::plain(from.data_type()).map_err(mistake_at("field"))?;
        let to = parse_type(&options.result_type).map_err(mistake_at("result-type"))?;
        let parser = ColumnParser::new(&plain_field(&to), &Dialect::default()).map_err(mistake_at("result-type"))?;
        let pairs = read_pairs(plan, &options.map, from.data_type(), &to);
        let unmapped = match (options.default, options.unmapped == "keep") {
            (Some(_), true) => {
                return Err(Error::config("give `default` or unmapped=\"keep\", not both").at("unmapped"));
            }
            (Some(text), false) => {
                plan.check(parse_scalar(&text, &to).map_err(mistake_at("default")));
                Unmapped::Default(text)
            }
            (None, true) => Unmapped::Keep,
            (None, false) => Unmapped::Reject,
        };

        let name = options.into.unwrap_or_else(|| from.name().clone());
        // Blank text is null in any other type.
        let is_nullable = from.is_nullable() || to != DataType::Utf8 || pairs.values().any(Option::is_none);
        let (mut fields, result) = (input.fields().to_vec(), Arc::new(Field::new(&name, to, is_nullable)));
        let target = input.index_of(&name).unwrap_or(fields.len());
        if target == source {
            fields[source] = result;
        } else if target == fields.len() {
            fields.push(result);
        } else {
            let message = format!("there is already a field `{name}`; choose another name, or drop it with a `select`");
            return Err(Error::config(message).at("into"));
        }
        plan.set_output(0, &Schema::new(fields))?;
        Ok(Self { source, target, input_columns: input.fields().len(), formatter, parser, pairs, unmapped })
    }

    fn prune(&mut self, used: &ColumnUse) -> Option<Vec<Vec<bool>>> {
        // A bad row is shown whole.
        let can_fail = match self.unmapped {
            Unmapped::Reject => true,
            Unmapped::Keep => self.parser.can_fail(),
            Unmapped::Default(_) => false,
        };
        let is_needed = |column| used.is_used(0, column) || (column == self.source && used.is_used(0, self.target));
        (!can_fail).then(|| vec![(0..self.input_columns).map(is_needed).collect()])
    }

    fn run(&mut self, node: &Node) -> Result<()> {
        let (output, mut first_row) = (node.output_schema(0)?, 1);
        while let Some(batch) = node.pull(0)? {
            let good = self.look_up(node, &batch, first_row)?;
            first_row += batch.num_rows() as u64;
            let (_, mut columns, rows) = filter_record_batch(&batch, &good)?.into_parts();
            let results = self.parser.finish();
            match columns.get_mut(self.target) {
                Some(column) => *column = results,
                None => columns.push(results),
            }
            if rows > 0 {
                node.push(0, pruned_batch(&output, columns, rows)?)?;
            }
        }
        Ok(())
    }
}

impl ValueMap {
    /// Gives the parser the result of each good row, rejects the others, and says which are good.
    fn look_up(&mut self, node: &Node, batch: &RecordBatch, first_row: u64) -> Result<BooleanArray> {
        let (cells, mut text) = (self.formatter.cells(batch.column(self.source)), Vec::new());
        let field = batch.schema_ref().field(self.source).name();
        let mut good = Vec::with_capacity(batch.num_rows());
        for row in 0..batch.num_rows() {
            let result = if cells.is_null(row) {
                self.parser.append_null()
            } else {
                text.clear();
                cells.write(row, &mut text);
                match (self.pairs.get(&text), &self.unmapped) {
                    (Some(result), _) => self.parser.append_option(result.as_deref()),
                    (None, Unmapped::Default(result)) => self.parser.append(result),
                    (None, Unmapped::Keep) => self.parser.append(&String::from_utf8_lossy(&text)),
                    (None, Unmapped::Reject) => Err(format!(
                        "{} is not in the map; add it, give a `default`, or set unmapped=\"keep\"",
                        quoted(&String::from_utf8_lossy(&text))
                    )),
                }
            };
            if let Err(reason) = &result {
                node.reject(BadRow {
                    file: "",
                    row: first_row + row as u64,
                    field,
                    reason,
                    raw: &row_text(batch, row),
                })?;
            }
            good.push(result.is_ok());
        }
        Ok(good.into())
    }
}

fn mistake_at(option: impl Into<String>) -> impl FnOnce(String) -> Error {
    move |reason| Error::config(reason).at(option)
}

fn read_pairs(plan: &mut Plan, map: &[Pair], from: &DataType, to: &DataType) -> HashMap<Vec<u8>, Option<String>> {
    let mut pairs = HashMap::new();
    for (number, pair) in map.iter().enumerate() {
        if let Some(text) = &pair.to {
            plan.check(parse_scalar(text, to).map_err(mistake_at(format!("map/{number}/to"))));
        }
        let added = parse_scalar(&pair.from, from).and_then(|value| {
            let text = value_text(&value, 0).ok_or("a blank is null, which always stays null; remove this <map>")?;
            match pairs.insert(text.into_bytes(), pair.to.clone()) {
                Some(_) => Err(format!("{} is mapped twice; keep one", quoted(&pair.from))),
                None => Ok(()),
            }
        });
        plan.check(added.map_err(mistake_at(format!("map/{number}/from"))));
    }
    pairs
}
