//! The flags of `flowgate serve`.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use axum::http::uri::Authority;
use clap::{Args, ValueHint};

use crate::history::retention::Retention;

const PORT: u16 = 8642;

#[derive(Args)]
pub struct Options {
    /// The folder with the jobs, their tasks and exchange.xml
    #[arg(value_hint = ValueHint::DirPath)]
    pub dir: PathBuf,
    /// Where to listen, as HOST:PORT or only one of them; port 0 picks a free one
    #[arg(long, value_name = "ADDRESS", default_value_t = loopback(PORT), value_parser = parse_address)]
    pub listen: SocketAddr,
    /// A name by which browsers reach the server, besides localhost and addresses
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = parse_host_name)]
    pub allow_host: Vec<String>,
    /// How many runs may go at once; the others wait
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..=100))]
    pub max_runs: u16,
    /// Send the runs to this pool of agents, through flowgate-cluster
    #[arg(long, value_name = "NAME")]
    pub pool: Option<String>,
    #[command(flatten)]
    pub retention: Retention,
    /// The flags that every run gets, which the command has checked.
    #[arg(skip)]
    pub run_flags: Vec<String>,
}

fn loopback(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}

fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    if let Ok(port) = text.trim_start_matches(':').parse() {
        return Ok(loopback(port));
    }
    let addresses = text.to_socket_addrs().or_else(|_| (text, PORT).to_socket_addrs());
    let preferred = addresses.ok().and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    preferred.ok_or("write an address and a port, such as 127.0.0.1:8642")
}

fn parse_host_name(text: &str) -> Result<String, &'static str> {
    let name = text.trim().parse::<Authority>().map(|authority| authority.host().into());
    name.map_err(|_| "write only the name, such as etl.example.org")
}
