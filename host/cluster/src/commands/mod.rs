//! The commands but `agent`. Each returns its exit status.

mod agents;
mod cursor;
mod follow;
mod front;
mod schedule;
mod status;
mod submit;

use std::fmt::Display;
use std::io::Write;

pub use agents::agents;
pub use cursor::cursor;
use flowgate_engine::Problem;
pub use schedule::schedule;
pub use status::{cancel, status};
pub use submit::submit;

/// Prints a command's result. What comes from Temporal must not drive the terminal.
fn print(text: impl Display) -> Result<u8, Problem> {
    let text = text.to_string().replace(|it: char| it.is_control() && it != '\n', "\u{fffd}");
    match writeln!(std::io::stdout(), "{}", text.trim_end()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Problem::io("cannot write to standard output", &error))
        }
        _ => Ok(0),
    }
}

fn print_json(value: &impl serde::Serialize) -> Result<u8, Problem> {
    print(serde_json::to_string_pretty(value).map_err(Problem::config)?)
}

fn moment(time: std::time::SystemTime) -> String {
    humantime::format_rfc3339_seconds(time).to_string()
}
