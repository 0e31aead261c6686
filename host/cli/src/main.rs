//! The `flowgate` command.

mod arguments;
mod bundled;
mod child;
mod cluster;
mod commands;
mod console;
mod diagram;
mod discovery;
mod inference;
mod jobs;
mod manual;
mod process_list;
mod progress;
mod summary;
mod table;
mod xsd;

use std::process::ExitCode;

use arguments::{Arguments, Command};
use clap::Parser;

/// The run failed.
const FAILED: u8 = 1;
/// Bad usage or a bad task; nothing ran.
const REFUSED: u8 = 2;

fn main() -> ExitCode {
    let arguments = cluster::attach(process_list::take_arguments());
    let count = arguments.len();
    let Arguments { command, common } = Arguments::try_parse_from(arguments).unwrap_or_else(|error| {
        // A complaint may quote an argument, so it is made again from the arguments with their secrets hidden.
        let hidden = std::env::args_os().take(count);
        Arguments::try_parse_from(hidden).err().filter(|hidden| hidden.kind() == error.kind()).unwrap_or(error).exit()
    });
    match command {
        Command::Worker { input, output } => child::work(input, output),
        Command::Watchdog => {
            flowgate_platform::family::keep_watch();
            return ExitCode::SUCCESS;
        }
        Command::Scan { library } => discovery::print_description(&library),
        _ => console::start(&common),
    }
    ExitCode::from(commands::dispatch(command, &common).unwrap_or_else(|problem| {
        console::error(&problem);
        REFUSED
    }))
}
