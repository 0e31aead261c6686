//! One file being read.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use flowgate_plugin_api::{Error, Node, Result};

use crate::compression::Reader;
use crate::{Origin, Range};

/// The decompressed bytes of one file. It is unbuffered: read large blocks, or wrap it in a `BufReader`.
/// Its errors already name the file; turn them back with [`Error::io`].
pub struct Input {
    pub(crate) origin: Origin,
    pub(crate) path: PathBuf,
    pub(crate) content: Reader<'static>,
    /// The same bytes as `content`, where they are already in a file.
    pub(crate) file: Option<File>,
    pub(crate) progress: Progress,
    pub(crate) range: Option<Range>,
}

impl Input {
    /// The part of the file to pass on, if the reader has cut it. The content is still the whole file.
    pub fn range(&self) -> Option<Range> {
        self.range
    }

    /// The [`range`](Self::range) and its own bytes, for a reader whose cuts count bytes.
    pub fn range_bytes(&self) -> Result<Option<(Range, impl Read + Send + use<>)>> {
        let Some(range) = self.range else { return Ok(None) };
        let mut file = self.reopen()?;
        file.seek(SeekFrom::Start(range.start.position)).map_err(|error| Error::io(self.name(), error))?;
        let length = range.end.map_or(u64::MAX, |end| end - range.start.position);
        Ok(Some((range, self.progress.watch(Box::new(file.take(length))))))
    }

    /// The file once more, from its start, for a reader that cuts it.
    pub fn reopen(&self) -> Result<File> {
        File::open(&self.path).map_err(|error| Error::io(format!("cannot read {}", self.name()), error))
    }

    /// The file as the task would spell it, for messages and rejects.
    pub fn name(&self) -> &str {
        self.origin.name()
    }

    /// Where the file is, to find others beside it; empty for standard input.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Adds `file-field` and `line-field` to batches.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// The whole content as a file, for a format that seeks. Call it once, instead of reading.
    /// A stream or a compressed file is first copied to a nameless scratch file.
    pub fn seekable(&mut self) -> Result<File> {
        match self.file.take() {
            Some(file) => Ok(file),
            None => spool(self.origin.name(), &mut self.content, &self.progress.node.scratch_folder()?),
        }
    }

    /// Reports progress through a [`seekable`](Self::seekable) file, in any unit. Plain reading does so by itself.
    pub fn progress(&self, done: u64, total: u64) {
        let share = done as f64 / total.max(1) as f64;
        self.progress.report((share * self.progress.bytes as f64) as u64);
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.content.read(buffer)
    }
}

/// The decompressed start of the first file, while planning. It reads as an [`Input`] does.
pub struct Peek<'a> {
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    pub(crate) content: Reader<'a>,
}

impl Peek<'_> {
    /// The file as the task would spell it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where the file is, to find others beside it; empty for standard input.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Read for Peek<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.content.read(buffer)
    }
}

/// One file's place among the bytes of all.
#[derive(Clone)]
pub(crate) struct Progress {
    pub node: Node,
    pub before: u64,
    pub bytes: u64,
    pub total: u64,
}

impl Progress {
    pub fn report(&self, done: u64) {
        if self.total > 0 {
            self.node.progress(self.before + done.min(self.bytes), self.total);
        }
    }

    pub fn watch(&self, raw: Reader<'static>) -> impl Read + Send + use<> {
        let (progress, mut done) = (self.clone(), 0);
        let observe = move |bytes: &[u8]| {
            done += bytes.len() as u64;
            progress.report(done);
            Ok(progress.node.check_cancelled()?)
        };
        Observed { inner: raw, observe }
    }
}

/// Shows `observe` whatever is read.
pub(crate) struct Observed<R, F> {
    pub inner: R,
    pub observe: F,
}

impl<R: Read, F: FnMut(&[u8]) -> io::Result<()>> Read for Observed<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        (self.observe)(&buffer[..count])?;
        Ok(count)
    }
}

pub(crate) fn spool(name: &str, content: &mut impl Read, folder: &Path) -> Result<File> {
    let mut copy = || {
        let mut file = BufWriter::with_capacity(256 << 10, tempfile::tempfile_in(folder)?);
        io::copy(content, &mut file)?;
        file.flush()?;
        let mut file = file.into_inner()?;
        file.rewind().map(|()| file)
    };
    copy().map_err(|error| Error::io(format!("cannot copy {name} to {}", folder.display()), error))
}
