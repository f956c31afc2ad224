use hookwright_schemas::{Host, MatcherTarget};

use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::hook::Subject;

pub static CHECK: Check = Check {
    id: "matcher/ignored",
    level: Level::Should,
    summary: "A matcher stands only on an event that has one",
    why: "Events such as Stop and UserPromptSubmit have nothing to match. Their hooks run every \
        time, whatever the matcher says.",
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
    (hook.event.matcher == MatcherTarget::Ignored).then(|| {
        let message = format!("{} takes no matcher, but has `{matcher}`.", hook.event.name);
        let effect = format!("{} runs the hook every time.", hook.agent());
        hook.finding(&CHECK, message, effect, "Remove the matcher, and filter inside the hook.")
            .at(hook.locate_matcher())
    })
}
