//! Where Linux differs from macOS.

use std::ffi::c_char;
use std::fs::File;
use std::os::fd::AsRawFd;

pub const CACHE_IN_HOME: &str = ".cache";
pub const MOST_OPEN_FILES: libc::rlim_t = libc::RLIM_INFINITY;

/// The first argument, where the process list reads it.
pub fn argument_area() -> *mut c_char {
    unsafe extern "C" {
        static program_invocation_name: *mut c_char;
    }
    // SAFETY: the C library has set the pointer before `main`, and nothing changes it.
    unsafe { program_invocation_name }
}

/// The threads that this one starts inherit its name.
pub fn read_thread_name(name: &mut [u8; 16]) {
    // SAFETY: the kernel writes at most 16 bytes.
    unsafe { libc::prctl(libc::PR_GET_NAME, name.as_mut_ptr()) };
}

pub fn resident_memory() -> [u64; 2] {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    ["VmRSS:", "VmHWM:"].map(|key| {
        let kibibytes = status.lines().find_map(|line| line.strip_prefix(key)?.split_whitespace().next()?.parse().ok());
        kibibytes.unwrap_or(0u64) << 10
    })
}

pub fn start_writeback(file: &File, offset: u64, bytes: u64) {
    // SAFETY: the call takes only numbers.
    unsafe { libc::sync_file_range(file.as_raw_fd(), offset as i64, bytes as i64, libc::SYNC_FILE_RANGE_WRITE) };
}

/// Keeps freed batches for the next ones, instead of having the kernel fault them in again.
pub fn tune_allocator() {
    #[cfg(target_env = "gnu")]
    // SAFETY: the calls take only numbers.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 8 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 16 << 20);
    }
}

/// By default each thread has a heap of its own, which stays as large as its largest answer.
pub fn keep_allocator_lean() {
    #[cfg(target_env = "gnu")]
    // SAFETY: the calls take only numbers.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10);
    }
}
