//! How each agent is configured, started and spoken to without a terminal.

mod claude_code;
mod codex;
mod one_shot;

use std::path::Path;
use std::process::ExitStatus;

use anyhow::{Result, bail};
use hookwright_schemas::Host;

use super::rig::Rig;

pub trait Driver {
    /// Returns when the turn has ended.
    fn prompt(&mut self, rig: &Rig, text: &str) -> Result<()>;
    fn compact(&mut self, rig: &Rig) -> Result<()>;
    fn clear(&mut self, rig: &Rig) -> Result<()>;
    fn add_directory(&mut self, _path: &Path) -> Result<()> {
        bail!("a folder cannot be added to this agent's running session")
    }
    fn finish(self: Box<Self>) -> Result<ExitStatus>;
}

pub fn start(rig: &Rig) -> Result<Box<dyn Driver>> {
    Ok(match rig.setup.agent.host() {
        Host::ClaudeCode => Box::new(claude_code::start(rig)?),
        Host::Codex => Box::new(codex::start(rig)?),
        Host::Gemini => Box::new(one_shot::gemini(rig)?),
        Host::Copilot => Box::new(one_shot::copilot(rig)?),
    })
}
