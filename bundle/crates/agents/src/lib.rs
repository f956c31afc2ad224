//! The coding agents. Each has a folder that knows its payloads, answers, transcripts and settings
//! files. The rest of Hookwright sees only an [`Event`] coming in and a [`Reply`] going out, so
//! nothing outside this crate knows what an agent sends, stores or accepts.

mod claude_code;
mod codex;
mod copilot;
pub mod event;
mod gemini;
mod guests;
mod large_json;
mod long_texts;
mod opencode;
pub mod output;
mod patch;
mod payload;
mod qwen;
pub mod reply;
pub mod script;
mod sender;
pub mod settings;
pub mod transcript;
mod wire;

use std::path::PathBuf;

use anyhow::Result;
use hookwright_schemas::Host;
use serde_json::Value;

use crate::event::{Accepts, Event, Kind, Moment};
use crate::reply::Reply;
pub use guests::Guest;
pub use payload::Payload;
pub use sender::Sender;

/// The agent that is assumed where none is named or found.
pub const USUAL_HOST: Host = Host::ClaudeCode;

pub trait Agent: Protocol + settings::Settings + transcript::Transcripts {}

impl<T: Protocol + settings::Settings + transcript::Transcripts> Agent for T {}

pub fn agent(host: Host) -> &'static dyn Agent {
    match host {
        Host::ClaudeCode => &claude_code::ClaudeCode,
        Host::Codex => &codex::Codex,
        Host::Gemini => &gemini::Gemini,
        Host::Copilot => &copilot::Copilot,
        Host::OpenCode => &opencode::OpenCode,
        Host::Qwen => &qwen::Qwen,
    }
}

/// One of an agent's events that handlers can use.
#[derive(Clone, Copy, Debug)]
pub struct Wiring {
    pub name: &'static str,
    pub moment: Moment,
    pub accepts: Accepts,
}

const fn wired(name: &'static str, moment: Moment, accepts: Accepts) -> Wiring {
    Wiring { name, moment, accepts }
}

pub trait Protocol {
    fn wirings(&self) -> &'static [Wiring];

    fn wiring(&self, event: &str) -> Option<Wiring> {
        self.wirings().iter().find(|wiring| wiring.name == event).copied()
    }

    /// Whether this agent sent a payload to an entry that was registered for Claude Code.
    fn recognises(&self, _payload: &Payload) -> bool {
        false
    }

    /// Brings a payload's common fields to the names that [`Payload`] reads.
    fn normalise(&self, _payload: &mut Payload) {}

    fn kind(&self, wiring: Wiring, payload: &mut Payload) -> Result<Kind>;

    /// The folder the session was started in, where `cwd` may have moved away from it.
    fn workspace(&self, _payload: &Payload) -> Option<PathBuf> {
        let variable = self.workspace_variable()?;
        std::env::var_os(variable)
            .map(PathBuf::from)
            .filter(|folder| folder.is_absolute())
            .map(payload::exact)
    }

    /// The variable in which a hook gets that folder.
    fn workspace_variable(&self) -> Option<&'static str> {
        None
    }

    /// The shell that its commands run in, where that follows the person's own. `None` is bash.
    fn shell(&self) -> Option<PathBuf> {
        std::env::var_os("SHELL").map(PathBuf::from)
    }

    /// Whether a session-start event follows a compaction.
    fn announces_compaction(&self) -> bool {
        true
    }

    /// Whether context at a session's start makes the agent forget the first prompt on resume.
    fn start_context_costs_the_prompt(&self) -> bool {
        false
    }

    /// Whether a hook can tell a failed call from one that worked.
    fn reports_failures(&self) -> bool {
        true
    }

    /// Tools, by name or kind, that people expect and the agent lacks.
    fn missing_tools(&self) -> &'static [&'static str] {
        &["MultiEdit", "SlashCommand"]
    }

    /// The answer to print; an empty object is not printed.
    fn encode(&self, wiring: Wiring, reply: &Reply) -> Value;
}

/// An event that no handler uses decodes as [`Kind::Other`].
pub fn decode(sender: impl Into<Sender>, event_name: &str, mut payload: Payload) -> Result<Event> {
    let sender = sender.into();
    let agent = sender.protocol();
    agent.normalise(&mut payload);
    let wiring = agent.wiring(event_name);
    let cwd = payload.cwd();
    Ok(Event {
        host: sender.host,
        guest: sender.guest,
        name: event_name.to_owned(),
        accepts: wiring.map_or(Accepts::NOTHING, |wiring| wiring.accepts),
        session: payload.string("session_id"),
        subagent: payload.text("agent_id").map(str::to_owned),
        workspace: agent.workspace(&payload).unwrap_or_else(|| cwd.clone()),
        // A guest's transcript is in a format of its own.
        transcript: if sender.guest.is_none() { payload.path("transcript_path") } else { None },
        fingerprint: payload.fingerprint(),
        kind: wiring.map_or(Ok(Kind::Other), |wiring| agent.kind(wiring, &mut payload))?,
        cwd,
    })
}

/// The bytes for stdout: one JSON object, or nothing.
pub fn encode(sender: impl Into<Sender>, event_name: &str, reply: &Reply) -> Vec<u8> {
    let agent = sender.into().protocol();
    let answer = agent.wiring(event_name).map(|wiring| agent.encode(wiring, reply));
    answer
        .and_then(wire::without_blanks)
        .map(|answer| reply.long_texts.fill_in(format!("{answer}\n")))
        .unwrap_or_default()
}
