//! Holds the agent to two habits of the project: its own package manager, and its commit hooks.

use anyhow::Result;
use hookwright_agents::event::Moment;
use hookwright_agents::reply::{Reply, Verdict};
use hookwright_toolchain::{commit_hooks, package_manager};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Handler, InExplain, Phase};
use crate::hook::Hook;

pub const HANDLER: Handler = Handler {
    name: "conventions",
    about: "Refuses a package manager that is not the project's, and commits that skip its git hooks.",
    phase: Phase::Judge,
    in_explain: InExplain::Runs,
    moments: &[Moment::BeforeTool],
    enabled: |config| config.conventions.package_manager || config.conventions.commit_hooks,
    run,
    ..Handler::DEFAULTS
};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Conventions")]
pub struct Settings {
    /// Refuses to change dependencies with another package manager than the nearest lock file's.
    pub package_manager: bool,
    /// Refuses to skip git's hooks or switch them off, as by `--no-verify` or `HUSKY=0`.
    pub commit_hooks: bool,
}

#[expect(clippy::unnecessary_wraps, reason = "every handler has this signature")]
fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    let settings = &hook.config.conventions;
    if settings.package_manager
        && let Some(hint) = package_manager::misused(hook.effects(), &hook.project)
    {
        reply.object(Verdict::Deny, format!("{hint} (conventions.package_manager)"));
    }
    if settings.commit_hooks
        && let Some(how) = commit_hooks::skipped(hook.effects(), &hook.project)
    {
        let hint = "Leave them on, and fix what they report.";
        reply.object(
            Verdict::Deny,
            format!("{how} would skip this project's git hooks. {hint} (conventions.commit_hooks)"),
        );
    }
    Ok(())
}
