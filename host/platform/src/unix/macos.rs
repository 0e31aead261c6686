//! Where macOS differs from Linux.

use std::ffi::c_char;
use std::fs::File;

pub const CACHE_IN_HOME: &str = "Library/Caches";
/// `OPEN_MAX`. The hard limit reads as unlimited, and asking for that is refused.
pub const MOST_OPEN_FILES: libc::rlim_t = 10_240;

pub fn argument_area() -> *mut c_char {
    // SAFETY: the loader has set up the list of arguments before `main`, and it has at least its final null.
    unsafe { **libc::_NSGetArgv() }
}

pub fn read_thread_name(name: &mut [u8; 16]) {
    // SAFETY: the call writes at most the given length.
    unsafe { libc::pthread_getname_np(libc::pthread_self(), name.as_mut_ptr().cast(), name.len()) };
}

pub fn resident_memory() -> [u64; 2] {
    // SAFETY: both structures are plain numbers, and each call is given the one that it fills.
    unsafe {
        let (mut task, mut usage): (libc::proc_taskinfo, libc::rusage) = std::mem::zeroed();
        let size = size_of_val(&task) as libc::c_int;
        libc::proc_pidinfo(libc::getpid(), libc::PROC_PIDTASKINFO, 0, (&raw mut task).cast(), size);
        libc::getrusage(libc::RUSAGE_SELF, &raw mut usage);
        // Here `ru_maxrss` is in bytes.
        [task.pti_resident_size, usage.ru_maxrss as u64]
    }
}

/// macOS has no such hint; the sync before the commit does all the writing.
pub fn start_writeback(_: &File, _: u64, _: u64) {}

/// Its allocator has no thresholds to set.
pub fn tune_allocator() {}

pub fn keep_allocator_lean() {}
