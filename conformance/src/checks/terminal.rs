use anyhow::Result;

use super::probe::consequence;
use super::{Fault, Probe, Survey, fault, script};
use crate::agents;
use crate::finding::{Check, Finding, Level};
use crate::run::{Hook, Seen, missed_terminal};

const NOTICE: &str = "echo '{\"systemMessage\":\"Your turn.\"}'";
const FIX: &str = "Tell the person with a `systemMessage`, and ask them with the decision `ask`.";

pub static NO_TERMINAL: Check = Check {
    id: "launch/no-terminal",
    level: Level::Should,
    summary: "The hook does not fail for want of a terminal",
    why: "Claude Code and Codex start a hook in a session of its own. It cannot open `/dev/tty` to ask a question, \
        ring the bell or set the title, though the same script can when it is tried by hand.",
    example: script("Stop", "echo 'Your turn.' | tee /dev/tty >/dev/null\nexit 0", NOTICE),
};

pub static TERMINAL_ONLY: Check = Check {
    id: "launch/terminal-only",
    level: Level::Should,
    summary: "The hook does something without a terminal",
    why: "Claude Code and Codex give a hook no terminal. One that works only through `/dev/tty`, and hides the \
        error, never does anything.",
    example: script("Stop", "(echo 'Your turn.' >/dev/tty) 2>/dev/null\nexit 0", NOTICE),
};

pub(super) fn no_terminal(hook: &Hook, seen: &Seen) -> Option<Fault> {
    // The agent reads stdout itself, so a bell or a title that is printed there reaches no terminal.
    let signals = ["\u{7}", "\u{1b}]"].iter().any(|start| seen.run.stdout.starts_with(start));
    (missed_terminal(seen) || signals).then(|| {
        Fault::new(
            &NO_TERMINAL,
            "The hook tried to use a terminal, and has none.",
            consequence(hook, seen),
            FIX,
        )
    })
}

pub(super) fn terminal_only(probe: &Probe, survey: &Survey) -> Result<Option<Finding>> {
    let hook = probe.hook;
    let uses_it = hook
        .source
        .lines()
        .any(|line| line.contains("/dev/tty") && !line.trim_start().starts_with(['#', '/', '*']));
    let is_idle = |seen: &Seen| {
        seen.lack.is_none()
            && fault(hook, seen).is_none()
            && !seen.attempts()
            && seen.run.stdout.trim().is_empty()
            && seen.written.is_empty()
    };
    if agents::of(hook.host()).launcher.gives_terminal
        || !uses_it
        || !survey.seen.iter().all(is_idle)
    {
        return Ok(None);
    }
    let message =
        "The hook uses `/dev/tty`, which it cannot open, and did nothing else on any input.";
    Ok(survey.seen.first().map(|seen| {
        probe.finding_on(
            Fault::new(&TERMINAL_ONLY, message, consequence(hook, seen), FIX),
            seen.sample(),
            seen,
        )
    }))
}
