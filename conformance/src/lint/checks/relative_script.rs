use std::path::Path;

use hookwright_schemas::Host;

use crate::agents;
use crate::finding::{Check, Edit, Example, Finding, Form, Level};
use crate::lint::hook::Subject;
use crate::lint::tidy;
use crate::shell::Word;
use crate::verdict::matcher_matches;

pub static CHECK: Check = Check {
    id: "cwd/relative-script",
    level: Level::Must,
    summary: "A script's path does not depend on the working directory",
    why: "Claude Code starts a hook wherever the model last changed directory to, and Codex \
        wherever the session began. From a subdirectory, a relative path finds nothing. Gemini \
        CLI and Copilot CLI start hooks in a fixed folder.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "hooks/guard.sh"}
]}]}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
    },
};

pub static AT_STARTUP: Check = Check {
    id: "cwd/relative-at-startup",
    level: Level::Should,
    summary: "A start-up script's path does not depend on the working directory",
    why: "At start-up Claude Code has not changed directory yet, so a relative path works if the \
        session begins in the folder that the path assumes. It breaks once the hook is moved to \
        a plugin, to user settings or to another event.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"SessionStart": [{"matcher": "startup", "hooks": [
  {"type": "command", "command": "hooks/guard.sh"}
]}]}}"#,
        passing: r#"{"hooks": {"SessionStart": [{"matcher": "startup", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
    },
};

pub static OUTSIDE_PLUGIN: Check = Check {
    id: "cwd/script-outside-plugin",
    level: Level::Must,
    summary: "A plugin finds its own scripts from its own folder",
    why: "An installed plugin lies in the agent's cache, not in the project. A path from the \
        project's folder works only for its author, whose project is the plugin.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Manifest,
        failing: r#"{"name": "demo", "hooks": {"Stop": [{"hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
        passing: r#"{"name": "demo", "hooks": {"Stop": [{"hooks": [
  {"type": "command", "command": "\"$CLAUDE_PLUGIN_ROOT\"/hooks/guard.sh"}
]}]}}"#,
    },
};

pub fn check(hook: &Subject) -> Option<Finding> {
    if hook.changes_directory() {
        return None;
    }
    outside_plugin(hook).or_else(|| relative(hook))
}

fn outside_plugin(hook: &Subject) -> Option<Finding> {
    // A lone skill may well be meant for the project that it lies in.
    if !hook.site.plugin || hook.site.skill.as_ref() == Some(&hook.site.root) {
        return None;
    }
    hook.scripts().find_map(|script| {
        let path = hook.in_any_project(&script)?;
        if !hook.site.root.join(&path).is_file()
            || script.call.flow.fallback
            || script.call.flow.conditional
        {
            return None;
        }
        let (fix, edits) = anchored(hook, script.word, &path);
        let message =
            format!("`{}` looks for the plugin's script in the project.", script.word.source);
        let effect = "In any project but the plugin's own, the script is not found.";
        Some(hook.finding(&OUTSIDE_PLUGIN, message, effect, fix).fixed_by(edits))
    })
}

fn relative(hook: &Subject) -> Option<Finding> {
    if !agents::of(hook.host).launcher.follows_cwd {
        return None;
    }
    let script = hook.scripts().find(|script| {
        let Some(path) = script.path.as_ref().filter(|path| path.is_relative()) else {
            return false;
        };
        // A tool such as `./gradlew` is run where it is found, and a fallback is only the last resort.
        let is_of_any_folder = script.call.flow.conditional && !hook.site.root.join(path).exists();
        !is_of_any_folder && !script.call.flow.fallback
    })?;
    let (check, effect) = if !agents::of(hook.host).launcher.starts_at_root {
        (&CHECK, "In a session that begins in a subdirectory, the script is not found.")
    } else if runs_only_at_startup(hook) {
        (&AT_STARTUP, "It is found only if the session begins in that folder.")
    } else {
        (&CHECK, "Once the model changes directory, the script is not found.")
    };
    let (fix, edits) = anchored(hook, script.word, script.path.as_ref()?);
    let message = format!("`{}` is relative to the working directory.", script.word.source);
    Some(hook.finding(check, message, effect, fix).fixed_by(edits))
}

/// How to spell `path` from the hook's root. The edit is made only where the file is there.
pub fn anchored(hook: &Subject, word: &Word, path: &Path) -> (String, Vec<Edit>) {
    let (root, path) = (hook.root_spelling().trim_matches('"'), tidy(path));
    let spelled = match hook.entry.args {
        Some(_) => format!("{root}/{}", path.display()),
        None => format!("\"{root}/{}\"", path.display()),
    };
    let is_plain = !path.to_string_lossy().contains(['"', '\\']);
    let is_there = hook.site.certain && hook.site.root.join(&path).is_file();
    let edits = if is_plain && is_there { hook.rewrite(word, &spelled) } else { Vec::new() };
    (format!("Write {spelled}."), edits)
}

fn runs_only_at_startup(hook: &Subject) -> bool {
    let matcher = hook.entry.matcher.as_deref().unwrap_or_default();
    let fires_later = ["clear", "compact"]
        .iter()
        .any(|source| matcher_matches(hook.host, hook.event.name, matcher, source));
    !hook.site.plugin
        && (hook.event.name == "Setup" || (hook.event.name == "SessionStart" && !fires_later))
}
