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
    options: &'a RunOptions,
    report: Option<File>,
}

impl<'a> Outputs<'a> {
    pub fn new(options: &'a RunOptions) -> Self {
        Self { options, report: None }
    }

    /// Fails if either is `file`, which `role` describes.
    pub fn keep_off(&self, file: &Path, role: &str) -> Result<(), Problem> {
        let is_it = |path: &Path| path.canonicalize().is_ok_and(|path| file.canonicalize().is_ok_and(|it| it == path));
        self.refuse(|path| is_it(path).then(|| role.into()))
    }

    /// Fails if a node reads or writes either.
    pub fn keep_off_files_of(&self, graph: &Graph) -> Result<(), Problem> {
        self.refuse(|path| graph.user_of(path).map(|node| format!("is read or written by `{}`", node.id)))
    }

    pub fn open(&mut self) -> Result<(), Problem> {
        if let Some(path) = &self.options.log_file {
            console::copy_to(append_to(LOG_FILE, path)?);
        }
        let Some(path) = &self.options.report else { return Ok(()) };
        let file = self.report.insert(append_to(REPORT, path)?);
        // Emptied now, so that a killed run does not leave an earlier run's success standing.
        if file.metadata().is_ok_and(|metadata| metadata.is_file())
            && !["/dev/stdout", "/dev/stderr"].map(Path::new).contains(&path.as_path())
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

    fn refuse(&self, clash: impl Fn(&Path) -> Option<String>) -> Result<(), Problem> {
        for (flag, path) in [(LOG_FILE, &self.options.log_file), (REPORT, &self.options.report)] {
            if let Some((path, clash)) = path.as_ref().and_then(|path| Some((path.display(), clash(path)?))) {
                return Err(Problem::config(format!("{flag}: {path} {clash}; choose another file")));
            }
        }
        Ok(())
    }
}

fn append_to(flag: &str, path: &Path) -> Result<File, Problem> {
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| File::options().create(true).append(true).open(path))
        .map_err(|error| Problem::io(format!("{flag}: cannot write {}", path.display()), &error))
}
