//! Puts a script's answer into the reply, and reports each part that cannot take effect.

use anyhow::Result;
use hookwright_agents::event::Moment;
use hookwright_agents::reply::{Reply, Verdict};
use hookwright_agents::script::{Answer, Call};
use hookwright_base::{json, text};
use hookwright_secrets::{excerpt, scrub};

use super::Script;
use crate::hook::Hook;
use crate::workflow::{Firing, read_state, update_state};

/// As often as Claude Code lets hooks keep one turn from ending.
const BLOCK_LIMIT: u32 = 8;
const REASON_LIMIT: usize = 8000;
const REPORT_LIMIT: usize = 400;

/// Whether a block at this moment makes the agent go on.
pub fn is_end(moment: Moment) -> bool {
    matches!(moment, Moment::Stop | Moment::SubagentStop | Moment::TaskCompleted)
}

fn counter(hook: &Hook) -> String {
    format!("hook {} {}", hook.event.moment(), hook.event.subagent.as_deref().unwrap_or_default())
}

pub fn blocks_so_far(hook: &Hook) -> Result<u32> {
    read_state(hook, |state| state.blocks.get(&counter(hook)).copied().unwrap_or(0))
}

pub fn apply(
    firing: &Firing<Script>,
    mut answer: Answer,
    call: Option<&Call>,
    reply: &mut Reply,
) -> Result<()> {
    let hook = firing.facts.hook;
    let mut faults = std::mem::take(&mut answer.faults);
    let mut lost = Vec::new();
    if is_end(hook.event.moment()) {
        hold_turn(firing, &mut answer, reply)?;
    } else {
        decide(firing, &mut answer, reply, &mut lost);
    }
    if answer.approves && hook.event.moment() == Moment::BeforeTool {
        faults.push(
            "approved a call, but Hookwright leaves that to the agent's own permissions".into(),
        );
    }
    if let Some(context) = &answer.context {
        let fitted = excerpt(context.trim(), reply.room());
        if !reply.add_context(&fitted) {
            lost.push("context for the model");
        } else if fitted.ends_with('…') && fitted.len() < context.trim().len() {
            faults
                .push("gave more context than `context_budget` has room for, so it was cut".into());
        }
    }
    if let Some(notice) = &answer.notice {
        tell(hook, excerpt(notice, REASON_LIMIT), reply)?;
    }
    pass_on(hook, answer, call, reply, &mut lost);
    let agent = hook.event.host.title();
    faults.extend(lost.iter().map(|part| {
        format!("answered with {part}, which cannot take effect in {agent} at {}", hook.event.name)
    }));
    for fault in faults {
        report(firing, &fault, reply)?;
    }
    Ok(())
}

fn reason_of(firing: &Firing<Script>, given: &str) -> String {
    match given.trim() {
        "" => format!("{} gave no reason.", firing.info),
        given => excerpt(given, REASON_LIMIT),
    }
}

/// At the end of a turn, context keeps the agent going as a block does, and `continue: false` beats both.
fn hold_turn(firing: &Firing<Script>, answer: &mut Answer, reply: &mut Reply) -> Result<()> {
    let (hook, context) = (firing.facts.hook, answer.context.take());
    if answer.halts || (answer.verdict.is_none() && context.is_none()) {
        return Ok(());
    }
    if !hook.event.accepts.deny {
        let agent = hook.event.host.title();
        return report(
            firing,
            &format!("blocked, which cannot take effect in {agent} at {}", hook.event.name),
            reply,
        );
    }
    // The block is counted before it is made, so a counter that cannot be saved blocks nothing.
    let blocks = update_state(hook, |state| {
        let blocks = state.blocks.entry(counter(hook)).or_default();
        *blocks += 1;
        *blocks
    })?;
    if blocks > BLOCK_LIMIT {
        return report(
            firing,
            &format!("was overruled after {BLOCK_LIMIT} blocks in one turn"),
            reply,
        );
    }
    let said = format!("{}\n{}", answer.reason, context.unwrap_or_default());
    reply.object(Verdict::Deny, reason_of(firing, &said));
    Ok(())
}

fn decide(firing: &Firing<Script>, answer: &mut Answer, reply: &mut Reply, lost: &mut Vec<&str>) {
    let event = &firing.facts.hook.event;
    if answer.halts {
        answer.verdict = Some(Verdict::Deny);
        answer.reason = format!("{}\n{}", answer.reason, answer.stop_reason);
        if event.moment() != Moment::Prompt {
            lost.push("`continue: false`");
        }
    }
    let Some(verdict) = answer.verdict else { return };
    let mut reason = reason_of(firing, &answer.reason);
    if event.accepts.deny {
        if !event.accepts.context
            && let Some(context) = answer.context.take()
        {
            reason = format!("{reason}\n{}", excerpt(&context, REASON_LIMIT));
        }
        // A patch runs the script for each file, often with one answer.
        if reply.objections.iter().all(|earlier| earlier.reason != reason) {
            reply.object(verdict, reason);
        }
    } else if event.moment() == Moment::AfterTool {
        // The call has run, so a block is only a word to the model.
        answer.context = Some(format!("{reason}\n{}", answer.context.take().unwrap_or_default()));
    } else {
        answer.notice = Some(reason);
        lost.push("a block");
    }
}

/// The parts of an answer that only some agents take.
fn pass_on(
    hook: &Hook,
    answer: Answer,
    call: Option<&Call>,
    reply: &mut Reply,
    lost: &mut Vec<&str>,
) {
    let accepts = hook.event.accepts;
    if let Some(updated) = &answer.input {
        match call.and_then(|call| call.rewritten(updated)) {
            // An earlier rewrite may have masked a secret, which this one would bring back.
            Some(input) if accepts.input && reply.input.is_none() => {
                reply.input = Some(input);
                if let Some(command) = updated["command"].as_str() {
                    hook.add_rewritten_command(command);
                }
            }
            _ => lost.push("`updatedInput`"),
        }
    }
    match answer.output {
        Some(mut output) if accepts.output => {
            if reply.output.is_some() {
                json::edit_strings(&mut output, &mut |text| *text = scrub(text).into_owned());
            }
            reply.output = Some(output);
        }
        Some(_) => lost.push("`updatedToolOutput`"),
        None => {}
    }
    match answer.terminal {
        Some(sequence) if accepts.terminal => reply.terminal = Some(sequence),
        Some(_) => lost.push("`terminalSequence`"),
        None => {}
    }
    if accepts.watch {
        reply.watch.extend(answer.watch);
    } else if !answer.watch.is_empty() {
        lost.push("`watchPaths`");
    }
}

/// Tells the person of a script's fault, once a session.
pub fn report(firing: &Firing<Script>, fault: &str, reply: &mut Reply) -> Result<()> {
    let hook = firing.facts.hook;
    let news = format!("{} {}.", firing.info, text::one_line(&excerpt(fault, REPORT_LIMIT)));
    if hook.event.moment() == Moment::SessionEnd {
        // No later event could carry it, so it is left for `doctor`.
        reply.failed(&anyhow::Error::msg(news));
    } else if hook.session()?.first_time(&news)? {
        tell(hook, news, reply)?;
    }
    Ok(())
}

fn tell(hook: &Hook, news: String, reply: &mut Reply) -> Result<()> {
    if !reply.add_notice(&news) {
        update_state(hook, |state| state.untold.insert(news))?;
    }
    Ok(())
}

/// Passes on what came up at events where the agent shows the person nothing.
pub fn tell_untold(hook: &Hook, reply: &mut Reply) -> Result<()> {
    if hook.event.accepts.notice && read_state(hook, |state| !state.untold.is_empty())? {
        for news in update_state(hook, |state| std::mem::take(&mut state.untold))? {
            reply.add_notice(news);
        }
    }
    Ok(())
}
