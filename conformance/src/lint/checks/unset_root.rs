use hookwright_schemas::Host;

use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::hook::{Subject, is_root_variable};
use crate::shell::Piece;

pub static CHECK: Check = Check {
    id: "host/unset-root",
    level: Level::Must,
    summary: "A script's path is built from a variable that the agent sets",
    why: "Codex gives project hooks no variable for the project's folder, and plugin variables are \
        set only for a plugin's hooks. An unset variable expands to nothing, so the path points \
        at the root of the disk.",
    example: Example {
        host: Host::Codex,
        form: Form::Config,
        failing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$(git rev-parse --show-toplevel)\"/hooks/guard.sh"}
]}]}}"#,
    },
};

pub fn check(hook: &Subject) -> Option<Finding> {
    let folders =
        hook.line.calls.iter().filter(|call| call.is(&["cd"])).filter_map(|call| call.words.get(1));
    let scripts =
        hook.scripts().filter(|script| !script.call.flow.conditional).map(|script| script.word);
    let name =
        scripts.chain(folders).flat_map(|word| &word.pieces).find_map(|piece| match piece {
            Piece::Variable { name, default: None, .. }
                if is_root_variable(name) && hook.is_unset(name) =>
            {
                Some(name)
            }
            _ => None,
        })?;
    let owner = if hook.site.plugin { "a plugin's hooks" } else { "hooks outside a plugin" };
    Some(hook.finding(
        &CHECK,
        format!("{} does not set ${name} for {owner}.", hook.agent()),
        "The variable expands to nothing, so the path is wrong and the script is not found.",
        format!("Use {}.", hook.root_spelling()),
    ))
}
