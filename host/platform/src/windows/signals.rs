//! Console events and unhandled exceptions.

use std::io;
use std::sync::mpsc::{self, Sender};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};
use windows_sys::Win32::System::Diagnostics::Debug::{
    EXCEPTION_EXECUTE_HANDLER, EXCEPTION_POINTERS, SetUnhandledExceptionFilter,
};
use windows_sys::core::BOOL;

use crate::Interruption;

static LISTENER: Mutex<Option<Sender<Interruption>>> = Mutex::new(None);
static LAST_WORDS: OnceLock<fn()> = OnceLock::new();

pub fn interruptions() -> io::Result<impl Iterator<Item = Interruption> + Send> {
    /// Windows calls it on a new thread.
    extern "system" fn on_event(event: u32) -> BOOL {
        let interruption = if event == CTRL_C_EVENT { Interruption::Interrupt } else { Interruption::Terminate };
        if let Some(listener) = &*LISTENER.lock().unwrap_or_else(PoisonError::into_inner) {
            let _ = listener.send(interruption);
        }
        // When the console closes, returning ends the process. Waiting leaves it the few seconds that Windows allows.
        if ![CTRL_C_EVENT, CTRL_BREAK_EVENT].contains(&event) {
            std::thread::sleep(Duration::from_secs(60));
        }
        true.into()
    }

    let (sender, receiver) = mpsc::channel();
    if LISTENER.lock().unwrap_or_else(PoisonError::into_inner).replace(sender).is_none() {
        // SAFETY: the handler is a function of this program, so it stays loaded.
        super::checked(unsafe { SetConsoleCtrlHandler(Some(on_event), true.into()) })?;
    }
    Ok(receiver.into_iter())
}

pub fn interrupt_self(interruption: Interruption) {
    match &*LISTENER.lock().unwrap_or_else(PoisonError::into_inner) {
        Some(listener) => drop(listener.send(interruption)),
        None => std::process::exit(interruption.exit_status().into()),
    }
}

pub fn name(interruption: Interruption) -> &'static str {
    match interruption {
        Interruption::Interrupt => "Ctrl+C",
        Interruption::Terminate => "Ctrl+Break, or the closing of the console",
    }
}

/// `abort` gives no notice, and nor does `exit` in a library that has a C runtime of its own.
///
/// # Safety
/// `last_words` must neither allocate nor lock.
pub unsafe fn on_sudden_end(last_words: fn()) {
    extern "C" fn on_exit() {
        LAST_WORDS.get().inspect(|last_words| last_words());
    }
    extern "system" fn on_crash(_: *const EXCEPTION_POINTERS) -> i32 {
        on_exit();
        // Ends the process with the exception's code.
        EXCEPTION_EXECUTE_HANDLER
    }

    LAST_WORDS.get_or_init(|| last_words);
    // SAFETY: the caller vouches for what the handlers call.
    unsafe {
        SetUnhandledExceptionFilter(Some(on_crash));
        libc::atexit(on_exit);
    }
}
