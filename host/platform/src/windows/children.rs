//! Child processes: the pipes to them, and how they ended.

use std::io::{self, PipeReader, PipeWriter};
use std::os::windows::io::{AsRawHandle, FromRawHandle, RawHandle};
use std::process::{Child, Command, ExitStatus};
use std::sync::Mutex;

use windows_sys::Win32::Foundation::{
    HANDLE_FLAG_INHERIT, STATUS_ACCESS_VIOLATION, STATUS_COMMITMENT_LIMIT, STATUS_CONTROL_C_EXIT, STATUS_NO_MEMORY,
    STATUS_STACK_OVERFLOW, SetHandleInformation,
};

use super::checked;
use crate::Interruption;

pub const TEMP_VARIABLE: &str = "TMP";

pub fn spawn_connected(command: Command) -> io::Result<(Child, PipeReader, PipeWriter)> {
    one_at_a_time(|| spawn_with_pipes(command))
}

/// A child inherits every handle that is inheritable just then, also those meant for another.
pub(super) fn one_at_a_time<T>(spawn: impl FnOnce() -> T) -> T {
    static SPAWNING: Mutex<()> = Mutex::new(());
    let _turn = SPAWNING.lock();
    spawn()
}

fn spawn_with_pipes(mut command: Command) -> io::Result<(Child, PipeReader, PipeWriter)> {
    let ((from_parent, to_child), (from_child, to_parent)) = (io::pipe()?, io::pipe()?);
    for end in [from_parent.as_raw_handle(), to_parent.as_raw_handle()] {
        // SAFETY: the handle is open.
        checked(unsafe { SetHandleInformation(end, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) })?;
        // An inherited handle keeps its number.
        command.arg((end as usize).to_string());
    }
    Ok((command.spawn()?, from_child, to_child))
}

/// # Safety
/// The numbers must be those from [`spawn_connected`], and be used only once.
pub unsafe fn connect_to_parent(input: usize, output: usize) -> (PipeReader, PipeWriter) {
    let [input, output] = [input as RawHandle, output as RawHandle];
    // SAFETY: the caller vouches that both are open, and that nothing else owns them.
    unsafe {
        SetHandleInformation(input, HANDLE_FLAG_INHERIT, 0);
        SetHandleInformation(output, HANDLE_FLAG_INHERIT, 0);
        (PipeReader::from_raw_handle(input), PipeWriter::from_raw_handle(output))
    }
}

pub fn shield(command: &mut Command) {
    use std::os::windows::process::CommandExt;
    command.creation_flags(windows_sys::Win32::System::Threading::CREATE_NEW_PROCESS_GROUP);
}

pub fn describe_end(status: ExitStatus) -> String {
    match status.code().unwrap_or_default() {
        STATUS_ACCESS_VIOLATION => "crashed with an access violation".into(),
        STATUS_STACK_OVERFLOW => "crashed with a stack overflow".into(),
        // A process that an exception ends has the exception's code as its status.
        code if code < -1 => format!("crashed (exception {code:#010x})"),
        code => format!("ended the process with exit status {code}"),
    }
}

pub fn may_have_lacked_memory(status: ExitStatus) -> bool {
    matches!(status.code(), Some(STATUS_NO_MEMORY | STATUS_COMMITMENT_LIMIT))
}

pub fn ending_interruption(status: ExitStatus) -> Option<Interruption> {
    (status.code() == Some(STATUS_CONTROL_C_EXIT)).then_some(Interruption::Interrupt)
}
