//! Remembers every turn, and brings back what bears on a prompt.

pub mod background;
pub mod capture;
pub mod facts;
pub mod forget;
mod health;
pub mod index;
pub mod item;
pub mod model;
pub mod recall;
pub mod remote;
pub mod store;

use anyhow::Result;
use hookwright_agents::event::{Kind, Moment, StartSource};
use hookwright_agents::reply::Reply;
use hookwright_base::project::Project;
use hookwright_base::state::Folder;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::capture::spool::{Entry, Spool, Step};
use self::health::{Health, Task};
use self::remote::Target;
use self::store::{Caller, Store};
use super::{Handler, Role};
use crate::hook::Hook;

pub const HANDLER: Handler = Handler {
    name: "memory",
    about: "Stores each prompt and reply, and gives the model saved facts and the earlier messages that bear on a prompt.",
    role: Role::Aide,
    moments: &[
        Moment::SessionStart,
        Moment::Prompt,
        Moment::Stop,
        Moment::BeforeCompact,
        Moment::SessionEnd,
    ],
    enabled: |config| config.memory.enabled,
    run,
    diagnose: Some(|project, config, _| health::diagnose(project, config)),
};

/// With more spools than this, a session's start leaves the others' to the background.
const SPOOLS_AT_START: usize = 32;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Memory")]
pub struct Settings {
    /// Whether turns are stored and recalled.
    pub enabled: bool,
    /// The most excerpts that one prompt gets. With 0, turns are stored but not injected.
    pub excerpts: usize,
    /// How many words of substance a prompt needs to get any.
    pub least_words: usize,
    /// The evidence that one excerpt must reach, as `memory search --explain` shows it.
    pub floor: f64,
    /// The bytes of context that facts may take.
    pub facts_budget: usize,
    /// Where memory is shared with other machines.
    pub remote: remote::Settings,
}

impl Default for Settings {
    fn default() -> Self {
        let remote = remote::Settings::default();
        Self { enabled: true, excerpts: 5, least_words: 2, floor: 0.55, facts_budget: 4000, remote }
    }
}

pub fn folder(project: &Project) -> Result<Folder> {
    Ok(project.state()?.child("memory"))
}

pub fn global_folder() -> Result<Folder> {
    Ok(hookwright_base::places::state()?.child("memory"))
}

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    let Some((step, text)) = step_of(hook) else {
        return Ok(());
    };
    let memory = folder(&hook.project)?;
    // A refused prompt never reaches the model, often because of what it holds.
    let is_refused = step == Step::Prompt && reply.verdict().is_some();
    let text = text.filter(|_| !is_refused).map(item::clean).filter(|text| !text.is_empty());
    Spool::of(&memory, &hook.event.session).append(&Entry::new(hook, step, text, false))?;
    // A fault in the remote's settings must not stop local memory.
    let remote = Target::of(&hook.project, &hook.config.memory.remote);
    let remote = remote.inspect_err(|error| reply.failed(error)).unwrap_or_default();
    match &hook.event.kind {
        Kind::Prompt { text, typed: true } if !is_refused => {
            recall::at_prompt(hook, reply, text, remote.as_ref())?;
        }
        Kind::Prompt { .. } => {}
        _ => at_boundary(hook, reply, &memory, remote.as_ref())?,
    }
    remote.map_or(Ok(()), |_| health::tell_of_outage(&memory, reply))
}

/// Runs in the handler's place in a launch that `HOOKWRIGHT_OFF` keeps off the record. It notes
/// which of the transcript's messages no resumed session, fork or import may store.
pub fn off_the_record(hook: &Hook) -> Result<()> {
    let Some((step, _)) = step_of(hook).filter(|_| hook.config.memory.enabled) else {
        return Ok(());
    };
    let memory = folder(&hook.project)?;
    Spool::of(&memory, &hook.event.session).append(&Entry::new(hook, step, None, true))?;
    if step == Step::Prompt {
        return Ok(());
    }
    hand_over(
        hook,
        Store::with(&memory, Caller::Hook, |store| capture_in_time(hook, store, &memory)),
    )
}

fn step_of(hook: &Hook) -> Option<(Step, Option<&str>)> {
    Some(match &hook.event.kind {
        _ if hook.event.subagent.is_some() => return None,
        Kind::SessionStart(StartSource::Compact) | Kind::BeforeCompact { .. } => {
            (Step::Compaction, None)
        }
        Kind::SessionStart(_) => (Step::Start, None),
        Kind::Prompt { text, typed } => (Step::Prompt, typed.then_some(text)),
        Kind::Stop { reply, .. } => (Step::Reply, reply.as_deref()),
        Kind::SessionEnd { .. } => (Step::End, None),
        _ => return None,
    })
}

fn at_boundary(
    hook: &Hook,
    reply: &mut Reply,
    memory: &Folder,
    remote: Option<&Target>,
) -> Result<()> {
    let done = Store::with(memory, Caller::Hook, |store| {
        if hook.event.moment() == Moment::SessionStart {
            facts::inject(hook, reply, store, remote)?;
        }
        capture_in_time(hook, store, memory)
    });
    reply.acted();
    let syncs = remote.is_some() && Health::load(memory, Task::Sync)?.is_due();
    hand_over(hook, done.map(|done| done && !syncs))
}

/// Stores what a hook has time for, and says whether that was all. A session's start also
/// finishes for those that were killed.
fn capture_in_time(hook: &Hook, store: &Store, memory: &Folder) -> Result<bool> {
    let own = Spool::of(memory, &hook.event.session);
    let others =
        if hook.event.moment() == Moment::SessionStart { Spool::all(memory)? } else { Vec::new() };
    let mut allowance = capture::PORTION;
    // They come first, as this session may be a fork of one. The background records their faults.
    let fold = |spool| capture::fold_within(store, spool, &mut allowance).unwrap_or(false);
    let others_done =
        others.len() <= SPOOLS_AT_START && others.iter().filter(|it| **it != own).all(fold);
    let own_done = capture::fold_within(store, &own, &mut allowance)?;
    Ok(others_done && own_done && store.tidy_briefly()?)
}

/// What is not done, for lack of time or because the store was busy, goes to the background.
fn hand_over(hook: &Hook, done: Result<bool>) -> Result<()> {
    match done {
        Ok(true) => Ok(()),
        Err(error) if !store::is_busy(&error) => Err(error),
        _ => background::start(&hook.project),
    }
}
