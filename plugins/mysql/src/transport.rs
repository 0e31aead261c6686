//! A connection to a server. The driver is asynchronous, which lets a wait be given up at any point.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use flowgate_database::dialect::MySql;
use flowgate_database::{Access, Collector, Column, Dialect, Interrupter, Statement, Transport};
use flowgate_plugin_api::arrow_array::ArrayRef;
use flowgate_plugin_api::{Error, Result};
use futures_util::future::{Either, select};
use mysql_async::prelude::Queryable;
use mysql_async::{Conn, Opts};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::Notify;
use tokio::time::timeout;

use crate::connect::Settings;
use crate::failure::failure;
use crate::{insert, stream, types};

const KILL_TIMEOUT: Duration = Duration::from_secs(1);
const FAREWELL_TIMEOUT: Duration = Duration::from_millis(50);

pub struct Server {
    /// `None` once a statement has been stopped.
    connection: Option<Conn>,
    session: Session,
    /// The limit on an answer while planning, which has no watch to keep it.
    patience: Option<Duration>,
    /// Until `LOAD DATA LOCAL` fails on rows that inserts then take, as it does where it is switched off.
    can_stream: bool,
    interrupt: Arc<Notify>,
    runtime: Runtime,
}

/// What the server says of a connection.
struct Session {
    host: String,
    id: u64,
    packet_bytes: usize,
}

impl Session {
    async fn of(connection: &mut Conn) -> Result<Self> {
        let found = connection.query_first("SELECT @@hostname, CONNECTION_ID(), @@max_allowed_packet").await;
        let found = found.map_err(failure)?.and_then(|row| mysql_async::from_row_opt(row).ok());
        let (host, id, packet_bytes) = found.ok_or_else(|| Error::config("the server is neither MySQL nor MariaDB"))?;
        Ok(Self { host, id, packet_bytes })
    }

    async fn kill(&self, options: Opts) -> Result<()> {
        let mut other = Conn::new(options).await.map_err(failure)?;
        // Behind a load balancer this may be another server, where the number is someone else's.
        if Self::of(&mut other).await?.host == self.host {
            other.query_drop(format!("KILL CONNECTION {}", self.id)).await.map_err(failure)?;
        }
        other.disconnect().await.map_err(failure)
    }
}

impl Server {
    pub fn connect(settings: &Settings, access: Access, limit: Option<Duration>) -> Result<Self> {
        let runtime =
            Builder::new_current_thread().enable_all().build().map_err(|error| Error::io("cannot start", error))?;
        let opened = runtime.block_on(within(settings.timeout, "connect-timeout", async {
            let mut connection = settings.open().await?;
            connection.query_drop("SET NAMES utf8mb4").await.map_err(failure)?;
            for statement in MySql::session(access, limit) {
                connection.query_drop(statement).await.map_err(failure)?;
            }
            Ok((Session::of(&mut connection).await?, connection))
        }));
        match opened {
            Ok((session, connection)) => {
                let patience = limit.filter(|_| access == Access::Read);
                Ok(Self {
                    connection: Some(connection),
                    session,
                    patience,
                    can_stream: true,
                    interrupt: Arc::default(),
                    runtime,
                })
            }
            Err(error) => {
                // Dropping it would wait for a name that is still being looked up.
                runtime.shutdown_background();
                Err(error)
            }
        }
    }

    fn wait<T>(&mut self, work: impl AsyncFnOnce(&mut Conn) -> Result<T>) -> Result<T> {
        let stopped = || Error::transient("the statement was stopped");
        let connection = self.connection.as_mut().ok_or_else(stopped)?;
        let outcome = self.runtime.block_on(async {
            match select(pin!(self.interrupt.notified()), pin!(work(connection))).await {
                Either::Right((result, _)) => Some(result),
                Either::Left(_) => None,
            }
        });
        outcome.unwrap_or_else(|| {
            self.stop();
            Err(stopped())
        })
    }

    /// Closing the connection is not enough: the server would go on with the statement, and keep its locks.
    fn stop(&mut self) {
        if let Some(connection) = self.connection.take() {
            let kill = self.session.kill(connection.opts().clone());
            let _ = self.runtime.block_on(async { timeout(KILL_TIMEOUT, kill).await });
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take() {
            let _ = self.runtime.block_on(async { timeout(FAREWELL_TIMEOUT, connection.disconnect()).await });
        }
    }
}

async fn within<T>(limit: Option<Duration>, option: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
    let Some(limit) = limit else { return work.await };
    let late = |_| Error::transient(format!("the server gave no answer within the `{option}` of {limit:?}"));
    timeout(limit, work).await.map_err(late)?
}

impl Transport for Server {
    fn dialect(&self) -> &'static dyn Dialect {
        &MySql
    }

    fn describe(&mut self, query: &Statement) -> Result<Vec<Column>> {
        let patience = self.patience;
        self.wait(async |connection| {
            let prepared = within(patience, "timeout", async { connection.prep(query.sql()).await.map_err(failure) });
            let prepared = prepared.await?;
            let columns = prepared.columns().iter().map(types::column).collect();
            // Out of the cache, which would give the same columns after an `ALTER TABLE`.
            connection.close(prepared).await.map_err(failure)?;
            Ok(columns)
        })
    }

    /// Always as a prepared statement, since the text protocol gives a `FLOAT` only six digits.
    fn fetch(&mut self, query: &Statement, rows: &mut Collector) -> Result<()> {
        let patience = self.patience;
        let fetched = self.wait(async |connection| {
            let started = async { connection.exec_iter(query.sql(), query.values().to_vec()).await.map_err(failure) };
            let mut found = within(patience, "timeout", started).await?;
            while let Some(row) = found.next().await.map_err(failure)? {
                for at in 0..rows.columns().len() {
                    let missing = || Error::transient("the query's columns have changed; run the task again");
                    types::collect(rows, at, row.as_ref(at).ok_or_else(missing)?);
                }
                if let Err(unwanted) = rows.end_row() {
                    return Ok(Err(unwanted));
                }
            }
            found.drop_result().await.map(Ok).map_err(failure)
        });
        fetched?.inspect_err(|_| self.stop())
    }

    fn execute(&mut self, statement: &Statement) -> Result<u64> {
        self.wait(async |connection| {
            match statement.values() {
                // Not every statement can be prepared.
                [] => connection.query_drop(statement.sql()).await,
                values => connection.exec_drop(statement.sql(), values.to_vec()).await,
            }
            .map_err(failure)?;
            Ok(connection.affected_rows())
        })
    }

    fn insert(&mut self, table: &str, columns: &[Column], arrays: &[ArrayRef]) -> Result<()> {
        let packet_bytes = self.session.packet_bytes;
        let streams = self.can_stream && stream::suits(columns, arrays[0].len());
        if streams
            && self.wait(async |connection| stream::load(connection, packet_bytes, table, columns, arrays).await)?
        {
            return Ok(());
        }
        self.wait(async |connection| insert::insert(connection, packet_bytes, table, columns, arrays).await)?;
        self.can_stream &= !streams;
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        self.execute(&Statement::new("COMMIT")).map(drop)
    }

    fn interrupter(&self) -> Interrupter {
        let interrupt = self.interrupt.clone();
        Arc::new(move || interrupt.notify_one())
    }
}
