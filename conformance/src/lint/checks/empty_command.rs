use hookwright_schemas::Host;

use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::layout::{Handler, Layout};

pub static CHECK: Check = Check {
    id: "config/empty-command",
    level: Level::Must,
    summary: "A command handler has a command",
    why: "A template or an installer whose variable was not set leaves an empty string. The entry \
          looks registered, and does nothing.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": ""}
]}]}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
    },
};

pub fn check(layout: &Layout) -> Vec<Finding> {
    let (document, host) = (layout.document, layout.document.host);
    let is_empty = |handler: &&Handler| {
        let keys = ["command", "bash", "powershell", "exec"];
        let commands: Vec<_> = keys.iter().filter_map(|key| handler.value[key].as_str()).collect();
        !commands.is_empty() && commands.concat().trim().is_empty() && layout.loads(handler)
    };
    let finding = |handler: &Handler| {
        let fix = "Write the command, or remove the handler.";
        let finding = Finding::new(&CHECK, host, "The command is empty.", "Nothing runs.", fix);
        finding.on_event(handler.event.name).at(document.locate(&handler.pointer))
    };
    layout.handlers.iter().filter(is_empty).map(finding).collect()
}
