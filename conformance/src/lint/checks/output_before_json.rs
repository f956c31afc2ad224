use hookwright_schemas::Host;

use super::BUILD_TOOLS;
use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::hook::Subject;
use crate::shell::{Call, Word};

pub static CHECK: Check = Check {
    id: "noise/output-before-json",
    level: Level::Should,
    summary: "Nothing prints before a command's JSON answer",
    why: "An agent reads the whole of standard output as one JSON document. With other text before \
        it, the answer is lost.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "git --version; echo '{\"systemMessage\": \"Checked.\"}'"}
]}]}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "git --version >&2; echo '{\"systemMessage\": \"Checked.\"}'"}
]}]}}"#,
    },
};

pub fn check(hook: &Subject) -> Option<Finding> {
    let printing: Vec<_> = hook.line.calls.iter().filter(|call| !call.flow.stdout_taken).collect();
    let answer = printing.iter().position(|call| prints_json(call))?;
    // Text printed just before an `exit` belongs to another path through the command.
    let same_path = printing[..answer].rsplit(|call| call.is(&["exit"])).next()?;
    let noisy = same_path.iter().find(|call| {
        let is_quiet = call
            .words
            .iter()
            .any(|word| ["-q", "-s", "--quiet", "--silent"].contains(&word.source.as_str()));
        let always_prints = call.is(&["echo"]) && !printing[answer].flow.fallback;
        let may_print = call.is(BUILD_TOOLS)
            || ["git status", "git log", "git --version"]
                .iter()
                .any(|start| call.source().starts_with(start));
        !call.flow.conditional && !call.flow.fallback && !is_quiet && (always_prints || may_print)
    })?;
    Some(hook.finding(
        &CHECK,
        format!("`{}` prints to standard output before the JSON answer.", noisy.source()),
        format!("{} does not read the output as JSON, so the answer is lost.", hook.agent()),
        "Send that command's output to stderr with `>&2`.",
    ))
}

fn prints_json(call: &Call) -> bool {
    call.is(&["echo", "printf"])
        && call.words.iter().filter_map(Word::text).any(|text| text.starts_with("{\""))
}
