//! Task, job and schema files that travel to another machine. They are global, as the file system is.
//!
//! One process [records](record) the files that it reads, and another [is given](install) them in place of its own.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use serde::{Deserialize, Serialize};

use crate::run::lock;

static GIVEN: OnceLock<Carried> = OnceLock::new();
static RECORDED: Mutex<Option<Carried>> = Mutex::new(None);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Carried {
    /// The working directory where they were read.
    pub folder: PathBuf,
    /// By absolute path.
    pub texts: BTreeMap<PathBuf, String>,
}

/// Gives the files that `read` reads. Meanwhile `${env:...}` and `${file:...}`, which belong to the other machine, are
/// not looked up. So each secret that becomes known is one that the files or the parameters spell out.
pub fn record<T>(read: impl FnOnce() -> T) -> io::Result<(T, Carried)> {
    *lock(&RECORDED) = Some(Carried { folder: std::env::current_dir()?, texts: BTreeMap::new() });
    let outcome = read();
    Ok((outcome, lock(&RECORDED).take().unwrap_or_default()))
}

/// From now on these texts stand for their files, which need not exist.
pub fn install(carried: Carried) {
    let _ = GIVEN.set(carried);
}

pub fn installed() -> Option<&'static Carried> {
    GIVEN.get()
}

/// Like [`Path::is_file`].
pub fn is_file(path: &Path) -> bool {
    given_text(path).is_some() || path.is_file()
}

pub(crate) fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    match given_text(path) {
        Some(text) => Ok(Box::new(text.as_bytes())),
        None => Ok(Box::new(File::open(path)?)),
    }
}

pub(crate) fn note(path: &Path, text: &str) {
    if let Some(Carried { folder, texts }) = &mut *lock(&RECORDED) {
        texts.insert(folder.join(path), text.into());
    }
}

pub(crate) fn is_recording() -> bool {
    lock(&RECORDED).is_some()
}

/// Where the paths of a command line start: empty, unless that was another machine's working directory.
pub(crate) fn working_folder() -> PathBuf {
    let is_elsewhere = |folder: &&PathBuf| std::env::current_dir().is_ok_and(|own| own != **folder);
    installed().map(|carried| &carried.folder).filter(is_elsewhere).cloned().unwrap_or_default()
}

fn given_text(path: &Path) -> Option<&'static str> {
    installed().and_then(|carried| carried.texts.get(&carried.folder.join(path))).map(String::as_str)
}
