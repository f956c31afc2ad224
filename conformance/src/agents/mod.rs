//! All that is particular to an agent, in one folder each.
//!
//! An agent is a [`Profile`]: six tables, each filled in by one file of its folder. The files beside this one
//! say what the tables mean. To add an agent, copy the folder of the most similar one and add a line to [`of`].
#![allow(
    clippy::wildcard_imports,
    clippy::enum_glob_use,
    reason = "the tables read best with bare names"
)]

mod claude_code;
mod codex;
pub mod config;
mod copilot;
pub mod driving;
mod gemini;
pub mod grok;
pub mod launcher;
pub mod manifest;
pub mod matchers;
mod opencode;
pub mod payloads;
mod qwen;

use hookwright_schemas::Host;

use crate::verdict::rules::Protocol;

pub struct Profile {
    /// What it does with a hook's answer.
    pub answers: &'static Protocol,
    /// How it starts a hook, and how long it waits.
    pub launcher: &'static launcher::Launcher,
    /// Which hooks it runs for a payload.
    pub matchers: &'static matchers::Matchers,
    /// Where it keeps hooks, and how it loads them.
    pub config: &'static config::Config,
    /// How it spells tool calls and transcripts.
    pub payloads: &'static payloads::Payloads,
    /// How the real program is run against a scripted model.
    pub driving: &'static driving::Driving,
}

pub fn of(host: Host) -> &'static Profile {
    match host {
        Host::ClaudeCode => &claude_code::PROFILE,
        Host::Codex => &codex::PROFILE,
        Host::Gemini => &gemini::PROFILE,
        Host::Copilot => &copilot::PROFILE,
        Host::OpenCode => &opencode::PROFILE,
        Host::Qwen => &qwen::PROFILE,
    }
}

/// Every agent, in the order that reports list them.
pub fn all() -> impl Iterator<Item = (Host, &'static Profile)> {
    Host::ALL.iter().map(|&host| (host, of(host)))
}
