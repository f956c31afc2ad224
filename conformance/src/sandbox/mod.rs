//! Keeps a hook under test apart from the machine, by the strongest means that the system has.

#[cfg(target_os = "linux")]
pub mod enter;
#[cfg(target_os = "linux")]
mod landlock;
#[cfg(target_os = "linux")]
mod namespace;
mod processes;
mod seatbelt;
mod unconfined;
mod view;

use std::io;
use std::path::Path;
use std::process::Command;

use rustix::process::Pid;
use serde::Serialize;

pub use processes::Process;
pub use unconfined::Unconfined;
pub use view::{Layer, SCRATCH, View};

/// A way to confine a hook.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Method {
    Namespaces,
    Landlock,
    SandboxExec,
}

impl Method {
    /// Those that this kind of system may have, the strongest first.
    pub(crate) const USUAL: &[Method] = if cfg!(target_os = "linux") {
        &[Method::Namespaces, Method::Landlock]
    } else {
        &[Method::SandboxExec]
    };

    pub(crate) fn build(self, view: &View) -> io::Result<Box<dyn Sandbox>> {
        match self {
            #[cfg(target_os = "linux")]
            Method::Namespaces => Ok(Box::new(namespace::Namespaced::build(view)?)),
            #[cfg(target_os = "linux")]
            Method::Landlock => Ok(Box::new(landlock::Landlocked::build(view)?)),
            #[cfg(not(target_os = "linux"))]
            Method::Namespaces | Method::Landlock => Err(io::Error::other("it needs Linux")),
            Method::SandboxExec => Ok(Box::new(seatbelt::Seatbelt::build(view)?)),
        }
    }
}

/// The surroundings of one run at a time. A `leader` is the process that was started from its command.
pub trait Sandbox: Send {
    /// A command that starts inside, in the folder `cwd`, in a session of its own and so with no terminal.
    fn command(&self, program: &str, cwd: &Path) -> io::Result<Command>;

    /// What is still running inside.
    fn processes(&self, leader: Pid) -> Vec<Process>;

    /// Ends all of it.
    fn sweep(&mut self, leader: Pid) -> io::Result<()>;

    /// How many packets and connections have found no way out, where that can be known.
    fn failed_connections(&self) -> u64 {
        0
    }
}
