//! `flowgate serve`: runs the jobs of a folder on their schedules, and shows them through an API and a console.
//!
//! `folder` reads the files, `scheduler` decides what runs when, `process` runs it, `history` remembers it, and `web`
//! answers requests. They meet in the history: a request only queues or marks a run there.

mod error;
mod folder;
mod history;
mod options;
mod process;
mod scheduler;
mod server;
mod token_command;
mod web;
mod webhooks;

use std::fs::File;
use std::net::{IpAddr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use error::Error;
use flowgate_engine::{Catalog, Problem};
use flowgate_platform::{locks, real_path, signals};
use history::{History, Role, tokens};
pub use options::Options;
use server::Server;
pub use token_command::TokenCommand;

/// How the command finds plug-ins. None is loaded into the server.
pub struct Plugins {
    /// Those of `--plugin-dir`.
    pub folders: Vec<PathBuf>,
    pub find: Box<dyn Fn() -> Result<Catalog, Problem> + Send + Sync>,
    pub to_json: fn(&Catalog) -> serde_json::Value,
}

/// Serves until a signal comes, and gives the exit status. `announce` is told where the console is.
pub fn serve(
    options: &Options,
    plugins: Plugins,
    announce: impl FnOnce(&str) -> Result<(), Problem>,
) -> Result<u8, Problem> {
    flowgate_platform::process::prepare_to_serve();
    let cannot_start = |error| Problem::io("cannot start the server", &error);
    let mut interruptions = signals::interruptions().map_err(cannot_start)?;
    let state_folder = history::state_folder(&options.dir)?;
    let _claim = claim(&state_folder, &options.dir)?;
    let history = History::open(&state_folder)?;
    let listener = TcpListener::bind(options.listen).map_err(|error| {
        Problem::config(format!("cannot listen on {}: {error}; choose another address with --listen", options.listen))
    })?;
    let address = listener.local_addr().map_err(cannot_start)?;
    if !address.ip().is_loopback() {
        log::warn!(target: "flowgate", "other machines can reach {address}, and tokens travel as plain text; put a TLS proxy in front");
    }

    let root = real_path(&options.dir).map_err(cannot_start)?;
    let launcher = process::Launcher::new(options, &plugins.folders, &root, &state_folder)?;
    let server = Arc::new(Server::new(options, root, history, launcher, plugins)?);
    // A token that could not be shown is not kept.
    server.history.write(|database| {
        let is_first = tokens::list(database)?.is_empty();
        let token = is_first.then(|| tokens::create(database, "admin", Role::Admin, "the first start")).transpose()?;
        announce(&greeting(address, &options.dir, token)).map_err(Error::internal)
    })?;
    web::listener::start(listener, web::router(server.clone(), options.allow_host.clone())).map_err(cannot_start)?;

    let work = server.start();
    let signal = interruptions.next().expect("signals never end");
    log::info!(target: "flowgate", "stopping on {}; runs in progress are interrupted", signals::name(signal));
    server.stop();
    // Runs stop by themselves when the server is gone, so a second signal need not wait for them.
    std::thread::spawn(move || interruptions.next().map(|_| std::process::exit(signal.exit_status().into())));
    let _ = work.join();
    Ok(signal.exit_status())
}

/// Keeps other servers out for as long as the file is open.
fn claim(state_folder: &Path, served: &Path) -> Result<File, Problem> {
    let path = state_folder.join("lock");
    let opened = File::create(&path).and_then(|file| Ok((locks::try_hold(&file)?, file)));
    match opened.map_err(|error| Problem::io(format!("cannot lock {}", path.display()), &error))? {
        (true, file) => Ok(file),
        (false, _) => Err(Problem::config(format!("another server is serving {}; stop it first", served.display()))),
    }
}

fn greeting(mut address: SocketAddr, served: &Path, first_token: Option<String>) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(IpAddr::from([127, 0, 0, 1]));
    }
    match first_token {
        Some(token) => format!(
            "The console is at http://{address}/#token={token}\n\
             That link holds the administrator's token, which is shown only this once.\n"
        ),
        None => format!(
            "The console is at http://{address}/\n\
             To get in without your token, run: flowgate token create {} NAME --role admin\n",
            served.display()
        ),
    }
}
