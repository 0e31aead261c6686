//! This process: its streams, limits, memory and arguments.

use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use super::kernel;
use crate::FindSecrets;

/// A standard stream as an unbuffered file.
pub fn duplicate(stream: impl AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

/// Returns the real standard output, and sends whatever else is printed to standard error.
pub fn take_stdout() -> io::Result<File> {
    let stdout = duplicate(io::stdout())?;
    // SAFETY: Rust opens both descriptors before `main`, and nothing owns them.
    super::checked(unsafe { libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO) })?;
    Ok(stdout)
}

/// Whether a read would give data, the end or an error without waiting any longer.
pub fn is_readable_within(file: &File, time: Duration) -> bool {
    let mut request = libc::pollfd { fd: file.as_raw_fd(), events: libc::POLLIN, revents: 0 };
    // SAFETY: the request is one valid structure.
    unsafe { libc::poll(&raw mut request, 1, time.as_millis() as i32) > 0 }
}

/// Ends the process without the exit handlers of its libraries, whose threads may still run.
pub fn exit_at_once(status: i32) -> ! {
    // SAFETY: neither call has requirements; a null stream means all.
    unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::_exit(status)
    }
}

/// Readies a child process to run plug-ins, before it has other threads.
pub fn prepare_for_plugins() {
    let mut files = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the calls take numbers, or a structure that lives throughout.
    unsafe {
        // A hang-up ends the parent, and then this process cleans up. A file size limit is then a plain write error.
        libc::signal(libc::SIGHUP, libc::SIG_IGN);
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        // Every staged file is held open for its lock.
        if libc::getrlimit(libc::RLIMIT_NOFILE, &raw mut files) == 0 {
            files.rlim_cur = files.rlim_cur.max(Ord::min(files.rlim_max, kernel::MOST_OPEN_FILES));
            libc::setrlimit(libc::RLIMIT_NOFILE, &raw const files);
        }
    }
    kernel::tune_allocator();
}

/// Readies a process that is mostly idle to give back the memory that it frees, before it has other threads.
pub fn prepare_to_serve() {
    kernel::keep_allocator_lean();
}

/// The resident bytes: now, and the most ever.
pub fn resident_memory() -> [u64; 2] {
    kernel::resident_memory()
}

/// Shows `read` the calling thread's name, of up to 15 bytes. It may be called while the thread is crashing.
///
/// Only on Linux does a thread that a plug-in starts inherit the name.
pub fn with_thread_name<T>(read: impl FnOnce(&str) -> Option<T>) -> Option<T> {
    let mut name = [0; 16];
    kernel::read_thread_name(&mut name);
    read(CStr::from_bytes_until_nul(&name).ok()?.to_str().ok()?)
}

/// Overwrites secrets in the arguments that the process list shows, which `std::env::args` then gives too.
///
/// # Safety
/// The process must have no other thread.
pub unsafe fn hide_in_arguments(find: FindSecrets) {
    let mut place = kernel::argument_area();
    for (position, argument) in std::env::args_os().enumerate() {
        // SAFETY: the kernel's area is writable, lives as long as the process, and holds one terminated string after
        // another. Exactly the bytes that were just compared are overwritten.
        unsafe {
            if place.is_null() || CStr::from_ptr(place).to_bytes() != argument.as_bytes() {
                break;
            }
            if position > 0 {
                crate::overwrite_secrets(std::slice::from_raw_parts_mut(place.cast::<u8>(), argument.len()), find);
            }
            place = place.add(argument.len() + 1);
        }
    }
}
