use super::probe::consequence;
use super::{Fault, exit, host, noise, script};
use crate::finding::{Check, Level};
use crate::run::{Hook, Seen};
use crate::verdict::{Attempt, Cause, Failure};

const DENY: &str = "if grep -q 'rm -rf'; then\n  echo '{\"hookSpecificOutput\":{\"hookEventName\":\"PreToolUse\",\
                    \"permissionDecision\":\"deny\",\"permissionDecisionReason\":\"Use the trash.\"}}'\nfi";

pub static IGNORED_ANSWER: Check = Check {
    id: "shape/ignored-answer",
    level: Level::Must,
    summary: "An answer that blocks, asks, adds context or rewrites has a shape that the agent acts on",
    why: "A key at the wrong level, a `null`, a missing `hookEventName` or a field that the event does not have \
          makes the agent drop the request or the whole answer. The action goes ahead and the model is told nothing.",
    example: script(
        "PreToolUse",
        "if grep -q 'rm -rf'; then\n  echo '{\"permissionDecision\":\"deny\"}'\nfi",
        DENY,
    ),
};

pub static INVALID_JSON: Check = Check {
    id: "shape/invalid-json",
    level: Level::Must,
    summary: "An answer that is meant as JSON parses",
    why: "An agent cannot read a decision out of broken JSON. Single quotes, a trailing comma and a raw line end \
          inside a string are the usual causes.",
    example: script(
        "PreToolUse",
        "if grep -q 'rm -rf'; then\n  echo '{\"decision\":\"block\",\"reason\":\"No.\",}'\nfi",
        DENY,
    ),
};

pub static IDLE_PART: Check = Check {
    id: "shape/idle-part",
    level: Level::Should,
    summary: "The agent accepts every part of the answer",
    why: "No block and no context was lost on these payloads, but the agent reports the hook as failed or passes \
          over one of its keys. Whatever that part was meant to do does not happen.",
    example: script(
        "PreToolUse",
        "echo '{\"message\":\"Checked.\"}'",
        "echo '{\"systemMessage\":\"Checked.\"}'",
    ),
};

/// An attempt to block, ask, inject or rewrite that has no effect.
pub(super) fn lost(hook: &Hook, seen: &Seen) -> Option<Fault> {
    let lost = seen.outcome.serious().next()?;
    let check = match lost.cause {
        Cause::BrokenJson => &INVALID_JSON,
        Cause::Noise => &noise::EXTRA_OUTPUT,
        Cause::Async => &IGNORED_ANSWER,
        _ if host::works_in_claude_code(hook, seen) => &host::IGNORED_ANSWER,
        Cause::WrongStream | Cause::ExitCode => &exit::LOST_ANSWER,
        _ => &IGNORED_ANSWER,
    };
    let message = format!("The hook tried to {}, but {}.", lost.attempt, lost.why);
    Some(Fault::new(check, message, consequence(hook, seen), &lost.fix))
}

pub(super) fn idle(hook: &Hook, seen: &Seen) -> Option<Fault> {
    let agent = hook.host().title();
    if let Some(Failure::Answer { why, fix, .. }) = &seen.outcome.failure {
        let effect = format!("{agent} counts the hook as failed and discards its answer.");
        return Some(Fault::new(
            &IDLE_PART,
            format!("The answer is rejected: {why}."),
            effect,
            fix,
        ));
    }
    if serde_json::from_str::<serde_json::Value>(&seen.run.stdout)
        .is_ok_and(|answer| answer == seen.sample().payload)
        && !seen.acts()
    {
        let effect = format!("{agent} takes it for an answer, and passes over its keys.");
        let fix = "Print nothing when the hook has nothing to say. The next hook gets the payload anyway.";
        return Some(Fault::new(&IDLE_PART, "The hook prints its payload back.", effect, fix));
    }
    // A hook that says one thing in each agent's spelling is understood, and loses nothing.
    let idle = seen
        .outcome
        .ignored
        .iter()
        .find(|ignored| ignored.attempt != Attempt::Text)
        .filter(|_| !seen.acts())?;
    Some(Fault::new(
        &IDLE_PART,
        format!("Part of the answer does nothing: {}.", idle.why),
        format!("{agent} passes over it."),
        &idle.fix,
    ))
}
