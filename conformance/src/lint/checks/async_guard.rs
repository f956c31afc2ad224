use hookwright_schemas::Host;

use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::code::Program;
use crate::verdict::{Role, abilities};

pub static CHECK: Check = Check {
    id: "exit/async-guard",
    level: Level::Should,
    summary: "A hook that refuses is not marked `async`",
    why: "The agent does not wait for an `async` hook, so the action has gone ahead by the time that \
        the hook exits 2 or prints a denial.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "if grep -q 'rm -rf'; then echo No. >&2; exit 2; fi", "async": true}
]}]}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "if grep -q 'rm -rf'; then echo No. >&2; exit 2; fi"}
]}]}}"#,
    },
};

const REFUSALS: &[&str] = &[
    "exit 2",
    "exit(2)",
    "exitCode = 2",
    "\"deny\"",
    "'deny'",
    "\\\"deny\\\"",
    ": \"block\"",
    ":\"block\"",
    ": 'block'",
];

pub fn check(program: &Program) -> Vec<Finding> {
    let (event, entry) = (program.event, program.entry);
    let role = abilities(event.host, event.name).role;
    let is_gate = matches!(role, Role::BeforeTool | Role::Permission | Role::Prompt | Role::Stop);
    if !is_gate || !entry.is_async || entry.async_rewake {
        return Vec::new();
    }
    let mut own = program.codes.iter().filter(|code| program.starts(code));
    let Some(refusal) = own.find_map(|code| REFUSALS.iter().find(|text| code.text.contains(*text)))
    else {
        return Vec::new();
    };
    let texts = [
        format!(
            "The hook is `async`, but its code refuses with `{}`.",
            refusal.trim_start_matches([':', ' '])
        ),
        format!("{} does not wait for it, and goes ahead.", event.host.title()),
        "Remove `async`.".to_owned(),
    ];
    vec![program.finding(&CHECK, (&program.codes[0], 0), texts)]
}
