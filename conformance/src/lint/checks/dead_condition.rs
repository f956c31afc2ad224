use hookwright_schemas::Host;

use super::tools;
use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::hook::Subject;
use crate::verdict::matcher_matches;

pub static CHECK: Check = Check {
    id: "matcher/dead-condition",
    level: Level::Must,
    summary: "A handler's `if` can hold",
    why: "Claude Code's `if` takes one permission rule, such as `Bash(git push *)`. It never holds \
        on an event without a tool, for a list of tools, or for a tool that the matcher leaves \
        out.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh", "if": "Bash|Write"}
]}]}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh", "if": "Bash(git *)"}
]}]}}"#,
    },
};

pub fn check(hook: &Subject) -> Option<Finding> {
    let rule = hook.entry.condition.as_deref().filter(|rule| !rule.is_empty())?;
    let tool = rule.split('(').next()?;
    let matcher = hook.entry.matcher.as_deref().unwrap_or_default();
    let known = tools::of(hook.event).find(|known| known.eq_ignore_ascii_case(tool));
    let (cause, fix) = if !hook.event.is_tool_event() {
        (
            format!("{} has no tool call to test", hook.event.name),
            "Test the condition inside the hook.",
        )
    } else if tool.contains(['|', ',', ' ']) || rule.contains(")|") {
        (
            "it is not one permission rule".to_owned(),
            "Write one handler for each rule, such as `Bash(git *)`.",
        )
    } else if let Some(known) = known.filter(|known| *known != tool) {
        (format!("the tool is spelled `{known}`"), "Correct the tool's name.")
    } else if known.is_some() && !matcher_matches(hook.host, hook.event.name, matcher, tool) {
        (
            format!("the matcher leaves {tool} out"),
            "Make the matcher and the rule name the same tool.",
        )
    } else {
        return None;
    };
    let effect = format!("{} never runs the hook.", hook.agent());
    Some(
        hook.finding(&CHECK, format!("`if` is `{rule}`, but {cause}."), effect, fix)
            .at(hook.locate("if")),
    )
}
