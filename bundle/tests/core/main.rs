//! What every handler relies on: the protocols, config, state, journal and failure rules.
#![allow(clippy::unwrap_used, reason = "a test's helpers may panic")]

mod carry_over;
mod config;
mod faults;
mod isolated;
mod journal;
mod layers;
mod projects;
mod protocols;
mod real_agents;
#[path = "../support/mod.rs"]
mod support;
