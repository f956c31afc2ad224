use std::collections::HashMap;

use hookwright_schemas::Host;

use crate::agents;
use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::Hook;
use crate::verdict::Kind;

pub static CHECK: Check = Check {
    id: "config/registered-twice",
    level: Level::Should,
    summary: "No hook is registered twice for one event",
    why: "Codex and Copilot CLI run every entry that they find, so a hook that stands twice, in one \
          file or in two layers, takes its time and adds its context twice. The config is compared \
          with the project's other hook files and with your own. Claude Code and Gemini CLI run \
          equal entries once.",
    example: Example {
        host: Host::Codex,
        form: Form::Config,
        failing: r#"{"hooks": {"SessionStart": [{"hooks": [
  {"type": "command", "command": "echo 'Use pnpm.'"},
  {"type": "command", "command": "echo 'Use pnpm.'"}
]}]}}"#,
        passing: r#"{"hooks": {"SessionStart": [{"hooks": [
  {"type": "command", "command": "echo 'Use pnpm.'"}
]}]}}"#,
    },
};

/// `beside` are the hooks of the other layers.
pub fn check(own: &[Hook], beside: &[Hook]) -> Vec<Finding> {
    let mut first: HashMap<_, _> = beside.iter().map(|hook| (identity(hook), hook)).collect();
    let runs_each = |hook: &&Hook| {
        agents::of(hook.event.host).config.runs_duplicates && hook.entry.kind == Kind::Command
    };
    let repeats = own.iter().filter(runs_each).filter_map(|hook| {
        let earlier = *first.entry(identity(hook)).or_insert(hook);
        (!std::ptr::eq(earlier, hook)).then(|| finding(hook, earlier))
    });
    repeats.collect()
}

/// Everything that decides when the hook runs and what it does.
fn identity(hook: &Hook) -> impl Eq + std::hash::Hash {
    let entry = &hook.entry;
    let matcher = entry.matcher.as_deref().filter(|matcher| !["", "*", ".*"].contains(matcher));
    (hook.event, matcher, entry.label(), &entry.cwd, &entry.env)
}

fn finding(hook: &Hook, earlier: &Hook) -> Finding {
    let host = hook.event.host;
    let place = earlier.location.as_ref().map(ToString::to_string).unwrap_or_default();
    let message = format!("The same hook is registered at {place}.");
    let effect = format!("{} runs it twice on each {}.", host.title(), hook.event.name);
    let finding = Finding::new(&CHECK, host, message, effect, "Remove one of the two.");
    Finding {
        location: hook.location.clone(),
        handler: hook.location.clone(),
        ..finding.on_event(hook.event.name).of_hook(&hook.label)
    }
}
