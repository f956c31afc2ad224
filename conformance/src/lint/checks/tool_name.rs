use hookwright_schemas::{Event, Host};

use super::tools;
use crate::agents;
use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::code::lookups::{may_read, places};
use crate::lint::code::{Code, Program};

pub static CHECK: Check = Check {
    id: "input/tool-name",
    level: Level::Should,
    summary: "The hook's code compares the tool's name with one that is sent",
    why: "A matcher accepts some names that no payload carries. `Task` selects Claude Code's \
        `Agent`, and `Edit` selects Codex's `apply_patch`, but the payload has the real name. The \
        hook starts, finds another name than it expects, and does nothing.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"PreToolUse": [{"matcher": "Task", "hooks": [
  {"type": "command", "command": "jq -c 'select(.tool_name == \"Task\")' >>agents.log"}
]}]}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Task", "hooks": [
  {"type": "command", "command": "jq -c 'select(.tool_name == \"Agent\")' >>agents.log"}
]}]}}"#,
    },
};

/// Code with one of these may spell a name in any letter case.
const CASE_FOLDING: &[&str] =
    &["lower", "Lower", "downcase", "casefold", ",,}", "nocasematch", "grep -i", "grep -qi"];

pub fn check(program: &Program) -> Vec<Finding> {
    let event = program.event;
    let reads_name = event
        .matcher_field()
        .is_some_and(|field| program.codes.iter().any(|code| may_read(code, field)));
    if !reads_name || program.is_partial {
        return Vec::new();
    }
    let folds_case =
        program.codes.iter().any(|code| CASE_FOLDING.iter().any(|word| code.text.contains(word)));
    let mut findings = Vec::new();
    for real in tools::selected(event, program.entry) {
        if program.codes.iter().any(|code| names(code, real)) {
            continue;
        }
        let mut wrong_names = other_names(event, real);
        wrong_names.retain(|name| !(folds_case && name.eq_ignore_ascii_case(real)));
        let mut comparisons = program.codes.iter().flat_map(|code| {
            wrong_names
                .iter()
                .filter_map(move |name| Some((name, &**code, comparison(code, name)?)))
        });
        if let Some((wrong, code, offset)) = comparisons.next() {
            let agent = event.host.title();
            findings.push(program.finding(
                &CHECK,
                (code, offset),
                [
                    format!(
                        "The hook looks for a tool named `{wrong}`, but {agent} sends `{real}`."
                    ),
                    "The comparison never holds, so the hook passes over these calls.".to_owned(),
                    format!("Compare with `{real}` too."),
                ],
            ));
        }
    }
    findings
}

/// What matchers, other agents and careless typing call this tool, less the names of the agent's other tools.
fn other_names(event: &Event, real: &str) -> Vec<String> {
    let aliases = agents::of(event.host).matchers.aliases.iter().filter(|(name, _)| *name == real);
    let mut names: Vec<String> =
        aliases.flat_map(|(_, names)| *names).map(ToString::to_string).collect();
    names.push(real.to_lowercase());
    if tools::is_shell(event, real) {
        names.extend(["Bash", "run_shell_command"].map(String::from));
    }
    names.retain(|name| tools::of(event).all(|tool| tool != name));
    names
}

/// Whether the code has the name anywhere but in the middle of a sentence.
fn names(code: &Code, name: &str) -> bool {
    places(&code.text, name).any(|at| {
        let after = &code.text[at + name.len()..];
        !after.strip_prefix(' ').is_some_and(|rest| rest.starts_with(char::is_alphabetic))
    })
}

/// Where the code tests for this name: in a comparison or a list, or as a label of a `case`.
fn comparison(code: &Code, name: &str) -> Option<usize> {
    places(&code.text, name).find(|&at| {
        let (before, after) = (&code.text[..at], &code.text[at + name.len()..]);
        let line = code.line_at(at).trim();
        let is_quoted = before.ends_with(['"', '\'']) && after.starts_with(['"', '\'', '\\']);
        let compares =
            ["==", "!=", " = ", " in ", "includes("].iter().any(|operator| line.contains(operator));
        let is_about_tool = line.to_lowercase().contains("tool")
            || (compares && name.starts_with(char::is_uppercase));
        let is_operand =
            is_about_tool && (is_quoted || (before.ends_with("= ") && after.starts_with(" ]")));
        let is_label = if is_quoted && line.starts_with("case ") {
            true
        } else {
            let labels = line.rsplit(" in ").next().and_then(|arm| arm.split_once(')'));
            labels.is_some_and(|(labels, _)| {
                labels.split('|').any(|label| label.trim_matches([' ', '"', '\'']) == name)
            })
        };
        is_operand || (is_label && name.starts_with(char::is_uppercase))
    })
}
