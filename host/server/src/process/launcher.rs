//! Starts the processes of runs, and finds those that an earlier server left.
//!
//! A run's standard error is a locked file named after it. The process shares that lock, so the lock tells whether
//! the process is still there, with no process id that could have been given to another.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{self, Path, PathBuf};
use std::process::{Child, Command, Stdio};

use flowgate_engine::Problem;
use flowgate_platform::locks;

use crate::Options;

const PLUGIN_PATH: &str = "FLOWGATE_PLUGIN_PATH";
const MOST_LAST_WORDS: u64 = 64 << 10;

pub struct Launcher {
    program: PathBuf,
    arguments: Vec<String>,
    plugin_path: OsString,
    root: PathBuf,
    lock_folder: PathBuf,
}

/// The process of a run whose server has died. It has been told to stop by that.
pub struct Survivor {
    pub run: i64,
    lock: PathBuf,
}

impl Launcher {
    pub fn new(
        options: &Options,
        plugin_folders: &[PathBuf],
        root: &Path,
        state_folder: &Path,
    ) -> Result<Self, Problem> {
        let new = || {
            let lock_folder = state_folder.join("running");
            fs::create_dir_all(&lock_folder)?;
            // Runs work in the served folder, so no path may be relative.
            let listed = env::var_os(PLUGIN_PATH).unwrap_or_default();
            let folders = plugin_folders.iter().cloned().chain(env::split_paths(&listed));
            let plugin_path = env::join_paths(folders.flat_map(path::absolute)).map_err(io::Error::other)?;
            // Asked for once: after an upgrade, the answer would be the file that was replaced.
            let (program, mut arguments) = command(env::current_exe()?, options.pool.as_deref())?;
            arguments.push("--supervised".into());
            arguments.extend(options.run_flags.iter().cloned());
            Ok(Self { program, arguments, plugin_path, root: root.into(), lock_folder })
        };
        new().map_err(|error| Problem::io("cannot prepare for runs", &error))
    }

    pub fn launch(&self, run: i64, file: &Path) -> io::Result<Child> {
        let lock = File::create(self.lock_of(run))?;
        locks::hold(&lock)?;
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).arg("--").arg(file).current_dir(&self.root).env(PLUGIN_PATH, &self.plugin_path);
        // The level of the server's own log must not thin out those of its runs.
        command.env_remove("FLOWGATE_LOG");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(lock).spawn()
    }

    /// What a process that has ended wrote to its standard error, which is nothing unless it broke down.
    pub fn last_words(&self, run: i64) -> String {
        let (path, mut bytes) = (self.lock_of(run), Vec::new());
        let _ = File::open(&path).and_then(|file| file.take(MOST_LAST_WORDS).read_to_end(&mut bytes));
        let _ = fs::remove_file(path);
        String::from_utf8_lossy(&bytes).into()
    }

    pub fn survivors(&self) -> Vec<Survivor> {
        let files = fs::read_dir(&self.lock_folder).into_iter().flatten().flatten();
        let left = files
            .filter_map(|file| Some(Survivor { run: file.file_name().to_str()?.parse().ok()?, lock: file.path() }));
        let survivors: Vec<_> = left.filter(Survivor::is_alive).collect();
        for Survivor { run, lock } in &survivors {
            log::warn!("the process of run {run} is still there, holding {}; its job waits for it", lock.display());
        }
        survivors
    }

    fn lock_of(&self, run: i64) -> PathBuf {
        self.lock_folder.join(run.to_string())
    }
}

/// Both commands take the same flags, and tell of a run in the same way.
fn command(flowgate: PathBuf, pool: Option<&str>) -> io::Result<(PathBuf, Vec<String>)> {
    let Some(pool) = pool else { return Ok((flowgate, vec!["run".into()])) };
    let cluster = flowgate.with_file_name("flowgate-cluster").with_extension(env::consts::EXE_EXTENSION);
    match cluster.is_file() {
        true => Ok((cluster, vec!["submit".into(), format!("--pool={pool}")])),
        false => Err(io::Error::other(format!("--pool needs {}; install it", cluster.display()))),
    }
}

impl Survivor {
    pub fn is_alive(&self) -> bool {
        let is_alive = File::open(&self.lock).and_then(|file| locks::try_hold(&file)).is_ok_and(|is_free| !is_free);
        if !is_alive {
            let _ = fs::remove_file(&self.lock);
        }
        is_alive
    }
}
