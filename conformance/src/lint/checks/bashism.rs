use hookwright_schemas::Host;

use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::hook::Subject;

pub static CHECK: Check = Check {
    id: "launch/bash-only",
    level: Level::Should,
    summary: "A command for Claude Code is POSIX shell",
    why: "Claude Code gives commands to `/bin/sh`, whatever the person's own shell is. On Debian \
        and Ubuntu that is dash, which has no `[[ ]]`, `<<<`, `<( )`, `&>` or `source`.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "[[ -n $CI ]] || \"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "[ -n \"$CI\" ] || \"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
    },
};

pub fn check(hook: &Subject) -> Option<Finding> {
    if !hook.runs_in_sh() {
        return None;
    }
    let construct = hook.line.bashism?;
    Some(hook.finding(
        &CHECK,
        format!("The command uses `{construct}`, which is not POSIX shell."),
        "Where /bin/sh is dash, as on Debian and Ubuntu, it fails or means something else.",
        "Write it in POSIX shell, or move it into a bash script.",
    ))
}
