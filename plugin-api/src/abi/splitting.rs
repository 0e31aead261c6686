//! The splitting extension: a further table that never changes. `include/flowgate_splitting.h` states it for C, with
//! its settings and declarations.

use std::ffi::c_void;

use super::{Node, Status};

/// The name for which [`Plugin::get_extension`](super::Plugin::get_extension) gives a [`Splitting`].
pub const NAME: &str = "flowgate.splitting.1";

/// The steps of a task that runs in parts. Each is optional.
#[repr(C)]
pub struct Splitting {
    /// The size of this table in bytes.
    pub size: u32,
    /// Follows `plan` and `prune`. A reader declares `parts`; a writer makes the place in which attempts stage.
    pub split: Option<unsafe extern "C" fn(node: *const Node, instance: *mut c_void) -> Status>,
    /// Takes the place of `commit` in an attempt, and declares `token`.
    pub stage: Option<unsafe extern "C" fn(node: *const Node, instance: *mut c_void) -> Status>,
    /// Takes the place of `run` at publication, and reads the setting `/tokens`.
    pub publish: Option<unsafe extern "C" fn(node: *const Node, instance: *mut c_void) -> Status>,
    /// Follows `plan`. A writer removes all that the run has staged.
    pub discard: Option<unsafe extern "C" fn(node: *const Node, instance: *mut c_void) -> Status>,
}
