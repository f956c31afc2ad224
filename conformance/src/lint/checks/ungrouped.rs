use hookwright_schemas::Host;

use super::{loss, whole_file_lost};
use crate::agents;
use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::layout::Layout;

pub static CHECK: Check = Check {
    id: "config/ungrouped-handler",
    level: Level::Must,
    summary: "Handlers stand in the `hooks` list of a group",
    why: "An event lists groups, and each group lists handlers under `hooks`. Only Copilot CLI \
        accepts a handler straight under its event.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"PreToolUse": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
    },
};

pub fn check(layout: &Layout) -> Vec<Finding> {
    let (document, host) = (layout.document, layout.document.host);
    let handlers = layout.handlers.iter().filter(|handler| handler.lacks_group());
    let pointers: Vec<_> = handlers.map(|handler| handler.pointer.as_str()).collect();
    let Some(first) =
        pointers.iter().map(|pointer| document.locate(pointer)).min_by_key(|at| at.line)
    else {
        return Vec::new();
    };
    let voids = !agents::of(host).config.takes_ungrouped_for_empty
        && pointers.iter().any(|pointer| layout.lost_with(pointer).is_empty());
    let effect = if voids { whole_file_lost(document) } else { loss(host, "each such handler") };
    let message =
        format!("A handler stands straight under its event ({} in this file).", pointers.len());
    let fix = r#"Wrap each one in a group: {"matcher": ..., "hooks": [HANDLER]}."#;
    vec![Finding::new(&CHECK, host, message, effect, fix).at(first)]
}
