use hookwright_schemas::Host;

use super::whole_file_lost;
use crate::agents;
use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::document::{Document, is_markdown};
use crate::lint::layout::Layout;

pub static CHECK: Check = Check {
    id: "config/syntax",
    level: Level::Must,
    summary: "The config file parses",
    why: "An agent that cannot parse a config file loads none of its hooks. The usual causes are a \
        quote inside a command that is not escaped, a trailing comma and a comment. Only Gemini \
        CLI allows comments, and only Claude Code allows a byte order mark, though not in a plugin's \
        hooks file.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": ""$CLAUDE_PROJECT_DIR"/hooks/guard.sh"}
]}]}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
    },
};

pub fn check(layout: &Layout) -> Vec<Finding> {
    Vec::from_iter(finding(layout.document))
}

pub fn finding(document: &Document) -> Option<Finding> {
    let (cause, offset) = document.syntax_error.as_ref()?;
    let effect = if agents::of(document.host).config.stops_at_bad_syntax {
        format!("{} refuses to start with such a settings file.", document.host.title())
    } else {
        whole_file_lost(document)
    };
    let fix = if is_markdown(&document.file) {
        "Correct the YAML here. A value that begins with a quote must end with it."
    } else {
        "Correct the file here, and save it as plain UTF-8. A quote inside a string is written \\\"."
    };
    let message = format!("The file does not parse: {cause}.");
    Some(Finding::new(&CHECK, document.host, message, effect, fix).at(document.at_offset(*offset)))
}
