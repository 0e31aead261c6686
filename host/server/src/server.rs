//! What the server's threads share, and the work that goes on without requests.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use flowgate_engine::Problem;
use parking_lot::Mutex;

use crate::error::Result;
use crate::folder::Folder;
use crate::history::retention::Retention;
use crate::history::{History, Moment};
use crate::process::{self, Launcher};
use crate::scheduler::Scheduler;
use crate::webhooks::Courier;
use crate::{Options, Plugins};

/// The longest that the scheduler sleeps, and so the longest that it can overlook a change of the clock.
const TICK: Duration = Duration::from_secs(1);
const LONGEST_STALL: Duration = Duration::from_secs(60);
const RETENTION_PAUSE: Duration = Duration::from_secs(600);

pub struct Server {
    pub history: History,
    pub folder: Folder,
    pub scheduler: Mutex<Scheduler>,
    pub launcher: Launcher,
    pub plugins: Plugins,
    retention: Retention,
    alarm: (Sender<()>, Receiver<()>),
    is_stopping: AtomicBool,
    last_good_tick: Mutex<Instant>,
}

impl Server {
    pub fn new(
        options: &Options,
        root: PathBuf,
        history: History,
        launcher: Launcher,
        plugins: Plugins,
    ) -> Result<Self, Problem> {
        (plugins.find)()?;
        let folder = Folder::new(root, options.pool.is_none());
        folder.refresh(&plugins);
        let scheduler = Scheduler::recover(&history, &folder.contents(), options.max_runs.into(), Moment::now())?;
        Ok(Self {
            history,
            folder,
            scheduler: scheduler.into(),
            launcher,
            plugins,
            retention: options.retention,
            alarm: crossbeam_channel::bounded(1),
            is_stopping: false.into(),
            last_good_tick: Instant::now().into(),
        })
    }

    /// Gives the thread that ends after [`stop`](Self::stop), once every run has.
    pub fn start(self: &Arc<Self>) -> JoinHandle<()> {
        self.repeat(TICK, |server| {
            server.folder.refresh(&server.plugins);
            Ok(())
        });
        let (started_at, started) = (Moment::now(), Instant::now());
        self.repeat(self.retention.age.clamp(TICK, RETENTION_PAUSE), move |server| {
            // A clock that leaps years ahead must not cost the history.
            server.retention.apply(&server.history, Moment::now().min(started_at.plus(started.elapsed())))
        });
        let mut courier = Courier::new();
        self.repeat(TICK / 2, move |server| courier.deliver(&server.history, &server.folder.contents()));
        let server = self.clone();
        thread::spawn(move || server.schedule())
    }

    fn repeat(self: &Arc<Self>, pause: Duration, mut chore: impl FnMut(&Self) -> Result<()> + Send + 'static) {
        let server = self.clone();
        thread::spawn(move || {
            while !server.is_stopping() {
                let started = Instant::now();
                chore(&server).unwrap_or_else(|error| log::error!("{error}"));
                // So that a huge folder or history cannot keep a core busy.
                thread::sleep(pause.max((started.elapsed() * 10).min(TICK * 10)));
            }
        });
    }

    fn schedule(&self) {
        let mut survivors = self.launcher.survivors();
        thread::scope(|scope| {
            while !self.is_stopping() {
                survivors.retain(process::Survivor::is_alive);
                let held: Vec<_> = survivors.iter().map(|survivor| survivor.run).collect();
                let tick = self.scheduler.lock().tick(&self.history, &self.folder.contents(), &held, Moment::now());
                let mut pause = TICK;
                match tick {
                    Ok(tick) => {
                        *self.last_good_tick.lock() = Instant::now();
                        pause = tick.next_at.map_or(TICK, |next| next.since(Moment::now()).min(TICK));
                        for start in tick.starts {
                            scope.spawn(|| process::supervise(self, start));
                        }
                    }
                    Err(error) => log::error!("{error}"),
                }
                let _ = self.alarm.1.recv_timeout(pause);
            }
        });
    }

    /// Has the scheduler look at the queue now.
    pub fn wake(&self) {
        let _ = self.alarm.0.try_send(());
    }

    pub fn stop(&self) {
        self.is_stopping.store(true, Ordering::Relaxed);
        self.wake();
    }

    pub fn is_stopping(&self) -> bool {
        self.is_stopping.load(Ordering::Relaxed)
    }

    pub fn is_well(&self) -> bool {
        !self.is_stopping() && self.last_good_tick.lock().elapsed() < LONGEST_STALL
    }
}
