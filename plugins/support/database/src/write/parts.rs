//! The table in which the attempts of a run in parts leave their rows.
//!
//! The split makes it and the discard drops it, so an attempt that comes too late has nowhere to write. Each attempt
//! has a range of row numbers to itself, and the publication reads only the ranges that its tokens name.

use flowgate_plugin_api::arrow_array::Array;
use flowgate_plugin_api::{Result, SplitRun, log};
use serde::{Deserialize, Serialize};

use super::Job;
use super::input::Input;
use super::stage::{Stage, copy_name};
use super::target::Target;
use crate::TableName;
use crate::catalog::Table;
use crate::dialect::{Blocking, StageLayout};
use crate::link::Link;

const ROW_BITS: u32 = 40;

/// What an attempt has staged.
#[derive(Serialize, Deserialize)]
pub(super) struct Token {
    attempt: u32,
    /// The target's columns, in the order of their copies.
    pub columns: Vec<String>,
    /// Of the input, which has the rows that were rejected or needed no writing too.
    pub rows: u64,
    pub bytes: u64,
    pub rejected: u64,
    pub staged: u64,
    pub offered: [u64; 5],
}

impl Token {
    /// The number that comes before its first row's.
    pub fn base(&self) -> u64 {
        base(self.attempt)
    }
}

fn base(attempt: u32) -> u64 {
    u64::from(attempt) << ROW_BITS
}

/// Beside the target.
pub(super) fn table_name(target: &TableName, run: &SplitRun) -> TableName {
    TableName { schema: target.schema.clone(), name: format!("flowgate_part_{}", run.name) }
}

/// The statements that make the table; none if this database cannot.
pub(super) fn definition(target: &Target, run: &SplitRun) -> Vec<String> {
    let names: Vec<_> = (0..target.columns.len()).map(copy_name).collect();
    let copies = names.iter().map(String::as_str).zip(&target.columns).collect();
    let name = &table_name(&target.name, run).quoted(target.dialect);
    target.dialect.create_lasting_stage(&StageLayout { name, table: &target.table, copies, key_size: 0 })
}

pub(super) fn create(link: &mut Link, target: &Target, run: &SplitRun) -> Result<()> {
    let name = table_name(&target.name, run);
    target.dialect.lock_name(&name).map(|lock| link.execute(&lock)).transpose()?;
    if Table::find(link, &name)?.is_ok() {
        return Ok(());
    }
    let made = definition(target, run).iter().try_for_each(|statement| link.execute(statement).map(drop));
    made.map_err(|error| error.within("cannot make a table for the parts (stage-in=\"folder\" needs none)").at("table"))
}

pub(super) fn fill(job: &Job, run: &SplitRun) -> Result<Token> {
    let (target, name) = (job.target, table_name(&job.target.name, run));
    if let Some(announcement) = target.dialect.announce_attempt(&name, run.attempt) {
        job.member.with(|link| link.execute(&announcement))?;
    }
    let mut stage = Stage::open(job, name.quoted(target.dialect), target.columns.len(), base(run.attempt) as i64);
    let (mut input, mut bytes) = (Input::new(job), 0);
    while let Some(chunk) = input.next()? {
        bytes += chunk.arrays.iter().map(|array| array.get_array_memory_size() as u64).sum::<u64>();
        stage.add(&mut input, chunk)?;
        // One long transaction would keep all other attempts waiting.
        if target.dialect.blocks_readers() == Blocking::Database {
            job.member.database.session.checkpoint()?;
        }
    }
    Ok(Token {
        attempt: run.attempt,
        columns: target.columns.iter().map(|column| column.name.clone()).collect(),
        rows: input.rows,
        bytes,
        rejected: input.rejected,
        staged: stage.rows,
        offered: stage.offered,
    })
}

/// An attempt that is paused in its transaction would keep the table for as long as it sleeps, so it is cut off.
pub(super) fn drop_table(link: &mut Link, target: &TableName, run: &SplitRun) -> Result<()> {
    let Ok(Table { name, .. }) = Table::find(link, &table_name(target, run))? else { return Ok(()) };
    let dialect = link.dialect();
    for query in dialect.list_attempts(&name, run.attempt) {
        for ending in
            link.integers(&query)?.into_iter().filter(|&id| id != 0).filter_map(|id| dialect.end_connection(id))
        {
            // It may have ended by itself meanwhile.
            link.execute(&ending).map(drop).unwrap_or_else(|error| log::debug!("{error}"));
        }
    }
    link.execute(&format!("DROP TABLE IF EXISTS {}", name.quoted(dialect))).map(drop)
}
