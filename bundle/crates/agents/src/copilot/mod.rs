//! Copilot CLI.

mod protocol;
mod settings;
mod transcript;

pub use protocol::sent;

pub struct Copilot;
