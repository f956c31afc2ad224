//! Where Codex keeps its hooks.

impl crate::host::settings::Settings for super::Codex {}
