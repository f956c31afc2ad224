use hookwright_schemas::Host;

use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::hook::Subject;

pub static CHECK: Check = Check {
    id: "host/ignored-key",
    level: Level::Must,
    summary: "A handler does not rely on `if` or `args` where the agent ignores them",
    why: "Only Claude Code reads `if`, and Codex and Gemini CLI do not read `args`. The handler \
        loads all the same, then runs on every call or without its arguments.",
    example: Example {
        host: Host::Codex,
        form: Form::Config,
        failing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$(git rev-parse --show-toplevel)\"/hooks/guard.sh", "if": "Bash(git *)"}
]}]}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$(git rev-parse --show-toplevel)\"/hooks/guard.sh"}
]}]}}"#,
    },
};

pub const KEYS: [&str; 2] = ["if", "args"];

pub fn check(hook: &Subject) -> Option<Finding> {
    let handler = hook.handler;
    let key = KEYS
        .into_iter()
        .find(|key| handler.value.get(key).is_some() && !handler.known.contains(key))?;
    let (effect, fix) = match key {
        "if" => (
            "The hook runs on every call that its matcher selects.",
            "Test the condition inside the hook.",
        ),
        _ => ("The command starts without these arguments.", "Write the arguments into `command`."),
    };
    Some(
        hook.finding(&CHECK, format!("{} ignores `{key}`.", hook.agent()), effect, fix)
            .at(hook.locate(key)),
    )
}
