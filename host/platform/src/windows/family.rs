//! A program of the user's with all that it starts, which must not outlive this process.

use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::process::{Child, Command};
use std::{io, ptr};

use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation, SetInformationJobObject,
    TerminateJobObject,
};

use super::checked;

/// A job object, which the system kills when its handle closes, so no watchdog is needed.
pub struct Family(OwnedHandle);

impl Family {
    pub fn start(_watchdog: Command, program: &mut Command) -> io::Result<(Self, Child)> {
        // SAFETY: both arguments may be null, and nothing else owns the new handle.
        let job = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(ptr::null(), ptr::null())) };
        let job = OwnedHandle::try_from(job).map_err(|_| io::Error::last_os_error())?;
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: the handle is open, and the structure has that class and size.
        checked(unsafe { SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size) })?;
        let mut child = super::children::one_at_a_time(|| program.spawn())?;
        // SAFETY: both handles are open.
        let assigned = checked(unsafe { AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle()) });
        if assigned.is_err() {
            child.kill()?;
        }
        Ok((Self(job), child))
    }

    /// Windows has no gentler way that every program heeds.
    pub fn ask_to_stop(&self) {
        self.kill();
    }

    pub fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
    }
}

pub fn keep_watch() {}
