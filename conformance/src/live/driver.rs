//! A running session of some agent.

use std::path::Path;
use std::process::ExitStatus;

use anyhow::{Result, bail};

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
    (rig.setup.agent.driving().start)(rig)
}
