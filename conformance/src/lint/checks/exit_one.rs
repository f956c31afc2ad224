use hookwright_schemas::Host;

use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::hook::Subject;
use crate::verdict::Decision;

pub static CHECK: Check = Check {
    id: "exit/inline-one",
    level: Level::Should,
    summary: "An inline guard blocks with exit 2",
    why: "Exit 1 reports that the hook itself failed, and the action goes ahead. Only Copilot CLI \
        blocks on it.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "if grep -q 'git reset --hard'; then echo 'No resets.' >&2; exit 1; fi"}
]}]}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "if grep -q 'git reset --hard'; then echo 'No resets.' >&2; exit 2; fi"}
]}]}}"#,
    },
};

pub fn check(hook: &Subject) -> Option<Finding> {
    let is_gate =
        matches!(hook.event.name, "PreToolUse" | "UserPromptSubmit" | "BeforeTool" | "BeforeAgent");
    let blocks_on_one = hook.decision_on_exit(1) == Decision::Block;
    let calls = &hook.line.calls;
    // A message followed by `exit 1` reads as a refusal, unless the command also has a real one.
    let refuses = calls.windows(2).any(|pair| {
        pair[0].is(&["echo", "printf"])
            && !pair[0].source().contains('{')
            && pair[1].source() == "exit 1"
    });
    let knows_better =
        calls.iter().any(|call| call.source() == "exit 2" || call.script().is_some());
    (is_gate && refuses && !blocks_on_one && !knows_better).then(|| {
        let effect = format!("{} counts that as a failed hook, and goes ahead.", hook.agent());
        hook.finding(
            &CHECK,
            "The command prints a message and exits 1.",
            effect,
            "To block, print the reason to stderr and exit 2.",
        )
    })
}
