//! Claude Code.

mod mods;
mod protocol;
mod settings;
mod transcript;

pub struct ClaudeCode;
