//! Runs the program of an `exec` step.

use std::io::{self, ErrorKind};
use std::path::{self, Path};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use crossbeam_channel::{Receiver, at, bounded, never, select};
use flowgate_engine::Problem;
use flowgate_jobs::{Attempt, Program};
use flowgate_platform::children;
use flowgate_platform::family::Family;
use flowgate_plugin_api::ErrorClass;

use crate::child::{self, LINGER, LONGEST_PRINTED_LINE, Stop};

/// Between asking a program to stop and killing it.
const GRACE: Duration = Duration::from_secs(5);
const LONGEST_QUOTE: usize = 300;

enum News {
    Printed(String),
    OutputClosed,
    Ended(io::Result<ExitStatus>),
}

pub fn run(program: &Program, timeout: Option<Duration>, stops: &Receiver<Stop>) -> Attempt {
    let name = &program.exec.program;
    start(program).and_then(|(family, news)| watch(program, &family, &news, timeout, stops)).unwrap_or_else(|error| {
        let is_command_line = error.kind() == ErrorKind::NotFound && name.contains(' ');
        let advice = if is_command_line { "; there is no shell, so give each argument in an <arg>" } else { "" };
        Attempt::failed(&Problem::new(ErrorClass::of_io(&error), format!("cannot run `{name}`: {error}{advice}")))
    })
}

fn start(Program { exec, folder, .. }: &Program) -> io::Result<(Family, Receiver<News>)> {
    let folder = path::absolute(Path::new(".").join(folder))?;
    let is_path = exec.program.contains(path::is_separator);
    let mut command = Command::new(if is_path { folder.join(&exec.program) } else { exec.program.clone().into() });
    let (output, writer) = io::pipe()?;
    command.args(&exec.args).envs(exec.env.iter().cloned()).current_dir(folder);
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    let mut watchdog = Command::new(env::current_exe()?);
    watchdog.arg("internal-watchdog");
    let (family, mut process) = Family::start(watchdog, &mut command)?;

    let (sender, news) = bounded(256);
    child::forward(output, LONGEST_PRINTED_LINE, sender.clone(), News::OutputClosed, |line| {
        Some(News::Printed(line.trim_end().into()))
    });
    thread::spawn(move || sender.send(News::Ended(process.wait())).ok());
    Ok((family, news))
}

fn watch(
    program: &Program,
    family: &Family,
    news: &Receiver<News>,
    timeout: Option<Duration>,
    stops: &Receiver<Stop>,
) -> io::Result<Attempt> {
    let name = Path::new(&program.exec.program).file_name().unwrap_or_default().to_string_lossy();
    let mut deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    let (mut status, mut is_open, mut last_line, mut cut_short) = (None, true, String::new(), None);
    while is_open || status.is_none() {
        let stop = select! {
            recv(news) -> item => {
                match item.map_err(io::Error::other)? {
                    News::Printed(line) if line.is_empty() => {}
                    News::Printed(line) => {
                        log::info!(target: &name, "{line}");
                        last_line = line;
                    }
                    News::OutputClosed => is_open = false,
                    News::Ended(ended) => {
                        family.kill();
                        (status, deadline) = (Some(ended?), Some(Instant::now() + LINGER));
                    }
                }
                continue;
            }
            recv(stops) -> stop => Some(stop.map_err(io::Error::other)?),
            recv(deadline.map_or_else(never, at)) -> _ => None,
        };
        let outcome = match (stop, timeout) {
            _ if status.is_some() => break,
            (Some(Stop::Gently(_)), _) if cut_short.is_some() => continue,
            (Some(Stop::Gently(reason)), _) => Attempt::cancelled(&reason),
            (None, Some(timeout)) if cut_short.is_none() => {
                let message = format!("`{name}` timed out after {}", humantime::format_duration(timeout));
                Attempt::failed(&Problem::new(ErrorClass::Transient, message))
            }
            _ => {
                family.kill();
                deadline = None;
                continue;
            }
        };
        family.ask_to_stop();
        (cut_short, deadline) = (Some(outcome), Some(Instant::now() + GRACE));
    }
    let status = status.ok_or(ErrorKind::UnexpectedEof)?;
    let mut attempt = cut_short.unwrap_or_else(|| judge(program, &name, status, &last_line));
    attempt.exit_code = status.code();
    Ok(attempt)
}

fn judge(program: &Program, name: &str, status: ExitStatus, last_line: &str) -> Attempt {
    let (is_transient, end) = match status.code() {
        Some(0) => return Attempt::succeeded(),
        Some(code) => (program.exec.transient_exit.contains(&code), format!("ended with exit status {code}")),
        None => (false, children::describe_end(status)),
    };
    // Cutting first could leave part of a secret.
    let quote: String = flowgate_engine::secrets::redact(last_line).chars().take(LONGEST_QUOTE).collect();
    let quote = if quote.is_empty() { quote } else { format!(", after printing: {quote}") };
    let class = if is_transient { ErrorClass::Transient } else { ErrorClass::Data };
    Attempt::failed(&Problem::new(class, format!("`{name}` {end}{quote}")))
}
