use hookwright_schemas::Host;

use super::loss;
use crate::agents;
use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::document::child;
use crate::lint::layout::Layout;
use crate::names::{counterpart, event_advice};

pub static CHECK: Check = Check {
    id: "host/unknown-event",
    level: Level::Must,
    summary: "The agent has the event",
    why: "Event names are case-sensitive and differ between agents. Hooks on a name that the agent \
        does not know never run, and most agents do not say so.",
    example: Example {
        host: Host::Codex,
        form: Form::Config,
        failing: r#"{"hooks": {"PostToolUseFailure": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$(git rev-parse --show-toplevel)\"/hooks/guard.sh"}
]}]}}"#,
        passing: r#"{"hooks": {"PostToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$(git rev-parse --show-toplevel)\"/hooks/guard.sh"}
]}]}}"#,
    },
};

pub fn check(layout: &Layout) -> Vec<Finding> {
    let (document, host) = (layout.document, layout.document.host);
    // Codex keeps its approvals beside the events, and Gemini CLI its list of disabled hooks.
    let holds_hooks = |list: &Vec<serde_json::Value>| list.iter().any(serde_json::Value::is_object);
    let members = document.value["hooks"].as_object().into_iter().flatten();
    let unknown = members.filter(|(name, value)| {
        host.event(name).is_none()
            && !agents::of(host).config.unrecorded_events.contains(&name.as_str())
            && (value.as_array().is_some_and(holds_hooks) || *name == "hooks")
    });
    let findings = unknown.map(|(name, _)| {
        let message = format!("{} has no event {name}.", host.title());
        let finding = Finding::new(
            &CHECK,
            host,
            message,
            loss(host, "every hook under it"),
            event_advice(&[host], name),
        );
        let pointer = child("/hooks", name);
        let mut events = host.events().iter();
        let meant =
            counterpart(host, name).or(events.find(|event| event.name.eq_ignore_ascii_case(name)));
        let edits = meant.map(|meant| document.rename(&pointer, meant.name)).unwrap_or_default();
        finding.on_event(name).at(document.locate(&pointer)).fixed_by(edits)
    });
    findings.collect()
}
