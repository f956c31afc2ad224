//! The transcripts that Gemini CLI writes. It appends a record again whenever that changes, and
//! after compression it appends the history that it keeps under new ids.

use std::path::Path;

use hookwright_base::{files, json};
use serde::Deserialize;
use serde_json::Value;

use super::Gemini;
use crate::transcript::{self, Content, Origin, Record, Speaker, Transcripts};

/// The reply that Gemini CLI puts after a summary.
const SUMMARY_ACCEPTED: &str = "Got it. Thanks for the additional context!";
/// The prompt that it sends by itself when a reply broke off.
const NUDGE: &str = "Please continue.";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    #[serde(rename = "type")]
    speaker: String,
    id: Option<String>,
    timestamp: Option<String>,
    content: Content,
    /// The prompt as typed, where `content` also holds the files that it names.
    display_content: Option<Content>,
    session_id: Option<String>,
    project_hash: Option<String>,
    kind: String,
}

impl Transcripts for Gemini {
    fn transcript_folder(&self) -> Option<&'static str> {
        Some("tmp")
    }

    fn origin(&self, transcript: &Path, line: &[u8]) -> Option<Origin> {
        let line: Line = json::parse(line).ok()?;
        line.project_hash?;
        // The transcript holds only a hash of its folder. The name is in a file beside `chats`.
        let marker = transcript.ancestors().nth(2).map(|up| up.join(".project_root"));
        let folder = marker.and_then(|marker| files::read_text(&marker, 1 << 16).ok()?);
        Some(Origin {
            session: line.session_id?,
            folder: folder.map(|folder| folder.trim().into()),
            of_subagent: line.kind == "subagent",
        })
    }

    fn records(&self, line: &[u8]) -> serde_json::Result<Vec<Record>> {
        let Line { speaker, id, timestamp, content, display_content, .. } = json::parse(line)?;
        let at = timestamp.as_deref();
        Ok(match speaker.as_str() {
            "user" => vec![Record::said(Speaker::User, &typed(&content, display_content), at, id)],
            // What the model has just said is always a string.
            "gemini" if !content.is_list => {
                let mut records = vec![Record::said(Speaker::Assistant, &content.text(), at, id)];
                if let Some(whole) = transcript::parsed_if_it_holds(line, "\"ask_user\"") {
                    records.extend(
                        whole["toolCalls"].as_array().into_iter().flatten().filter_map(answers),
                    );
                }
                records
            }
            "gemini" if content.text() == SUMMARY_ACCEPTED => {
                vec![Record::Replayed, Record::compacted(at)]
            }
            "gemini" => vec![Record::Replayed],
            _ => Vec::new(),
        })
    }
}

/// What a person answered, if this is a call of the question tool. Answers go by the questions' numbers.
fn answers(call: &Value) -> Option<Record> {
    if call["name"] != "ask_user" {
        return None;
    }
    let output = call["result"][0]["functionResponse"]["response"]["output"].as_str()?;
    // A hook's context may follow the JSON.
    let output: Value = serde_json::Deserializer::from_str(output).into_iter().next()?.ok()?;
    let mut answers = Vec::new();
    for (number, answer) in output["answers"].as_object()? {
        let question = &call["args"]["questions"][number.parse::<usize>().ok()?]["question"];
        answers.push((question.as_str()?, answer.as_str()?.to_owned()));
    }
    Some(Record::answered(
        &answers,
        call["timestamp"].as_str(),
        call["id"].as_str().map(Into::into),
    ))
}

/// After a hook has refused to let a turn end, its reason is sent and the first prompt shown again.
fn typed(content: &Content, shown: Option<Content>) -> String {
    let sent = content.typed(without_injections);
    let shown = shown.map_or_else(|| sent.clone(), |shown| shown.typed(without_injections));
    let is_expanded = shown.trim_start().starts_with('/') || shown.contains('@');
    let is_new = !sent.is_empty() && sent != NUDGE && (is_expanded || sent.contains(shown.trim()));
    if is_new { shown } else { String::new() }
}

/// Hooks' context goes before or after the typed text, with its own angle brackets escaped.
fn without_injections(text: &str) -> String {
    let mut pieces = text.split("<hook_context>");
    let first = pieces.next();
    let after =
        pieces.map(|piece| piece.split_once("</hook_context>").map_or(piece, |(_, after)| after));
    first.into_iter().chain(after).collect()
}
