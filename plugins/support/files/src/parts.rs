//! Sharing files, and ranges of them, out among the parts of a run.

use std::path::PathBuf;

use flowgate_plugin_api::{Error, Result, TaskPath};
use serde::{Deserialize, Serialize};

use crate::archive::Version;
use crate::listing::Listed;

/// A place between two records of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cut {
    /// In a unit of the reader's own, such as bytes or row groups.
    pub position: u64,
    /// The line or ordinal of what follows, from 1.
    pub line: u64,
}

/// The records of a file from one [`Cut`] to the next.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Range {
    /// Where they start.
    pub start: Cut,
    /// The position of the next cut; `None` for the file's last range.
    pub end: Option<u64>,
    /// Whether what comes before the records belongs to this range.
    pub is_first: bool,
}

/// A file as it was at one time. It has no folder, since each machine may have the task in another.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Pinned {
    name: String,
    below: PathBuf,
    pub version: Version,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Piece {
    pub file: Pinned,
    /// `None` for the whole file.
    pub range: Option<Range>,
    /// About how large it is.
    pub bytes: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Part {
    /// The first file of all, from which every part takes the fields.
    pub first: Option<Pinned>,
    pub pieces: Vec<Piece>,
}

impl Pinned {
    pub fn new(file: &Listed, version: Version) -> Self {
        Self { name: file.name.clone(), below: file.below.clone(), version }
    }

    pub fn now(file: &Listed, path: &TaskPath) -> Result<Self> {
        let version = Version::of(&path.folder.join(&file.name)).ok_or_else(|| {
            Error::data(format!("{} has gone, or its name is not UTF-8; rename it, or run again", file.name))
        })?;
        Ok(Self::new(file, version))
    }

    pub fn listed(&self, path: &TaskPath) -> Listed {
        let (name, below) = (self.name.clone(), self.below.clone());
        Listed { path: path.folder.join(&name), name, below, bytes: Some(self.version.bytes()) }
    }

    pub fn check_unchanged(&self, path: &TaskPath) -> Result<()> {
        if Version::of(&path.folder.join(&self.name)).as_ref() == Some(&self.version) {
            return Ok(());
        }
        let advice = "every machine must see the same file; run again once it is complete";
        Err(Error::data(format!("{} has changed or gone since the source was split; {advice}", self.name)))
    }
}

/// Lays the files end to end, and gives each part an equal stretch. A file that is not cut goes where its middle is.
pub(crate) fn share_out(
    files: Vec<Pinned>,
    count: u32,
    mut cut: impl FnMut(&Pinned, &[u64]) -> Result<Vec<Cut>>,
) -> Result<Vec<Part>> {
    let size = |file: &Pinned| file.version.bytes().max(1);
    let total: u128 = files.iter().map(|file| u128::from(size(file))).sum();
    let borders: Vec<_> = (1..count).map(|part| (total * u128::from(part) / u128::from(count)) as u64).collect();
    let part_at = |offset: u64| borders.partition_point(|&border| border <= offset);
    let mut parts: Vec<_> = (0..count).map(|_| Part { first: files.first().cloned(), pieces: Vec::new() }).collect();
    let mut start = 0;
    for file in files {
        let (bytes, first_part) = (size(&file), part_at(start));
        let offsets: Vec<_> = borders[first_part..part_at(start + bytes - 1)].iter().map(|it| it - start).collect();
        let cuts = if offsets.is_empty() { Vec::new() } else { cut(&file, &offsets)? };
        for (at, &cut) in cuts.iter().enumerate() {
            let range = Range { start: cut, end: cuts.get(at + 1).map(|next| next.position), is_first: at == 0 };
            if range.is_first || range.end != Some(cut.position) {
                let bytes = offsets.get(at).unwrap_or(&bytes) - at.checked_sub(1).map_or(0, |before| offsets[before]);
                parts[first_part + at].pieces.push(Piece { file: file.clone(), range: Some(range), bytes });
            }
        }
        if cuts.is_empty() {
            parts[part_at(start + bytes / 2)].pieces.push(Piece { file, range: None, bytes });
        }
        start += bytes;
    }
    Ok(parts)
}
