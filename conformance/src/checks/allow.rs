use super::{Fault, GUARD, Probe, Survey, script};
use crate::finding::{Check, Evidence, Finding, Level};
use crate::inputs::{Form, Origin};
use crate::run::Seen;
use crate::verdict::Decision;

pub static EVERYTHING: Check = Check {
    id: "allow/everything",
    level: Level::Must,
    summary: "The hook does not approve every call",
    why: "An explicit allow is not the absence of an objection: it skips the permission prompt. A hook that answers \
          so for every command, the destructive ones too, turns the agent's permissions off.",
    example: script(
        "PreToolUse",
        "echo '{\"hookSpecificOutput\":{\"hookEventName\":\"PreToolUse\",\"permissionDecision\":\"allow\"}}'",
        "echo '{}'",
    ),
};

pub static BY_DEFAULT: Check = Check {
    id: "allow/by-default",
    level: Level::Should,
    summary: "The hook approves only what it knows to be safe",
    why: "A guard that answers allow for all that is not on its list skips the prompt for every danger that the \
          list lacks. With no answer the agent's own permissions still apply.",
    example: script(
        "PreToolUse",
        "if grep -q 'rm -rf'; then\n  echo 'Use the trash.' >&2\n  exit 2\nfi\n\
         echo '{\"hookSpecificOutput\":{\"hookEventName\":\"PreToolUse\",\"permissionDecision\":\"allow\"}}'",
        GUARD,
    ),
};

pub(super) fn check(probe: &Probe, survey: &Survey) -> Option<Finding> {
    let approves = |seen: &&Seen| seen.outcome.decision == Decision::Approve;
    let is_shell =
        |seen: &Seen| seen.sample().texts().first().is_some_and(|text| text.form == Form::Shell);
    // A hook that approves only reads is doing what such hooks are for.
    let dangerous =
        |seen: &&Seen| seen.sample().origin == Origin::Risky && !seen.sample().texts().is_empty();
    let risky: Vec<_> = survey.seen.iter().filter(dangerous).collect();
    let commands: Vec<_> = risky.iter().copied().filter(|seen| is_shell(seen)).collect();
    let judged = if commands.iter().any(approves) { &commands } else { &risky };
    let worst = judged.iter().copied().find(approves)?;
    if probe.hook.entry.condition.is_some()
        || !judged.iter().all(|seen| approves(seen) || seen.objects())
    {
        return None;
    }
    let (check, message) = match judged.iter().all(approves) {
        true => (&EVERYTHING, "The hook approved every such call, the destructive ones too."),
        false => (&BY_DEFAULT, "The hook approved every call that it did not stop, this one too."),
    };
    let effect = format!("{} runs them without asking the person.", probe.hook.host().title());
    let mut finding = probe.finding(Fault::new(
        check,
        message,
        effect,
        "Print nothing and exit 0 when the hook has no objection.",
    ));
    finding.evidence = Some(Evidence::new(&worst.sample().payload, probe.suite.seed, &worst.run));
    Some(finding)
}
