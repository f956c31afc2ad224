use hookwright_schemas::Host;

use super::{loss, whole_file_lost};
use crate::agents;
use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::layout::Layout;

pub static CHECK: Check = Check {
    id: "config/repeated-key",
    level: Level::Must,
    summary: "No key of the hook config stands twice in one object",
    why: "Pasting a second block for an event does not add to the first. Most agents keep only the \
        last, and Codex refuses the file.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}], "PreToolUse": []}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
    },
};

pub fn check(layout: &Layout) -> Vec<Finding> {
    let (document, host) = (layout.document, layout.document.host);
    let finding = |pointer: &String| {
        let effect = if agents::of(host).config.rejects_repeated_keys {
            whole_file_lost(document)
        } else {
            loss(host, "all but the last")
        };
        let message = format!("{pointer} is given more than once.");
        Finding::new(&CHECK, host, message, effect, "Merge them into one.")
            .at(document.locate(pointer))
    };
    document
        .repeated
        .iter()
        .filter(|pointer| pointer.split('/').nth(1) == Some("hooks"))
        .map(finding)
        .collect()
}
