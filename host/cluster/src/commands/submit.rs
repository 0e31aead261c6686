//! `flowgate-cluster submit`.

use std::ffi::OsString;
use std::path::{self, Path};

use flowgate_engine::Problem;
use flowgate_jobs::agents::Package;
use flowgate_jobs::protocol::Event;
use log::Level;
use temporalio_client::WorkflowStartOptions;
use temporalio_client::errors::WorkflowStartError;

use super::follow::Follower;
use super::front::Front;
use super::print;
use crate::arguments::{Server, SubmitOptions};
use crate::submission::{Partitions, Submission};
use crate::temporal::{self, failure};
use crate::watching::run_handle;
use crate::workflow::Run;

const DEFAULT_RETRIES: u32 = 3;
const MOST_NAME_CHARACTERS: usize = 60;

pub async fn submit(options: &SubmitOptions, arguments: Vec<OsString>, server: &Server) -> Result<u8, Problem> {
    if let Some(flag) = Front::first_of(&arguments, &["--report", "--backfill"]).filter(|_| options.detach) {
        return Err(Problem::config(format!("{flag} needs the end of the run, and --detach does not wait for that")));
    }
    if arguments.is_empty() {
        return Err(Problem::config("name a task or a job, as in `flowgate-cluster submit task.xml`"));
    }
    let mut front = Front::start(arguments)?;
    while let Some(package) = front.next_package().await {
        let job = package.job.clone();
        if let Err(problem) = run(package, options, server, &mut front).await {
            front.screen.fail(&job, problem);
        }
    }
    front.wait().await
}

async fn run(package: Package, options: &SubmitOptions, server: &Server, front: &mut Front) -> Result<(), Problem> {
    let folder = package.carried.folder.join(package.file.parent().unwrap_or(Path::new("")));
    front.screen.tell_what_stays(&package);
    let mut submission = Submission::new(package, &options.placement, &server.pool)?;
    let (package, mut ending) = (&mut submission.package, uuid::Uuid::new_v4().simple().to_string());
    if package.is_task {
        package.job.steps.iter_mut().for_each(|step| step.retries = options.retries.unwrap_or(DEFAULT_RETRIES));
    } else if options.partitions.is_some() || options.retries.is_some() {
        return Err(Problem::config("--partitions and --retries are for a task; a job's steps have their own retries"));
    }
    let staging = options.staging.iter().flat_map(path::absolute).next().unwrap_or(folder.clone());
    submission.partitions = options.partitions.map(|count| Partitions { count, folder: staging });
    let mailbox = (!options.detach).then(|| tempfile::Builder::new().prefix(".flowgate-run-").tempdir_in(&folder).ok());
    let mailbox = mailbox.flatten();
    submission.mailbox = mailbox.as_ref().map(|mailbox| mailbox.path().into());

    let name = package.job.name.chars().take(MOST_NAME_CHARACTERS);
    let name: String = name.map(|it| if it.is_alphanumeric() || it == '_' { it } else { '-' }).collect();
    ending.truncate(12);
    let id = options.id.clone().unwrap_or_else(|| format!("{}-{ending}", name.trim_start_matches('-')));
    let client = temporal::connect(server, None).await?;
    let start = WorkflowStartOptions::new(temporal::workflow_queue(&server.pool), &id).build();
    let started = client.start_workflow(Run::run, submission.to_json()?, start).await.map_err(|error| match error {
        WorkflowStartError::AlreadyStarted { .. } => Problem::config(format!("the run `{id}` is still going")),
        error => failure("submit the run", &error),
    })?;
    if options.detach {
        print(&id)?;
        front.screen.dismiss();
        return Ok(());
    }
    front.screen.log(Level::Info, None, format!("run {id} is submitted to the pool `{}`", server.pool));
    let follower = Follower::new(run_handle(&client, &id, started.run_id()), &submission, front.screen.clone());
    if let Some(report) = follower.follow(&mut front.orders).await? {
        drop(mailbox);
        front.screen.show(Event::Finished { report: report.into() });
    }
    Ok(())
}
