//! The table or query that a reader reads.

use flowgate_plugin_api::{Error, ErrorClass, Plan, Resource, Result, log};
use xxhash_rust::xxh3::xxh3_64;

use super::mark::Mark;
use crate::catalog::Table;
use crate::database::Database;
use crate::link::Link;
use crate::script::{self, Parsed};
use crate::{Access, Column, Dialect, Limit, TableName};

pub(super) struct Source {
    pub dialect: &'static dyn Dialect,
    pub columns: Vec<Column>,
    origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Least,
    Greatest,
}

enum Origin {
    Table(TableName),
    Query(Parsed),
}

impl Source {
    pub fn plan(plan: &mut Plan, database: &Database, table: Option<&str>, query: Option<&str>) -> Result<Self> {
        let (table, text, option) = match (table, query) {
            (Some(text), None) => (Some(TableName::parse(text).map_err(|error| error.at("table"))?), text, "table"),
            (None, Some(text)) => (None, text, "query"),
            _ => return Err(Error::config("give either `table` or `query`")),
        };
        let read = Resource::on(&database.connection, option, text);
        plan.reads(&read);
        // The host cannot know that another connection's id means the same database, or what statements change.
        let changes = database.changes();
        let earlier = changes.iter().filter(|change| change.phase < database.phase);
        for change in earlier.clone().filter(|change| change.table.is_none() || read.may_show(&change.resource)) {
            plan.reads(&change.resource);
        }
        if plan.may_defer() && (!database.exists() || earlier.into_iter().any(|change| change.table.is_none())) {
            return Err(Error::deferred());
        }

        let mut transport = database.connect(Access::Read)?;
        let mut link = Link::new(&mut *transport, None);
        let dialect = link.dialect();
        let mut origin = match table {
            Some(name) => Origin::Table(name),
            None => {
                Origin::Query(script::parse_one(text, dialect.lexis(), &plan.params()).map_err(|it| it.at(option))?)
            }
        };
        match origin.describe(&mut link).map_err(|error| error.at(option)) {
            Ok(columns) => {
                let mut source = Self { dialect, columns, origin };
                link.infer_types(&source.select(&[], ""), &mut source.columns).map(|()| source)
            }
            Err(error) if error.class() != Some(ErrorClass::Configuration) => Err(error),
            Err(error) if plan.may_defer() => {
                log::info!("{error}; an earlier phase may change that");
                Err(Error::deferred())
            }
            Err(error) if changes.iter().any(|change| change.phase == database.phase && change.table.is_none()) => {
                Err(Error::config(format!("{error}; if a statement makes it, read it in a later phase")).at(option))
            }
            Err(error) => Err(error),
        }
    }

    pub fn may_read(&self, table: &TableName) -> bool {
        match &self.origin {
            Origin::Table(own) => own.name.eq_ignore_ascii_case(&table.name),
            Origin::Query(query) => query.mentions(&table.name),
        }
    }

    /// What tells this source from the others that the same node may read under other parameters.
    pub fn signature(&self, database: &Database) -> String {
        match &self.origin {
            Origin::Table(table) => format!("table {} of {}", table.name, database.identity()),
            Origin::Query(query) => {
                let words = query.sql.split_whitespace().collect::<Vec<_>>().join(" ");
                format!("query {:016x} on {}", xxh3_64(words.as_bytes()), database.identity())
            }
        }
    }

    /// The rows that meet all the conditions.
    pub fn select(&self, conditions: &[String], order: &str) -> String {
        let rows = match &self.origin {
            // Some databases ignore the `ORDER BY` of a subquery.
            Origin::Query(query) if conditions.is_empty() && order.is_empty() => return query.sql.clone(),
            Origin::Query(query) => format!("({}) fg_query", query.sql),
            Origin::Table(table) => table.quoted(self.dialect),
        };
        let filter = if conditions.is_empty() { String::new() } else { format!(" WHERE {}", conditions.join(" AND ")) };
        let names: Vec<_> = self.columns.iter().map(|column| self.dialect.quote(&column.name)).collect();
        format!("SELECT {} FROM {rows}{filter}{order}", names.join(", "))
    }

    /// The least or greatest value of a column among the rows that meet `condition`. The inner error is the reason
    /// why that value cannot be read.
    pub fn extreme(
        &self,
        link: &mut Link,
        column: usize,
        condition: Option<String>,
        end: End,
    ) -> Result<Result<Option<Mark>, String>> {
        let name = self.dialect.quote(&self.columns[column].name);
        let conditions: Vec<_> = condition.into_iter().chain([format!("{name} IS NOT NULL")]).collect();
        let order = format!(" ORDER BY {name}{}", if end == End::Greatest { " DESC" } else { "" });
        let mut found = Ok(None);
        link.fetch(&self.dialect.first_rows(&self.select(&conditions, &order), 1), &self.columns, |fetched| {
            found = match fetched.faults.iter().find(|fault| fault.column == column) {
                Some(fault) => Err(fault.reason.clone()),
                None => Ok(Mark::all(&fetched.arrays[column])?.swap_remove(0)),
            };
            Ok(())
        })?;
        Ok(found)
    }

    /// Values are decoded by the planned types, and an earlier phase may have run for hours since.
    pub fn check_unchanged(&self, link: &mut Link) -> Result<()> {
        let now = link.describe(&self.select(&[], ""))?;
        let is_same = |(planned, now): (&Column, &Column)| {
            planned.native == now.native && (planned.data_type == now.data_type || now.limit == Limit::AnyType)
        };
        if now.len() == self.columns.len() && self.columns.iter().zip(&now).all(is_same) {
            return Ok(());
        }
        Err(Error::transient("the source's columns have changed since the task was planned; run it again"))
    }
}

impl Origin {
    /// A table's name becomes the one that the database has.
    fn describe(&mut self, link: &mut Link) -> Result<Vec<Column>> {
        let columns = match self {
            Self::Query(query) => link.describe(&query.sql)?,
            Self::Table(name) => {
                let table = Table::find(link, name)??;
                *name = table.name;
                table.columns
            }
        };
        if columns.is_empty() {
            return Err(Error::config("it gives no rows; to run statements, use the `-execute` node"));
        }
        Ok(columns)
    }
}
