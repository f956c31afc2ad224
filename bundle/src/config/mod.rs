//! Settings, in layers. Each handler declares its own section.

mod intent;
mod layer;
mod load;
mod policy;
mod source;
pub mod trust;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use hookwright_base::values::{Glob, OneOrMany, Pattern, Period};
#[cfg(test)]
pub use layer::Layer;
pub use load::{Loaded, Problem};
pub use policy::{Policy, Unattended};
pub use source::read_file;

use crate::handlers::{
    actions, carry_over, checks, commands, context, conventions, data, gates, hooks, inbox, jobs,
    journal, labels, links, notes, refusals, scopes, writes,
};

pub const FILE_LIMIT: u64 = 1 << 20;

/// The keys that can only make a guard stricter, so they need neither trust nor the policy's leave.
const TIGHTENING: &[&str] = &["commands.rule", "writes.protect", "data.tool"];

/// The lists of rules. Each has a [`Switch`] under its name in the plural.
const RULE_KINDS: &[&str] =
    &["label", "scope", "context", "action", "gate", "check", "job", "refusal", "hook"];

/// Hookwright's settings.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The bytes of context that all handlers together may add at one event, up to 9000.
    pub context_budget: ContextBudget,
    /// The shell guard.
    pub commands: commands::Settings,
    /// The write guard.
    pub writes: writes::Settings,
    /// The data guard.
    pub data: data::Settings,
    /// The project's package manager and commit hooks.
    pub conventions: conventions::Settings,
    /// Copies of what a command destroys.
    pub undo: crate::services::checkpoints::Settings,
    /// The record of each session.
    pub journal: journal::Settings,
    /// What is restored after compaction.
    pub carry_over: carry_over::Settings,
    /// Recall of earlier sessions.
    pub memory: hookwright_memory::Settings,
    /// Tags on a prompt or session, for other rules to test.
    pub label: Vec<labels::Rule>,
    /// Named parts of the repository.
    pub scope: Vec<scopes::Rule>,
    /// Text for the model.
    pub context: Vec<context::Rule>,
    /// Things to do at once.
    pub action: Vec<actions::Rule>,
    /// What must hold before a turn or task ends.
    pub gate: Vec<gates::Rule>,
    /// Tool calls to refuse.
    pub refusal: Vec<refusals::Rule>,
    /// Scripts written for Claude Code, run in every agent.
    pub hook: Vec<hooks::Rule>,
    /// Health warnings.
    pub check: Vec<checks::Rule>,
    /// A folder of Markdown notes, kept sound.
    pub notes: notes::Settings,
    /// The graph between notes.
    pub links: links::Settings,
    /// Work for the background.
    pub job: Vec<jobs::Rule>,
    /// Things that await a person.
    pub inbox: inbox::Settings,
    /// Switches every `[[label]]` off.
    labels: Switch,
    /// Switches every `[[scope]]` off.
    scopes: Switch,
    /// Switches every `[[context]]` off.
    contexts: Switch,
    /// Switches every `[[action]]` off.
    actions: Switch,
    /// Switches every `[[gate]]` off.
    gates: Switch,
    /// Switches every `[[check]]` off.
    checks: Switch,
    /// Switches every `[[job]]` off.
    jobs: Switch,
    /// Switches every `[[refusal]]` off.
    refusals: Switch,
    /// Switches every `[[hook]]` off.
    hooks: Switch,
    /// Read from `/etc/hookwright/policy.toml` only.
    pub policy: Policy,
    /// A file that may ask for records to be kept longer is broken or awaits trust, so nothing is
    /// deleted for its age.
    #[serde(skip)]
    pub retention_in_doubt: bool,
}

impl Config {
    fn without_rules_switched_off(mut self) -> Self {
        self.label.retain(|_| self.labels.enabled);
        self.scope.retain(|_| self.scopes.enabled);
        self.context.retain(|_| self.contexts.enabled);
        self.action.retain(|_| self.actions.enabled);
        self.gate.retain(|_| self.gates.enabled);
        self.check.retain(|_| self.checks.enabled);
        self.job.retain(|_| self.jobs.enabled);
        self.refusal.retain(|_| self.refusals.enabled);
        self.hook.retain(|_| self.hooks.enabled);
        self
    }
}

/// The switch of a handler whose settings are a list of rules.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Switch {
    /// `false` switches off its rules in every layer. Where the policy has some, only the policy can.
    enabled: bool,
}

impl Default for Switch {
    fn default() -> Self {
        Self { enabled: true }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "usize")]
#[schemars(inline)]
pub struct ContextBudget(pub usize);

impl ContextBudget {
    /// Claude Code and Codex both move longer context into a file, at about 10,000.
    const MOST: usize = 9000;
}

impl Default for ContextBudget {
    fn default() -> Self {
        Self(8000)
    }
}

impl TryFrom<usize> for ContextBudget {
    type Error = String;

    fn try_from(bytes: usize) -> Result<Self, String> {
        if bytes > Self::MOST {
            return Err(format!(
                "agents cut long context, so the budget is at most {}",
                Self::MOST
            ));
        }
        Ok(Self(bytes))
    }
}
