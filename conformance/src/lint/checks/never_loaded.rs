use std::path::Path;

use hookwright_schemas::Host;

use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::document::Document;

pub static CHECK: Check = Check {
    id: "config/never-loaded",
    level: Level::Must,
    summary: "Hooks are kept where the agent looks for them",
    why: "An agent opens a few files by name, and says nothing of any other. Claude Code does not \
        read `.claude/hooks.json`. In a plugin it reads `hooks/hooks.json`, the files that the \
        manifest names and the front matter of skills, but not that of agents or commands. A copy \
        of hooks that are also loaded from elsewhere is not reported.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Place,
        failing: ".claude-plugin/hooks.json",
        passing: "hooks/hooks.json",
    },
};

pub static NOT_INSTALLED: Check = Check {
    id: "config/not-installed",
    level: Level::Should,
    summary: "A plugin's hooks are not registered only in its own project's settings",
    why: "Hooks in a repository's settings run for its authors, who work in that repository. People \
        who install it as a plugin get none of them. This is reported for a plugin that loads no \
        hook at all.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Place,
        failing: ".claude/settings.json",
        passing: "hooks/hooks.json",
    },
};

/// Hooks in a file that the agent does not open. `home` says where they belong.
pub fn misplaced(document: &Document, home: &str) -> Finding {
    let agent = document.host.title();
    let message = format!("{agent} does not load hooks from {}.", document.file.display());
    let effect = "None of them runs, and nothing says so.";
    Finding::new(&CHECK, document.host, message, effect, format!("Move them to {home}."))
        .at(document.locate("/hooks"))
}

pub fn only_in_settings(settings: &Document, plugin: &Path) -> Finding {
    let message = "These hooks are in the project's settings, and the plugin itself has none.";
    let effect = "People who install the plugin get no hook.";
    let fix = format!(
        "If they are meant for them, register them in {}.",
        crate::lint::tidy(&plugin.join("hooks/hooks.json")).display()
    );
    Finding::new(&NOT_INSTALLED, settings.host, message, effect, fix).at(settings.locate("/hooks"))
}
