//! Takes connections, and bounds what a slow or silent client can hold.

use std::io;
use std::net::{IpAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::sync::Semaphore;

/// Well below the usual limit of open files, which runs need too.
const MOST_CONNECTIONS: usize = 512;
const LONGEST_HEADERS: usize = 64 << 10;
/// For a request's headers, and again for its body.
pub const PATIENCE: Duration = Duration::from_secs(20);
const HANDLER_THREADS: usize = 8;

/// The address that a request came from.
#[derive(Clone, Copy)]
pub struct Peer(pub IpAddr);

/// Answers from threads of its own, for as long as the process lives.
pub fn start(listener: TcpListener, router: Router) -> io::Result<()> {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_all().max_blocking_threads(HANDLER_THREADS).build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
    std::thread::spawn(move || runtime.block_on(accept(listener, router)));
    Ok(())
}

async fn accept(mut listener: tokio::net::TcpListener, router: Router) {
    let places = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    while let Ok(place) = places.clone().acquire_owned().await {
        let (stream, peer) = axum::serve::Listener::accept(&mut listener).await;
        let service = TowerToHyperService::new(router.clone().layer(Extension(Peer(peer.ip()))));
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_buf_size(LONGEST_HEADERS);
        let connection = http.serve_connection(TokioIo::new(stream), service);
        tokio::spawn(async move { (connection.await, drop(place)) });
    }
}
