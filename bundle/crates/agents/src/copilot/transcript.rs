//! The transcripts that Copilot CLI writes. Its subagents write to the same file.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use hookwright_base::json;
use serde::Deserialize;

use super::Copilot;
use crate::transcript::{self, Content, Origin, Record, Speaker, Transcripts};

/// It writes in batches, about a tenth of a second late.
const LONGEST_LAG: Duration = Duration::from_millis(600);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    #[serde(rename = "type")]
    kind: String,
    id: Option<String>,
    timestamp: Option<String>,
    agent_id: Option<String>,
    data: Data,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Data {
    content: Content,
    /// Set on a prompt that an agent, a skill or a hook wrote.
    source: Option<String>,
    success: Option<bool>,
    session_id: Option<String>,
    context: Option<Context>,
}

#[derive(Deserialize)]
struct Context {
    cwd: Option<PathBuf>,
}

impl Transcripts for Copilot {
    fn transcript_folder(&self) -> &'static str {
        "session-state"
    }

    fn origin(&self, _transcript: &Path, line: &[u8]) -> Option<Origin> {
        let Line { kind, data, .. } = json::parse(line).ok()?;
        (kind == "session.start").then_some(Origin {
            session: data.session_id?,
            folder: data.context.and_then(|context| context.cwd),
            of_subagent: false,
        })
    }

    fn records(&self, line: &[u8]) -> serde_json::Result<Vec<Record>> {
        Ok(record(json::parse(line)?).into_iter().collect())
    }

    /// The turn is all there once the start of the hook that is running now is.
    fn await_turn(&self, transcript: &Path) -> Result<()> {
        let is_running = |line: &[u8]| Some(json::parse::<Line>(line).ok()?.kind == "hook.start");
        let started = Instant::now();
        while transcript::latest(transcript, "\"hookType\":\"agentStop\"", is_running)?
            != Some(true)
            && started.elapsed() < LONGEST_LAG
        {
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(())
    }
}

fn record(Line { kind, id, timestamp, agent_id, data }: Line) -> Option<Record> {
    let at = timestamp.as_deref();
    Some(match kind.as_str() {
        _ if agent_id.is_some() => return None,
        "session.compaction_complete" if data.success != Some(false) => Record::compacted(at),
        "assistant.message" => Record::said(Speaker::Assistant, &data.content.text(), at, id),
        "user.message" if data.source.as_ref().is_none_or(|source| source == "user") => {
            Record::said(Speaker::User, &data.content.typed(str::to_owned), at, id)
        }
        _ => return None,
    })
}
