//! The shell guard: stops a command that would lose work.

pub mod rules;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Handler, Role};
use crate::event::Moment;
use crate::hook::Hook;
use crate::reply::Reply;

pub const HANDLER: Handler = Handler {
    name: "commands",
    about: "Stops shell commands that would lose work, history, data or infrastructure.",
    role: Role::Guard,
    moments: &[Moment::BeforeTool],
    enabled: |config| config.commands.enabled,
    run,
    diagnose: Some(rules::diagnose),
};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Commands")]
pub struct Settings {
    /// Whether shell commands are checked.
    pub enabled: bool,
    /// Commands that always pass, word for word. A last word of `*` stands for any further words.
    pub allow: Vec<String>,
    /// More commands to stop.
    pub rule: Vec<rules::Rule>,
    /// Where a rule does not apply.
    pub exception: Vec<rules::Exception>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { enabled: true, allow: Vec::new(), rule: Vec::new(), exception: Vec::new() }
    }
}

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    for invocation in &hook.effects().invocations {
        if let Some((verdict, reason)) = rules::judge(invocation, hook.effects(), &hook.config.commands)? {
            reply.object(verdict, reason);
        }
    }
    Ok(())
}
