use hookwright_schemas::Host;

use crate::agents;
use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::hook::{Subject, is_root_variable};
use crate::shell::{Piece, Word};
use crate::text::regex;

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
    let words: Vec<&Word> = calls
        .flat_map(|call| &call.words)
        .filter(|word| word.pieces.iter().any(|piece| breaks(hook, word, piece)))
        .collect();
    let first = words.first()?;
    let fix = match quoted(hook, first) {
        Some(quoted) => format!("Write {quoted}."),
        None if pastes_variables(hook) => {
            "Write the variable with braces, inside double quotes.".to_owned()
        }
        None => "Put the variable inside double quotes.".to_owned(),
    };
    let edits = words.iter().filter_map(|word| Some(hook.rewrite(word, &quoted(hook, word)?)));
    let message = if pastes_variables(hook) && first.source.contains('"') {
        let agent = hook.host.title();
        format!(
            "In `{}`, {agent} adds quotes of its own, and they become part of the path.",
            first.source
        )
    } else {
        format!("`{}` is not quoted safely.", first.source)
    };
    let finding = hook.finding(
        &CHECK,
        message,
        "Where that folder has a space in its path, the path falls apart and the hook fails.",
        fix,
    );
    Some(finding.fixed_by(edits.flatten().collect()))
}

fn pastes_variables(hook: &Subject) -> bool {
    agents::of(hook.host).launcher.pastes_variables
}

/// The word in double quotes, where those change nothing else about it.
fn quoted(hook: &Subject, word: &Word) -> Option<String> {
    let mut bare = word.source.clone();
    if pastes_variables(hook) {
        bare = regex!(r"\$(\w+)").replace_all(&bare.replace('"', ""), "$${$1}").into_owned();
    }
    if bare.contains(['"', '\'', '\\', '*', '?', '[', '~', ',']) {
        return None;
    }
    Some(format!("\"{bare}\""))
}

fn breaks(hook: &Subject, word: &Word, piece: &Piece) -> bool {
    match piece {
        Piece::Variable { name, quoted, .. }
            if is_root_variable(name) && hook.env.contains_key(name) =>
        {
            let pasted = pastes_variables(hook) && word.source.contains(&format!("${name}"));
            *quoted == pasted
        }
        Piece::Computed { quoted } => !quoted && word.source.contains("--show-toplevel"),
        _ => false,
    }
}
