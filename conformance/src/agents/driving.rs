//! How the real agent is found, started and spoken to without a terminal.

use anyhow::Result;

use crate::live::driver::Driver;
use crate::live::rig::Rig;
use crate::live::wire::Wire;
use crate::live::{Agent, Lab};

pub struct Driving {
    /// Where npm puts its executable, from `node_modules`, with `ARCH` for the processor.
    pub npm_path: &'static str,
    /// The end of the path of its npm launcher, and the executable behind that, with `ARCH` for the processor.
    pub native_build: Option<(&'static str, &'static str)>,
    /// Finds the version in what `--version` prints.
    pub version_pattern: &'static str,
    /// Its model API and tool names.
    pub wire: &'static dyn Wire,
    /// Writes its settings and starts a session.
    pub start: fn(&Rig) -> Result<Box<dyn Driver>>,
    /// Whether each prompt is a process of its own, with nobody to answer permission prompts.
    pub is_one_shot: bool,
    /// Whether, with nobody to ask, it gives up on the turn when a hook wants the person asked.
    pub ends_turn_on_ask: bool,
    /// The events that the program itself lists.
    pub declared_events: fn(&Agent, &Lab) -> Result<Vec<String>>,
}
