//! Every handler, listed once. The manifest, `install`, `doctor` and the reference derive from the list.

pub mod actions;
pub mod allow;
pub mod carry_over;
pub mod checks;
pub mod commands;
pub mod context;
pub mod data;
pub mod gates;
pub mod inbox;
pub mod jobs;
pub mod journal;
pub mod labels;
pub mod links;
pub mod memory;
pub mod notes;
pub mod opening;
pub mod retention;
pub mod scopes;
pub mod undo;
pub mod writes;

use anyhow::Result;
use hookwright_agents::event::Moment;
use hookwright_agents::reply::Reply;
use hookwright_base::project::Project;

use crate::config::Config;
use crate::hook::Hook;

/// The order they run in, which is also their claim on the context budget.
pub const ALL: &[Handler] = &[
    commands::HANDLER,
    writes::HANDLER,
    data::HANDLER,
    scopes::SEALS,
    allow::HANDLER,
    undo::HANDLER,
    crate::workflow::TURN,
    labels::HANDLER,
    carry_over::HANDLER,
    scopes::HANDLER,
    actions::HANDLER,
    notes::HANDLER,
    links::HANDLER,
    context::HANDLER,
    checks::HANDLER,
    gates::HANDLER,
    memory::HANDLER,
    jobs::HANDLER,
    inbox::HANDLER,
    opening::HANDLER,
    retention::HANDLER,
    journal::HANDLER,
];

pub struct Handler {
    pub name: &'static str,
    /// One sentence, for the reference and `doctor`.
    pub about: &'static str,
    pub role: Role,
    /// Every moment it can use under any config, since the registered events never change.
    pub moments: &'static [Moment],
    pub enabled: fn(&Config) -> bool,
    pub run: fn(&Hook, &mut Reply) -> Result<()>,
    /// What `doctor` should say beyond the journal's record of the handler.
    pub diagnose: Option<Diagnose>,
}

/// Given the project, its config and the agents that have our hooks installed.
pub type Diagnose = fn(&Project, &Config, &[hookwright_schemas::Host]) -> Result<Vec<Diagnosis>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Its failure before a tool call is an `ask`. It runs in every scope that delivers the
    /// event, and no variable switches it off.
    Guard,
    /// It is skipped if it fails, and runs in one scope only.
    Aide,
}

#[derive(Debug)]
pub enum Diagnosis {
    /// Makes `doctor` exit 1.
    Broken(String),
    Note(String),
}
