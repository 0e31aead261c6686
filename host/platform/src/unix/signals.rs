//! Interruptions and crashes.

use std::io;
use std::sync::OnceLock;

use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGINT, SIGSEGV, SIGTERM, SIGTRAP, c_int};
use signal_hook::iterator::Signals;

use crate::Interruption;

static LAST_WORDS: OnceLock<fn()> = OnceLock::new();

/// From now on, interruptions arrive here instead of ending the process. The iterator waits for each.
pub fn interruptions() -> io::Result<impl Iterator<Item = Interruption> + Send> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    Ok(std::iter::from_fn(move || signals.forever().find_map(Interruption::from_number)))
}

/// Has the same effect as an interruption from outside.
pub fn interrupt_self(interruption: Interruption) {
    let _ = signal_hook::low_level::raise(interruption as c_int);
}

/// What the user knows it as.
pub fn name(interruption: Interruption) -> &'static str {
    match interruption {
        Interruption::Interrupt => "SIGINT",
        Interruption::Terminate => "SIGTERM",
    }
}

/// Calls `last_words` on the thread that crashes or calls `exit`, before the process ends.
///
/// # Safety
/// `last_words` must neither allocate nor lock.
pub unsafe fn on_sudden_end(last_words: fn()) {
    extern "C" fn on_exit() {
        LAST_WORDS.get().inspect(|last_words| last_words());
    }
    extern "C" fn on_crash(signal: c_int) {
        on_exit();
        // SAFETY: `raise` is safe in a signal handler; the handler has been reset, so this ends the process.
        unsafe { libc::raise(signal) };
    }

    LAST_WORDS.get_or_init(|| last_words);
    // SAFETY: a zeroed `sigaction` is valid, and the caller vouches for what the handlers call.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_crash as *const () as usize;
        action.sa_flags = libc::SA_ONSTACK | libc::SA_RESETHAND;
        for signal in [SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP] {
            libc::sigaction(signal, &raw const action, std::ptr::null_mut());
        }
        libc::atexit(on_exit);
    }
}
