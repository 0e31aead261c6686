//! A node's access to its targets and to the standard streams.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use flowgate_platform::files;
use flowgate_plugin_api::{ErrorClass, abi};

use super::{Answer, Node, Step};
use crate::Problem;
use crate::graph::FileSet;
use crate::run::lock;

/// How long a run waits for another to finish with a file that only the data names. Waiting for ever could deadlock,
/// since such files are not claimed in a fixed order.
pub(super) const LATE_CLAIM_TRIES: u32 = 200;
pub(in crate::run) const CLAIM_PAUSE: Duration = Duration::from_millis(25);

impl Node {
    pub(super) fn stage_file(&self, name: &str, append: bool) -> Answer<PathBuf> {
        self.require_step("stage_file", Step::Run)?;
        self.check_cancelled()?;
        let (shared, target) = (&self.shared, FileSet::resolve(Path::new(name)));
        if files::is_device(Path::new(name)) {
            return Ok(if shared.settings.dry_run { files::NULL_DEVICE } else { name }.into());
        }
        let owner = lock(&shared.staging).owner(&target);
        match owner {
            Some(owner) if owner != self.index => {
                let other = &shared.graph.nodes[owner].id;
                return Err(
                    self.fail(Problem::config(format!("`{other}` also writes {name} in this phase; use another path")))
                );
            }
            Some(_) => {}
            None => self.claim_late(&target, name)?,
        }
        let (staged, is_new) = lock(&shared.staging).open(&target, name).ok_or(abi::CANCELLED)?;
        if append && is_new {
            self.facts().is_repeatable = Some(false);
            copy_if_present(&target, &staged)
                .map_err(|error| self.fail(Problem::io(format!("cannot append to {name}"), &error)))?;
        }
        Ok(staged)
    }

    fn claim_late(&self, target: &Path, name: &str) -> Answer {
        let peers = self.shared.graph.nodes.iter().filter(|other| other.phase == self.spec().phase);
        let mut readers = peers.filter(|other| other.sources.iter().any(|source| source.holds(target)));
        if let Some(reader) = readers.next().filter(|_| !self.spec().general.in_place) {
            return Err(self.fail(Problem::config(FileSet::read_in_its_phase(name, &reader.id))));
        }
        for _ in 0..LATE_CLAIM_TRIES {
            if self.claim(target, name)? {
                return Ok(());
            }
            self.sleep(CLAIM_PAUSE)?;
        }
        Err(self
            .fail(Problem::new(ErrorClass::Transient, format!("another run is writing {name}; run again after it"))))
    }

    /// Tries once to take the lock on a target.
    pub(in crate::run) fn claim(&self, target: &Path, name: &str) -> Answer<bool> {
        let shared = &self.shared;
        let scratch = shared.scratch().map_err(|problem| self.fail(problem))?;
        let claimed = lock(&shared.staging).claim(self.index, target, scratch, shared.settings.dry_run);
        claimed.map_err(|error| self.fail(Problem::io(format!("cannot write {name}"), &error)))
    }

    pub(super) fn scratch_folder(&self) -> Answer<PathBuf> {
        let folder = self.shared.scratch().map_err(|problem| self.fail(problem))?.path().join(self.index.to_string());
        std::fs::create_dir_all(&folder)
            .map_err(|error| self.fail(Problem::io("cannot make a scratch folder", &error)))?;
        Ok(folder)
    }

    pub(super) fn read_stdin(&self, buffer: &mut [u8]) -> Answer<usize> {
        let read = self.shared.streams.read(buffer, &self.state().cancel).ok_or(abi::CANCELLED)?;
        read.map_err(|error| self.fail(Problem::io("cannot read standard input", &error)))
    }

    pub(super) fn write_stdout(&self, bytes: &[u8]) -> Answer {
        self.check_cancelled()?;
        if self.shared.settings.dry_run {
            return Ok(());
        }
        self.shared
            .streams
            .write(bytes)
            .map_err(|error| self.fail(Problem::io("cannot write to standard output", &error)))
    }
}

/// `io::copy` between files uses `copy_file_range`, which shares the blocks where the file system can.
fn copy_if_present(target: &Path, staged: &Path) -> io::Result<()> {
    match File::open(target) {
        Ok(mut old) => io::copy(&mut old, &mut File::options().write(true).open(staged)?).map(drop),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}
