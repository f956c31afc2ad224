//! Codex.

mod protocol;
mod settings;
mod transcript;

pub struct Codex;
