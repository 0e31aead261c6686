//! Time spent waiting, with a wait that is still going on, so that a live report does not take it for work.

use std::time::{Duration, Instant};

/// Runs while at least one thread waits.
#[derive(Default)]
pub(in crate::run) struct Stopwatch {
    earlier: Duration,
    since: Option<Instant>,
    waiters: usize,
}

impl Stopwatch {
    pub fn start(&mut self) {
        self.waiters += 1;
        self.since.get_or_insert_with(Instant::now);
    }

    pub fn stop(&mut self) {
        self.waiters -= 1;
        if self.waiters == 0 {
            (self.earlier, self.since) = (self.elapsed(), None);
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.earlier + self.since.map(|since| since.elapsed()).unwrap_or_default()
    }
}
