//! Stands in for the Linux namespaces on other systems, where nothing is started.
#![allow(unsafe_code)]

use std::io;
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};

pub fn confine(command: &mut Command, _etc: &Path) {
    // SAFETY: the closure only returns an error code.
    unsafe { command.pre_exec(|| Err(io::Error::from_raw_os_error(libc::ENOSYS))) };
}

pub fn spawn_with_listener(_command: Command) -> io::Result<(Child, TcpListener)> {
    Err(io::ErrorKind::Unsupported.into())
}
