use std::time::Duration;

use hookwright_schemas::Host;

use crate::agents;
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
        reported, except round spans such as an hour, and in Gemini CLI those up to 600 \
        milliseconds.",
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

/// Counts of seconds that people choose on purpose, for a hook that waits for a person or a build.
const ROUND_SPANS: &[f64] = &[1200.0, 1800.0, 3600.0, 7200.0, 86_400.0];

pub fn check(layout: &Layout) -> Vec<Finding> {
    let (document, host) = (layout.document, layout.document.host);
    if document.value.is_null() {
        return in_unparsed_text(layout);
    }
    let mut findings = Vec::new();
    for handler in &layout.handlers {
        let key =
            ["timeoutSec", "timeout"].into_iter().find(|key| handler.value.get(key).is_some());
        if let (Some(entry), Some(key)) = (handler.entry(), key)
            && let Some((finding, meant)) = entry.timeout.and_then(|count| judge(host, count))
        {
            let pointer = child(&handler.pointer, key);
            let finding = finding.on_event(handler.event.name).of_hook(entry.label());
            findings.push(Finding {
                handler: Some(document.locate(&handler.pointer)),
                edits: document.replace_number(&pointer, meant),
                ..finding.at(document.locate(&pointer))
            });
        }
    }
    findings
}

/// A file that does not parse still shows its timeouts, and its author will want to fix both at once.
fn in_unparsed_text(layout: &Layout) -> Vec<Finding> {
    let document = layout.document;
    let timeout = regex!(r#""timeout"\s*:\s*([0-9]+)"#);
    let findings = timeout.captures_iter(&document.text).filter_map(|found| {
        let (finding, _) = judge(document.host, found[1].parse().ok()?)?;
        Some(finding.at(document.at_offset(found.get(0)?.start())))
    });
    findings.collect()
}

/// What is wrong with the timeout, and the count that its author meant.
fn judge(host: Host, count: f64) -> Option<(Finding, f64)> {
    let agent = host.title();
    let counts_seconds = agents::of(host).launcher.timeout_unit >= Duration::from_secs(1);
    if !counts_seconds && count <= 600.0 {
        let (check, meant) = (if count < 100.0 { &TOO_SHORT } else { &CHECK }, count * 1000.0);
        let message =
            format!("The timeout is {count} milliseconds: {agent} does not count seconds.");
        let effect =
            format!("{agent} kills a hook that takes longer, and goes ahead without its answer.");
        let fix = format!("For {count} seconds, write {meant}.");
        return Some((Finding::new(check, host, message, effect, fix), meant));
    }
    // Qwen Code, for one, takes such a count for milliseconds by itself.
    let waits = (agents::of(host).launcher.timeout)("", Some(count));
    if !counts_seconds || waits < 1000.0 || ROUND_SPANS.contains(&count) {
        return None;
    }
    let (minutes, meant) = (count / 60.0, (count / 1000.0).ceil());
    let message = format!(
        "The timeout is {count} seconds, or {minutes:.0} minutes: {agent} does not count milliseconds."
    );
    let effect = format!("{agent} may wait that long for a stuck hook.");
    let fix = format!("For {count} milliseconds, write {meant}.");
    Some((Finding::new(&CHECK, host, message, effect, fix), meant))
}
