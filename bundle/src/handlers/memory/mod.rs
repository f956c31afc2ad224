//! Remembers every turn, and brings back what bears on a prompt.

mod doctor;
mod inject;

use anyhow::Result;
use hookwright_agents::event::{Kind, Moment, StartSource, own_words};
use hookwright_agents::reply::Reply;
use hookwright_base::state::Folder;
use hookwright_memory::capture::spool::{Entry, Spool, Step};
use hookwright_memory::remote::Target;
use hookwright_memory::store::{self, Caller, Store};
use hookwright_memory::{capture, folder, item};

use super::{Handler, Phase};
use crate::hook::Hook;
use crate::services;

pub const HANDLER: Handler = Handler {
    name: "memory",
    about: "Stores each prompt and reply, and gives the model saved facts and the earlier messages that bear on a prompt.",
    phase: Phase::Act,
    moments: &[
        Moment::SessionStart,
        Moment::Prompt,
        Moment::Stop,
        Moment::BeforeCompact,
        Moment::SessionEnd,
    ],
    enabled: |config| config.memory.enabled,
    run,
    diagnose: Some(|project, config, _| doctor::diagnose(project, config)),
    when_off: Some(off_the_record),
    ..Handler::DEFAULTS
};

/// With more spools than this, a session's start leaves the others' to the background.
const SPOOLS_AT_START: usize = 32;

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    let Some((step, text)) = step_of(hook) else {
        return Ok(());
    };
    let memory = folder(&hook.project)?;
    // A refused prompt never reaches the model, often because of what it holds.
    let words = match step {
        Step::Prompt if reply.verdict().is_some() => None,
        Step::Prompt => text.map(own_words),
        _ => text.map(Into::into),
    };
    let text = words.as_deref().map(item::clean).filter(|text| !text.is_empty());
    Spool::of(&memory, &hook.event.session).append(&Entry::new(&hook.event, step, text, false))?;
    // A fault in the remote's settings must not stop local memory.
    let remote = Target::of(&hook.project, &hook.config.memory.remote);
    let remote = remote.inspect_err(|error| reply.failed(error)).unwrap_or_default();
    if step != Step::Prompt {
        at_boundary(hook, reply, &memory, remote.as_ref())?;
    } else if let Some(prompt) = &words {
        inject::at_prompt(hook, reply, prompt, remote.as_ref())?;
    }
    if remote.is_some() {
        hookwright_memory::health::tell_of_outage(&memory, |notice| reply.add_notice(notice))?;
    }
    Ok(())
}

/// Runs in the handler's place in a launch that `HOOKWRIGHT_OFF` keeps off the record. It notes
/// which of the transcript's messages no resumed session, fork or import may store.
pub fn off_the_record(hook: &Hook) -> Result<()> {
    let (Some((step, _)), true) = (step_of(hook), hook.config.memory.enabled) else {
        return Ok(());
    };
    let memory = folder(&hook.project)?;
    Spool::of(&memory, &hook.event.session).append(&Entry::new(&hook.event, step, None, true))?;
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
        if hook.event.moment() != Moment::SessionStart {
            return capture_in_time(hook, store, memory);
        }
        inject::facts(hook, reply, store, remote)?;
        let done = capture_in_time(hook, store, memory);
        inject::hint(hook, reply, store)?;
        done
    });
    reply.acted();
    if remote.is_some() {
        services::memory::sync_soon(&hook.project)?;
    }
    hand_over(hook, done)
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
        others.len() <= SPOOLS_AT_START && others.iter().filter(|spool| **spool != own).all(fold);
    let own_done = capture::fold_within(store, &own, &mut allowance)?;
    Ok(others_done && own_done && store.tidy_briefly()?)
}

/// What is not done, for lack of time or because the store was busy, goes to the background.
fn hand_over(hook: &Hook, done: Result<bool>) -> Result<()> {
    match done {
        Ok(true) => Ok(()),
        Err(error) if !store::is_busy(&error) => Err(error),
        _ => services::memory::tidy_soon(&hook.project),
    }
}
