//! What a hook needs that a Mac does not have.

mod python;
mod shell;

use hookwright_schemas::Host;

use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::code::{Code, Language, Program};

pub static CHECK: Check = Check {
    id: "launch/not-on-macos",
    level: Level::Should,
    summary: "The hook needs no GNU tool, bash 4 or Python that macOS lacks",
    why: "macOS comes with BSD tools, bash 3.2 and Python 3.9. A hook that uses `grep -P`, `timeout`, \
        `${name,,}` or a `str | None` annotation fails there, and a guard that fails lets the call \
        through. Code that tests for the system or the tool, or has a fallback after `||`, is not \
        reported.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "if grep -qP 'rm\\s+-rf'; then echo No. >&2; exit 2; fi"}
]}]}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "if grep -qE 'rm +-rf'; then echo No. >&2; exit 2; fi"}
]}]}}"#,
    },
};

/// One use of something that macOS lacks.
struct Lack {
    /// What is used, as in "`grep -P`".
    what: String,
    /// What works on both systems.
    instead: &'static str,
    offset: usize,
}

/// One finding for each file, at its first such use.
pub fn check(program: &Program) -> Vec<Finding> {
    let mut findings = Vec::new();
    let uses_system_python = python::is_started_by_system(program);
    for code in &program.codes {
        let (mut lacks, system) = match code.language {
            Language::Shell => (shell::lacks(code), "whose tools are BSD's and whose bash is 3.2"),
            Language::Python if uses_system_python => (python::lacks(code), "whose Python is 3.9"),
            _ => continue,
        };
        lacks.sort_by_key(|lack| lack.offset);
        findings.extend(finding(program, code, &lacks, system));
    }
    findings
}

fn finding(program: &Program, code: &Code, lacks: &[Lack], system: &str) -> Option<Finding> {
    let (mut uses, mut advice) = (Vec::new(), Vec::new());
    for lack in lacks {
        if uses.len() < 4 && !advice.contains(&lack.instead) {
            uses.push(lack.what.as_str());
            advice.push(lack.instead);
        }
    }
    let texts = [
        format!("The hook uses {}.", uses.join(", ")),
        format!("That fails on macOS, {system}."),
        format!("Use {}.", advice.join("; ")),
    ];
    Some(program.finding(&CHECK, (code, lacks.first()?.offset), texts))
}
