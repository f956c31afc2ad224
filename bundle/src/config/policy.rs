//! Settings that only the machine's policy file may hold.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Glob, OneOrMany};

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// Handlers that user config, project config and `HOOKWRIGHT_OFF` cannot loosen or switch off.
    pub lock: OneOrMany<Lockable>,
    /// Project folders whose config applies without `hookwright trust`.
    pub trust: OneOrMany<Glob>,
    /// What becomes of a call that a guard would ask about, on a machine with nobody to ask.
    pub unattended: Unattended,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Lockable {
    Commands,
    Writes,
    Data,
    Undo,
    Journal,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Unattended {
    /// The guard asks, and an agent with nobody to answer refuses the call.
    #[default]
    Refuse,
    /// The call passes if undo has saved everything it destroys.
    PassIfSaved,
}

impl Policy {
    pub fn locks(&self, section: &str) -> bool {
        self.lock.iter().any(|locked| <&str>::from(locked) == section)
    }
}
