//! How an agent spells tool calls and transcripts.

use hookwright_schemas::Event;
use serde_json::Value;

use crate::inputs::seeds::Action;

pub struct Payloads {
    /// The tool's name and input for an action. `None` where the agent has no such tool.
    pub call: fn(&Event, &Action) -> Option<(&'static str, Value)>,
    /// Whether every tool's payload on this event has the same fields, so that one recording serves for all.
    pub is_uniform: fn(&Event) -> bool,
    /// Whether it takes `.` and `..` out of a path before a hook sees it.
    pub tidies_paths: bool,
    /// Where it keeps a session's transcript, from the home folder, with `SESSION` for the id.
    pub transcript_path: &'static str,
    /// The lines of a transcript of one exchange.
    pub transcript: fn(prompt: &str, reply: &str) -> Vec<Value>,
    /// Whether the transcript exists when this payload is sent.
    pub has_transcript: fn(&Event, payload: &Value) -> bool,
}

/// The time of every line of a transcript.
pub const TIME: &str = "2026-01-01T12:00:00.000Z";

/// Text as the added lines of a diff.
pub fn added_lines(text: &str) -> String {
    text.lines().flat_map(|line| ["+", line, "\n"]).collect()
}
