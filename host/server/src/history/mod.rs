//! All that the server remembers, in one SQLite file.

pub mod details;
pub mod retention;
pub mod runs;
mod schema;
pub mod statistics;
pub mod tokens;
mod values;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use flowgate_engine::Problem;
use flowgate_platform::files;
use parking_lot::Mutex;
use rusqlite::{Connection, Params, Row, TransactionBehavior};
use sha2::{Digest, Sha256};
pub use values::{Json, Moment, Role, RunStatus, Trigger};

use crate::error::Result;

/// How long to wait for `flowgate token`, or for someone's own SQLite client.
const PATIENCE: Duration = Duration::from_secs(10);

/// Reading has a connection of its own, so that no request waits for a write to reach the disk.
pub struct History {
    writer: Mutex<Connection>,
    reader: Mutex<Connection>,
}

/// Where the server of `served` keeps its files, made if it is missing. Logs quote data, so others are kept out.
pub fn state_folder(served: &Path) -> Result<PathBuf, Problem> {
    if !served.is_dir() {
        return Err(Problem::config(format!("{} is not a folder; give the one with the jobs", served.display())));
    }
    let folder = served.join(".flowgate").join("server");
    let make = || {
        fs::create_dir_all(&folder)?;
        files::private_folder_permissions().map_or(Ok(()), |private| fs::set_permissions(&folder, private))
    };
    make().map_err(|error| Problem::io(format!("cannot keep the history in {}", folder.display()), &error))?;
    Ok(folder)
}

impl History {
    pub fn open(state_folder: &Path) -> Result<Self, Problem> {
        let path = state_folder.join("history.sqlite");
        let open = || -> Result<Self> {
            let mut writer = connect(&path)?;
            schema::migrate(&mut writer, schema::STEPS)?;
            writer.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")?;
            Ok(Self { writer: writer.into(), reader: connect(&path)?.into() })
        };
        open().map_err(|error| Problem::config(format!("{}: {error}", path.display())))
    }

    /// All that `read` sees is of one instant.
    pub fn read<T>(&self, read: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        read(&*self.reader.lock().transaction()?)
    }

    /// All of `write` is kept, or none.
    pub fn write<T>(&self, write: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let mut connection = self.writer.lock();
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let outcome = write(&transaction)?;
        transaction.commit()?;
        Ok(outcome)
    }
}

fn connect(path: &Path) -> Result<Connection> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(PATIENCE)?;
    connection.set_prepared_statement_cache_capacity(64);
    Ok(connection)
}

/// Statements that are prepared once.
pub trait Sql {
    fn all<T>(&self, sql: &str, params: impl Params, read: impl Fn(&Row) -> rusqlite::Result<T>) -> Result<Vec<T>>;

    /// Gives the number of rows changed.
    fn change(&self, sql: &str, params: impl Params) -> Result<usize>;

    /// The first column of the first row.
    fn value<T: rusqlite::types::FromSql>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self.all(sql, params, |row| row.get(0))?.into_iter().next())
    }
}

impl Sql for Connection {
    fn all<T>(&self, sql: &str, params: impl Params, read: impl Fn(&Row) -> rusqlite::Result<T>) -> Result<Vec<T>> {
        Ok(self.prepare_cached(sql)?.query_map(params, |row| read(row))?.collect::<rusqlite::Result<_>>()?)
    }

    fn change(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.prepare_cached(sql)?.execute(params)?)
    }
}

/// What is stored in place of a secret, to know it again.
pub fn digest(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}
