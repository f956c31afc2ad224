use std::collections::BTreeMap;

use hookwright_schemas::Host;

use super::{ignored_key, nearest};
use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::document::child;
use crate::lint::layout::Layout;

pub static CHECK: Check = Check {
    id: "config/unknown-key",
    level: Level::Should,
    summary: "Groups and handlers hold only keys that the agent reads",
    why: "An unknown key does nothing, so a misspelt `matcher` or `timeout` goes unnoticed. Claude \
        Code also deletes unknown keys when it rewrites a settings file, so an `id` cannot mark \
        an entry. Descriptions and comments are not reported.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh", "timeOut": 30}
]}]}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh", "timeout": 30}
]}]}}"#,
    },
};

pub fn check(layout: &Layout) -> Vec<Finding> {
    let (document, host) = (layout.document, layout.document.host);
    let groups =
        layout.groups.iter().map(|group| ("group", &group.pointer, group.value, &group.known));
    // What a malformed handler lacks or has too much is already reported.
    let handlers = layout.handlers.iter().filter(|handler| layout.loads(handler));
    let handlers =
        handlers.map(|handler| ("handler", &handler.pointer, handler.value, &handler.known));

    let mut first_uses = BTreeMap::new();
    for (part, pointer, value, known) in groups.chain(handlers) {
        let keys =
            value.as_object().into_iter().flat_map(|object| object.keys().map(String::as_str));
        let reported_elsewhere = |key| part == "handler" && ignored_key::KEYS.contains(&key);
        for key in
            keys.filter(|key| !known.contains(key) && !is_remark(key) && !reported_elsewhere(key))
        {
            first_uses.entry((part, key)).or_insert((pointer, known));
        }
    }
    let findings = first_uses.into_iter().map(|((part, key), (pointer, known))| {
        let fix = match nearest(key, known.iter().copied()) {
            Some(meant) => format!("Did you mean `{meant}`?"),
            None => format!("Remove it. A {part} takes {}.", known.join(", ")),
        };
        let effect = format!("{} ignores it.", host.title());
        Finding::new(&CHECK, host, format!("`{key}` is not a key of a {part}."), effect, fix)
            .at(document.locate(&child(pointer, key)))
    });
    findings.collect()
}

fn is_remark(key: &str) -> bool {
    matches!(key, "description" | "comment") || key.starts_with(['_', '$', '/'])
}
