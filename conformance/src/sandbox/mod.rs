//! Keeps a hook under test apart from the machine.

#[cfg(target_os = "linux")]
pub mod enter;
#[cfg_attr(not(target_os = "linux"), path = "no_namespace.rs")]
mod namespace;
mod view;

pub use namespace::Sandbox;
pub use view::{SCRATCH, View};
