use hookwright_schemas::Host;

use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::hook::Subject;

pub static CHECK: Check = Check {
    id: "size/payload-in-argument",
    level: Level::Should,
    summary: "The payload is not passed as an argument",
    why: "Linux limits one argument to 128 KiB, and a payload holds whole files. Past that the \
        program does not start, so a guard lets the largest writes through.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh \"$(cat)\""}
]}]}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
    },
};

/// The shell runs these itself, so the limit does not apply.
const BUILTINS: &[&str] = &["echo", "printf", "[", "test", "export", "local", ":"];

pub fn check(hook: &Subject) -> Option<Finding> {
    let line = &hook.line;
    let through_xargs =
        line.calls.iter().find(|call| call.source() != "cat").filter(|call| call.is(&["xargs"]));
    let mut programs = line.calls.iter().filter(|call| !call.is(BUILTINS));
    let call = through_xargs
        .or_else(|| programs.find(|call| call.words.iter().any(|word| line.holds_payload(word))))?;
    Some(hook.finding(
        &CHECK,
        format!("`{}` takes the whole payload as an argument.", call.source()),
        "With a payload over 128 KiB the program does not start.",
        "Let the program read standard input.",
    ))
}
