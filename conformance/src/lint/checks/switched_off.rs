use hookwright_schemas::Host;

use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::layout::Layout;

pub static CHECK: Check = Check {
    id: "config/switched-off",
    level: Level::Must,
    summary: "A file that registers hooks does not also turn them off",
    why: "Claude Code and Copilot CLI have `disableAllHooks`, Codex has `features.hooks` and \
        Gemini CLI has `hooksConfig.enabled`.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"disableAllHooks": true, "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
    },
};

pub fn check(layout: &Layout) -> Vec<Finding> {
    let (document, host) = (layout.document, layout.document.host);
    let (Some(switch), [_, ..]) = (layout.off_switch(), layout.handlers.as_slice()) else {
        return Vec::new();
    };
    let message = format!("{switch} turns hooks off.");
    let effect = format!("{} runs none of the hooks in this file.", host.title());
    vec![
        Finding::new(&CHECK, host, message, effect, "Remove the setting.")
            .at(document.locate(switch)),
    ]
}
