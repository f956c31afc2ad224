use hookwright_schemas::Host;

use super::BUILD_TOOLS;
use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::hook::Subject;
use crate::verdict::Decision;

pub static CHECK: Check = Check {
    id: "stop/unguarded-command",
    level: Level::Should,
    summary: "A test or build command on Stop cannot block forever",
    why: "Exit 2 on Stop makes the agent carry on. `make`, `pytest` and `tsc` exit 2 by \
        themselves, and `|| exit 2` makes any command do so. While the failure lasts, the turn \
        cannot end, unless the hook reads `stop_hook_active`.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"Stop": [{"hooks": [
  {"type": "command", "command": "make test >&2"}
]}]}}"#,
        passing: r#"{"hooks": {"Stop": [{"hooks": [
  {"type": "command", "command": "grep -q '\"stop_hook_active\": *true' || \"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
    },
};

pub fn check(hook: &Subject) -> Option<Finding> {
    let is_stop = matches!(hook.event.canonical_name(), "Stop" | "SubagentStop" | "AfterAgent");
    if !is_stop
        || hook.decision_on_exit(2) != Decision::Continue
        || hook.entry.command.contains("stop_hook_active")
    {
        return None;
    }
    let last = hook.line.calls.last()?;
    let call = match last.source().as_str() {
        "exit 2" => hook.line.calls.iter().find(|call| call.is(BUILD_TOOLS))?,
        _ => Some(last).filter(|call| call.is(&["make", "pytest", "tsc"]))?,
    };
    Some(hook.finding(
        &CHECK,
        format!(
            "`{}` can block the end of the turn, and nothing reads `stop_hook_active`.",
            call.source()
        ),
        format!("For as long as it fails that way, {} sends the model back to work.", hook.agent()),
        "Exit 0 when the payload's `stop_hook_active` is true.",
    ))
}
