use hookwright_schemas::Host;

use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::hook::Subject;
use crate::shell::Call;

pub static CHECK: Check = Check {
    id: "slow/package-runner",
    level: Level::Should,
    summary: "A hook does not start through a package runner on every tool call",
    why: "`npx` and its kin look the package up before they start it, and with `@latest` they ask \
        the registry each time. The agent waits for that on every matching call.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "npx guard@latest"}
]}]}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
    },
};

pub fn check(hook: &Subject) -> Option<Finding> {
    if hook.entry.in_background() {
        return None;
    }
    let is_paid_each_time = |call: &&Call| {
        let is_runner = call.is(&["npx", "bunx", "pnpx", "uvx"])
            || call.words.get(1).is_some_and(|word| word.source == "dlx");
        let is_frequent = hook.event.is_tool_event() || call.source().contains("@latest");
        is_runner
            && is_frequent
            && !(call.flow.conditional || call.flow.fallback || call.flow.background)
    };
    let call = hook.line.calls.iter().find(is_paid_each_time)?;
    Some(hook.finding(
        &CHECK,
        format!("`{}` looks its package up on every run.", call.program()),
        format!("{} waits for that each time {} fires.", hook.agent(), hook.event.name),
        "Install the package, and call its executable directly.",
    ))
}
