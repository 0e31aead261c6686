//! A program of the user's with all that it starts, which must not outlive this process.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use super::signals;

/// A process group. Its leader is a watchdog, which kills it when the pipe from this process closes.
pub struct Family {
    watchdog: Child,
}

impl Family {
    /// `watchdog` must call [`keep_watch`].
    pub fn start(mut watchdog: Command, program: &mut Command) -> io::Result<(Self, Child)> {
        watchdog.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let family = Self { watchdog: watchdog.spawn()? };
        let child = program.process_group(family.watchdog.id() as i32).spawn()?;
        Ok((family, child))
    }

    pub fn ask_to_stop(&self) {
        self.signal(libc::SIGTERM);
    }

    pub fn kill(&self) {
        self.signal(libc::SIGKILL);
    }

    fn signal(&self, signal: libc::c_int) {
        // SAFETY: the call takes only numbers. The group is still ours, since its leader has not been waited for.
        unsafe { libc::killpg(self.watchdog.id() as i32, signal) };
    }
}

/// Whatever the program has left running is killed.
impl Drop for Family {
    fn drop(&mut self) {
        self.kill();
        let _ = self.watchdog.wait();
    }
}

/// The whole life of a watchdog.
pub fn keep_watch() {
    let _outlasting_a_request_to_stop = signals::interruptions();
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
    // SAFETY: the calls take only numbers.
    unsafe { libc::killpg(libc::getpid(), libc::SIGKILL) };
}
