use hookwright_schemas::Host;

use crate::agents;
use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::hook::Subject;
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

pub fn check(hook: &Subject) -> Option<Finding> {
    if !agents::of(hook.host).launcher.follows_cwd || hook.changes_directory() {
        return None;
    }
    let mut paths = hook.scripts().filter_map(|script| Some((script.word, script.path?)));
    let (word, path) = paths.find(|(_, path)| path.is_relative())?;
    let (check, effect) = match hook.host {
        Host::Codex => (&CHECK, "When Codex works in a subdirectory, the script is not found."),
        _ if runs_only_at_startup(hook) => {
            (&AT_STARTUP, "It is found only if the session begins in that folder.")
        }
        _ => (&CHECK, "Once the model changes directory, the script is not found."),
    };
    let fix = format!(
        "Write {}/{}.",
        hook.root_spelling(),
        path.strip_prefix(".").unwrap_or(&path).display()
    );
    Some(hook.finding(
        check,
        format!("`{}` is relative to the working directory.", word.source),
        effect,
        fix,
    ))
}

fn runs_only_at_startup(hook: &Subject) -> bool {
    let matcher = hook.entry.matcher.as_deref().unwrap_or_default();
    let fires_later = ["clear", "compact"]
        .iter()
        .any(|source| matcher_matches(hook.host, hook.event.name, matcher, source));
    !hook.site.plugin
        && (hook.event.name == "Setup" || (hook.event.name == "SessionStart" && !fires_later))
}
