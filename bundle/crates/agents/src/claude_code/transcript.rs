//! The transcripts that Claude Code writes.

use std::path::{Path, PathBuf};

use anyhow::Result;
use hookwright_base::json;
use serde::Deserialize;

use super::ClaudeCode;
use crate::transcript::{self, Content, Origin, Record, Speaker, Transcripts};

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
    fn transcript_folder(&self) -> &'static str {
        "projects"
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
        Ok(record(json::parse(line)?).into_iter().collect())
    }

    fn added_directories(&self, transcript: &Path) -> Result<Vec<PathBuf>> {
        let snapshot =
            transcript::latest(transcript, "\"additionalWorkingDirectories\"", |line| {
                let Line { kind, attachment, .. } = json::parse(line).ok()?;
                attachment
                    .snapshot
                    .filter(|_| kind == "attachment" && attachment.kind == "environment")
            })?;
        Ok(snapshot.map(|snapshot| snapshot.additional_working_directories).unwrap_or_default())
    }
}

fn record(line: Line) -> Option<Record> {
    let at = line.timestamp.as_deref();
    let by_agent = line.is_meta || line.is_compact_summary || line.is_api_error_message;
    let (speaker, text) = match line.kind.as_str() {
        _ if line.is_sidechain => return None,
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

/// A custom slash command is recorded in tags. A built-in one starts with its name, and is no prompt.
fn as_typed(text: &str) -> String {
    let within = |tag: &str| {
        let (_, rest) = text.split_once(&format!("<{tag}>"))?;
        Some(rest.split_once(&format!("</{tag}>"))?.0)
    };
    match text.starts_with("<command-message>").then(|| within("command-name")).flatten() {
        Some(name) => format!("{name} {}", within("command-args").unwrap_or_default()),
        None => text.to_owned(),
    }
}
