//! The transcripts that Claude Code writes.

use std::path::{Path, PathBuf};

use anyhow::Result;
use hookwright_base::json;
use serde::Deserialize;
use serde_json::Value;

use super::ClaudeCode;
use crate::transcript::{self, Content, Origin, Queueing, Record, Speaker, Transcripts};

const REFUSAL: &str = "The user doesn't want to proceed with this tool use.";
const BEFORE_THE_REASON: &str = "the user said:\n";
/// Claude Code may follow the reason with advice of its own to the model.
const AFTER_THE_REASON: &str = "\n\nNote: The user's next message";
/// What stands beside the result of its tool search.
const TOOL_LOADED: &str = "Tool loaded.";
/// A built-in command with fewer words after it is a switch, such as `/model opus`.
const LEAST_ARGUMENT_WORDS: usize = 3;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    #[serde(rename = "type")]
    kind: String,
    subtype: String,
    uuid: Option<String>,
    timestamp: Option<String>,
    session_id: Option<String>,
    cwd: Option<PathBuf>,
    is_sidechain: bool,
    is_meta: bool,
    is_compact_summary: bool,
    is_api_error_message: bool,
    message: Body,
    attachment: Attachment,
    /// These two are of a line about the queue.
    operation: String,
    content: Content,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Body {
    model: Option<String>,
    content: Content,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attachment {
    #[serde(rename = "type")]
    kind: String,
    /// What was typed while the agent was at work.
    prompt: Content,
    snapshot: Option<Snapshot>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Snapshot {
    additional_working_directories: Vec<PathBuf>,
}

impl Transcripts for ClaudeCode {
    fn transcript_folder(&self) -> Option<&'static str> {
        Some("projects")
    }

    fn origin(&self, transcript: &Path, line: &[u8]) -> Option<Origin> {
        let line: Line = json::parse(line).ok()?;
        let is_message = matches!(line.kind.as_str(), "user" | "assistant");
        let named_by_file = || Some(transcript.file_stem()?.to_string_lossy().into_owned());
        (is_message && (line.uuid.is_some() || line.session_id.is_some())).then_some(Origin {
            session: line.session_id.or_else(named_by_file)?,
            folder: line.cwd,
            of_subagent: line.is_sidechain,
        })
    }

    fn records(&self, line: &[u8]) -> serde_json::Result<Vec<Record>> {
        let parsed: Line = json::parse(line)?;
        if parsed.is_sidechain {
            return Ok(Vec::new());
        }
        let mut records = Vec::new();
        if parsed.message.content.has_tool_result {
            records.extend(refusal(&parsed, line).or_else(|| answers(&parsed, line)));
        }
        records.extend(record(parsed));
        Ok(records)
    }

    fn added_directories(&self, transcript: &Path) -> Result<Vec<PathBuf>> {
        let snapshot =
            transcript::latest(transcript, "\"additionalWorkingDirectories\"", |line| {
                let Line { kind, attachment, .. } = json::parse(line).ok()?;
                if kind == "attachment" && attachment.kind == "environment" {
                    attachment.snapshot
                } else {
                    None
                }
            })?;
        Ok(snapshot.map(|snapshot| snapshot.additional_working_directories).unwrap_or_default())
    }
}

fn record(line: Line) -> Option<Record> {
    let at = line.timestamp.as_deref();
    let by_agent = line.is_meta || line.is_compact_summary || line.is_api_error_message;
    let (speaker, text) = match line.kind.as_str() {
        "queue-operation" => return queueing(&line).map(Record::Queue),
        "system" if line.subtype == "compact_boundary" => return Some(Record::compacted(at)),
        _ if by_agent || line.message.model.as_deref() == Some("<synthetic>") => return None,
        "assistant" => (Speaker::Assistant, line.message.content.text()),
        "user" => (Speaker::User, line.message.content.typed(as_typed)),
        "attachment" if line.attachment.kind == "queued_command" => {
            (Speaker::User, line.attachment.prompt.typed(as_typed))
        }
        _ => return None,
    };
    Some(Record::said(speaker, &text, at, line.uuid))
}

fn queueing(line: &Line) -> Option<Queueing> {
    Some(match line.operation.as_str() {
        "enqueue" => {
            let text = line.content.typed(as_typed);
            match Record::said(Speaker::User, &text, line.timestamp.as_deref(), None) {
                // Older versions queue a background task's news as JSON.
                Record::Message(message) if !text.starts_with("{\"") => {
                    Queueing::Added(Some(message))
                }
                _ => Queueing::Added(None),
            }
        }
        "dequeue" => Queueing::Prompted,
        "remove" => Queueing::Delivered,
        "popAll" => Queueing::Withdrawn,
        _ => return None,
    })
}

/// The reason that a person typed while refusing a tool call, which is recorded as its result.
fn refusal(line: &Line, bytes: &[u8]) -> Option<Record> {
    let whole = transcript::parsed_if_it_holds(bytes, REFUSAL)?;
    let failed =
        whole["message"]["content"].as_array()?.iter().find(|block| block["is_error"] == true)?;
    let (_, reason) =
        failed["content"].as_str()?.strip_prefix(REFUSAL)?.split_once(BEFORE_THE_REASON)?;
    let reason = reason.split_once(AFTER_THE_REASON).map_or(reason, |(reason, _)| reason);
    Some(Record::said(Speaker::User, reason, line.timestamp.as_deref(), line.uuid.clone()))
}

/// What a person answered in the question tool, with any notes.
fn answers(line: &Line, bytes: &[u8]) -> Option<Record> {
    let whole = transcript::parsed_if_it_holds(bytes, "\"answers\":")?;
    let result = whole.get("toolUseResult").filter(|result| result["questions"].is_array())?;
    let mut answers = Vec::new();
    for (question, answer) in result["answers"].as_object()? {
        let answer = answer.as_str()?;
        answers.push(match &result["annotations"][question]["notes"] {
            Value::String(notes) if notes.trim() != answer.trim() => {
                (question.as_str(), format!("{answer} ({notes})"))
            }
            _ => (question.as_str(), answer.to_owned()),
        });
    }
    Some(Record::answered(&answers, line.timestamp.as_deref(), line.uuid.clone()))
}

/// A slash command is recorded in tags: a custom one starts with its message, and a built-in one
/// with its name.
fn as_typed(text: &str) -> String {
    if text == TOOL_LOADED {
        return String::new();
    }
    if !text.starts_with("<command-") {
        return text.to_owned();
    }
    let arguments = within(text, "command-args").unwrap_or_default();
    let is_prompt = text.starts_with("<command-message>")
        || arguments.split_whitespace().count() >= LEAST_ARGUMENT_WORDS;
    match within(text, "command-name") {
        Some(name) if is_prompt => format!("{name} {arguments}"),
        _ => text.to_owned(),
    }
}

fn within<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    Some(rest.split_once(&format!("</{tag}>"))?.0)
}
