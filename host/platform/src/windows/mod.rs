//! Windows.

mod access;
pub mod children;
pub mod family;
pub mod files;
pub mod libraries;
pub mod locks;
pub mod process;
pub mod signals;

/// The outcome of a call that sets the last error and gives `FALSE`.
fn checked(succeeded: windows_sys::core::BOOL) -> std::io::Result<()> {
    if succeeded == 0 { Err(std::io::Error::last_os_error()) } else { Ok(()) }
}
