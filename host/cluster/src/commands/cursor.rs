//! `flowgate-cluster cursor`: `flowgate cursor`, on a copy of what the pool keeps.

use std::fs;
use std::process::Command;
use std::time::Duration;

use flowgate_engine::{CursorStore, Problem};
use flowgate_plugin_api::ErrorClass;
use tokio::time::timeout;

use crate::arguments::{CursorCommand, Server};
use crate::cursors::{Cursors, Holder};
use crate::{sibling, temporal};

const PATIENCE: Duration = Duration::from_secs(20);

pub async fn cursor(command: &CursorCommand, server: &Server) -> Result<u8, Problem> {
    let unanswered = |_| Problem::new(ErrorClass::Transient, "the pool does not answer; its cursors need an agent");
    timeout(PATIENCE, exchange(command, server)).await.map_err(unanswered)?
}

async fn exchange(command: &CursorCommand, server: &Server) -> Result<u8, Problem> {
    let (CursorCommand::Show(task) | CursorCommand::Reset { task, .. }) = command;
    task.file.metadata().map_err(|error| Problem::io(format!("cannot read {}", task.file.display()), &error))?;
    let local = CursorStore::of_task_file(&task.file, task.state_dir.as_deref()).real_path();
    let client = temporal::connect(server, None).await?;
    let cursors = Cursors::new(&client, &server.pool, &local, fs::read_to_string(&local).ok());
    let id = uuid::Uuid::new_v4().to_string();
    let holder = Holder { workflow: id.clone(), run: id, step: String::new(), assignment: 0 };
    let in_use = || Problem::new(ErrorClass::Transient, "a run is using the task's cursors; reset them after it");

    let mut flowgate = Command::new(sibling::flowgate()?);
    let kept = match command {
        CursorCommand::Show(_) => {
            flowgate.args(["cursor", "show"]).arg(&task.file);
            cursors.look().await?
        }
        CursorCommand::Reset { node, .. } => {
            flowgate.args(["cursor", "reset"]).arg(&task.file).args(node);
            cursors.take(&holder).await?.ok_or_else(in_use)?
        }
    };
    if kept.text.is_none() {
        eprintln!("the pool `{}` has no cursor of {}", server.pool, task.file.display());
        return Ok(0);
    }
    let folder = tempfile::tempdir().map_err(|error| Problem::io("cannot make a temporary folder", &error))?;
    let copy = CursorStore::of_task_file(&task.file, Some(folder.path())).path();
    kept.write_to(&copy)?;
    let status = flowgate.arg("--state-dir").arg(folder.path()).status();
    let status = status.map_err(|error| Problem::io("cannot start flowgate", &error))?;
    if matches!(command, CursorCommand::Reset { .. }) && !cursors.store(&holder, fs::read_to_string(copy).ok()).await? {
        return Err(in_use());
    }
    Ok(status.code().map_or(1, |code| code as u8))
}
