//! The `gates` handler.

use super::{Handler, Role};

#[derive(Debug, Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {}

pub const HANDLER: Handler = Handler {
    name: "gates",
    about: "",
    role: Role::Aide,
    moments: &[],
    enabled: |_| false,
    run: |_, _| Ok(()),
    diagnose: None,
};
