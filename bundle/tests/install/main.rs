//! `install`, `uninstall`, `manifest` and `doctor`.
#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod doctor;
mod editing;
mod entries;
mod machine;
mod real_agents;
mod real_features;
mod real_releases;
mod scopes;
#[path = "../support/mod.rs"]
mod support;
mod versions;
