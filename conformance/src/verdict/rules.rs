//! The form of each agent's table.

use hookwright_schemas::Host;
use serde_json::Value;

use super::reading::{Loss, Reading};
use super::shape::Key;
use super::signal::Signal;
use super::{Attempt, Delivery, Run, agents};

/// One agent's handling of answers.
pub(super) struct Protocol {
    /// Decides which part of a run is the answer, and whether the agent accepts it.
    pub read: fn(&Case, &Run) -> Reading,
    /// Objects to one signal of an accepted answer, given its value.
    pub veto: fn(&Case, &Signal, &Value) -> Option<Loss>,
    /// Keys that every event's answer may have.
    pub keys: &'static [Key],
    pub events: &'static [Rules],
    pub context_cap: Option<ContextCap>,
    pub stop_loop_cap: Option<usize>,
}

/// What answers do on some events.
#[derive(Clone, Copy)]
pub(super) struct Rules {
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
    };

    fn effects(&self) -> impl Iterator<Item = Effect> {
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    /// Blocks, and tells the model why.
    Refuse,
    /// Blocks, and the model does not get the reason.
    RefuseQuietly,
    /// Blocks and ends the turn.
    Abort,
    Ask,
    Approve,
    Defer,
    /// The model gets the reason beside the tool's result.
    Feedback,
    /// The model gets the reason in place of the tool's result.
    Withhold,
    Continue,
    EndTurn,
    Context,
    /// Context that also keeps the agent from stopping.
    ContextAndContinue,
    SummariserContext,
    Input,
    Output,
    /// Shown to the person.
    Notice,
    /// Used by the agent for something that the model does not see.
    Consumed,
}

/// An event of an agent, with its rules and payload.
pub(super) struct Case<'a> {
    pub host: Host,
    pub event: &'a str,
    pub protocol: &'static Protocol,
    pub rules: &'static Rules,
    pub payload: &'a Value,
}

impl<'a> Case<'a> {
    pub fn new(host: Host, event: &'a str, payload: &'a Value) -> Self {
        let protocol = agents::protocol(host);
        let rules = protocol.events.iter().find(|rules| rules.events.contains(&event));
        Self { host, event, protocol, rules: rules.unwrap_or(&Rules::INERT), payload }
    }

    /// The preferred way to make this attempt on this event.
    pub fn signal_for(&self, attempt: Attempt) -> Option<&'static Signal> {
        self.rules.signals.iter().map(|(signal, _)| signal).find(|signal| signal.attempt == attempt)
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
        can_block: case.rules.exit_2.is_some() || case.signal_for(Attempt::Block).is_some(),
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
}

impl ContextCap {
    pub fn delivery(self, text: &str) -> Delivery {
        match self {
            ContextCap::Utf16Units(cap) if text.encode_utf16().count() > cap => Delivery::Spilled,
            ContextCap::Tokens(cap) if text.len().div_ceil(4) > cap => Delivery::Cut,
            _ => Delivery::Whole,
        }
    }
}

impl std::fmt::Display for ContextCap {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            ContextCap::Utf16Units(cap) => write!(f, "{cap} UTF-16 units"),
            ContextCap::Tokens(cap) => write!(f, "{cap} tokens ({} bytes)", cap * 4),
        }
    }
}

/// `None` where no cap is known.
pub fn context_cap(host: Host) -> Option<ContextCap> {
    agents::protocol(host).context_cap
}

/// How many Stop blocks in a row the agent obeys. `None` where it was never seen to give up.
pub fn stop_loop_cap(host: Host) -> Option<usize> {
    agents::protocol(host).stop_loop_cap
}
