//! From a path or glob to the files that it names.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use flowgate_plugin_api::{Error, Result, TaskPath};
use glob::Pattern;

/// A file to read.
#[derive(Clone)]
pub(crate) struct Listed {
    pub path: PathBuf,
    /// The path as the task would spell it.
    pub name: String,
    /// What follows the glob's last literal folder.
    pub below: PathBuf,
    /// `None` for a pipe or device.
    pub bytes: Option<u64>,
}

enum Step {
    Literal(PathBuf),
    Wild(Pattern),
    AnyFolders,
}

pub(crate) fn is_wild(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

/// The files in name order. Wildcards never enter the folder `archive`.
pub(crate) fn list(path: &TaskPath, archive: Option<&Path>) -> Result<Vec<Listed>> {
    let given = Path::new(&path.given);
    match fs::metadata(path.full()) {
        Ok(metadata) if metadata.is_dir() => {
            let glob = given.join("*");
            let message = format!("{} is a folder; to read its files, write {}", path.given, glob.display());
            return Err(Error::config(message));
        }
        Ok(metadata) => {
            let below = given.file_name().unwrap_or_default().into();
            let bytes = metadata.is_file().then_some(metadata.len());
            return Ok(vec![Listed { path: path.full(), name: path.given.clone(), below, bytes }]);
        }
        Err(_) if is_wild(&path.given) => {}
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        Err(error) => return Err(Error::io(format!("cannot read {}", path.given), error)),
    }

    let mut base = PathBuf::new();
    let mut steps = Vec::new();
    for part in given.iter().map(|part| part.to_string_lossy()) {
        if steps.is_empty() && (!is_wild(&part) || path.folder.join(&base).join(&*part).is_dir()) {
            base.push(&*part);
        } else if part == "**" {
            steps.push(Step::AnyFolders);
        } else if is_wild(&part) {
            let invalid = |error: glob::PatternError| {
                Error::config(format!("{} is neither a file nor a valid glob: {}", path.given, error.msg))
            };
            steps.push(Step::Wild(Pattern::new(&part).map_err(invalid)?));
        } else {
            steps.push(Step::Literal(part.into_owned().into()));
        }
    }
    if matches!(steps.last(), Some(Step::AnyFolders)) {
        steps.push(Step::Wild(Pattern::new("*").map_err(Error::internal)?));
    }
    let archive = archive.and_then(|folder| folder.canonicalize().ok());
    let mut walk = Walk { root: Path::new(".").join(&path.folder).join(&base), base, archive, found: Vec::new() };
    walk.visit(Path::new(""), &steps)?;
    walk.found.sort_by(|left, right| left.below.cmp(&right.below));
    walk.found.dedup_by(|left, right| left.below == right.below);
    Ok(walk.found)
}

/// `glob::glob` would pass over names that are not UTF-8, and follow links in circles.
struct Walk {
    root: PathBuf,
    base: PathBuf,
    archive: Option<PathBuf>,
    found: Vec<Listed>,
}

impl Walk {
    fn visit(&mut self, below: &Path, steps: &[Step]) -> Result<()> {
        let path = self.root.join(below);
        let name = self.base.join(below).to_string_lossy().into_owned();
        let cannot_read = |error: std::io::Error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Ok(()),
            _ => Err(Error::io(format!("cannot read {name}"), error)),
        };
        let (step, rest) = match steps {
            [Step::Literal(part), rest @ ..] => return self.visit(&below.join(part), rest),
            [step, rest @ ..] => (step, rest),
            [] => {
                return fs::metadata(&path).map_or_else(cannot_read, |metadata| {
                    let bytes = Some(metadata.len());
                    let listed = || Listed { path, name: name.clone(), below: below.into(), bytes };
                    self.found.extend(metadata.is_file().then(listed));
                    Ok(())
                });
            }
        };
        let entries = match fs::read_dir(&path).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
            Ok(entries) => entries,
            Err(error) => return cannot_read(error),
        };
        if matches!(step, Step::AnyFolders) {
            self.visit(below, rest)?;
        }
        for entry in entries {
            let child = entry.file_name();
            let text = child.to_string_lossy();
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            let is_archive = is_folder && self.archive.is_some() && entry.path().canonicalize().ok() == self.archive;
            match step {
                _ if text.starts_with('.') || text.starts_with("~$") || is_archive => {}
                Step::Wild(pattern) if pattern.matches(&text) => self.visit(&below.join(&child), rest)?,
                Step::AnyFolders if is_folder => self.visit(&below.join(&child), steps)?,
                _ => {}
            }
        }
        Ok(())
    }
}
