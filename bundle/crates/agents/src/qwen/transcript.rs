//! The transcripts that Qwen Code writes. They look like Claude Code's, with Gemini's `parts` in each message.

use std::path::{Path, PathBuf};

use hookwright_base::json;
use serde::Deserialize;

use super::Qwen;
use crate::transcript::{Content, Origin, Record, Speaker, Transcripts};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    #[serde(rename = "type")]
    kind: String,
    subtype: Option<String>,
    /// Who wrote it. Older releases do not say.
    provenance: Option<String>,
    uuid: Option<String>,
    timestamp: Option<String>,
    session_id: Option<String>,
    cwd: Option<PathBuf>,
    is_sidechain: bool,
    message: Option<Message>,
}

#[derive(Deserialize)]
struct Message {
    parts: Content,
}

impl Transcripts for Qwen {
    fn transcript_folder(&self) -> Option<&'static str> {
        Some("projects")
    }

    fn origin(&self, _transcript: &Path, line: &[u8]) -> Option<Origin> {
        let line: Line = json::parse(line).ok()?;
        line.message?;
        Some(Origin { session: line.session_id?, folder: line.cwd, of_subagent: line.is_sidechain })
    }

    fn records(&self, line: &[u8]) -> serde_json::Result<Vec<Record>> {
        let line: Line = json::parse(line)?;
        let at = line.timestamp.as_deref();
        if line.subtype.as_deref() == Some("chat_compression") {
            return Ok(vec![Record::compacted(at)]);
        }
        let Some(Message { parts }) = &line.message else {
            return Ok(Vec::new());
        };
        let is_typed =
            line.provenance.as_deref().map_or(line.subtype.is_none(), |by| by == "real_user");
        Ok(vec![match line.kind.as_str() {
            _ if line.is_sidechain => Record::Other,
            "user" if is_typed => {
                Record::said(Speaker::User, &parts.typed(without_injections), at, line.uuid)
            }
            "assistant" => Record::said(Speaker::Assistant, &parts.text(), at, line.uuid),
            _ => Record::Other,
        }])
    }
}

/// Hooks' context follows the typed text, in a tag such as `<qwen:user-prompt-submit-context>`.
fn without_injections(text: &str) -> String {
    text.split("<qwen:").next().unwrap_or(text).to_owned()
}
