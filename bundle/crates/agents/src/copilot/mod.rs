//! Copilot CLI.

mod protocol;
mod settings;
mod transcript;

pub struct Copilot;
