//! What the command does differently when `flowgate-cluster` has started it. See [`flowgate_jobs::agents`].

pub mod agent;
pub mod package;
pub mod submitter;

use std::ffi::OsString;

use flowgate_jobs::agents::{AGENT, SUBMITTER};
use flowgate_platform::children;

/// Connects to `flowgate-cluster` if the arguments end with its pipes, and returns the others.
pub fn attach(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let [.., role, input, output] = &arguments[..] else { return arguments };
    let number = |argument: &OsString| argument.to_str()?.parse().ok();
    let Some((input, output)) = number(input).zip(number(output)).filter(|_| role == AGENT || role == SUBMITTER) else {
        return arguments;
    };
    // SAFETY: only `flowgate-cluster` gives these hidden flags, with the numbers of its pipes.
    let (input, output) = unsafe { children::connect_to_parent(input, output) };
    if role == AGENT {
        agent::attach(input, output)
    } else {
        submitter::attach(input, output)
    }
    arguments.truncate(arguments.len() - 3);
    arguments
}
