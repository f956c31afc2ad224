//! Every handler, listed once. The manifest, `install`, `doctor` and the reference derive from the list.

pub mod actions;
pub mod allow;
pub mod carry_over;
pub mod checks;
pub mod commands;
pub mod context;
pub mod conventions;
pub mod data;
pub mod gates;
pub mod hooks;
pub mod inbox;
pub mod jobs;
pub mod journal;
pub mod labels;
pub mod links;
pub mod memory;
pub mod notes;
pub mod opening;
pub mod refusals;
pub mod requests;
pub mod retention;
pub mod scopes;
pub mod seals;
pub mod turn;
pub mod undo;
pub mod writes;

use std::path::PathBuf;

use anyhow::Result;
use hookwright_agents::event::Moment;
use hookwright_agents::reply::Reply;
use hookwright_base::project::Project;

use crate::config::Config;
pub use crate::diagnosis::Diagnosis;
use crate::hook::Hook;

/// The order they run in. Within a phase, an earlier one has the first claim on the context budget.
pub const ALL: &[Handler] = &[
    data::HANDLER,
    // A script may rewrite the command, which the next guards then judge.
    hooks::BEFORE_CALLS,
    commands::HANDLER,
    writes::HANDLER,
    seals::HANDLER,
    conventions::HANDLER,
    refusals::HANDLER,
    allow::HANDLER,
    undo::HANDLER,
    requests::HANDLER,
    turn::HANDLER,
    labels::HANDLER,
    carry_over::HANDLER,
    scopes::HANDLER,
    actions::HANDLER,
    hooks::HANDLER,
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

const _: () = {
    let mut index = 1;
    while index < ALL.len() {
        assert!(ALL[index - 1].phase as u8 <= ALL[index].phase as u8, "ALL must go by phase");
        index += 1;
    }
};

pub struct Handler {
    pub name: &'static str,
    /// One sentence, for the reference and `doctor`.
    pub about: &'static str,
    pub phase: Phase,
    pub in_explain: InExplain,
    /// Every moment it can use under any config, since the registered events never change.
    pub moments: &'static [Moment],
    pub enabled: fn(&Config) -> bool,
    pub run: fn(&Hook, &mut Reply) -> Result<()>,
    /// What `doctor` should say beyond the journal's record of the handler.
    pub diagnose: Option<Diagnose>,
    /// Runs in its place in a launch where `HOOKWRIGHT_OFF` names it.
    pub when_off: Option<fn(&Hook) -> Result<()>>,
    /// Prepares the line that is logged if the call runs out of time or crashes.
    pub on_early_end: Option<EarlyRecord>,
}

impl Handler {
    /// What a handler has unless it says otherwise. Each one gives its name, sentence, moments and `run`.
    pub const DEFAULTS: Self = Self {
        name: "",
        about: "",
        phase: Phase::Act,
        in_explain: InExplain::Skipped,
        moments: &[],
        enabled: |_| true,
        run: |_, _| Ok(()),
        diagnose: None,
        when_off: None,
        on_early_end: None,
    };
}

/// Returns a log's path, and the line for it.
pub type EarlyRecord = fn(&Hook, &Reply) -> Result<(PathBuf, Vec<u8>)>;

/// Given the project, its config and the agents that have our hooks installed.
pub type Diagnose = fn(&Project, &Config, &[hookwright_schemas::Host]) -> Result<Vec<Diagnosis>>;

/// When a handler runs. Each phase rests on what the earlier ones have put in the reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Phase {
    /// Objects to a call, or masks what it returned.
    Judge,
    /// Lifts the objections that a person has overruled.
    Allow,
    /// Saves what a call may destroy, knowing whether it will run.
    Save,
    /// Notes the facts that later rules ask about.
    Observe,
    /// Runs rules, and adds context.
    Act,
    /// Moves the finished context to the event at which the agent can take it.
    Deliver,
    /// Tidies up, and records what all the others did.
    Record,
}

impl Phase {
    /// Whether its handlers are guards. A guard's failure before a tool call is an `ask`. It runs in
    /// every scope that delivers the event, and no variable switches it off.
    pub fn guards(self) -> bool {
        self <= Self::Save
    }
}

/// What a handler does under `explain`, which must change nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InExplain {
    Skipped,
    /// It runs at its own moments, and honours a dry run.
    Runs,
    /// It runs at any moment, to say why each of its rules fires or does not.
    ExplainsRules,
}
