use hookwright_schemas::Host;

use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::hook::Subject;

pub static CHECK: Check = Check {
    id: "text/echo-payload",
    level: Level::Should,
    summary: "The payload does not pass through `echo`",
    why: "Claude Code gives commands to `/bin/sh`, whose `echo` turns `\\n` into a line break on \
        Debian, Ubuntu and macOS. A payload with a multi-line command is then no longer JSON.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "input=$(cat); echo \"$input\" | \"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "input=$(cat); printf %s \"$input\" | \"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
    },
};

pub fn check(hook: &Subject) -> Option<Finding> {
    let mut echoes = hook.line.calls.iter().filter(|call| {
        hook.runs_in_sh() && !hook.entry.command.contains("bash -c") && call.is(&["echo"])
    });
    let word =
        echoes.find_map(|call| call.words.iter().find(|word| hook.line.holds_payload(word)))?;
    Some(hook.finding(
        &CHECK,
        format!("`echo {}` rewrites the backslashes in the payload.", word.source),
        "A payload that holds a line break or a backslash reaches the next program as broken JSON.",
        format!("Write printf %s {}.", word.source),
    ))
}
