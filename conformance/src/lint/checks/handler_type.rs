use hookwright_schemas::Host;

use super::loss;
use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::hook::Subject;
use crate::verdict;

pub static CHECK: Check = Check {
    id: "host/handler-type",
    level: Level::Must,
    summary: "The agent runs this type of handler on this event",
    why: "Codex loads `prompt` and `agent` handlers but skips them. Claude Code runs neither those \
        nor `http` handlers at the start of a session.",
    example: Example {
        host: Host::Codex,
        form: Form::Config,
        failing: r#"{"hooks": {"Stop": [{"hooks": [
  {"type": "prompt", "prompt": "Is the work done?"}
]}]}}"#,
        passing: r#"{"hooks": {"Stop": [{"hooks": [
  {"type": "command", "command": "\"$(git rev-parse --show-toplevel)\"/hooks/guard.sh"}
]}]}}"#,
    },
};

pub fn check(hook: &Subject) -> Option<Finding> {
    let (event, kind) = (hook.event.name, hook.entry.kind);
    // A type that the config schema refuses is already reported.
    let is_known_type = hook.handler.known.iter().any(|key| ["url", "prompt"].contains(key));
    (is_known_type && !verdict::runs_kind(hook.host, event, kind)).then(|| {
        let message = format!("{} does not run `{kind}` handlers on {event}.", hook.agent());
        hook.finding(&CHECK, message, loss(hook.host, "this handler"), "Use a `command` handler.")
    })
}
