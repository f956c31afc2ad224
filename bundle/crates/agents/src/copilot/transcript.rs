//! The transcripts that Copilot CLI writes. Its subagents write to the same file.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use hookwright_base::json;
use serde::Deserialize;

use super::Copilot;
use crate::event::own_words;
use crate::transcript::{self, Content, Origin, Queueing, Record, Speaker, Transcripts};

/// It writes in batches, about a tenth of a second late.
const LONGEST_LAG: Duration = Duration::from_millis(600);

const STOP_HOOK: &str = "\"hookType\":\"agentStop\"";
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
        if parsed.kind == "hook.end" && parsed.agent_id.is_none() {
            let reason = stop_reason(line).map(Queueing::FromHook);
            return Ok(reason.map(Record::Queue).into_iter().collect());
        }
        let is_of_a_tool = parsed.kind.starts_with("tool.execution_") && parsed.agent_id.is_none();
        Ok(if is_of_a_tool { said_through_a_tool(parsed, line) } else { record(parsed) }
            .into_iter()
            .collect())
    }

    fn is_from_a_hook(&self, transcript: &Path, prompt: &str) -> Result<bool> {
        await_hook(transcript, "\"hookType\":\"userPromptSubmitted\"")?;
        let reason = transcript::latest(transcript, STOP_HOOK, |line| Some(stop_reason(line)))?;
        Ok(reason.flatten().as_deref() == Some(prompt))
    }

    fn await_turn(&self, transcript: &Path) -> Result<()> {
        await_hook(transcript, STOP_HOOK)
    }
}

/// All that came before the hook that is running now is there once that hook's start is.
fn await_hook(transcript: &Path, hook: &str) -> Result<()> {
    let is_running = |line: &[u8]| Some(json::parse::<Line>(line).ok()?.kind == "hook.start");
    let started = Instant::now();
    while transcript::latest(transcript, hook, is_running)? != Some(true)
        && started.elapsed() < LONGEST_LAG
    {
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}

/// Why a hook kept the turn from ending. Copilot sends that on as a prompt like any other.
fn stop_reason(line: &[u8]) -> Option<String> {
    let output = &transcript::parsed_if_it_holds(line, STOP_HOOK)?["data"]["output"];
    (output["decision"] == "block").then_some(own_words(output["reason"].as_str()?).into_owned())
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
