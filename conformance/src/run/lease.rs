//! Holds up whoever opens a file for writing, so that two runs which only might overlap surely do.
#![allow(unsafe_code)]

use std::fs::File;
use std::path::Path;

/// Until the result is dropped, the file can be read, and opening it for writing waits.
#[cfg(target_os = "linux")]
pub fn hold(path: &Path) -> Option<File> {
    use std::os::fd::AsRawFd;

    /// The libc crate lacks this command of `fcntl`.
    const F_SETSIG: libc::c_int = 10;

    let file = File::open(path).ok()?;
    // SAFETY: these commands take a number and no pointer.
    let is_held = unsafe {
        // The holder is told of each waiting writer by a signal. The usual one would end the suite.
        libc::fcntl(file.as_raw_fd(), F_SETSIG, libc::SIGURG) == 0
            && libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, libc::F_RDLCK) == 0
    };
    is_held.then_some(file)
}

/// Only Linux has leases. Elsewhere two runs overlap by chance.
#[cfg(not(target_os = "linux"))]
pub fn hold(_path: &Path) -> Option<File> {
    None
}
