use hookwright_schemas::{Host, MatcherTarget};

use super::pattern::top_level;
use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::hook::Subject;
use crate::verdict::matcher_matches;

pub static CHECK: Check = Check {
    id: "matcher/ignored",
    level: Level::Should,
    summary: "A matcher narrows the calls that its hooks get",
    why: "Events such as Stop and UserPromptSubmit have nothing to match. Their hooks run every \
        time, whatever the matcher says. So does a hook whose pattern has `||`, or ends in `|`.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"UserPromptSubmit": [{"matcher": "deploy", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
        passing: r#"{"hooks": {"UserPromptSubmit": [{"hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
    },
};

pub fn check(hook: &Subject) -> Option<Finding> {
    let matcher =
        hook.entry.matcher.as_deref().filter(|matcher| !matches!(*matcher, "" | "*" | ".*"))?;
    let (message, fix) = if hook.event.matcher == MatcherTarget::Ignored {
        let message = format!("{} takes no matcher, but has `{matcher}`.", hook.event.name);
        (message, "Remove the matcher, and filter inside the hook.")
    } else if has_empty_alternative(hook, matcher) {
        let message =
            format!("Matcher `{matcher}` has an empty alternative, which matches every name.");
        (message, "List the names as `A|B`. A matcher is no condition.")
    } else {
        return None;
    };
    let effect = format!("{} runs the hook every time.", hook.agent());
    Some(hook.finding(&CHECK, message, effect, fix).at(hook.locate_matcher()))
}

/// As in `tool == "Edit" || tool == "Write"`.
pub fn has_empty_alternative(hook: &Subject, matcher: &str) -> bool {
    top_level(matcher).contains(&"")
        && matcher_matches(hook.host, hook.event.name, matcher, "AnyOtherName")
}
