//! `move-to`: putting away the files that were read.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use flowgate_plugin_api::{Error, Result, log};
use serde::{Deserialize, Serialize};

use crate::listing::Listed;

/// Tells whether a file has changed since it was opened.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Version(u64, Option<SystemTime>);

impl Version {
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        Some(Self(metadata.len(), metadata.modified().ok()))
    }

    pub fn bytes(&self) -> u64 {
        self.0
    }
}

/// Moves a file into `folder`, unless it holds something that was not read.
pub(crate) fn archive(file: &Listed, read: &Version, companions: &[&str], folder: &Path) -> Result<()> {
    if Version::of(&file.path).as_ref() != Some(read) {
        log::warn!("{} has changed or gone since it was read, so it is not moved", file.name);
        return Ok(());
    }
    move_together(&file.path, companions, &folder.join(&file.below))
        .map_err(|error| Error::io(format!("cannot move {} to {}", file.name, folder.display()), error))
}

/// Moves a file and its companions, to names that still share a stem.
fn move_together(from: &Path, companions: &[&str], to: &Path) -> io::Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(Path::new(".")))?;
    let endings: Vec<_> = companions.iter().flat_map(|ending| [ending.to_lowercase(), ending.to_uppercase()]).collect();
    under_free_name(to, |free| {
        if free.exists() || endings.iter().any(|ending| free.with_extension(ending).exists()) {
            return Err(ErrorKind::AlreadyExists.into());
        }
        let mut beside = endings.iter().filter(|ending| from.with_extension(ending).is_file());
        move_file(from, free)?;
        beside.try_for_each(|ending| move_file(&from.with_extension(ending), &free.with_extension(ending)))
    })
}

fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    let folder = to.parent().unwrap_or(Path::new("."));
    // Unlike a rename, a link never replaces anything. A symbolic link would point elsewhere once it had moved.
    if from.is_symlink() || under_free_name(to, |free| fs::hard_link(from, free)).is_err() {
        copy_file(from, folder, to)?;
    }
    // Not every system can sync a folder.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    fs::remove_file(from)
}

fn copy_file(from: &Path, folder: &Path, to: &Path) -> io::Result<()> {
    let copy = tempfile::Builder::new().prefix(".flowgate-").tempfile_in(folder)?;
    fs::copy(from, copy.path())?;
    copy.as_file().set_modified(fs::metadata(from)?.modified()?)?;
    copy.as_file().sync_all()?;
    let mut copy = Some(copy);
    under_free_name(to, |free| {
        let Some(Err(refused)) = copy.take().map(|copy| copy.persist_noclobber(free)) else { return Ok(()) };
        copy = Some(refused.file);
        Err(refused.error)
    })
}

/// Tries `a.csv`, then `a-2.csv`, `a-3.csv` and so on.
fn under_free_name(wanted: &Path, mut create: impl FnMut(&Path) -> io::Result<()>) -> io::Result<()> {
    let mut path = wanted.to_owned();
    let mut number = 1;
    loop {
        match create(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            result => return result,
        }
        path = numbered(wanted, number);
    }
}

fn numbered(path: &Path, number: u64) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let (stem, endings) = name.split_at(name.find('.').filter(|&dot| dot > 0).unwrap_or(name.len()));
    path.with_file_name(OsString::from(format!("{stem}-{number}{endings}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_between_file_systems_keeps_what_is_there() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        fs::write(path("new"), "new").unwrap();
        fs::write(path("a.csv.gz"), "old").unwrap();
        copy_file(&path("new"), folder.path(), &path("a.csv.gz")).unwrap();
        assert_eq!(fs::read(path("a.csv.gz")).unwrap(), b"old");
        assert_eq!(fs::read(path("a-2.csv.gz")).unwrap(), b"new");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
    }

    #[test]
    fn companions_keep_the_stem_of_their_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        fs::create_dir(path("done")).unwrap();
        ["a.dbf", "a.FPT", "done/a.fpt"].iter().for_each(|name| fs::write(path(name), name).unwrap());
        move_together(&path("a.dbf"), &["fpt", "dbt"], &path("done/a.dbf")).unwrap();
        assert_eq!(fs::read(path("done/a-2.dbf")).unwrap(), b"a.dbf");
        assert_eq!(fs::read(path("done/a-2.FPT")).unwrap(), b"a.FPT");
        assert!(!path("a.FPT").exists());
    }

    #[test]
    fn a_file_that_grew_after_it_was_read_stays() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.csv");
        fs::write(&path, "read").unwrap();
        let read = Version::of(&path).unwrap();
        fs::write(&path, "read, and more").unwrap();
        let file = Listed { path: path.clone(), name: "a.csv".into(), below: "a.csv".into(), bytes: None };
        archive(&file, &read, &[], &folder.path().join("done")).unwrap();
        assert!(path.exists() && !folder.path().join("done").exists());
    }
}
