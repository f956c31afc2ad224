use hookwright_schemas::Host;

use crate::agents;
use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::hook::Subject;

pub static CHECK: Check = Check {
    id: "launch/exec-form",
    level: Level::Must,
    summary: "A handler with `args` does not count on a shell",
    why: "With `args`, Claude Code starts the program itself. It fills in `${CLAUDE_PROJECT_DIR}`, \
        `${CLAUDE_PLUGIN_ROOT}` and `${CLAUDE_PLUGIN_DATA}`, written with braces. Other \
        variables, `~` and quotes stay as they are.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "$CLAUDE_PROJECT_DIR/hooks/guard.sh", "args": []}
]}]}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "${CLAUDE_PROJECT_DIR}/hooks/guard.sh", "args": []}
]}]}}"#,
    },
};

pub fn check(hook: &Subject) -> Option<Finding> {
    if hook.entry.args.is_none() || !agents::of(hook.host).launcher.has_exec_form {
        return None;
    }
    let script =
        hook.scripts().find(|script| script.word.source.starts_with(['$', '~', '"', '\'']))?;
    Some(hook.finding(
        &CHECK,
        format!(
            "`{}` is taken literally, since a handler with `args` has no shell.",
            script.word.source
        ),
        "The script is not found.",
        format!("Start the path with {}, without quotes.", hook.root_spelling().trim_matches('"')),
    ))
}
