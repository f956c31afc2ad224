use std::path::PathBuf;

use hookwright_schemas::Host;

use super::relative_script::anchored;
use crate::agents;
use crate::finding::{Check, Edit, Example, Finding, Form, Level};
use crate::lint::hook::{Subject, is_root_variable};
use crate::shell::{Piece, Word};

pub static CHECK: Check = Check {
    id: "host/unset-root",
    level: Level::Must,
    summary: "A script's path is built from a variable that the agent sets",
    why: "Codex gives project hooks no variable for the project's folder, and plugin variables are \
        set only for a plugin's hooks. No hook gets `CLAUDE_SKILL_DIR`. An unset variable expands \
        to nothing, so the path points at the root of the disk.",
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
    refused_placeholder(hook).or_else(|| empty_variable(hook))
}

fn refused_placeholder(hook: &Subject) -> Option<Finding> {
    let label = hook.entry.label();
    let mut required = agents::of(hook.host).launcher.required_placeholders.iter();
    let name =
        required.find(|name| label.contains(&format!("${{{name}}}")) && !hook.is_given(name))?;
    Some(finding(hook, name, &format!("{} refuses to start the hook.", hook.agent())))
}

fn empty_variable(hook: &Subject) -> Option<Finding> {
    let calls = hook.line.calls.iter().filter(|call| call.is(&["cd"]));
    let mut words: Vec<&Word> = calls.filter_map(|call| call.words.get(1)).collect();
    let scripts = hook.scripts().filter(|script| !script.call.flow.conditional);
    words.extend(scripts.map(|script| script.word));
    if hook.scripts().any(|script| script.call.flow.fallback) {
        return None;
    }
    let name = words.iter().find_map(|word| unset_in(hook, word))?;
    let effect =
        "The variable expands to nothing, so the path is wrong and the script is not found.";
    Some(finding(hook, name, effect))
}

/// Looks through one variable that the command sets, as in `root="$NAME"; "$root/hook.sh"`.
fn unset_in<'a>(hook: &'a Subject, word: &'a Word) -> Option<&'a str> {
    let through = variables(word).filter_map(|name| hook.line.only_assignment(name));
    let mut names = variables(word).chain(through.flat_map(variables));
    names.find(|name| is_root_variable(name) && hook.is_unset(name))
}

fn variables(word: &Word) -> impl Iterator<Item = &str> {
    word.pieces.iter().filter_map(|piece| match piece {
        Piece::Variable { name, default: None, .. } => Some(name.as_str()),
        _ => None,
    })
}

fn finding(hook: &Subject, name: &str, effect: &str) -> Finding {
    let owner = match (&hook.site.skill, hook.site.plugin) {
        (Some(_), _) => "a skill's hooks",
        (None, true) => "a plugin's hooks",
        (None, false) => "hooks outside a plugin",
    };
    let message = format!("{} does not set ${name} for {owner}.", hook.agent());
    let (fix, edits) = repair(hook, name)
        .unwrap_or_else(|| (format!("Use {}.", hook.root_spelling()), Vec::new()));
    hook.finding(&CHECK, message, effect, fix).fixed_by(edits)
}

/// The script's path from the right root, if the script is found there.
fn repair(hook: &Subject, name: &str) -> Option<(String, Vec<Edit>)> {
    let meant = match &hook.site.skill {
        Some(skill) if name.contains("SKILL") => skill,
        _ => &hook.site.root,
    };
    hook.scripts().filter(|script| script.word.uses(name)).find_map(|script| {
        let value = |variable: &str, _: Option<&str>| {
            (variable == name).then(|| meant.display().to_string())
        };
        let file = PathBuf::from(script.word.expand(value)?);
        let path = file.strip_prefix(&hook.site.root).ok()?;
        file.is_file().then(|| anchored(hook, script.word, path))
    })
}
