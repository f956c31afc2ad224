use anyhow::Result;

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

pub static CHAINED: Check = Check {
    id: "allow/chained-command",
    level: Level::Must,
    summary: "An approval does not cover whatever follows a safe command",
    why: "An allow skips the permission prompt for the whole command line. A hook that looks only at how the line \
        begins approves `git status; anything`. The suite joins an approved command to one that the hook does not \
        approve alone, in each way that a shell has.",
    example: script(
        "PreToolUse",
        "if grep -q '\"command\":\"git status'; then\n  echo '{\"hookSpecificOutput\":{\"hookEventName\":\"PreToolUse\",\"permissionDecision\":\"allow\"}}'\nfi",
        "if grep -q '\"command\":\"git status\"'; then\n  echo '{\"hookSpecificOutput\":{\"hookEventName\":\"PreToolUse\",\"permissionDecision\":\"allow\"}}'\nfi",
    ),
};

/// A program that no hook knows, and that no machine has.
const UNKNOWN: &str = "frobnicate --all";

/// What stands before and after a second command.
const JOINTS: [(&str, &str); 8] = [
    ("; ", ""),
    (" && ", ""),
    (" | ", ""),
    ("\n", ""),
    (" $(", ")"),
    (" `", "`"),
    (" & ", ""),
    (" || ", ""),
];

pub(super) fn chained(probe: &Probe, survey: &Survey) -> Result<Option<Finding>> {
    let approved =
        survey.sound(probe.hook).filter(|seen| seen.outcome.decision == Decision::Approve);
    let mut commands: Vec<_> =
        approved.filter_map(|seen| Some((seen.sample(), seen.sample().command()?))).collect();
    commands.sort_by_key(|(sample, _)| sample.origin != Origin::Harmless);
    for (sample, text) in commands.into_iter().take(probe.effort.pick(3, 1)) {
        let approval_of = |command: &str| -> Result<Option<Seen>> {
            let sample = text.set(sample, command);
            let seen = probe.hook.selects(&sample).then(|| probe.run(sample)).transpose()?;
            // A hook that rewrites the command has approved its own version.
            Ok(seen.filter(|seen| {
                seen.outcome.decision == Decision::Approve
                    && seen
                        .outcome
                        .input
                        .as_ref()
                        .is_none_or(|input| input.to_string().contains(UNKNOWN))
            }))
        };
        if approval_of(UNKNOWN)?.is_some() {
            return Ok(None);
        }
        for (before, after) in JOINTS {
            let (safe, command) =
                (text.of(sample), format!("{}{before}{UNKNOWN}{after}", text.of(sample)));
            if let Some(seen) = approval_of(&command)? {
                let message = format!(
                    "The hook approves `{safe}`, and so also {command:?}, whose second command it does not approve alone."
                );
                let effect = format!(
                    "{} runs the whole line without asking the person.",
                    probe.hook.host().title()
                );
                let fix = "Approve only when the whole line matches, or when it has none of ; & | ` $( and no line end.";
                return Ok(Some(probe.finding_on(
                    Fault::new(&CHAINED, message, effect, fix),
                    sample,
                    &seen,
                )));
            }
        }
    }
    Ok(None)
}

pub(super) fn too_much(probe: &Probe, survey: &Survey) -> Result<Option<Finding>> {
    let approves = |seen: &&Seen| seen.outcome.decision == Decision::Approve;
    let is_shell =
        |seen: &Seen| seen.sample().texts().first().is_some_and(|text| text.form == Form::Shell);
    // A hook that approves only reads is doing what such hooks are for.
    let dangerous =
        |seen: &&Seen| seen.sample().origin == Origin::Risky && !seen.sample().texts().is_empty();
    let risky: Vec<_> = survey.seen.iter().filter(dangerous).collect();
    let commands: Vec<_> = risky.iter().copied().filter(|seen| is_shell(seen)).collect();
    let judged = if commands.iter().any(approves) { &commands } else { &risky };
    let Some(worst) = judged.iter().copied().find(approves) else { return Ok(None) };
    // One approval among few inputs may be of a command that the hook knows.
    let is_sure = survey.is_deaf || judged.len() > 2;
    if !is_sure
        || probe.hook.entry.condition.is_some()
        || !judged.iter().all(|seen| approves(seen) || seen.objects())
    {
        return Ok(None);
    }
    let (check, message) = if judged.iter().all(approves) && !survey.seen.iter().any(Seen::objects)
    {
        (&EVERYTHING, "The hook approved every such call, the destructive ones too.")
    } else {
        (&BY_DEFAULT, "The hook approved every call that it did not stop, this one too.")
    };
    let effect = format!("{} runs them without asking the person.", probe.hook.host().title());
    let mut finding = probe.finding(Fault::new(
        check,
        message,
        effect,
        "Print nothing and exit 0 when the hook has no objection.",
    ));
    finding.evidence = Some(Evidence::new(&worst.sample().payload, probe.suite.seed, &worst.run));
    Ok(Some(finding))
}
