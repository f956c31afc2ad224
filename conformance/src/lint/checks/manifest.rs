use hookwright_schemas::Host;

use super::syntax;
use crate::agents::manifest::Fault;
use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::document::Document;

pub static CHECK: Check = Check {
    id: "config/manifest",
    level: Level::Must,
    summary: "The plugin's manifest and its marketplace entry lead the agent to its hooks",
    why: "Claude Code refuses a whole plugin for a path without `./`, a folder where it wants a \
        file, or a name with a space. Codex passes over such a path. Claude Code takes events \
        straight under a manifest's `hooks`, Codex under a second `hooks`, and Gemini CLI not at \
        all. In a marketplace, `hooks` takes no path.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Manifest,
        failing: r#"{"name": "demo", "hooks": "hooks/extra.json"}"#,
        passing: r#"{"name": "demo", "hooks": "./hooks/extra.json"}"#,
    },
};

pub fn finding(manifest: &Document, fault: &Fault) -> Finding {
    let agent = manifest.host.title();
    let effect = if fault.refuses_plugin {
        format!("{agent} refuses the whole plugin: none of its hooks run.")
    } else {
        format!("{agent} does not load these hooks.")
    };
    let mut finding = Finding::new(&CHECK, manifest.host, &fault.message, effect, &fault.fix);
    let written = manifest.value.pointer(&fault.pointer).and_then(|value| value.as_str());
    if let (Some(old), Some(new)) = (written, &fault.correction) {
        finding.edits = manifest.replace_in(&fault.pointer, old, new);
    }
    finding.at(manifest.locate(&fault.pointer))
}

pub fn unparsed(manifest: &Document) -> Option<Finding> {
    let effect =
        format!("{} refuses the whole plugin: none of its hooks run.", manifest.host.title());
    Some(Finding { effect, ..syntax::finding(manifest)? })
}
