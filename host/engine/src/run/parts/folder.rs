//! The folder that the steps of a run share. Each file appears whole, and only once, so no step needs a lock.
//!
//! Only the split makes the folder. Once it is gone, a step that is still running has nowhere to write.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufReader, ErrorKind, Write};
use std::path::{Path, PathBuf};

use flowgate_platform::{files, real_path};
use flowgate_plugin_api::ErrorClass;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Graph, Problem, Report};

/// Covers every file in the folder.
const FORMAT_VERSION: u32 = 1;
const HEADER: &str = "run.json";
const ATTEMPTS: &str = "attempts";
const UNFINISHED: &str = ".unfinished-";
pub const LAYOUT: &str = "layout.json";
pub const SPLIT: &str = "split.json";
pub const DECISION: &str = "decision.json";
pub const OUTCOME: &str = "outcome.json";

#[derive(Clone, Serialize, Deserialize)]
pub struct Header {
    format_version: u32,
    /// Tells this run from every other, on any machine.
    pub name: String,
    pub count: u32,
    pub started_at: String,
    /// The nodes and queues, since the other files name them by position.
    shape: Vec<String>,
}

/// All that the headers of every version have in common.
#[derive(Deserialize)]
struct Version {
    format_version: u32,
}

/// Whichever is recorded first holds.
#[derive(PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    /// A commit has begun.
    Publish(Publication),
    Discard,
}

#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub struct Publication {
    /// The chosen attempt of each part.
    pub attempts: Vec<u32>,
    /// All that the run may change.
    pub targets: Vec<String>,
    /// Whether publishing the same attempts once more would come to the same.
    pub is_repeatable: bool,
}

#[derive(Clone)]
pub struct Folder {
    path: PathBuf,
    pub header: Header,
}

impl Folder {
    /// Makes the folder, unless an earlier split of the run has.
    pub fn create(path: &Path, graph: &Graph, count: u32) -> Result<Self, Problem> {
        fs::create_dir_all(path).map_err(|error| failure(path, &error))?;
        if Self::find(path)?.is_none() {
            let name = format!("{:016x}", RandomState::new().hash_one(path));
            let started_at = Report::starting("").started_at;
            let header = Header { format_version: FORMAT_VERSION, name, count, started_at, shape: shape(graph) };
            write_once(&path.join(HEADER), &header)?;
        }
        let folder = Self::open(path, graph)?;
        if folder.header.count != count {
            let found = format!("{} holds a run of {} parts", path.display(), folder.header.count);
            return Err(Problem::config(format!("{found}; discard it, or name another folder")));
        }
        Ok(folder)
    }

    pub fn open(path: &Path, graph: &Graph) -> Result<Self, Problem> {
        let advice = "it has been discarded or not yet split, or this machine does not share the folder";
        let missing = || Problem::new(ErrorClass::Data, format!("there is no run in {}: {advice}", path.display()));
        let folder = Self::find(path)?.ok_or_else(missing)?;
        folder.check_task(graph).map(|()| folder)
    }

    /// `None` if the folder is missing or empty.
    pub fn find(path: &Path) -> Result<Option<Self>, Problem> {
        let is_finished = |entry: fs::DirEntry| !entry.file_name().to_string_lossy().starts_with(UNFINISHED);
        let has_files = fs::read_dir(path).into_iter().flatten().flatten().any(is_finished);
        let (file, name) = (path.join(HEADER), path.display());
        match read::<Version>(&file)?.map(|version| version.format_version) {
            Some(FORMAT_VERSION) => Ok(read(&file)?.map(|header| Self { path: path.into(), header })),
            Some(version) => Err(Problem::config(format!(
                "{name} holds a run in format version {version}, and this Flowgate reads version {FORMAT_VERSION}; \
                 upgrade Flowgate"
            ))),
            None if has_files => Err(Problem::config(format!("{name} holds other files; name a new folder"))),
            None => Ok(None),
        }
    }

    pub fn check_task(&self, graph: &Graph) -> Result<(), Problem> {
        if let Some(mistake) = graph.mistakes.first().filter(|_| self.has(LAYOUT)) {
            return Err(mistake.clone());
        } else if self.header.shape != shape(graph) {
            let found = format!("{} holds a run of a task with other nodes or queues", self.path.display());
            return Err(Problem::config(format!("{found}; give every step the same task")));
        }
        Ok(())
    }

    pub fn has(&self, name: &str) -> bool {
        self.path.join(name).exists()
    }

    /// Whether nothing that is staged from now on can be published.
    pub fn is_closed(&self) -> bool {
        self.has(DECISION) || !self.has(HEADER)
    }

    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Problem> {
        read(&self.path.join(name))
    }

    /// Reads a file that the split writes.
    pub fn require<T: DeserializeOwned>(&self, name: &str) -> Result<T, Problem> {
        let message = || format!("the run in {} has not been split; do that first", self.path.display());
        self.read(name)?.ok_or_else(|| Problem::config(message()))
    }

    /// `false` if the file is there already.
    pub fn write_once(&self, name: &str, value: &impl Serialize) -> Result<bool, Problem> {
        write_once(&self.path.join(name), value)
    }

    /// Takes a number that no other attempt has, and makes its folder.
    pub fn new_attempt(&self) -> Result<u32, Problem> {
        let create = |path: PathBuf| match fs::create_dir(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
            made => made.map(|()| true).map_err(|error| failure(&path, &error)),
        };
        create(self.path.join(ATTEMPTS))?;
        let mut attempt = self.attempts() + 1;
        while !create(self.attempt_folder(attempt))? {
            attempt += 1;
        }
        [self.path.join(ATTEMPTS), self.path.clone()].iter().for_each(|folder| files::sync_folder(folder));
        Ok(attempt)
    }

    pub fn attempts(&self) -> u32 {
        fs::read_dir(self.path.join(ATTEMPTS)).map_or(0, |entries| entries.count() as u32)
    }

    fn attempt_folder(&self, attempt: u32) -> PathBuf {
        self.path.join(ATTEMPTS).join(attempt.to_string())
    }

    pub fn record_name(attempt: u32) -> String {
        format!("{ATTEMPTS}/{attempt}/record.json")
    }

    pub fn rows_file(&self, attempt: u32, queue: usize) -> PathBuf {
        self.attempt_folder(attempt).join(format!("queue-{queue}.arrows"))
    }

    /// Frees the room of an attempt that failed. Its folder stays, so that its number is not used again.
    pub fn clear_attempt(&self, attempt: u32) {
        for entry in fs::read_dir(self.attempt_folder(attempt)).into_iter().flatten().flatten() {
            let _ = fs::remove_file(entry.path());
        }
    }

    /// Renames the folder first, so that no late step can add a file while it is being emptied.
    pub fn remove(path: &Path) -> Result<(), Problem> {
        let unless_gone = |done: io::Result<()>| match done {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                Err(Problem::new(ErrorClass::Transient, format!("cannot remove {}: {error}", path.display())))
            }
            _ => Ok(()),
        };
        let path = &real_path(path).unwrap_or_else(|_| path.into());
        let aside = path.with_file_name(format!(".{}.discarded", path.file_name().unwrap_or_default().display()));
        unless_gone(fs::remove_dir_all(&aside))?;
        unless_gone(fs::rename(path, &aside))?;
        unless_gone(fs::remove_dir_all(&aside))
    }
}

fn shape(graph: &Graph) -> Vec<String> {
    let nodes = graph.nodes.iter().map(|node| format!("{} {} {} {}", node.phase, node.role, node.type_name, node.id));
    let queues = graph.queues.iter().map(|it| format!("{}:{} {}:{}", it.from, it.from_port, it.to, it.to_port));
    nodes.chain(queues).collect()
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Problem> {
    match File::open(path).map_err(serde_json::Error::io).and_then(|file| serde_json::from_reader(BufReader::new(file)))
    {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.io_error_kind() == Some(ErrorKind::NotFound) => Ok(None),
        Err(error) if error.is_io() => Err(failure(path, &error.into())),
        Err(error) => Err(damaged(path, error)),
    }
}

fn write_once(path: &Path, value: &impl Serialize) -> Result<bool, Problem> {
    let folder = path.parent().unwrap_or(path);
    let write = || {
        // An ordinary temporary file could not be read by an agent that runs as another user.
        let mut file = tempfile::Builder::new().prefix(UNFINISHED).make_in(folder, |path| File::create_new(path))?;
        file.write_all(&serde_json::to_vec(value)?)?;
        file.as_file().sync_all()?;
        file.persist_noclobber(path)?;
        files::sync_folder(folder);
        io::Result::Ok(())
    };
    match write() {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        written => written.map(|()| true).map_err(|error| failure(path, &error)),
    }
}

pub fn failure(path: &Path, error: &io::Error) -> Problem {
    Problem::io(format!("cannot use {} for staging", path.display()), error)
}

pub fn damaged(path: &Path, cause: impl std::fmt::Display) -> Problem {
    let message = format!("the staged file {} is damaged ({cause}); discard the run, and start again", path.display());
    Problem::new(ErrorClass::Data, message)
}
