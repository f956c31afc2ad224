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

const REFUSAL: &str = "The user rejected this tool call. User feedback: ";
const ANSWERS: [&str; 2] = ["User selected: ", "User responded:"];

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
    fn transcript_folder(&self) -> Option<&'static str> {
        Some("session-state")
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
        let parsed: Line = json::parse(line)?;
        let is_of_a_tool = parsed.kind.starts_with("tool.execution_") && parsed.agent_id.is_none();
        Ok(if is_of_a_tool { said_through_a_tool(parsed, line) } else { record(parsed) }
            .into_iter()
            .collect())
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

/// A question that the model put with its question tool, the answer, or the reason for a refusal.
fn said_through_a_tool(line: Line, bytes: &[u8]) -> Option<Record> {
    let at = line.timestamp.as_deref();
    if line.kind == "tool.execution_start" {
        let data = &transcript::parsed_if_it_holds(bytes, "\"toolName\":\"ask_user\"")?["data"];
        let question =
            data["arguments"]["question"].as_str().or(data["arguments"]["message"].as_str())?;
        return Some(Record::said(Speaker::Assistant, question, at, line.id));
    }
    let failed = line.data.success == Some(false);
    let data = &transcript::parsed_if_it_holds(
        bytes,
        if failed { REFUSAL } else { "\"content\":\"User " },
    )?["data"];
    let words = if failed {
        data["error"]["message"].as_str()?.strip_prefix(REFUSAL)?
    } else if data.get("shellExecution").is_none() {
        let result = data["result"]["content"].as_str()?;
        ANSWERS.iter().find_map(|opening| result.strip_prefix(opening))?
    } else {
        return None;
    };
    Some(Record::said(Speaker::User, words, at, line.id))
}
