//! Where Claude Code keeps its hooks.

impl crate::host::settings::Settings for super::ClaudeCode {}
