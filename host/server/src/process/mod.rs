//! Each run is a process of its own, so that nothing in it can take the server down.

mod launcher;
mod recorder;

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdout};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};
use flowgate_engine::Status;
use flowgate_jobs::protocol::{CANCEL, Event, Request};
use flowgate_platform::children;
pub use launcher::{Launcher, Survivor};
use recorder::Recorder;

use crate::history::runs::{self, Ending, Run};
use crate::history::{Moment, RunStatus};
use crate::scheduler::{self, SERVER_STOPPED, Start};
use crate::server::Server;

/// How often a run is checked for a request to cancel it.
const POLL: Duration = Duration::from_millis(200);
/// A run gives up on its hung parts by itself, well within this.
const BACKSTOP: Duration = Duration::from_secs(90);

/// Takes a run from its start to its end in the history.
pub fn supervise(server: &Server, start: Start) {
    let Start { run, entry, params, resumes } = start;
    log::info!("run {} of `{}` started", run.id, run.job);
    let job = entry.is_derived.then(|| run.job.clone());
    let request =
        Request { params, untrusted: true, date: Some(run.date.time()), resume: resumes, job, ..Request::default() };
    let (mut recorder, started) = (Recorder::new(&run, &entry), Instant::now());
    let outcome = server.launcher.launch(run.id, &entry.file).and_then(|mut child| {
        let followed = follow(server, &run, &mut child, &request, &mut recorder);
        if followed.is_err() {
            let _ = child.kill();
        }
        child.wait().and_then(|status| followed.map(|()| status))
    });
    recorder.close_log(&server.launcher.last_words(run.id));

    let cancelled_by = cancelled_by(server, &run);
    let (status, error) = match (recorder.outcome(), outcome) {
        (Some((Status::Succeeded, _)), _) => (RunStatus::Succeeded, None),
        (Some((Status::Failed, error)), _) => (RunStatus::Failed, error),
        _ if cancelled_by.is_some() => (RunStatus::Cancelled, cancelled_by.as_deref().map(runs::cancelled_by)),
        _ if server.is_stopping() => (RunStatus::Interrupted, Some(SERVER_STOPPED.into())),
        (Some((_, error)), _) => (RunStatus::Interrupted, error),
        (None, Ok(status)) => {
            (RunStatus::Failed, Some(format!("the run {}; see its log", children::describe_end(status))))
        }
        (None, Err(error)) => (RunStatus::Failed, Some(format!("cannot run the job's process: {error}"))),
    };
    let (rows, rows_rejected) = recorder.rows();
    let ending = Ending { status, error, seconds: Some(started.elapsed().as_secs_f64()), rows, rows_rejected };
    // The job stays taken until this is stored, so a full disk is waited out.
    while let Err(error) = server.history.write(|database| {
        recorder.store(database)?;
        scheduler::finish(database, &server.folder.contents(), &run, &ending, Moment::now())
    }) {
        log::error!("cannot record the end of run {}: {error}", run.id);
        if server.is_stopping() {
            break;
        }
        thread::sleep(Duration::from_secs(5));
    }
    server.wake();
}

/// Records what the process tells until it has no more to tell. Closing its input, as this process does by dying,
/// makes it stop.
fn follow(server: &Server, run: &Run, child: &mut Child, request: &Request, recorder: &mut Recorder) -> io::Result<()> {
    let (mut orders, output) = child.stdin.take().zip(child.stdout.take()).expect("they are piped");
    let events = listen(output)?;
    // If it has died already, its exit status says why.
    let _ = writeln!(orders, "{}", serde_json::to_string(request)?);
    let (mut checked_at, mut cancelled_at) = (Instant::now(), None::<Instant>);
    loop {
        match events.recv_timeout(POLL) {
            Ok(event) => {
                std::iter::once(event).chain(events.try_iter().take(1_000)).for_each(|event| recorder.take(event))
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
        recorder.store_if_due(&server.history);
        if cancelled_at.is_some_and(|at| at.elapsed() > BACKSTOP) {
            return child.kill();
        }
        if cancelled_at.is_none() && checked_at.elapsed() >= POLL {
            checked_at = Instant::now();
            if server.is_stopping() || cancelled_by(server, run).is_some() {
                let _ = writeln!(orders, "{CANCEL}");
                cancelled_at = Some(checked_at);
            }
        }
    }
}

fn listen(output: ChildStdout) -> io::Result<Receiver<Event>> {
    let (sender, events) = crossbeam_channel::bounded(256);
    let lines = BufReader::new(output).split(b'\n').map_while(Result::ok);
    // After an upgrade the process may be newer than the server, and tell of things that this does not know.
    let mut known = lines.filter_map(|line| serde_json::from_slice(&line).ok());
    thread::Builder::new().spawn(move || known.try_for_each(|event| sender.send(event)).is_ok())?;
    Ok(events)
}

fn cancelled_by(server: &Server, run: &Run) -> Option<String> {
    server.history.read(|database| runs::get(database, run.id)).ok()?.cancelled_by
}
