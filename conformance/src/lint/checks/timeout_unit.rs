use hookwright_schemas::Host;

use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::document::child;
use crate::lint::layout::Layout;
use crate::text::regex;

pub static CHECK: Check = Check {
    id: "timeout/wrong-unit",
    level: Level::Should,
    summary: "A timeout is given in the agent's unit",
    why: "Gemini CLI counts milliseconds and the other agents count seconds. A `timeout` of 5000 \
        lets a stuck hook hold the turn for 83 minutes. Values from 1000 seconds upward are \
        reported, and in Gemini CLI those up to 600 milliseconds.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh", "timeout": 5000}
]}]}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh", "timeout": 5}
]}]}}"#,
    },
};

pub static TOO_SHORT: Check = Check {
    id: "timeout/too-short",
    level: Level::Must,
    summary: "A timeout leaves the hook time to start",
    why: "Gemini CLI counts milliseconds, so a `timeout` of 10 kills the hook as it starts, and \
        the action goes ahead. Values under 100 are reported.",
    example: Example {
        host: Host::Gemini,
        form: Form::Config,
        failing: r#"{"hooks": {"BeforeTool": [{"matcher": "run_shell_command", "hooks": [
  {"type": "command", "command": "\"${GEMINI_PROJECT_DIR}\"/hooks/guard.sh", "timeout": 10}
]}]}}"#,
        passing: r#"{"hooks": {"BeforeTool": [{"matcher": "run_shell_command", "hooks": [
  {"type": "command", "command": "\"${GEMINI_PROJECT_DIR}\"/hooks/guard.sh", "timeout": 10000}
]}]}}"#,
    },
};

pub fn check(layout: &Layout) -> Vec<Finding> {
    let (document, host) = (layout.document, layout.document.host);
    if document.value.is_null() {
        return in_unparsed_text(layout);
    }
    let findings = layout.handlers.iter().filter_map(|handler| {
        let entry = handler.entry()?;
        let key =
            ["timeoutSec", "timeout"].into_iter().find(|key| handler.value.get(key).is_some())?;
        let finding =
            judge(host, entry.timeout?)?.on_event(handler.event.name).of_hook(entry.label());
        Some(finding.at(document.locate(&child(&handler.pointer, key))))
    });
    findings.collect()
}

/// A file that does not parse still shows its timeouts, and its author will want to fix both at once.
fn in_unparsed_text(layout: &Layout) -> Vec<Finding> {
    let document = layout.document;
    let timeout = regex!(r#""timeout"\s*:\s*([0-9]+)"#);
    let findings = timeout.captures_iter(&document.text).filter_map(|found| {
        Some(
            judge(document.host, found[1].parse().ok()?)?
                .at(document.at_offset(found.get(0)?.start())),
        )
    });
    findings.collect()
}

fn judge(host: Host, count: f64) -> Option<Finding> {
    let agent = host.title();
    if host == Host::Gemini {
        let check = if count < 100.0 { &TOO_SHORT } else { &CHECK };
        let message =
            format!("The timeout is {count} milliseconds: {agent} does not count seconds.");
        let effect =
            format!("{agent} kills a hook that takes longer, and goes ahead without its answer.");
        let fix = format!("For {count} seconds, write {}.", count * 1000.0);
        return (count <= 600.0).then(|| Finding::new(check, host, message, effect, fix));
    }
    let message = format!(
        "The timeout is {count} seconds, or {:.0} minutes: {agent} does not count milliseconds.",
        count / 60.0
    );
    let fix = format!("For {count} milliseconds, write {}.", (count / 1000.0).ceil());
    (count >= 1000.0).then(|| {
        Finding::new(
            &CHECK,
            host,
            message,
            format!("{agent} may wait that long for a stuck hook."),
            fix,
        )
    })
}
