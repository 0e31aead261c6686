//! A temporary table in which rows wait, in the target's types and collations, so that the database can compare them.

use std::sync::Arc;

use flowgate_plugin_api::arrow_array::cast::AsArray;
use flowgate_plugin_api::arrow_array::types::Int64Type;
use flowgate_plugin_api::arrow_array::{ArrayRef, Int64Array};
use flowgate_plugin_api::arrow_schema::DataType;
use flowgate_plugin_api::{BadRow, Result};
use flowgate_values::row_text;

use super::Job;
use super::input::{Chunk, Input};
use super::tally::named_values;
use crate::Column;
use crate::collector::untitled;
use crate::dialect::{ACTION, Join, ROW, STAGE_ALIAS, StageLayout};
use crate::link::Link;

const ROWS_IN_A_LIST: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Keep,
    Insert,
    Update,
    Upsert,
    Delete,
}

/// The condition that a staged row has one of these actions.
pub(super) fn has_action(actions: &[Action]) -> String {
    let numbers: Vec<_> = actions.iter().map(|&action| (action as u8).to_string()).collect();
    format!("{STAGE_ALIAS}.{ACTION} IN ({})", numbers.join(", "))
}

pub(super) struct Stage<'a> {
    job: &'a Job<'a>,
    pub name: String,
    /// The row number, the action, and copies of the target's first columns.
    pub columns: Vec<Column>,
    /// How many rows were offered with each action.
    pub offered: [u64; 5],
    pub rows: u64,
    /// One more than the greatest row number.
    pub end: u64,
    /// A row's number in the table, less its ordinal in the input.
    shift: i64,
}

impl<'a> Stage<'a> {
    /// `width` is how many of the target's columns it has.
    pub fn create(job: &'a Job<'a>, width: usize) -> Result<Self> {
        let name = job.target.dialect.stage_name(job.member.database.session.next_stage());
        let stage = Self::open(job, name, width, 0);
        let statement = job.target.dialect.create_stage(&stage.layout());
        let created = job.member.with(|link| link.execute(&statement));
        created.map_err(|error| error.within("cannot make the temporary table in which changes are compared"))?;
        Ok(stage)
    }

    /// A stage that exists, or is about to.
    pub fn open(job: &'a Job<'a>, name: String, width: usize, shift: i64) -> Self {
        let copy = |(at, column): (usize, &Column)| Column { name: copy_name(at), ..column.clone() };
        let own = [ROW, ACTION].map(|name| Column::own(name, DataType::Int64));
        let columns = own.into_iter().chain(job.target.columns[..width].iter().enumerate().map(copy)).collect();
        Self { job, name, columns, offered: [0; 5], rows: 0, end: 1, shift }
    }

    fn layout(&self) -> StageLayout<'_> {
        let target = self.job.target;
        let copies = self.copies().iter().map(|copy| copy.name.as_str()).zip(&target.columns).collect();
        StageLayout { name: &self.name, table: &target.table, copies, key_size: target.key_size }
    }

    pub fn copies(&self) -> &[Column] {
        &self.columns[2..]
    }

    /// The qualified name of the copy of a target column.
    pub fn copy(&self, position: usize) -> String {
        format!("{STAGE_ALIAS}.{}", self.copies()[position].name)
    }

    /// What follows `FROM`.
    pub fn aliased(&self) -> String {
        format!("{} {STAGE_ALIAS}", self.name)
    }

    pub fn offered(&self, action: Action) -> u64 {
        self.offered[action as usize]
    }

    /// Stages the rows of a chunk that need writing.
    pub fn add(&mut self, input: &mut Input, mut chunk: Chunk) -> Result<()> {
        let arrays = self.numbered(chunk.first_row, chunk.actions.iter().copied(), &chunk.arrays);
        self.rows += input.insert(&mut chunk, &self.name, &self.columns, &arrays)?;
        Ok(())
    }

    /// Stages keys that came from the target itself.
    pub fn add_keys(&mut self, actions: &[Action], keys: &[ArrayRef]) -> Result<()> {
        let arrays = self.numbered(self.end, actions.iter().copied().map(Some), keys);
        self.rows += actions.len() as u64;
        self.job.member.with(|link| link.insert(&self.name, &self.columns, &arrays))
    }

    fn numbered(
        &mut self,
        first: u64,
        actions: impl Iterator<Item = Option<Action>>,
        arrays: &[ArrayRef],
    ) -> Vec<ArrayRef> {
        let actions = actions.inspect(|action| action.iter().for_each(|&action| self.offered[action as usize] += 1));
        let actions = Int64Array::from_iter_values(actions.map(|action| action.unwrap_or(Action::Keep) as i64));
        self.end = first + actions.len() as u64;
        let numbers = Int64Array::from_iter_values(first as i64 + self.shift..self.end as i64 + self.shift);
        [Arc::new(numbers) as ArrayRef, Arc::new(actions)].into_iter().chain(arrays.iter().cloned()).collect()
    }

    /// Call this when all rows are in.
    pub fn index(&self) -> Result<()> {
        let statements = self.job.target.dialect.index_stage(&self.layout());
        self.job.member.with(|link| statements.iter().try_for_each(|statement| link.execute(statement).map(drop)))
    }

    /// The target's rows in scope that have the key of a staged row for which `filter` holds.
    pub fn join(&self, filter: String) -> Join<'_> {
        let target = self.job.target;
        let keys = (0..target.key_size).map(|at| (target.column(at), self.copy(at))).collect();
        Join { table: &target.table, stage: &self.name, keys, stage_filter: filter, table_filter: target.scope() }
    }

    /// What follows `FROM` for each staged row beside the target's rows in scope with its key, or beside nulls.
    /// SQLite makes the index that a key lacks for a join, but not for a subquery.
    pub fn with_matches(&self) -> String {
        let join = self.join(String::new());
        format!("{} LEFT JOIN {} ON {} AND {}", self.aliased(), join.table, join.on(), join.table_filter)
    }

    /// The condition that the target has a row in scope with a staged row's key.
    pub fn is_matched(&self) -> String {
        let join = self.join(String::new());
        format!("EXISTS (SELECT 1 FROM {} WHERE {} AND {})", join.table, join.on(), join.table_filter)
    }

    /// Hands over, in order, each row whose key the database finds equal to an earlier row's, and the last such row.
    pub fn each_repeat(&self, filter: &str, take: impl FnMut([i64; 2])) -> Result<()> {
        let key = (0..self.job.target.key_size).map(|at| self.copy(at)).collect::<Vec<_>>().join(", ");
        let earlier = format!("LAG({ROW}) OVER (PARTITION BY {key} ORDER BY {ROW}) AS fg_earlier");
        let rows = format!("(SELECT {ROW}, {earlier} FROM {} WHERE {filter}) fg_pairs", self.aliased());
        let sql = format!("SELECT {ROW}, fg_earlier FROM {rows} WHERE fg_earlier IS NOT NULL ORDER BY {ROW}");
        self.job.member.with(|link| link.each_integers(&sql, take))
    }

    /// The key of a row, for a message.
    pub fn key_text(&self, link: &mut Link, row: i64) -> Result<String> {
        let target = self.job.target;
        let mut text = String::new();
        link.fetch(&self.select(&format!("{ROW} = {row}")), &self.columns, |fetched| {
            text = named_values(&target.columns[..target.key_size], &untitled(&fetched.arrays[2..])?, 0);
            Ok(())
        })?;
        Ok(text)
    }

    pub fn select(&self, filter: &str) -> String {
        let names: Vec<_> = self.columns.iter().map(|column| column.name.as_str()).collect();
        format!("SELECT {} FROM {} WHERE {filter} ORDER BY {ROW}", names.join(", "), self.name)
    }

    /// The copies start with the key, and a row is shown in the input's order.
    pub fn input_order(&self) -> Vec<usize> {
        let mut order: Vec<_> = (0..self.copies().len()).collect();
        order.sort_by_key(|&at| self.job.target.fits[at].0);
        order
    }

    /// Rejects rows, given in order.
    pub fn reject(&self, rows: &[i64], field: &str, reason: &str) -> Result<()> {
        let order = self.input_order();
        for filter in row_lists(rows) {
            let mut lines = Vec::new();
            self.job.member.with(|link| {
                link.fetch(&self.select(&filter), &self.columns, |fetched| {
                    let values = untitled(&fetched.arrays[2..])?.project(&order)?;
                    let numbers = fetched.arrays[0].as_primitive::<Int64Type>().values();
                    let ordinals = numbers.iter().map(|row| (row - self.shift) as u64);
                    lines.extend(ordinals.enumerate().map(|(at, row)| (row, row_text(&values, at))));
                    Ok(())
                })
            })?;
            lines
                .iter()
                .try_for_each(|(row, raw)| self.job.node.reject(BadRow { file: "", row: *row, field, reason, raw }))?;
        }
        Ok(())
    }

    pub fn remove(&self, rows: &[i64]) -> Result<()> {
        let remove =
            |filter| self.job.member.with(|link| link.execute(&format!("DELETE FROM {} WHERE {filter}", self.name)));
        row_lists(rows).try_for_each(|filter| remove(filter).map(drop))
    }
}

pub(super) fn copy_name(position: usize) -> String {
    format!("fg_{position}")
}

/// Conditions that together pick these rows.
fn row_lists(rows: &[i64]) -> impl Iterator<Item = String> {
    let list = |rows: &[i64]| rows.iter().map(i64::to_string).collect::<Vec<_>>().join(", ");
    rows.chunks(ROWS_IN_A_LIST).map(move |rows| format!("{ROW} IN ({})", list(rows)))
}
