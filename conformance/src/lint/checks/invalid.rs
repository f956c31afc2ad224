use std::collections::HashSet;

use hookwright_schemas::Host;

use super::{loss, whole_file_lost};
use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::layout::Layout;
use crate::schema::Violation;

pub static CHECK: Check = Check {
    id: "config/invalid",
    level: Level::Must,
    summary: "The config has the shape that the agent requires",
    why: "A missing key or a value of the wrong type costs at least that entry. In Codex it costs \
        the whole file. In Claude Code it does so under PreToolUse and PermissionRequest, and in \
        settings that have nothing to do with hooks.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh", "timeout": "30"}
]}]}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh", "timeout": 30}
]}]}}"#,
    },
};

pub fn check(layout: &Layout) -> Vec<Finding> {
    let (document, host) = (layout.document, layout.document.host);
    // Other checks name these two mistakes better than the schema does.
    let ungrouped = layout.handlers.iter().filter(|handler| handler.lacks_group());
    let mut explained: HashSet<_> = ungrouped.map(|handler| handler.pointer.as_str()).collect();
    explained.extend(layout.is_voided_by_stray_event().then_some(""));

    let finding = |violation: &Violation| {
        let effect = match layout.lost_with(&violation.path) {
            "" => whole_file_lost(document),
            _ => loss(host, "this entry"),
        };
        let fix = format!("Make it fit {host}/config.json, which `export` writes.");
        Finding::new(&CHECK, host, format!("{violation}."), effect, fix)
            .at(document.locate(&violation.path))
    };
    layout
        .violations
        .iter()
        .filter(|violation| !explained.contains(violation.path.as_str()))
        .map(finding)
        .collect()
}
