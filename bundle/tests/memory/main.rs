//! Memory, driven through the executable.
#![allow(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

#[path = "../support/mod.rs"]
mod support;

mod browse;
mod capture;
mod chat;
mod facts;
mod forget;
mod https;
mod import;
mod model;
mod postgres;
mod real_agents;
mod recall;
mod server;
mod store;
mod tiny_model;
mod upgrade;
