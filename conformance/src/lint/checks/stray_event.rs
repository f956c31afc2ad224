use hookwright_schemas::Host;

use super::{loss, nearest, whole_file_lost};
use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::document::child;
use crate::lint::layout::Layout;

pub static CHECK: Check = Check {
    id: "config/stray-event",
    level: Level::Must,
    summary: "Events stand under the top-level `hooks` key",
    why: "Every agent looks for events under `hooks`, in a hooks file as in a settings file.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
    },
};

pub fn check(layout: &Layout) -> Vec<Finding> {
    let (document, host) = (layout.document, layout.document.host);
    let events = layout.stray_events();
    let Some(first) = events.first() else { return Vec::from_iter(misspelt(layout)) };
    let effect = if layout.is_voided_by_stray_event() {
        whole_file_lost(document)
    } else {
        loss(host, "every event there")
    };
    let message = format!("The top level of the file holds {}.", events.join(", "));
    let fix = format!(r#"Move the events under "hooks": {{"hooks": {{"{first}": [...]}}}}."#);
    vec![Finding::new(&CHECK, host, message, effect, fix).at(document.locate(&format!("/{first}")))]
}

/// Events under a key such as `Hooks` or `hook`.
fn misspelt(layout: &Layout) -> Option<Finding> {
    let (document, host) = (layout.document, layout.document.host);
    let (key, _) = document.value.as_object()?.iter().find(|(key, value)| {
        *key != "hooks"
            && nearest(key, ["hooks"].into_iter()).is_some()
            && host.events().iter().any(|event| value.get(event.name).is_some())
    })?;
    let (message, effect) =
        (format!("The events stand under `{key}`."), loss(host, "every event there"));
    let finding = Finding::new(&CHECK, host, message, effect, "Rename it to `hooks`.");
    Some(finding.at(document.locate(&child("", key))))
}
