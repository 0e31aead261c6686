//! The files of `--report` and `--log-file`.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use flowgate_engine::{Graph, Problem};
use serde::Serialize;

use crate::arguments::RunOptions;
use crate::console;

const REPORT: &str = "--report";
const LOG_FILE: &str = "--log-file";

pub struct Outputs<'a> {
    log_path: Option<&'a Path>,
    report_path: Option<&'a Path>,
    clash: Option<Problem>,
    report: Option<File>,
}

impl<'a> Outputs<'a> {
    pub fn new(options: &'a RunOptions) -> Self {
        Self {
            log_path: options.log_file.as_deref(),
            report_path: options.report.as_deref(),
            clash: None,
            report: None,
        }
    }

    /// Has [`open`](Self::open) fail if either is `file`, which `role` describes.
    pub fn keep_off(&mut self, file: &Path, role: &str) {
        self.note_clash(|path| is_same(path, file).then(|| role.into()));
    }

    /// The same for a file that a node reads or writes.
    pub fn keep_off_files_of(&mut self, graph: &Graph) {
        self.note_clash(|path| graph.user_of(path).map(|node| format!("is read or written by `{}`", node.id)));
    }

    /// Writes no report if it would replace `file`.
    pub fn spare(&mut self, file: &Path) {
        self.report_path = self.report_path.filter(|path| !is_same(path, file));
    }

    pub fn open(&mut self) -> Result<(), Problem> {
        self.clash.take().map_or(Ok(()), Err)?;
        if let Some(path) = self.log_path {
            console::copy_to(append_to(LOG_FILE, path)?);
        }
        let Some(path) = self.report_path else { return Ok(()) };
        let file = self.report.insert(append_to(REPORT, path)?);
        // Emptied now, so that a killed run does not leave an earlier run's success standing.
        if file.metadata().is_ok_and(|metadata| metadata.is_file())
            && !["/dev/stdout", "/dev/stderr"].map(Path::new).contains(&path)
        {
            file.set_len(0)
                .map_err(|error| Problem::io(format!("{REPORT}: cannot write {}", path.display()), &error))?;
        }
        Ok(())
    }

    pub fn write_report(self, report: &impl Serialize) {
        let Some(mut file) = self.report else { return };
        let json = serde_json::to_string_pretty(report).map_err(Into::into);
        // The targets are as the status says, so a scheduler must not be told to run again.
        if let Err(error) = json.and_then(|json| file.write_all((json + "\n").as_bytes())) {
            log::error!("cannot write the report: {error}");
        }
    }

    fn note_clash(&mut self, clash: impl Fn(&Path) -> Option<String>) {
        for (flag, path) in [(LOG_FILE, self.log_path), (REPORT, self.report_path)] {
            if let Some((path, clash)) = path.and_then(|path| Some((path.display(), clash(path)?))) {
                self.clash.get_or_insert(Problem::config(format!("{flag}: {path} {clash}; choose another file")));
            }
        }
    }
}

fn is_same(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

fn append_to(flag: &str, path: &Path) -> Result<File, Problem> {
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| File::options().create(true).append(true).open(path))
        .map_err(|error| Problem::io(format!("{flag}: cannot write {}", path.display()), &error))
}
