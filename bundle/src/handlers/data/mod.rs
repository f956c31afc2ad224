//! The data guard: keeps secrets from leaving, from being read unasked and from the model.

mod credentials;
mod outgoing;
mod overlap;
mod personal;
mod results;
mod rule;
mod write_back;
mod written;

use anyhow::Result;
use hookwright_agents::event::{Kind, Moment, ToolCall};
use hookwright_agents::reply::Reply;
use hookwright_secrets::{Found, UNSEARCHED};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Handler, InExplain, Phase};
use crate::config::{Glob, Pattern};
use crate::hook::Hook;
use rule::Rule;

pub const HANDLER: Handler = Handler {
    name: "data",
    about: "Stops secrets leaving in MCP and web calls, asks before credentials are read, and masks results.",
    phase: Phase::Judge,
    in_explain: InExplain::Runs,
    moments: &[Moment::BeforeTool, Moment::AfterTool],
    enabled: |config| config.data.enabled,
    run,
    ..Handler::DEFAULTS
};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Data")]
pub struct Settings {
    /// Whether the data guard runs. What Hookwright stores is scrubbed either way.
    pub enabled: bool,
    /// Whether secrets in tool results are masked.
    pub mask_results: bool,
    /// Credential files that may be read without a question.
    pub readable: Vec<Glob>,
    /// Tools that may be sent secrets, such as `"mcp__vault__*"`.
    pub trusted_tools: Vec<String>,
    /// Values that only look like secrets. They are neither stopped nor masked in results.
    pub not_secret: Vec<Pattern>,
    /// Stricter checks for some tools or files.
    pub tool: Vec<Rule>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            enabled: true,
            mask_results: true,
            readable: Vec::new(),
            trusted_tools: Vec::new(),
            not_secret: Vec::new(),
            tool: Vec::new(),
        }
    }
}

impl Settings {
    pub fn masks_results(&self) -> bool {
        self.enabled && self.mask_results
    }

    /// The secrets in a text, which is the value of `field` if it comes from structured data.
    fn secrets_in(&self, field: &str, text: &str, has_time: fn() -> bool) -> Vec<Found> {
        let mut found = hookwright_secrets::find_while(text, has_time);
        if found.is_empty() {
            found.extend(hookwright_secrets::in_field(field, text));
        }
        found.retain(|secret| {
            secret.kind == UNSEARCHED
                || !self.not_secret.iter().any(|known| known.is_match(&text[secret.range.clone()]))
        });
        found
    }

    /// The same, and what these rules find besides, in order.
    fn protected_in(
        &self,
        rules: &[&Rule],
        field: &str,
        text: &str,
        has_time: fn() -> bool,
    ) -> Vec<Found> {
        let mut found = self.secrets_in(field, text, has_time);
        found.extend(rules.iter().flat_map(|rule| rule.find(text)));
        found.sort_by_key(|found| found.range.start);
        found
    }
}

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    match &hook.event.kind {
        Kind::BeforeTool(call) => before(hook, call, reply)?,
        Kind::AfterTool(call, result) => {
            // Passages go first, since a mask inside one would keep it from being found.
            let masked = overlap::mask_reflected(hook, call, result, reply);
            let rest = masked.as_ref().ok().and_then(Option::as_ref).unwrap_or(result);
            results::mask(hook, call, rest, reply);
            masked?;
            reply.is_result_cleared = true;
        }
        _ => {}
    }
    Ok(())
}

fn before(hook: &Hook, call: &ToolCall, reply: &mut Reply) -> Result<()> {
    credentials::check_reads(hook, reply);
    write_back::check(hook, call, reply);
    written::mask(hook, call, reply);
    outgoing::check(hook, call, reply)
}
