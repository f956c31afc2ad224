use hookwright_schemas::Host;

use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::hook::Subject;
use crate::verdict;

pub static CHECK: Check = Check {
    id: "hang/background-output",
    level: Level::Should,
    summary: "A background command does not keep the hook's output open",
    why: "Every agent but Claude Code reads a hook's output to its end. A child started with `&` \
        inherits both streams, so the agent waits for it as if there were no `&`.",
    example: Example {
        host: Host::Codex,
        form: Form::Config,
        failing: r#"{"hooks": {"SessionStart": [{"hooks": [
  {"type": "command", "command": "sleep 60 &"}
]}]}}"#,
        passing: r#"{"hooks": {"SessionStart": [{"hooks": [
  {"type": "command", "command": "sleep 1 >/dev/null 2>&1 &"}
]}]}}"#,
    },
};

pub fn check(hook: &Subject) -> Option<Finding> {
    if !verdict::waits_for_pipes(hook.host) || hook.entry.is_async || hook.line.calls_any(&["wait"])
    {
        return None;
    }
    let mut background = hook.line.calls.iter().filter(|call| call.flow.background);
    let call = background.find(|call| {
        !call.flow.stdout_taken
            || (!call.flow.stderr_taken && !call.is(&["cat", "echo", "printf", "jq"]))
    })?;
    Some(hook.finding(
        &CHECK,
        format!("`{}` goes to the background with the hook's output still open.", call.source()),
        format!("{} waits until it ends, or until the hook times out.", hook.agent()),
        "Add `>/dev/null 2>&1` before the `&`.",
    ))
}
