//! Linux and macOS.

pub mod children;
pub mod family;
pub mod files;
pub mod libraries;
pub mod locks;
pub mod process;
pub mod signals;

#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(not(target_os = "macos"), path = "linux.rs")]
mod kernel;

/// The outcome of a call that sets `errno` and gives -1.
fn checked(status: libc::c_int) -> std::io::Result<()> {
    if status == -1 { Err(std::io::Error::last_os_error()) } else { Ok(()) }
}
