//! A source's steps in a run that is split.

use flowgate_plugin_api::{Node, Opaque, Result};

use super::{Source, is_plain_file};
use crate::input::Progress;
use crate::parts::{self, Pinned};
use crate::{Cut, Input};

impl Source {
    /// Shares the files out among `count` parts of about the same size, in their order.
    ///
    /// `cut` is asked to cut a plain file near some ascending byte offsets. It gives where the records start, and then
    /// a cut for each offset; or nothing, to keep the file whole.
    pub fn split(
        &mut self,
        node: &Node,
        count: u32,
        mut cut: impl FnMut(Input, &[u64]) -> Result<Vec<Cut>>,
    ) -> Result<Vec<Opaque>> {
        let (path, progress) = (self.path.clone(), Progress { node: node.clone(), before: 0, bytes: 0, total: 0 });
        let files = self.list()?.iter().map(|file| Pinned::now(file, &path)).collect::<Result<_>>()?;
        let parts = parts::share_out(files, count, |file, offsets| {
            let listed = file.listed(&path);
            if is_plain_file(&listed) { cut(self.input(&listed, &progress)?, offsets) } else { Ok(Vec::new()) }
        })?;
        parts.iter().map(Opaque::new).collect()
    }

    /// [`split`](Self::split), for a format that cannot be cut.
    pub fn split_by_file(&mut self, node: &Node, count: u32) -> Result<Vec<Opaque>> {
        self.split(node, count, |_, _| Ok(Vec::new()))
    }

    /// The files that `move-to` is to move, if this attempt is published.
    pub fn stage(&mut self) -> Result<Opaque> {
        let finished: Vec<_> = self.finished.drain(..).map(|(file, read)| Pinned::new(&file, read)).collect();
        if finished.is_empty() { Ok(Opaque::default()) } else { Opaque::new(&finished) }
    }

    /// Has [`commit`](Self::commit) move the files of these attempts.
    pub fn publish(&mut self, tokens: &[Opaque]) -> Result<()> {
        for token in tokens.iter().filter(|token| !token.0.is_empty()) {
            let files: Vec<Pinned> = token.read()?;
            self.finished.extend(files.into_iter().map(|file| (file.listed(&self.path), file.version)));
        }
        self.finished.dedup_by(|(one, _), (other, _)| one.name == other.name);
        Ok(())
    }
}
