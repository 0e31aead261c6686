//! The `flowgate-cluster` command. It talks to Temporal, and leaves all that concerns tasks to the `flowgate` beside it.

mod agent;
mod arguments;
mod commands;
mod cursors;
mod sibling;
mod submission;
#[path = "../../cli/src/table.rs"]
mod table;
mod temporal;
mod watching;
mod withholding;
mod workflow;

use std::io::Write;
use std::process::ExitCode;

use arguments::{Arguments, Command};
use chrono::{SecondsFormat, Utc};
use flowgate_engine::{Problem, secrets};
use flowgate_platform::{Interruption, signals};
use flowgate_plugin_api::ErrorClass;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

#[tokio::main(worker_threads = 2)]
async fn main() -> ExitCode {
    let (Arguments { command, server }, run_arguments) = arguments::parse();
    env_logger::Builder::new()
        .parse_filters("flowgate_cluster=info")
        .parse_env("FLOWGATE_LOG")
        .format(|line, record| {
            let time = Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true);
            writeln!(line, "{time} {:5} cluster: {}", record.level(), secrets::redact(&record.args().to_string()))
        })
        .init();
    let outcome = match command {
        Command::Agent(options) => agent::run(options, &server).await,
        Command::Submit(options) => commands::submit(&options, run_arguments, &server).await,
        Command::Schedule(options) => commands::schedule(&options, run_arguments, &server).await,
        Command::Status { run, json, limit } => commands::status(run.as_deref(), json, limit, &server).await,
        Command::Cancel { run, detach } => commands::cancel(&run, detach, &server).await,
        Command::Agents { json } => commands::agents(json, &server).await,
        Command::Cursor(command) => commands::cursor(&command, &server).await,
    };
    let status = outcome.unwrap_or_else(|problem| {
        eprintln!("error: {problem}");
        if problem.class == ErrorClass::Configuration { 2 } else { 1 }
    });
    // Shutting the runtime down would wait for steps that have been abandoned.
    std::process::exit(status.into())
}

/// From now on, signals arrive here.
fn interruptions() -> Result<UnboundedReceiver<Interruption>, Problem> {
    let signals = signals::interruptions().map_err(|error| Problem::io("cannot listen for signals", &error))?;
    Ok(in_background(signals))
}

/// Takes the items of an iterator that blocks.
fn in_background<T: Send + 'static>(mut items: impl Iterator<Item = T> + Send + 'static) -> UnboundedReceiver<T> {
    let (sender, receiver) = unbounded_channel();
    std::thread::spawn(move || items.try_for_each(|item| sender.send(item).ok()));
    receiver
}
