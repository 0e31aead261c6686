//! One assignment, from its first heartbeat to its result.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{fs, io};

use flowgate_engine::{Problem, Question, Status};
use flowgate_jobs::agents::{AGENT, Briefing, FromAgent, ToAgent};
use flowgate_jobs::{Attempt, StepKind};
use flowgate_plugin_api::ErrorClass;
use temporalio_sdk::activities::ActivityContext;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{sleep, timeout};

use super::pulse::{Pulse, Standing};
use super::{Agent, command, process};
use crate::cursors::{Cursors, Holder};
use crate::sibling::{self, Line};
use crate::submission::{Assignment, Duty, Submission, Venture};
use crate::temporal::{PAUSE, failure};
use crate::watching::{self, Handle};
use crate::withholding::Withheld;
use crate::workflow::{self, Run};

const BEATS_IN_A_TIMEOUT: u32 = 10;
const LONGEST_BEAT: Duration = Duration::from_secs(5);
/// The process cannot be cancelled while it waits for an answer.
const LONGEST_ANSWER: Duration = Duration::from_secs(3);
/// The run that has the cursors may need this slot to finish.
const MOST_TRIES_FOR_CURSORS: u32 = 4;

/// Why an assignment has no attempt to show. What follows is for the workflow to decide.
pub enum Unfinished {
    CutOff,
    /// It has given up its slot, because another run has its cursors.
    Postponed,
}

struct Work<'a> {
    agent: &'a Agent,
    assignment: &'a Assignment,
    submission: Submission,
    run: Handle,
    holder: Holder,
    pulse: &'a Pulse<'a>,
    is_asked_to_stop: AtomicBool,
    is_postponed: AtomicBool,
}

/// What the process has been granted.
#[derive(Default)]
struct Grants {
    /// The file that the cursors were put into.
    cursors: Option<PathBuf>,
    unrepeatable: Vec<String>,
}

pub(super) async fn carry_out(
    agent: &Agent,
    ctx: &ActivityContext,
    assignment: &Assignment,
) -> Result<Attempt, Unfinished> {
    let (info, name) = (ctx.info(), &agent.identity.name);
    let pulse = Pulse::new(&agent.client, ctx, name, assignment);
    let (workflow, run) = info.workflow_id.clone().zip(info.workflow_run_id.clone()).ok_or(Unfinished::CutOff)?;
    let holder = Holder { workflow, run, step: assignment.step.clone(), assignment: assignment.number };
    let run = watching::run_handle(&agent.client, &holder.workflow, Some(&holder.run));
    let (standing, submission) = tokio::join!(pulse.beat(), watching::submission_of(&run));
    let mut attempt = match (standing, submission) {
        (Standing::GivenUp, _) => return Err(Unfinished::CutOff),
        (Standing::AskedToStop, _) if assignment.duty != Duty::Discard => Attempt::cancelled("cancelled"),
        (_, Err(problem)) if problem.class == ErrorClass::Transient => return Err(Unfinished::CutOff),
        (_, Err(problem)) => process::refusal(&assignment.step, vec![problem]),
        (_, Ok(submission)) => {
            let (is_asked_to_stop, is_postponed) = Default::default();
            Work { agent, assignment, submission, run, holder, pulse: &pulse, is_asked_to_stop, is_postponed }
                .attempt()
                .await?
        }
    };
    attempt.agent = Some(name.clone());
    // The SDK soon gives up on delivering a result, so this waits out a Temporal that is away.
    pulse.beat().await;
    Ok(workflow::trim_attempt(attempt))
}

impl Work<'_> {
    async fn attempt(&self) -> Result<Attempt, Unfinished> {
        let (name, package) = (&self.agent.identity.name, &self.submission.package);
        let missing = package.stationary.iter().filter(|(path, _)| !path.is_file()).map(|(path, reason)| {
            Problem::config(format!("agent `{name}` lacks {}, which was not sent because {reason}", path.display()))
        });
        let missing: Vec<_> = missing.collect();
        if !missing.is_empty() {
            return Ok(process::refusal(&self.assignment.step, missing));
        }
        // What a program does is unknown, unless its step has retries, which says that it can be repeated.
        let leaves = package.job.leaves();
        let step = leaves.iter().find(|leaf| leaf.path == self.assignment.step).map(|leaf| leaf.step);
        if step.is_some_and(|step| step.work.kind() == StepKind::Exec && step.retries == 0 && !package.dry_run) {
            let effect = format!("the work of the program of step `{}`", self.assignment.step);
            self.may_commit(vec![effect]).await.then_some(()).ok_or(Unfinished::CutOff)?;
        }
        let attempt = self.run_process().await.unwrap_or_else(|error| {
            let problem = Problem::io(format!("agent `{name}` cannot run flowgate"), &error);
            Some(process::refusal(&self.assignment.step, vec![problem]))
        });
        if self.is_postponed.load(Ordering::Relaxed) {
            return Err(Unfinished::Postponed);
        }
        let Some(mut attempt) = attempt else {
            log::warn!("{} was cut off, and commits nothing more", self.name());
            return Err(Unfinished::CutOff);
        };
        let withheld = Withheld::take_from(&mut attempt, self.assignment.number, name);
        self.submission.mailbox.iter().for_each(|mailbox| withheld.post(mailbox, self.assignment.number));
        Ok(attempt)
    }

    async fn run_process(&self) -> io::Result<Option<Attempt>> {
        let (submission, assignment) = (&self.submission, self.assignment);
        let scratch = tempfile::Builder::new().prefix("flowgate-step-").tempdir()?;
        let command = command::make(self.agent, submission, assignment, &self.holder.run, scratch.path());
        let (mut child, line, news) = Line::open(command, AGENT)?;
        let log = process::relay_log(&mut child, self.name());
        let (carried, request) = (submission.package.carried.clone(), command::request(submission, assignment));
        let briefing = Briefing { carried, request, patience: submission.patience, scratch: scratch.path().into() };
        line.send(&FromAgent::Briefing(briefing.into()));

        let run = async {
            let grants = self.converse(&line, news).await;
            let status = sibling::wait(child).await?;
            let attempt =
                process::read_attempt(&scratch.path().join(command::REPORT), submission.package.is_task, assignment);
            match attempt {
                Some(attempt) => Ok(self.conclude(attempt, grants).await),
                // The command line was refused.
                None if status.code() == Some(2) => {
                    let error = tokio::task::spawn_blocking(|| log.join().ok().flatten()).await?;
                    Ok(error.map(|error| process::refusal(&assignment.step, vec![Problem::config(error)])))
                }
                None => Ok(None),
            }
        };
        tokio::select! {
            attempt = run => attempt,
            never = self.keep_alive(&line) => never,
        }
    }

    async fn keep_alive<Never>(&self, line: &Line) -> Never {
        loop {
            sleep((self.submission.patience / BEATS_IN_A_TIMEOUT).min(LONGEST_BEAT)).await;
            line.send(&match self.pulse.beat().await {
                Standing::GivenUp => FromAgent::Abandon,
                Standing::AskedToStop if !self.is_asked_to_stop.swap(true, Ordering::Relaxed) => FromAgent::Cancel,
                _ => FromAgent::Alive,
            });
        }
    }

    async fn converse(&self, line: &Line, mut news: UnboundedReceiver<ToAgent>) -> Grants {
        let (mut grants, mut tries) = (Grants::default(), 0);
        while let Some(message) = news.recv().await {
            match message {
                ToAgent::Progress(report) => self.pulse.set_progress(*report),
                ToAgent::Ask(Question::Cursors(file)) => {
                    if grants.cursors.is_none() && self.fetch_cursors(&file).await {
                        grants.cursors = Some(file);
                    }
                    tries += 1;
                    if grants.cursors.is_none() && tries >= MOST_TRIES_FOR_CURSORS && grants.unrepeatable.is_empty() {
                        self.is_postponed.store(true, Ordering::Relaxed);
                        line.send(&FromAgent::Abandon);
                    } else {
                        line.send(&FromAgent::Answer(grants.cursors.is_some()));
                    }
                }
                ToAgent::Ask(Question::Commit { mut unrepeatable }) => {
                    unrepeatable.retain(|effect| !grants.unrepeatable.contains(effect));
                    grants.unrepeatable.extend(unrepeatable.iter().cloned());
                    let may_commit = self.may_commit(unrepeatable).await;
                    line.send(&if may_commit { FromAgent::Answer(true) } else { FromAgent::Abandon });
                }
            }
        }
        grants
    }

    /// The signal goes first. If the attempt is valid after that, the workflow learns of the effects before any timeout.
    async fn may_commit(&self, effects: Vec<String>) -> bool {
        let venture = Venture { assignment: self.assignment.number, effects };
        while !venture.effects.is_empty()
            && let Err(error) = self.run.signal(Run::venture, venture.clone(), Default::default()).await
        {
            log::warn!("{}: {}", self.name(), failure("announce a commit", &error));
            sleep(PAUSE).await;
            if self.pulse.beat().await == Standing::GivenUp {
                return false;
            }
        }
        self.pulse.beat().await != Standing::GivenUp
    }

    async fn conclude(&self, mut attempt: Attempt, grants: Grants) -> Option<Attempt> {
        // Someone on this machine has stopped it, as when that shuts down.
        if attempt.status == Status::Cancelled && !self.is_asked_to_stop.load(Ordering::Relaxed) {
            return None;
        }
        // A commit in which the process was killed may have taken effect. Publishing keeps its own record of that.
        if attempt.transient && !grants.unrepeatable.is_empty() && self.assignment.duty == Duty::Whole {
            workflow::put_in_doubt(&mut attempt, "it failed", &grants.unrepeatable);
        }
        let has_moved_cursors = attempt.status == Status::Succeeded && !self.submission.package.dry_run;
        let is_last_duty = matches!(self.assignment.duty, Duty::Whole | Duty::Publish(_));
        if let Some((file, cursors)) = grants.cursors.zip(self.cursors()).filter(|_| has_moved_cursors && is_last_duty)
        {
            while let Err(problem) = cursors.store(&self.holder, fs::read_to_string(&file).ok()).await {
                log::warn!("{}: {problem}", self.name());
                if problem.class != ErrorClass::Transient {
                    let warning = format!("{problem}; the next run will read the same rows again");
                    attempt.report.iter_mut().for_each(|report| report.warnings.push(warning.clone()));
                    break;
                }
                sleep(PAUSE).await;
            }
        }
        Some(attempt)
    }

    async fn fetch_cursors(&self, file: &Path) -> bool {
        let Some(cursors) = self.cursors() else { return true };
        let fetch = async {
            let is_dry_run = self.submission.package.dry_run;
            let kept = if is_dry_run { Some(cursors.look().await?) } else { cursors.take(&self.holder).await? };
            kept.map(|kept| kept.write_to(file)).transpose()
        };
        match timeout(LONGEST_ANSWER, fetch).await {
            Ok(Ok(Some(()))) => return true,
            Ok(Err(problem)) => log::warn!("{}: {problem}", self.name()),
            Ok(Ok(None)) | Err(_) => {}
        }
        sleep(PAUSE).await;
        false
    }

    fn cursors(&self) -> Option<Cursors> {
        let package = &self.submission.package;
        let file = package.cursor_files.get(&self.assignment.step)?;
        Some(Cursors::new(&self.agent.client, &self.submission.pool, file, package.local_cursors.get(file).cloned()))
    }

    fn name(&self) -> String {
        format!("{} {}", self.holder.workflow, self.assignment.describe())
    }
}
