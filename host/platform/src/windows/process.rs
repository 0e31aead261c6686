//! This process: its streams, limits, memory and arguments.

use std::fs::File;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::time::{Duration, Instant};
use std::{io, ptr, thread};

use windows_sys::Win32::Foundation::WAIT_TIMEOUT;
use windows_sys::Win32::Storage::FileSystem::{FILE_TYPE_CHAR, FILE_TYPE_PIPE, GetFileType};
use windows_sys::Win32::System::Console::{STD_OUTPUT_HANDLE, SetStdHandle};
use windows_sys::Win32::System::Diagnostics::Debug::{SEM_FAILCRITICALERRORS, SetErrorMode};
use windows_sys::Win32::System::Environment::GetCommandLineW;
use windows_sys::Win32::System::Pipes::PeekNamedPipe;
use windows_sys::Win32::System::ProcessStatus::{GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess, WaitForSingleObject};

use crate::FindSecrets;

pub fn duplicate(stream: impl AsHandle) -> io::Result<File> {
    stream.as_handle().try_clone_to_owned().map(File::from)
}

pub fn take_stdout() -> io::Result<File> {
    let stdout = duplicate(io::stdout())?;
    // SAFETY: nothing owns the standard handles. The C runtime keeps its own table of them, which C plug-ins print by.
    unsafe {
        libc::dup2(2, 1);
        super::checked(SetStdHandle(STD_OUTPUT_HANDLE, io::stderr().as_raw_handle()))?;
    }
    Ok(stdout)
}

pub fn is_readable_within(file: &File, time: Duration) -> bool {
    let (handle, started) = (file.as_raw_handle(), Instant::now());
    // SAFETY: the handle is open.
    match unsafe { GetFileType(handle) } {
        // An anonymous pipe cannot be waited for.
        FILE_TYPE_PIPE => loop {
            let (mut waiting, unused) = (0, ptr::null_mut());
            // SAFETY: the handle is open, and only the count is asked for.
            let is_open = unsafe { PeekNamedPipe(handle, ptr::null_mut(), 0, unused, &raw mut waiting, unused) } != 0;
            let is_readable = waiting > 0 || !is_open;
            if is_readable || started.elapsed() >= time {
                return is_readable;
            }
            thread::sleep(Duration::from_millis(1));
        },
        // SAFETY: the handle is open.
        FILE_TYPE_CHAR => (unsafe { WaitForSingleObject(handle, time.as_millis() as u32) }) != WAIT_TIMEOUT,
        _ => true,
    }
}

pub fn exit_at_once(status: i32) -> ! {
    // SAFETY: neither call has requirements; a null stream means all.
    unsafe {
        libc::fflush(ptr::null_mut());
        TerminateProcess(GetCurrentProcess(), status as u32);
    }
    std::process::exit(status)
}

pub fn prepare_for_plugins() {
    // SAFETY: the call takes only a number. It keeps a damaged library from opening a dialogue that nobody would close.
    unsafe { SetErrorMode(SEM_FAILCRITICALERRORS) };
}

pub fn prepare_to_serve() {}

pub fn resident_memory() -> [u64; 2] {
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    // SAFETY: the structure has the given size.
    unsafe { GetProcessMemoryInfo(GetCurrentProcess(), &raw mut counters, size_of_val(&counters) as u32) };
    [counters.WorkingSetSize as u64, counters.PeakWorkingSetSize as u64]
}

pub fn with_thread_name<T>(read: impl FnOnce(&str) -> Option<T>) -> Option<T> {
    read(thread::current().name()?)
}

/// An argument that is quoted only in part, or holds a quotation mark, is not found in the line and stays as it is.
///
/// # Safety
/// The process must have no other thread.
pub unsafe fn hide_in_arguments(find: FindSecrets) {
    let arguments: Vec<Vec<u16>> = std::env::args_os().map(|argument| argument.encode_wide().collect()).collect();
    // SAFETY: the line is terminated and lives as long as the process. It is the writable copy that others read.
    let mut line = unsafe {
        let start = GetCommandLineW().cast_mut();
        std::slice::from_raw_parts_mut(start, libc::wcslen(start))
    };
    for (position, argument) in arguments.iter().enumerate().filter(|(_, argument)| !argument.is_empty()) {
        let Some(at) = line.windows(argument.len()).position(|part| part == argument) else { continue };
        let (found, rest) = line[at..].split_at_mut(argument.len());
        if position > 0 {
            crate::overwrite_secrets(found, find);
        }
        line = rest;
    }
}
