use hookwright_schemas::Host;

use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::hook::{Subject, is_root_variable};
use crate::shell::{Piece, Word};

pub static CHECK: Check = Check {
    id: "quote/unquoted-root",
    level: Level::Must,
    summary: "The project's or plugin's folder is quoted in a command",
    why: "The shell splits an unquoted variable at spaces. The hook works for its author, and \
        fails to start for anyone whose project or home folder has a space in its name.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "$CLAUDE_PROJECT_DIR/hooks/guard.sh"}
]}]}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
    },
};

pub fn check(hook: &Subject) -> Option<Finding> {
    let calls = hook.line.calls.iter().filter(|call| !call.is(&["echo", "export", "local"]));
    let word = calls
        .flat_map(|call| &call.words)
        .find(|word| word.pieces.iter().any(|piece| breaks(hook, word, piece)))?;
    let fix = match hook.host {
        Host::Gemini => {
            "Write the variable with braces, inside double quotes: \"${NAME}\".".to_owned()
        }
        _ => format!("Write \"{}\".", word.source.replace('"', "")),
    };
    Some(hook.finding(
        &CHECK,
        format!("`{}` is not quoted safely.", word.source),
        "Where that folder has a space in its path, the path falls apart and the hook fails.",
        fix,
    ))
}

fn breaks(hook: &Subject, word: &Word, piece: &Piece) -> bool {
    match piece {
        Piece::Variable { name, quoted, .. }
            if is_root_variable(name) && hook.env.contains_key(name) =>
        {
            // Gemini CLI replaces `$NAME` with a path that it has quoted itself.
            let pasted = hook.host == Host::Gemini && word.source.contains(&format!("${name}"));
            *quoted == pasted
        }
        Piece::Computed { quoted } => !quoted && word.source.contains("--show-toplevel"),
        _ => false,
    }
}
