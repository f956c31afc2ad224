use hookwright_schemas::Host;

use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::hook::Subject;
use crate::schema::Document;

pub static CHECK: Check = Check {
    id: "input/field-name",
    level: Level::Should,
    summary: "The command does not read a field under a name that is never sent",
    why: "Published examples use `tool_output`, `tool_result`, `user_prompt` and other names that \
        the agent does not send. A command that also names the real field is not reported. \
        Scripts are tested by running them.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"UserPromptSubmit": [{"hooks": [
  {"type": "command", "command": "grep -o '\"user_prompt\":.*' >>prompts.log"}
]}]}}"#,
        passing: r#"{"hooks": {"UserPromptSubmit": [{"hooks": [
  {"type": "command", "command": "grep -o '\"prompt\":.*' >>prompts.log"}
]}]}}"#,
    },
};

/// A real field, and the names that it is mistaken for.
const MISTAKES: &[(&str, &[&str])] = &[
    ("tool_response", &["tool_output", "tool_result"]),
    ("tool_result", &["tool_output", "tool_response"]),
    ("prompt", &["user_prompt", "user_message"]),
    ("compact_summary", &["compacted_summary"]),
];

pub fn check(hook: &Subject) -> Option<Finding> {
    let command = &hook.entry.command;
    let reads = |field: &str| {
        command.match_indices(field).any(|(at, _)| {
            let is_whole = !command[at + field.len()..]
                .starts_with(|next: char| next.is_alphanumeric() || "_.".contains(next));
            command[..at].ends_with(['.', '"', '\'']) && (is_whole || command[..at].ends_with('.'))
        })
    };
    let is_sent = |field| {
        Document::input(hook.event)
            .is_ok_and(|input| input.schema["properties"].get(field).is_some())
    };
    let (real, wrong) = MISTAKES.iter().find_map(|(real, wrong)| {
        let wrong = wrong.iter().find(|wrong| reads(wrong))?;
        (!reads(real) && is_sent(*real)).then_some((real, wrong))
    })?;
    let message = format!("The command reads `{wrong}`, which {} does not send.", hook.agent());
    Some(hook.finding(&CHECK, message, "The value is always missing.", format!("Read `{real}`.")))
}
