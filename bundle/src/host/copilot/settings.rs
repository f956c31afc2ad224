//! Where Copilot CLI keeps its hooks.

impl crate::host::settings::Settings for super::Copilot {}
