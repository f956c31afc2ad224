//! Takes a checkpoint at each end of a turn and around each call that can change files.

mod report;

use std::path::PathBuf;

use anyhow::Result;
use hookwright_agents::event::{Action, Kind, Moment, StartSource, ToolCall};
use hookwright_agents::reply::{Reply, Verdict};
use hookwright_base::files;
use hookwright_checkpoints::{Call, Outcome, Worktree};
use hookwright_effects::{Stake, names};

use super::{Handler, Phase};
use crate::hook::Hook;
use crate::services::checkpoints::{self, BRIEFLY, BeforeCall, foreseen, patience, upkeep};
use crate::services::{losses, relay};

pub const HANDLER: Handler = Handler {
    name: "undo",
    about: "Saves the project's files as the agent works, says when a call has destroyed some, and keeps them for `hookwright undo`.",
    phase: Phase::Save,
    moments: &[
        Moment::SessionStart,
        Moment::Prompt,
        Moment::BeforeTool,
        Moment::AfterTool,
        Moment::Stop,
        Moment::SessionEnd,
    ],
    enabled: |config| config.undo.enabled,
    run,
    ..Handler::DEFAULTS
};

/// After one of these, a program goes on when the call is over.
const DETACHERS: [&str; 6] = ["nohup", "setsid", "disown", "tmux", "screen", "at"];

/// A failure here is reported, but never decides a call.
fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    let done = match hook.event.call() {
        Some(call) if !checkpoints::may_change_files(hook, call) => Ok(()),
        Some(call) if hook.event.moment() == Moment::BeforeTool => before_call(hook, call, reply),
        _ => at_other_event(hook, reply),
    };
    BeforeCall::release(hook);
    if let Err(error) = done {
        reply.failed(&error);
    }
    Ok(())
}

fn before_call(hook: &Hook, call: &ToolCall, reply: &mut Reply) -> Result<()> {
    if reply.objections.iter().any(|objection| objection.verdict == Verdict::Deny) {
        return Ok(());
    }
    let saved = foreseen::save(hook);
    if let Ok(saved) = &saved {
        report::saved(saved, reply);
    }
    let announced = announced(hook, call, reply);
    BeforeCall::with(hook, |worktree| {
        let checkpointed = worktree.as_ref().ok().and_then(|worktree| worktree.as_deref());
        if announced.files.is_some() && foreseen::save_replaced(hook, checkpointed)? {
            reply.acted();
        }
        if foreseen::save_edits(hook, checkpointed, "before")? {
            reply.acted();
        }
        let Some(worktree) = worktree? else { return Ok(()) };
        // Where the agent cannot ask, a question is a refusal.
        if reply.verdict() != Some(Verdict::Deny) {
            worktree.begin_call(&announced);
        }
        finish(hook, worktree, reply)
    })?;
    saved.map(drop)
}

fn announced(hook: &Hook, call: &ToolCall, reply: &Reply) -> Call {
    // The objections are gone if a person has allowed the call by its code.
    let is_asked = reply.steps.iter().any(|step| step.acted && step.handler == "allow")
        || !reply.objections.is_empty();
    let at_stake =
        || losses::of(hook).files.iter().filter(|loss| loss.stake != Stake::Catastrophe).count();
    Call {
        id: call.id.clone(),
        files: checkpoints::named_files(hook),
        outside: written_outside(hook),
        asked_about: is_asked.then(at_stake),
        lingers: lingers(hook, call),
        restores: relay::runs_our_command(call),
    }
}

/// Nobody is asked about temp files, so who made them does not matter.
fn written_outside(hook: &Hook) -> Vec<PathBuf> {
    let written = hook.effects().writes.iter().map(|write| files::tidy(&write.path));
    let outside =
        written.filter(|path| !path.starts_with(&hook.project.root) && !names::is_stream(path));
    outside
        .map(|path| files::resolve_parent(&path))
        .filter(|path| !names::is_temp_outside_home(path))
        .collect()
}

fn lingers(hook: &Hook, call: &ToolCall) -> bool {
    let Action::Shell { command, .. } = &call.action else { return false };
    let is_flagged =
        ["run_in_background", "is_background", "detach"].iter().any(|key| call.input[key] == true);
    let ends_in_ampersand = command.split_whitespace().any(|word| word == "&" || word == "&)");
    is_flagged
        || ends_in_ampersand
        || hook
            .effects()
            .invocations
            .iter()
            .any(|invocation| DETACHERS.contains(&invocation.program.as_str()))
}

fn at_other_event(hook: &Hook, reply: &mut Reply) -> Result<()> {
    if hook.event.moment() == Moment::SessionStart {
        upkeep::ask_for_expiry(&hook.project)?;
    }
    let Some(mut worktree) = checkpoints::open(hook)? else {
        return report::no_project(hook, reply);
    };
    let taken = match &hook.event.kind {
        Kind::Prompt { typed: true, .. } => worktree.begin_turn(patience(BRIEFLY)),
        Kind::SessionStart(source) if *source != StartSource::Compact => {
            worktree.begin_turn(patience(BRIEFLY))
        }
        Kind::AfterTool(call, result) => {
            let outcome = if result.error.is_some() { Outcome::Failed } else { Outcome::Succeeded };
            let call = Call {
                id: call.id.clone(),
                files: checkpoints::named_files(hook),
                ..Call::default()
            };
            worktree.end_call(&call, outcome, patience(BRIEFLY))
        }
        Kind::Stop { .. } => worktree.end_turn(patience(BRIEFLY)),
        Kind::SessionEnd { .. } => worktree.end_session(BRIEFLY),
        _ => worktree.catch_up(patience(BRIEFLY)),
    };
    // Even if the store cannot be written, what was lost is told.
    let finished = finish(hook, &mut worktree, reply);
    if hook.event.moment() == Moment::AfterTool
        && foreseen::save_edits(hook, Some(&worktree), "after")?
    {
        reply.acted();
    }
    taken.and(finished)
}

fn finish(hook: &Hook, worktree: &mut Worktree, reply: &mut Reply) -> Result<()> {
    report::losses(hook, worktree, reply);
    report::gaps(hook, worktree, reply);
    if hook.event.moment() == Moment::Prompt
        && let Some(note) = worktree.take_note()
    {
        reply.add_context(&note);
    }
    upkeep::finish(&hook.project, worktree)
}
