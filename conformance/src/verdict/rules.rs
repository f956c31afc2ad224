//! The form of each agent's table.

use hookwright_schemas::Host;
use serde_json::Value;
use strum::Display;

use super::reading::{Loss, Reading};
use super::shape::Key;
use super::signal::Signal;
use super::{Attempt, Delivery, Entry, Run};
use crate::agents;

/// One agent's handling of answers.
pub(crate) struct Protocol {
    /// Decides which part of a run is the answer, and whether the agent accepts it.
    pub read: fn(&Case, &Run) -> Reading,
    /// Objects to one signal of an accepted answer.
    pub veto: fn(&Case, &Signal, &Value) -> Option<Loss>,
    /// Keys that every event's answer may have.
    pub keys: &'static [Key],
    pub events: &'static [Rules],
    pub context_cap: Option<ContextCap>,
    pub stop_loop_cap: Option<usize>,
    /// Signals that work only beside another: the first of a pair needs the second.
    pub companions: &'static [(Signal, Signal)],
    /// Whether an answer can skip the permission prompt.
    pub takes_approval: bool,
    /// Whether it reads an entry's `onFailure`.
    pub reads_on_failure: bool,
    /// Whether it reads an entry's `asyncRewake`.
    pub reads_async_rewake: bool,
    /// Whether a first line of `{"async":true}` sends the hook to the background.
    pub reads_async_line: bool,
    /// Whether it goes on without waiting for this entry.
    pub is_async: fn(&Entry) -> bool,
}

/// What answers do on some events.
#[derive(Clone, Copy)]
pub(crate) struct Rules {
    pub events: &'static [&'static str],
    pub role: Role,
    /// Keys beyond the agent's common ones.
    pub keys: &'static [Key],
    pub signals: &'static [(Signal, Effect)],
    /// Signals that make the agent reject the whole answer.
    pub rejects: &'static [Signal],
    /// The effect of exit 2, and of whichever other codes the agent treats alike.
    pub exit_2: Option<Effect>,
    /// The effect of stdout that is not JSON.
    pub plain: Option<Effect>,
    /// The effect of a failure, where the agent or the entry fails closed.
    pub failing: Option<Effect>,
    /// A cap of this event alone.
    pub context_cap: Option<ContextCap>,
}

impl Rules {
    /// An event on which no answer does anything.
    pub const INERT: Rules = Rules {
        events: &[],
        role: Role::Other,
        keys: &[],
        signals: &[],
        rejects: &[],
        exit_2: None,
        plain: None,
        failing: None,
        context_cap: None,
    };

    /// The preferred way to make this attempt.
    pub fn signal_for(&self, attempt: Attempt) -> Option<&'static Signal> {
        // After a tool, Codex takes `continue: false` for something else.
        let works = |effect: Effect| attempt != Attempt::EndTurn || effect != Effect::Withhold;
        self.signals
            .iter()
            .find(|(signal, effect)| signal.attempt == attempt && works(*effect))
            .map(|(signal, _)| signal)
    }

    pub fn effects(&self) -> impl Iterator<Item = Effect> {
        self.signals.iter().map(|(_, effect)| *effect).chain(self.exit_2).chain(self.plain)
    }
}

/// An event's place in the agent's work, the same across agents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// A session or a subagent begins.
    Start,
    Prompt,
    BeforeTool,
    /// The agent is about to ask the person for permission.
    Permission,
    AfterTool,
    /// The agent is about to stop, and a block sends it round again.
    Stop,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
pub(crate) enum Effect {
    #[strum(to_string = "blocks and tells the model why")]
    Refuse,
    #[strum(to_string = "blocks without telling the model why")]
    RefuseQuietly,
    #[strum(to_string = "blocks and ends the turn")]
    Abort,
    #[strum(to_string = "asks the person")]
    Ask,
    #[strum(to_string = "skips the permission prompt")]
    Approve,
    #[strum(to_string = "leaves the call to a resumed session")]
    Defer,
    #[strum(to_string = "gives the model the reason beside the result")]
    Feedback,
    #[strum(to_string = "gives the model the reason in place of the result")]
    Withhold,
    #[strum(to_string = "keeps the agent going")]
    Continue,
    #[strum(to_string = "ends the turn")]
    EndTurn,
    #[strum(to_string = "adds context")]
    Context,
    #[strum(to_string = "adds context and keeps the agent going")]
    ContextAndContinue,
    #[strum(to_string = "starts a new turn")]
    Rewake,
    #[strum(to_string = "goes to the summariser")]
    SummariserContext,
    #[strum(to_string = "replaces the input")]
    Input,
    #[strum(to_string = "replaces the result")]
    Output,
    #[strum(to_string = "is shown to the person")]
    Notice,
    #[strum(to_string = "is the result of the operation")]
    Consumed,
}

/// An event of an agent, with its rules and payload.
pub(crate) struct Case<'a> {
    pub host: Host,
    pub event: &'a str,
    pub protocol: &'static Protocol,
    pub rules: &'static Rules,
    pub payload: &'a Value,
}

impl<'a> Case<'a> {
    pub fn new(host: Host, event: &'a str, payload: &'a Value) -> Self {
        let protocol = agents::of(host).answers;
        let rules = protocol.events.iter().find(|rules| rules.events.contains(&event));
        Self { host, event, protocol, rules: rules.unwrap_or(&Rules::INERT), payload }
    }
}

/// What a hook can achieve on an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Abilities {
    pub role: Role,
    /// Some answer blocks, objects to a result or keeps the turn going.
    pub can_block: bool,
    pub takes_context: bool,
    /// Stdout that is not JSON reaches the model.
    pub plain_is_context: bool,
}

pub fn abilities(host: Host, event: &str) -> Abilities {
    let case = Case::new(host, event, &Value::Null);
    let is_context = |effect| matches!(effect, Effect::Context | Effect::ContextAndContinue);
    Abilities {
        role: case.rules.role,
        can_block: case.rules.exit_2.is_some() || case.rules.signal_for(Attempt::Block).is_some(),
        takes_context: case.rules.effects().any(is_context),
        plain_is_context: case.rules.plain.is_some_and(is_context),
    }
}

/// The most context that one hook can deliver whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContextCap {
    Utf16Units(usize),
    /// Estimated at four bytes each.
    Tokens(usize),
    /// UTF-16 units, past which the text is dropped.
    KeptUnits(usize),
}

impl ContextCap {
    pub fn delivery(self, text: &str) -> Delivery {
        match self {
            ContextCap::Utf16Units(cap) if text.encode_utf16().count() > cap => Delivery::Spilled,
            ContextCap::Tokens(cap) if text.len().div_ceil(4) > cap => Delivery::Cut,
            ContextCap::KeptUnits(cap) if text.encode_utf16().count() > cap => Delivery::Truncated,
            _ => Delivery::Whole,
        }
    }
}

impl std::fmt::Display for ContextCap {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            ContextCap::Utf16Units(cap) | ContextCap::KeptUnits(cap) => {
                write!(f, "{cap} UTF-16 units")
            }
            ContextCap::Tokens(cap) => write!(f, "{cap} tokens ({} bytes)", cap * 4),
        }
    }
}

/// `None` where no cap holds for all events.
pub fn context_cap(host: Host) -> Option<ContextCap> {
    agents::of(host).answers.context_cap
}

/// How many Stop blocks in a row the agent obeys. `None` where it was never seen to give up.
pub fn stop_loop_cap(host: Host) -> Option<usize> {
    agents::of(host).answers.stop_loop_cap
}
