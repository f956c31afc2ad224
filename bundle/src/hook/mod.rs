//! One event's way through the bundle: stdin, decode, handlers, encode, stdout.

mod args;
mod delivery;
pub mod dispatch;
mod early_end;
mod panics;
mod switched_off;
#[cfg(test)]
mod tests;
mod warnings;

use std::cell::OnceCell;
use std::fmt::Display;
use std::io::{Read, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use hookwright_agents::event::{Accepts, Event, Moment};
use hookwright_agents::reply::{Reply, Verdict};
use hookwright_agents::settings::Scope;
use hookwright_agents::{Payload, Sender, Wiring, output};
use hookwright_base::deadline::{self, EarlyAnswer};
use hookwright_base::project::Project;
use hookwright_base::state::Folder;
use hookwright_effects::Effects;
use hookwright_schemas::Host;
use serde_json::Value;

use crate::config::{Config, Loaded};
use crate::handlers::Handler;
use crate::services::checkpoints::BeforeCall;
use crate::services::effects;
use crate::workflow;

pub use args::{Args, host_parser};

const PAYLOAD_LIMIT: u64 = 64 << 20;

/// All that a handler may look at. Whatever costs time is worked out on first use, and once.
pub struct Hook {
    pub event: Event,
    pub project: Project,
    pub config: Config,
    pub workflow: workflow::Cache,
    /// The bytes that the agent sent.
    pub payload: Vec<u8>,
    /// Where the entry that delivered the event is registered.
    pub scope: Option<Scope>,
    /// The agent whose settings hold that entry. Some agents also run another's hooks.
    registered_for: Host,
    /// There is a policy, but what it demands is unknown.
    policy_unreadable: bool,
    pub checkpoint: BeforeCall,
    /// The handlers that `HOOKWRIGHT_OFF` names, where it may.
    switched_off: Vec<&'static str>,
    effects: OnceCell<Effects>,
    /// With those of the command that a script has put in the call's place.
    effects_after_rewrite: OnceCell<Effects>,
}

impl Hook {
    pub fn new(event: Event, project: Project, config: Config) -> Self {
        Self {
            registered_for: event.host,
            event,
            project,
            config,
            workflow: workflow::Cache::default(),
            payload: Vec::new(),
            scope: None,
            policy_unreadable: false,
            checkpoint: BeforeCall::default(),
            switched_off: Vec::new(),
            effects: OnceCell::new(),
            effects_after_rewrite: OnceCell::new(),
        }
    }

    /// Reads the event's project and config, and also returns what is wrong with the config.
    pub fn load(event: Event, handlers: &[Handler]) -> (Self, Vec<String>) {
        let project = Project::containing(&event.workspace);
        let project = match event.moment() {
            Moment::SessionStart => project,
            Moment::Stop => project.during_session(&event.session).look_again(),
            _ => project.during_session(&event.session),
        };
        let loaded = Loaded::read(&project, &event.workspace);
        if matches!(event.moment(), Moment::SessionStart | Moment::Prompt) {
            loaded.remember(&project);
        }
        let mut problems = loaded.problems.iter().map(ToString::to_string).collect();
        let mut hook = Self::new(event, project, loaded.config);
        hook.policy_unreadable = loaded.policy_unreadable;
        hook.switched_off = switched_off::read(&hook.config, handlers, &mut problems);
        (hook, problems)
    }

    /// Whether a handler runs in this launch.
    pub fn is_on(&self, handler: &Handler) -> bool {
        (handler.enabled)(&self.config) && !self.is_switched_off(handler.name)
    }

    /// Whether `HOOKWRIGHT_OFF` names a handler.
    pub fn is_switched_off(&self, handler: &str) -> bool {
        self.switched_off.contains(&handler)
    }

    /// This agent session's state.
    pub fn session(&self) -> Result<Folder> {
        self.project.session(&self.event.session)
    }

    /// What the event's tool call does.
    pub fn effects(&self) -> &Effects {
        let as_sent = || self.effects.get_or_init(|| effects::of(self, None));
        self.effects_after_rewrite.get().unwrap_or_else(as_sent)
    }

    /// Has later handlers judge this command too. The first one still counts, since the new one
    /// may hide it in a wrapper that we do not know.
    pub fn add_rewritten_command(&self, command: &str) {
        self.effects_after_rewrite.get_or_init(|| effects::of(self, Some(command)));
    }
}

/// Whom to answer, as far as is known yet.
struct Addressee {
    sender: Sender,
    event: String,
    /// What takes the place of the tool's result if the call fails.
    withheld: Option<Value>,
}

/// Always exits 0: agents disagree on what any other code means.
pub fn serve(args: &Args, handlers: &[Handler]) -> ExitCode {
    let mut to = Addressee::registered(args);
    early_end::prepare(|cause| EarlyAnswer::new(to.failure(&cause), None));
    panics::keep_quiet();
    deadline::start();
    let answer = panics::as_error(|| answer(args, handlers, &mut to));
    let answer = answer.unwrap_or_else(|error| to.failure(&error));
    deadline::cancel();
    // If the agent has gone, there is nobody to tell.
    let _ = std::io::stdout().write_all(&answer);
    ExitCode::SUCCESS
}

fn answer(args: &Args, handlers: &[Handler], to: &mut Addressee) -> Result<Vec<u8>> {
    let bytes = read_bytes(std::io::stdin())?;
    if let Err(error) = check_size(&bytes) {
        if to.wiring().is_some_and(|wiring| wiring.accepts.output) {
            let outline = Payload::outline(bytes, std::io::stdin());
            to.withheld = outline.map_or(to.withheld.take(), |outline| outline.withheld_result());
        }
        return Err(error);
    }
    let payload = Payload::parse(&bytes)?;
    to.sender = Sender::of(args.host, &payload);
    let event_name = payload.event_name().or(args.event.as_deref());
    event_name.context("the payload names no event")?.clone_into(&mut to.event);
    if to.wiring().is_some_and(|wiring| wiring.accepts.output) {
        to.withheld = payload.withheld_result();
        early_end::prepare(|cause| EarlyAnswer::new(to.failure(&cause), None));
    }
    let event = hookwright_agents::decode(to.sender, &to.event, payload)?;
    if event.moment() == Moment::Other {
        return Ok(Vec::new());
    }
    let (mut hook, problems) = Hook::load(event, handlers);
    hook.scope = args.scope;
    // A result can be large, so it is kept only if a script may want it.
    hook.payload = bytes;
    if hook.config.hook.is_empty() {
        hook.payload = Vec::new();
    }
    hook.registered_for = args.host;
    let mut reply = dispatch::run(&hook, handlers);
    warnings::add(&hook, &mut reply, problems);
    // The event may hold a very large result, which need not stay beside its masked copy.
    drop(hook.event);
    Ok(hookwright_agents::encode(to.sender, &to.event, &reply))
}

pub fn read_payload(source: impl Read) -> Result<Payload> {
    let bytes = read_bytes(source)?;
    check_size(&bytes)?;
    Payload::parse(&bytes)
}

fn read_bytes(source: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(4096);
    source.take(PAYLOAD_LIMIT + 1).read_to_end(&mut bytes).context("cannot read the payload")?;
    Ok(bytes)
}

fn check_size(bytes: &[u8]) -> Result<()> {
    ensure!(!bytes.is_empty(), "the payload is empty");
    ensure!(bytes.len() as u64 <= PAYLOAD_LIMIT, "the payload is larger than the limit of 64 MiB");
    Ok(())
}

impl Addressee {
    /// Without `--event`, an unreadable payload is taken for a tool call, which is the safe guess.
    fn registered(args: &Args) -> Self {
        let mut wirings = hookwright_agents::agent(args.host).wirings().iter();
        let tool_call = wirings.find(|wiring| wiring.moment == Moment::BeforeTool);
        let event = args.event.as_deref().or(tool_call.map(|wiring| wiring.name));
        Self {
            sender: args.host.into(),
            event: event.unwrap_or_default().to_owned(),
            withheld: output::withheld(&Value::Null),
        }
    }

    fn wiring(&self) -> Option<Wiring> {
        self.sender.protocol().wiring(&self.event)
    }

    /// The answer when no handler could run.
    fn failure(&self, error: &dyn Display) -> Vec<u8> {
        let wiring = self.wiring();
        let mut reply = Reply::new(wiring.map_or(Accepts::NOTHING, |wiring| wiring.accepts), 0);
        if wiring.is_some_and(|wiring| wiring.moment == Moment::BeforeTool) {
            reply.object(Verdict::Ask, unchecked(error));
        } else {
            reply.add_notice(format!("{} was skipped: {error:#}.", self.event));
            reply.withhold(self.withheld.clone());
        }
        hookwright_agents::encode(self.sender, &self.event, &reply)
    }
}

fn unchecked(error: &dyn Display) -> String {
    format!("This call could not be checked: {error:#}.")
}
