//! The cursors of a task, kept from one run to the next.

mod format;
mod locks;

use std::path::{Path, PathBuf};
use std::{fs, io};

use flowgate_plugin_api::ErrorClass;
pub(crate) use format::Key;
pub use format::StoredCursor;
pub(crate) use locks::Locks;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::Problem;

const DEFAULT_FOLDER: &str = ".flowgate";
const NOT_IN_FILE_NAMES: &AsciiSet = &CONTROLS.add(b'/').add(b'%');

/// The file that holds one task's cursors.
pub struct CursorStore {
    folder: PathBuf,
    name: String,
}

impl CursorStore {
    /// The store of a task file: in `state_dir`, or else in `.flowgate` beside it.
    pub fn of_task_file(task: &Path, state_dir: Option<&Path>) -> Self {
        Self::new(task.parent().unwrap_or(task), &task.file_name().unwrap_or_default().to_string_lossy(), state_dir)
    }

    /// Its folder and the start of its files' names, for other state that is kept beside them.
    pub fn stem(&self) -> PathBuf {
        self.folder.join(&self.name)
    }

    /// The store of a task that has no file, by its folder and its name.
    pub fn new(task_folder: &Path, task_name: &str, state_dir: Option<&Path>) -> Self {
        let escape = |character: char| match character.is_ascii() {
            true => utf8_percent_encode(&character.to_string(), NOT_IN_FILE_NAMES).to_string(),
            false => character.into(),
        };
        let folder = state_dir.map_or_else(|| task_folder.join(DEFAULT_FOLDER), Into::into);
        Self { folder, name: task_name.chars().map(escape).collect() }
    }

    pub fn path(&self) -> PathBuf {
        self.folder.join(format!("{}.cursors.json", self.name))
    }

    /// Its [path](Self::path) in one spelling, whichever links and working directory lead to it.
    pub fn real_path(&self) -> PathBuf {
        crate::graph::FileSet::resolve(&self.path())
    }

    /// Every cursor, by node, source and partition.
    pub fn list(&self) -> Result<Vec<StoredCursor>, Problem> {
        format::read(&self.path())
    }

    /// Forgets the cursors of one node or of all, and says how many. Fails if a run is using one of them.
    pub fn reset(&self, node: Option<&str>) -> Result<usize, Problem> {
        if self.list()?.is_empty() {
            return Ok(0);
        }
        let locks = self.open_locks()?;
        self.rewrite(&locks, |cursors| {
            let forgotten: Vec<_> = cursors.extract_if(.., |cursor| node.is_none_or(|id| id == cursor.node)).collect();
            for cursor in &forgotten {
                if !locks.try_take(&cursor.key()).map_err(|error| self.cannot_write(&error))? {
                    let message = format!("a run is using the cursor of `{}`; reset it after that run", cursor.node);
                    return Err(Problem::new(ErrorClass::Transient, message));
                }
            }
            Ok(forgotten.len())
        })
    }

    /// Makes the folder, and fails unless cursors can be stored in it.
    pub(crate) fn open_locks(&self) -> Result<Locks, Problem> {
        fs::create_dir_all(&self.folder)
            .and_then(|()| tempfile::tempfile_in(&self.folder))
            .and_then(|_| Locks::open(&self.folder.join(format!("{}.cursors.lock", self.name))))
            .map_err(|error| self.cannot_write(&error))
    }

    /// Adds or replaces these cursors, and keeps those that other runs have stored meanwhile.
    pub(crate) fn save(&self, locks: &Locks, new: Vec<StoredCursor>) -> Result<(), Problem> {
        self.rewrite(locks, |cursors| {
            cursors.retain(|old| new.iter().all(|new| new.key() != old.key()));
            cursors.extend(new);
            cursors.sort_by_cached_key(|cursor| (cursor.node.clone(), cursor.source.clone(), cursor.partition));
            Ok(())
        })
    }

    fn rewrite<T>(
        &self,
        locks: &Locks,
        change: impl FnOnce(&mut Vec<StoredCursor>) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let rewrite = || {
            let mut cursors = self.list()?;
            let outcome = change(&mut cursors)?;
            format::write(&self.path(), cursors).map(|()| outcome).map_err(|error| self.cannot_write(&error))
        };
        locks.exclusively(rewrite).map_err(|error| self.cannot_write(&error))?
    }

    pub(crate) fn cannot_write(&self, error: &io::Error) -> Problem {
        Problem::io(format!("cannot keep cursors in {} (see --state-dir)", self.folder.display()), error)
    }
}
