use hookwright_schemas::Host;

use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::hook::Subject;

pub static CHECK: Check = Check {
    id: "input/unset-variable",
    level: Level::Must,
    summary: "The command reads the event from standard input",
    why: "No agent puts the tool's input, its result or the prompt in the environment. \
        `$TOOL_INPUT`, `$CLAUDE_TOOL_NAME`, `$CLAUDE_FILE_PATHS`, `$PROMPT` and the like are \
        always empty.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh \"$CLAUDE_TOOL_INPUT\""}
]}]}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
    },
};

const PREFIXES: &[&str] = &[
    "TOOL_INPUT",
    "TOOL_OUTPUT",
    "TOOL_RESULT",
    "TOOL_RESPONSE",
    "CLAUDE_TOOL_",
    "CLAUDE_FILE_PATH",
];
const NAMES: &[&str] =
    &["TOOL_NAME", "PROMPT", "USER_PROMPT", "CLAUDE_PROMPT", "CLAUDE_USER_PROMPT"];

/// Whether write-ups give this name to a variable that holds a part of the event.
pub fn is_invented(name: &str) -> bool {
    NAMES.contains(&name) || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

pub fn check(hook: &Subject) -> Option<Finding> {
    // With a default, as in `${TOOL_INPUT:-$(cat)}`, the command has another source.
    let uses = hook.entry.command.split('$').skip(1).filter_map(|rest| {
        let rest = rest.trim_start_matches('{');
        let end = rest
            .find(|next: char| !next.is_ascii_alphanumeric() && next != '_')
            .unwrap_or(rest.len());
        (!rest[end..].starts_with(":-") || rest[end..].starts_with(":-}")).then_some(&rest[..end])
    });
    let name = uses.into_iter().find(|name| is_invented(name) && hook.is_unset(name))?;
    Some(hook.finding(
        &CHECK,
        format!("The command reads ${name}, which {} never sets.", hook.agent()),
        "The value is always empty, so the hook never sees what it is meant to act on.",
        "Read the JSON payload from standard input, for example with `jq`.",
    ))
}
