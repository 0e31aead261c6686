//! How the input's fields and the options bear on the table's columns.

use std::collections::BTreeMap;

use flowgate_casts::usual_field;
use flowgate_plugin_api::arrow_schema::{DataType, Field, Schema};
use flowgate_plugin_api::schema::type_name;
use flowgate_plugin_api::{Error, Plan, Result, find_field, unknown_name};
use flowgate_values::parse_scalar;

use super::fit::Fit;
use super::options::{Assignment, Mode, Options};
use crate::bindable::parameter_text;
use crate::catalog::{Table, find_column};
use crate::link::Link;
use crate::statement::check_name;
use crate::{Column, Dialect, Limit, TableName, bound, script};

/// What is known without the table.
pub(super) struct Settings {
    pub options: Options,
    /// The fields to write, and where each is in the input.
    fields: Vec<(usize, Field)>,
    flag: Option<usize>,
    params: BTreeMap<String, String>,
}

impl Settings {
    pub fn plan(plan: &mut Plan, options: Options) -> Result<Self> {
        options.check(plan);
        let input = plan.input(0);
        let flag =
            (options.mode == Mode::Apply).then(|| find_field(&input, &options.flag).map_err(|error| error.at("flag")));
        let flag = flag.and_then(|flag| plan.check(flag));
        let fields = input.fields().iter().map(|field| field.as_ref().clone()).enumerate();
        let settings =
            Self { fields: fields.filter(|(at, _)| Some(*at) != flag).collect(), flag, params: plan.params(), options };
        for (option, names) in [("key", &settings.options.key), ("compare", &settings.options.compare)] {
            names.iter().flatten().for_each(|name| _ = plan.check(settings.find(name, option)));
        }
        settings.fields.iter().for_each(|(_, field)| _ = plan.check(check_name(field.name())));
        if settings.fields.is_empty() {
            plan.mistake(Error::config("the input has no fields to write"));
        }
        plan.stop_on_mistakes().map(|()| settings)
    }

    /// The position in `fields`.
    fn find(&self, name: &str, option: &str) -> Result<usize> {
        let schema = Schema::new(self.fields.iter().map(|(_, field)| field.clone()).collect::<Vec<_>>());
        find_field(&schema, name).map_err(|error| error.within("in the input").at(option))
    }

    fn key(&self, primary_key: &[String]) -> Result<Vec<usize>> {
        let mut key = Vec::new();
        for name in self.options.key.as_deref().unwrap_or(primary_key) {
            let field = self.find(name, "key")?;
            key.extend((!key.contains(&field)).then_some(field));
        }
        if key.is_empty() && self.options.mode.has_key() {
            let message = format!("mode `{}` needs a `key`, or a table with a primary key", self.options.mode.name());
            return Err(Error::config(message).at("mode"));
        }
        Ok(key)
    }

    /// The columns and the key of a new table.
    pub fn definition(&self, dialect: &dyn Dialect) -> Result<String> {
        let key = self.key(&[])?;
        let mut parts = Vec::new();
        for (index, (_, field)) in self.fields.iter().enumerate() {
            let (name, data_type) = (field.name(), usual_field(field).data_type().clone());
            let spelled =
                dialect.column_type(&data_type, key.contains(&index).then_some(key.len())).ok_or_else(|| {
                    Error::config(format!(
                        "no column can hold `{name}`, which is {}; drop or convert it",
                        type_name(&data_type)
                    ))
                })?;
            let is_required = key.contains(&index) || !field.is_nullable();
            parts.push(format!("{} {spelled}{}", dialect.quote(name), if is_required { " NOT NULL" } else { "" }));
        }
        let marks = self.options.on_delete.iter().chain(&self.options.on_restore).map(|mark| &mark.field);
        if let Some(name) = marks.into_iter().find(|name| self.find(name, "").is_err()) {
            let message = format!("the type of `{name}` is not known, since the input lacks it; make the table first");
            return Err(Error::config(message).at("create"));
        }
        let key: Vec<_> = key.iter().map(|&index| dialect.quote(self.fields[index].1.name())).collect();
        parts.extend((!key.is_empty()).then(|| format!("PRIMARY KEY ({})", key.join(", "))));
        Ok(parts.join(", "))
    }
}

pub(super) struct Target {
    pub dialect: &'static dyn Dialect,
    pub name: TableName,
    /// The name as SQL.
    pub table: String,
    /// The columns that are written, the key first.
    pub columns: Vec<Column>,
    /// For each of them, its field's position in the input and the way to convert it.
    pub fits: Vec<(usize, Fit)>,
    pub key_size: usize,
    /// The positions in `columns` whose values decide whether a row has changed.
    pub compared: Vec<usize>,
    /// The position of the flag in the input.
    pub flag: Option<usize>,
    scope: Option<String>,
    /// Whether a delete must be checked for taking other rows of the table with it.
    pub guards_cascades: bool,
    /// Quoted columns and their values.
    pub on_delete: Vec<(String, String)>,
    pub on_restore: Vec<(String, String)>,
}

impl Target {
    pub fn new(settings: &Settings, table: Table, dialect: &'static dyn Dialect) -> Result<Self> {
        let options = &settings.options;
        if !table.has_transactions {
            let message = format!(
                "`{}` cannot roll back (as with MyISAM), so a failed run could damage it; convert it to InnoDB",
                options.table
            );
            return Err(Error::config(message).at("table"));
        }
        let key = settings.key(if options.mode.has_key() { &table.primary_key } else { &[] })?;
        let others = (0..settings.fields.len()).filter(|field| !key.contains(field) && options.mode != Mode::Delete);
        let order: Vec<_> = key.iter().copied().chain(others).collect();

        let (mut columns, mut fits) = (Vec::<Column>::new(), Vec::new());
        for (position, field) in order.iter().map(|&index| &settings.fields[index]) {
            let column = column_for(field, &table.columns).map_err(|error| error.at("table"))?;
            if columns.iter().any(|earlier| earlier.name == column.name) {
                return Err(Error::config(format!("two fields would go to the column `{}`; drop one", column.name)));
            }
            fits.push((*position, Fit::new(field, &column, options)?));
            columns.push(column);
        }
        let named = |names: &Vec<String>| names.iter().map(|name| settings.find(name, "compare")).collect();
        let named: Option<Vec<_>> = options.compare.as_ref().map(named).transpose()?;
        let is_compared = |&at: &usize| named.as_ref().is_none_or(|named| named.contains(&order[at]));

        let assign = |group: &str, assignments: &[Assignment], taken: &[Column]| -> Result<Vec<_>> {
            let one = |(index, it)| {
                assignment(it, &table, taken, dialect).map_err(|error| error.at(format!("{group}/{index}")))
            };
            assignments.iter().enumerate().map(one).collect()
        };
        let scope = options.scope.as_ref().map(|scope| script::parse_one(scope, dialect.lexis(), &settings.params));
        Ok(Self {
            dialect,
            table: table.name.quoted(dialect),
            key_size: key.len(),
            compared: (key.len()..order.len()).filter(is_compared).collect(),
            flag: settings.flag,
            guards_cascades: table.cascades && options.mode != Mode::Delete,
            scope: scope.transpose().map_err(|error| error.at("scope"))?.map(|scope| scope.sql),
            on_delete: assign("on-delete", &options.on_delete, &columns[..key.len()])?,
            on_restore: assign("on-restore", &options.on_restore, &columns)?,
            name: table.name,
            columns,
            fits,
        })
    }

    /// A column's qualified name.
    pub fn column(&self, position: usize) -> String {
        format!("{}.{}", self.table, self.dialect.quote(&self.columns[position].name))
    }

    pub fn has_scope(&self) -> bool {
        self.scope.is_some()
    }

    /// The condition for the rows that may be touched.
    pub fn scope(&self) -> String {
        self.scope.as_ref().map_or_else(|| "1 = 1".into(), |scope| format!("({scope})"))
    }

    pub fn check_scope(&self, link: &mut Link) -> Result<()> {
        let described =
            self.scope.as_ref().map(|_| link.describe(&format!("SELECT 1 FROM {} WHERE {}", self.table, self.scope())));
        described.transpose().map(drop).map_err(|error| error.at("scope"))
    }

    /// Fails if the table stores a key in a form that ours would miss, and so repeat.
    pub fn check_spelling(&self, link: &mut Link) -> Result<()> {
        for (at, column) in self.columns[..self.key_size].iter().enumerate() {
            let Some((is_misspelled, advice)) = self.dialect.misspelled(column, &self.column(at)) else { continue };
            let sql =
                format!("SELECT {} FROM {} WHERE {is_misspelled} AND {}", self.column(at), self.table, self.scope());
            if let [[value], ..] = &link.texts(&self.dialect.first_rows(&sql, 1))?[..] {
                return Err(
                    Error::data(format!("the table has `{value}` in its key `{}`: {advice}", column.name)).at("key")
                );
            }
        }
        Ok(())
    }

    /// An expression that is 1 for a row that `on-delete` has marked, and 0 for any other.
    pub fn mark(&self) -> String {
        // Where restoring sets null, any value is a mark: it may be the date of the run that set it.
        let is_set = |(column, value): &(String, String)| match value.as_str() {
            "NULL" => format!("{}.{column} IS NULL", self.table),
            _ if self.on_restore.contains(&(column.clone(), "NULL".into())) => {
                format!("{}.{column} IS NOT NULL", self.table)
            }
            _ => format!("{}.{column} = {value}", self.table),
        };
        let tests: Vec<_> = self.on_delete.iter().map(is_set).collect();
        if tests.is_empty() { "0".into() } else { format!("CASE WHEN {} THEN 1 ELSE 0 END", tests.join(" AND ")) }
    }

    /// What follows `FROM` for the rows in scope that are not marked as deleted.
    pub fn live_rows(&self) -> String {
        format!("{} WHERE {} AND {} = 0", self.table, self.scope(), self.mark())
    }

    pub fn lock(&self, link: &mut Link) -> Result<()> {
        self.dialect.lock_table(&self.name).map(|lock| link.execute(&lock)).transpose().map(drop)
    }
}

fn column_for(field: &Field, columns: &[Column]) -> Result<Column> {
    let name = field.name();
    let found = columns.iter().position(|column| column.name == *name).or_else(|| find_column(columns, name).ok());
    let mut column = found.map(|position| columns[position].clone()).ok_or_else(|| {
        let unknown = unknown_name("column", name, columns.iter().map(|column| column.name.as_str()));
        Error::config(format!("the table has no place for a field, which `select` can rename or drop: {unknown}"))
    })?;
    if column.limit == Limit::AnyType {
        let usual = usual_field(field).data_type().clone();
        column.data_type = match usual {
            DataType::Float32 => DataType::Float64,
            DataType::Float64 | DataType::Binary => usual,
            _ if (usual.is_integer() && usual != DataType::UInt64) || usual == DataType::Boolean => DataType::Int64,
            _ => DataType::Utf8,
        };
    }
    Ok(column)
}

/// `taken` are the columns that the input decides.
fn assignment(given: &Assignment, table: &Table, taken: &[Column], dialect: &dyn Dialect) -> Result<(String, String)> {
    let column = &table.columns[find_column(&table.columns, &given.field)?];
    if taken.iter().any(|taken| taken.name == column.name) {
        return Err(Error::config(format!(
            "`{}` takes its value from the input, so it cannot be set here",
            column.name
        )));
    }
    let value = given.value.as_ref().map(|text| parse_scalar(text, &column.data_type).map_err(Error::config));
    let text = value.transpose()?.as_ref().map(parameter_text).transpose()?.flatten();
    Ok((dialect.quote(&column.name), text.map_or_else(|| "NULL".into(), |text| dialect.typed(column, bound(&text)))))
}
