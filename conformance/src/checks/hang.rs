use anyhow::Result;
use hookwright_schemas::Host;

use super::probe::consequence;
use super::{Fault, Probe, Survey, script};
use crate::finding::{Check, Example, Finding, Form, Level};
use crate::run::{Hook, Seen};
use crate::verdict::{self, End};

const HOLDING: &str = "sleep 60 &";
const DETACHED: &str = "sleep 60 >/dev/null 2>&1 &";

pub static NEVER_EXITS: Check = Check {
    id: "hang/never-exits",
    level: Level::Must,
    summary: "The hook finishes",
    why: "The agent waits for a hook until its timeout, ten minutes by default in Claude Code and Codex, and then \
          goes on without its answer. The suite waits 10 seconds, or the entry's timeout up to a minute; \
          `--timeout` changes that.",
    example: script("SessionStart", "tail -f /dev/null", "cat >/dev/null"),
};

pub static EXCEEDED: Check = Check {
    id: "timeout/exceeded",
    level: Level::Must,
    summary: "The hook finishes within its timeout",
    why: "The agent ends a hook at its timeout and goes on, even if the hook had already printed a deny. Some \
          events allow as little as one second by default.",
    example: Example { host: Host::Codex, ..script("SessionEnd", "sleep 2", DETACHED) },
};

pub static HOLDS_TURN: Check = Check {
    id: "hang/holds-turn",
    level: Level::Must,
    summary: "No child keeps the hook's output open, where the agent waits for it to close",
    why: "A background job inherits stdout and stderr. Codex, Gemini CLI and Copilot CLI read both to their end, \
          so the turn stands still until the job is over or the timeout is met.",
    example: Example {
        host: Host::Codex,
        form: Form::Script { event: "SessionStart" },
        failing: HOLDING,
        passing: DETACHED,
    },
};

pub static OPEN_PIPE: Check = Check {
    id: "hang/open-pipe",
    level: Level::Should,
    summary: "No child keeps the hook's output open",
    why: "Claude Code does not wait for a background job that has inherited the hook's stdout or stderr, but the \
          job's output is lost, and the same hook stalls every other agent.",
    example: script("SessionStart", HOLDING, DETACHED),
};

pub(super) fn overrun(hook: &Hook, seen: &Seen) -> Option<Fault> {
    if seen.run.end != End::Timeout {
        return None;
    }
    let (timeout, then) = (hook.timeout(), consequence(hook, seen));
    Some(if timeout <= seen.traces.limit {
        let fix = "Make the hook faster, move slow work to a detached job, or raise its `timeout`.";
        Fault::new(
            &EXCEEDED,
            format!("The hook was still running at its timeout of {timeout:?}."),
            format!("It is ended. {then}"),
            fix,
        )
    } else {
        let fix = "Find what it waits for. If it is only slow, check it with a longer --timeout.";
        let effect = format!("The turn stands still for up to {timeout:?}. Then {then}");
        Fault::new(
            &NEVER_EXITS,
            format!("The hook was still running after {:?}.", seen.traces.limit),
            effect,
            fix,
        )
    })
}

pub(super) fn open_pipe(probe: &Probe, survey: &Survey) -> Result<Option<Finding>> {
    let suspect = survey.sound(probe.hook).find(|seen| seen.traces.held_open);
    let Some(suspect) = suspect.filter(|seen| !seen.is_in_background(probe.hook)) else {
        return Ok(None);
    };
    let seen = probe.run(suspect.trial.with_setting(|setting| setting.lingers = true))?;
    // A child that is only retrying a network that it does not have here would be quick elsewhere.
    if !seen.traces.held_open || seen.traces.tried_network {
        return Ok(None);
    }
    let holders = &seen.traces.survivors;
    let agent = probe.hook.host().title();
    let (check, effect) = if verdict::waits_for_pipes(probe.hook.host()) {
        (&HOLDS_TURN, format!("{agent} waits for it, for up to {:?}.", probe.hook.timeout()))
    } else {
        (&OPEN_PIPE, format!("{agent} goes on, but the other agents would wait for it."))
    };
    let names: String =
        holders.iter().take(3).map(|line| format!(" Still running: `{line}`.")).collect();
    let message = format!("The hook exited, and a child kept its output open.{names}");
    let fault =
        Fault::new(check, message, effect, "Start the job with `>/dev/null 2>&1 </dev/null &`.");
    Ok(Some(probe.finding_on(fault, seen.sample(), &seen)))
}
