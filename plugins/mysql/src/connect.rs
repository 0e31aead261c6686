//! A URL's meaning. Its settings have the names of the `mysql` client's options.

use std::time::Duration;

use flowgate_database::Address;
use flowgate_plugin_api::{Connection, Error, Result};
use mysql_async::{Conn, DriverError, OptsBuilder};

use crate::failure::failure;
use crate::tls::Tls;

const SETTINGS: [&str; 6] = ["ssl-mode", "ssl-ca", "ssl-cert", "ssl-key", "socket", "connect-timeout"];
const PORT: u16 = 3306;
/// Finds a server that has vanished within minutes, instead of hours.
const KEEPALIVE: Duration = Duration::from_secs(60);
/// The most that the protocol allows. A row that the server sends can be larger than the packets that it accepts.
const PACKET_BYTES: usize = 1 << 30;
/// Enough for the `INSERT`s of several writers that take turns on one connection.
const CACHED_STATEMENTS: usize = 8;

pub struct Settings {
    pub identity: String,
    pub timeout: Option<Duration>,
    options: OptsBuilder,
    tls: Option<Tls>,
}

impl Settings {
    pub fn new(connection: &Connection) -> Result<Self> {
        let address = Address::parse(connection, &SETTINGS)?;
        let Address { user, database, .. } = &address;
        if user.is_empty() {
            return Err(Error::config("it names no user; give one in the URL or with `user`"));
        }
        let host = if address.host.is_empty() { "localhost" } else { &address.host };
        let port = address.port.unwrap_or(PORT);
        let socket = address.file("socket").map(|path| path.display().to_string());
        let socket = socket.or_else(|| host.starts_with('/').then(|| host.into()));
        let place = socket.clone().unwrap_or_else(|| format!("{host}:{port}"));
        Ok(Self {
            identity: format!("mysql://{user}@{place}/{database}"),
            timeout: address.connect_timeout("connect-timeout")?,
            tls: Tls::new(&address)?.filter(|_| socket.is_none()),
            options: OptsBuilder::default()
                .ip_or_hostname(host)
                .tcp_port(port)
                .socket(socket)
                .prefer_socket(false)
                .tcp_keepalive(Some(KEEPALIVE))
                .user(Some(user))
                .pass(address.password.as_ref())
                .db_name(Some(database).filter(|database| !database.is_empty()))
                .max_allowed_packet(Some(PACKET_BYTES))
                .stmt_cache_size(CACHED_STATEMENTS)
                // An `UPDATE` then counts the rows that it matched, as on other databases.
                .client_found_rows(true),
        })
    }

    /// No handler that opens files is set for `LOCAL INFILE`, so a server that asks for a file causes an error.
    pub async fn open(&self) -> Result<Conn> {
        if let Some(tls) = &self.tls {
            match Conn::new(self.options.clone().ssl_opts(tls.options()?)).await {
                Err(mysql_async::Error::Driver(DriverError::NoClientSslFlagFromServer)) if tls.is_optional => {}
                opened => return opened.map_err(failure),
            }
        }
        Conn::new(self.options.clone()).await.map_err(failure)
    }
}
