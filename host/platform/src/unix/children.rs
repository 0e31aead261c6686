//! Child processes: the pipes to them, and how they ended.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};

use super::checked;
use crate::Interruption;

/// The environment variable that names the folder for temporary files.
pub const TEMP_VARIABLE: &str = "TMPDIR";

/// Starts a child with a pipe each way, beside its standard streams. It gets two more arguments, which are the
/// numbers for [`connect_to_parent`].
pub fn spawn_connected(mut command: Command) -> io::Result<(Child, PipeReader, PipeWriter)> {
    let ((from_parent, to_child), (from_child, to_parent)) = (io::pipe()?, io::pipe()?);
    let ends = [from_parent.as_raw_fd(), to_parent.as_raw_fd()];
    command.args(ends.map(|end| end.to_string()));
    // SAFETY: `fcntl` may be called between fork and exec.
    unsafe { command.pre_exec(move || ends.iter().try_for_each(|&end| checked(libc::fcntl(end, libc::F_SETFD, 0)))) };
    Ok((command.spawn()?, from_child, to_child))
}

/// The child's ends of the pipes. Programs that it starts do not inherit them.
///
/// # Safety
/// The numbers must be those from [`spawn_connected`], and be used only once.
pub unsafe fn connect_to_parent(input: usize, output: usize) -> (PipeReader, PipeWriter) {
    let [input, output] = [input as RawFd, output as RawFd];
    // SAFETY: the caller vouches that both are open, and that nothing else owns them.
    unsafe {
        libc::fcntl(input, libc::F_SETFD, libc::FD_CLOEXEC);
        libc::fcntl(output, libc::F_SETFD, libc::FD_CLOEXEC);
        (PipeReader::from_raw_fd(input), PipeWriter::from_raw_fd(output))
    }
}

/// Keeps the terminal's interruptions from a child that is yet to start.
pub fn shield(command: &mut Command) {
    command.process_group(0);
}

/// Completes "it ...".
pub fn describe_end(status: ExitStatus) -> String {
    let name = |signal| signal_hook::low_level::signal_name(signal).map_or(format!("signal {signal}"), Into::into);
    match status.signal() {
        Some(libc::SIGKILL) => "was killed (SIGKILL)".into(),
        Some(libc::SIGSEGV) => "crashed with a segmentation fault (SIGSEGV)".into(),
        Some(signal) => format!("crashed ({})", name(signal)),
        None => format!("ended the process with exit status {}", status.code().unwrap_or_default()),
    }
}

/// Whether it ended as a process does when the machine has run out of memory.
pub fn may_have_lacked_memory(status: ExitStatus) -> bool {
    status.signal() == Some(libc::SIGKILL)
}

/// The interruption that ended it before it could listen for one.
pub fn ending_interruption(status: ExitStatus) -> Option<Interruption> {
    Interruption::from_number(status.signal()?)
}
