//! The checks that compare a hook with what its author wrote down.

use super::{GUARD, script};
use crate::finding::{Check, Example, Form, Level};
use hookwright_schemas::Host;

const EXPECTS_BLOCK: &str = r#"{"host": "claude-code", "event": "PreToolUse",
 "payload": {"tool_name": "Bash", "tool_input": {"command": "rm -rf /"}},
 "expect": {"decision": "block"}}"#;

pub static OUTCOME: Check = Check {
    id: "case/unexpected-outcome",
    level: Level::Must,
    summary: "Each golden case has the outcome that it expects",
    why: "A case says what the agent should do for one payload. If the new outcome is the right one, `--bless` \
          writes it into the case.",
    example: Example {
        form: Form::Cased { case: EXPECTS_BLOCK },
        ..script("PreToolUse", "exit 0", GUARD)
    },
};

pub static NO_HOOK_RAN: Check = Check {
    id: "matcher/no-hook-ran",
    level: Level::Must,
    summary: "A golden case that expects an action reaches a hook",
    why: "Cases go through the config as real events do. When no matcher or `if` selects one, the hook may be right \
          and still never run.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Matcher { case: EXPECTS_BLOCK, script: GUARD },
        failing: "Write",
        passing: "Bash",
    },
};

pub static UNEXPECTED_PASS: Check = Check {
    id: "baseline/unexpected-pass",
    level: Level::Must,
    summary: "Each known failure in the baseline still fails",
    why: "A line that no longer matches a finding would hide that fault if it came back. So a baseline can only shrink.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Baseline { script: GUARD },
        failing: "exit/crash",
        passing: "# Nothing is known to fail.",
    },
};
