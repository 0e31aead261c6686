//! Where a value may go if it came in a request, from someone who may start a job but not change its files.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Value;
use crate::graph::FileSet;

/// A part of a value that came in a request.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Requested {
    pub param: String,
    /// The folder that a path with it must stay in. Without one it may only be part of a file's name.
    pub within: Option<PathBuf>,
    /// Whether the whole value starts with it.
    pub leads: bool,
    pub has_separator: bool,
    /// It could leave a folder, or reach a hidden file, in a way that does not show in the resolved path.
    pub is_evasive: bool,
}

impl Value {
    /// The value that a request gives to `param`. As a path it starts at `folder`, and so does `within`.
    pub fn requested(param: &str, text: &str, folder: &Path, within: Option<&Path>) -> Self {
        let is_evasive = text.trim().split(['/', '\\']).any(|part| part.starts_with('.'))
            || text.contains(|character: char| character.is_control() || "*?[]{}".contains(character));
        let within = within.map(|within| folder.join(within));
        let has_separator = text.contains(['/', '\\']);
        let requested = vec![Requested { param: param.into(), within, leads: true, has_separator, is_evasive }];
        Self { text: text.into(), folder: Some(folder.into()), requested, ..Self::default() }
    }

    /// Fails if any of it came in a request. `target` completes "it becomes part of".
    pub fn forbid_request(&self, target: &str) -> Result<(), String> {
        let refusal = |part: &Requested| format!("a request cannot set `{}`: it becomes part of {target}", part.param);
        self.requested.first().map(refusal).map_or(Ok(()), Err)
    }

    /// Fails if a request has steered it, as a path in a file in `folder`, to where the job does not allow.
    pub(crate) fn confine_path(&self, folder: &Path) -> Result<(), String> {
        self.confine(self.folder.as_deref().unwrap_or(folder), |part| part.leads)
    }

    /// The same for the argument of a program that runs in `folder`, which may take it for a path or a flag.
    pub fn confine_argument(&self, folder: &Path) -> Result<(), String> {
        match self.requested.iter().find(|part| part.leads && self.text.starts_with('-')) {
            Some(part) => Err(format!("a request cannot start `{}` with a dash: a program is given it", part.param)),
            None => self.confine(folder, |_| false),
        }
    }

    fn confine(&self, folder: &Path, needs_folder: impl Fn(&Requested) -> bool) -> Result<(), String> {
        for part in &self.requested {
            let is_inside =
                |within| FileSet::resolve(&folder.join(self.text.trim())).starts_with(FileSet::resolve(within));
            let reason = match &part.within {
                _ if part.is_evasive => "no part of it may start with a dot or hold any of *?[]{}".into(),
                Some(within) if !is_inside(within) => format!("the path must stay within {}", within.display()),
                None if part.has_separator || needs_folder(part) => {
                    "it would choose a path; allow that with within=\"FOLDER\" on the job's <param>".into()
                }
                _ => continue,
            };
            return Err(format!("a request cannot give `{}` this value: {reason}", part.param));
        }
        Ok(())
    }
}
