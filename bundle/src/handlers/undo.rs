//! The `undo` handler.

use super::{Handler, Role};

#[derive(Debug, Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {}

pub const HANDLER: Handler = Handler {
    name: "undo",
    about: "",
    role: Role::Guard,
    moments: &[],
    enabled: |_| false,
    run: |_, _| Ok(()),
    diagnose: None,
};

pub struct Saved {
    /// Everything that the call destroys is in the store.
    pub complete: bool,
}

/// Saves what the call destroys, once however often it is asked.
pub fn save(_hook: &crate::hook::Hook) -> anyhow::Result<Saved> {
    Ok(Saved { complete: false })
}
