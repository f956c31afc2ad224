//! The transcripts that Codex writes. A message is there twice, as an event and as an item of the
//! model's history; the item is the one that is read.

use std::path::{Path, PathBuf};

use anyhow::Result;
use hookwright_base::json;
use serde::Deserialize;
use serde_json::Value;

use super::Codex;
use crate::transcript::{self, Content, FailedCommand, Origin, Record, Speaker, Transcripts};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    #[serde(rename = "type")]
    kind: String,
    timestamp: Option<String>,
    payload: Item,
    metadata: Metadata,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    #[serde(rename = "type")]
    kind: String,
    id: Option<String>,
    role: String,
    content: Content,
    #[serde(rename = "internal_chat_message_metadata_passthrough")]
    details: Details,
    cwd: Option<PathBuf>,
    parent_thread_id: Option<String>,
    forked_from_id: Option<String>,
    /// A word such as `cli`, or an object whose key `subagent` says which kind it is.
    source: Value,
    sandbox_policy: Sandbox,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sandbox {
    writable_roots: Vec<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Details {
    turn_id: String,
    content_item_kinds: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    compaction_output: bool,
}

#[derive(Deserialize)]
struct CommandLine {
    timestamp: jiff::Timestamp,
    payload: Completed,
}

#[derive(Deserialize)]
struct Completed {
    item: Execution,
}

#[derive(Deserialize)]
struct Execution {
    /// The shell, its flag and the script.
    command: Vec<String>,
    exit_code: i32,
    #[serde(default)]
    aggregated_output: String,
}

impl Transcripts for Codex {
    fn transcript_folder(&self) -> Option<&'static str> {
        Some("sessions")
    }

    fn origin(&self, _transcript: &Path, line: &[u8]) -> Option<Origin> {
        let Line { kind, payload, .. } = json::parse(line).ok()?;
        (kind == "session_meta").then_some(Origin {
            session: payload.id?,
            folder: payload.cwd,
            of_subagent: payload.parent_thread_id.is_some()
                || payload.source.get("subagent").is_some(),
        })
    }

    fn records(&self, line: &[u8]) -> serde_json::Result<Vec<Record>> {
        let parsed: Line = json::parse(line)?;
        let is_output = parsed.payload.kind == "function_call_output";
        Ok(if is_output { answers(line) } else { record(parsed) }.into_iter().collect())
    }

    fn names_subagents_apart(&self) -> bool {
        true
    }

    fn forked_from(&self, transcript: &Path) -> Result<Option<String>> {
        transcript::first(transcript, |line| json::parse::<Line>(line).ok()?.payload.forked_from_id)
    }

    fn added_directories(&self, transcript: &Path) -> Result<Vec<PathBuf>> {
        let roots = transcript::latest(transcript, "\"turn_context\"", |line| {
            let Line { kind, payload, .. } = json::parse(line).ok()?;
            (kind == "turn_context").then_some(payload.sandbox_policy.writable_roots)
        })?;
        Ok(roots.unwrap_or_default())
    }

    fn failed_commands(&self, transcript: &Path) -> Result<Vec<FailedCommand>> {
        transcript::recent(transcript, "\"CommandExecution\"", |line| {
            let CommandLine { timestamp, payload: Completed { mut item } } =
                json::parse(line).ok()?;
            if item.exit_code == 0 {
                return None;
            }
            let command = item.command.pop()?;
            Some(FailedCommand { command, output: item.aggregated_output, at: timestamp })
        })
    }
}

fn record(Line { kind, timestamp, payload: item, metadata }: Line) -> Option<Record> {
    let at = timestamp.as_deref();
    let kinds = &item.details.content_item_kinds;
    let from_person = kinds.is_empty() || kinds.iter().any(|kind| kind.starts_with("user."));
    let (speaker, text) = match (kind.as_str(), item.kind.as_str(), item.role.as_str()) {
        ("compacted", ..) => return Some(Record::compacted(at)),
        _ if metadata.compaction_output => return None,
        ("response_item", "message", "assistant") => (Speaker::Assistant, item.content.text()),
        ("response_item", "message", "user") if from_person => {
            (Speaker::User, item.content.typed(str::to_owned))
        }
        _ => return None,
    };
    // A reply's id comes from the model's provider, and need not be unique.
    let key = item.id.map(|id| format!("{} {id}", item.details.turn_id));
    Some(Record::said(speaker, &text, at, key))
}

/// What a person answered in the question tool. The output names each question by a short id only.
fn answers(line: &[u8]) -> Option<Record> {
    let whole = transcript::parsed_if_it_holds(line, r#""output":"{\"answers\":"#)?;
    let output: Value = json::parse(whole["payload"]["output"].as_str()?.as_bytes()).ok()?;
    let mut answers = Vec::new();
    for (question, given) in output["answers"].as_object()? {
        let given = given["answers"].as_array()?.iter().filter_map(Value::as_str);
        let given: Vec<_> = given.map(|answer| answer.trim_start_matches("user_note: ")).collect();
        answers.push((question.as_str(), given.join("; ")));
    }
    Some(Record::answered(&answers, whole["timestamp"].as_str(), None))
}
