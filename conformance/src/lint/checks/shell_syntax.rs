use hookwright_schemas::Host;

use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::hook::Subject;

pub static CHECK: Check = Check {
    id: "launch/shell-syntax",
    level: Level::Must,
    summary: "The command is valid shell",
    why: "A shell exits 2 on a syntax error. Agents read that as a deliberate block, so one \
        unclosed quote refuses every matching action.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR/hooks/guard.sh"}
]}]}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
    },
};

pub fn check(hook: &Subject) -> Option<Finding> {
    let error = hook.line.syntax_error.as_ref()?;
    let effect = format!(
        "The shell exits 2, which {} takes for a block wherever a hook can block.",
        hook.agent()
    );
    let message = format!("The command is not valid shell: {error}.");
    Some(hook.finding(&CHECK, message, effect, "Correct it, or move it into a script."))
}
