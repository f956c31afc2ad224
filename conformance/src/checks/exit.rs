use anyhow::Result;

use super::probe::{consequence, ending};
use super::{Fault, GUARD, Probe, Survey, script};
use crate::finding::{Check, Finding, Level};
use crate::run::{Hook, Seen};
use crate::text::{excerpt, head, pattern, regex};
use crate::verdict::{Attempt, Decision, End, Role};

pub static CRASH: Check = Check {
    id: "exit/crash",
    level: Level::Must,
    summary: "The hook does not crash on a valid payload",
    why: "Most agents treat a crashed hook as absent, so a guard that crashes lets the call through. A hook with no \
          matcher gets every tool's input, and fields that are optional do go missing.",
    example: script(
        "PreToolUse",
        "set -e\ngrep -q 'rm -rf'\necho 'Use the trash.' >&2\nexit 2",
        GUARD,
    ),
};

pub static HIDDEN_CRASH: Check = Check {
    id: "exit/hidden-crash",
    level: Level::Should,
    summary: "The hook does not break and then exit 0",
    why: "`|| true`, a catch-all or a later command hides the failure from the agent. The hook then does nothing, \
        and nobody is told. Where a Python or Node hook does nothing on any input, the suite also \
        looks at the errors that it catches.",
    example: script("PreToolUse", "sh -c 'if grep -q rm; then exit 2'\ncat >/dev/null", GUARD),
};

pub static LOST_ANSWER: Check = Check {
    id: "exit/lost-answer",
    level: Level::Must,
    summary: "A block uses an exit code and a stream that the agent acts on",
    why: "Exit 1 means that the hook failed, not that it objects: the agent goes ahead. So it does when a hook \
          announces a block and exits 0, or prints its JSON on stderr.",
    example: script(
        "PreToolUse",
        "if grep -q 'rm -rf'; then\n  echo 'Blocked: use the trash.' >&2\n  exit 1\nfi",
        GUARD,
    ),
};

pub static ERROR_CODE: Check = Check {
    id: "exit/error-code",
    level: Level::Should,
    summary: "A hook that has not failed exits 0 or 2",
    why: "Any other code is shown to the person as a hook error, and the text that goes with it never reaches the model.",
    example: script(
        "SessionEnd",
        "echo 'Saved the notes.' >&2\nexit 1",
        "echo 'Saved the notes.' >&2",
    ),
};

pub static NO_REASON: Check = Check {
    id: "exit/no-reason",
    level: Level::Should,
    summary: "A block by exit 2 gives its reason on stderr",
    why: "The agent reads the reason from stderr, not stdout. Without one the model does not know what to do \
          instead, and Codex and Gemini CLI do not block at all.",
    example: script(
        "PreToolUse",
        "if grep -q 'rm -rf'; then\n  echo 'Use the trash.'\n  exit 2\nfi",
        GUARD,
    ),
};

pub static UNREAD_TEXT: Check = Check {
    id: "exit/unread-text",
    level: Level::Should,
    summary: "A hook whose only effect is to print text prints it where it is read",
    why: "Plain stdout reaches the model on only a few events, and stderr from a hook that exits 0 on none.",
    example: script(
        "PostToolUse",
        "echo 'Remember to run the tests.'",
        "echo '{\"hookSpecificOutput\":{\"hookEventName\":\"PostToolUse\",\"additionalContext\":\"Remember to run the tests.\"}}'",
    ),
};

pattern!(
    /// What interpreters print when a program breaks.
    shows_crash = r"(?m)^Traceback \(most|^\s+at .*:\d+:\d+\)?$|panicked at|^panic: |^\w*Error\b|^jq: |^parse error|: (line )?\d+: |Segmentation fault|Argument list too long"
);
pattern!(
    /// Shells and jq exit 2 on their own errors, which looks like a block.
    opens_with_crash = r"^(panic: |jq: (error|parse)|parse error|usage: |\S+: (-c: )?(line )?\d+: ([Ss]yntax error|Bad substitution|.*(parameter not set|Illegal (option|number)|cannot (create|open)|can't cd)))"
);
pattern!(
    /// The same, without what an ordinary program may say about a file or an option.
    shows_defect = r"(?m)^Traceback \(most|^\w*Error\b.*\n\s+at |^(Reference|Type|Syntax|Name|Attribute|Key)Error\b|[\w'] is not (defined|a function)|has no attribute|Cannot read propert|panicked at|^jq: (error|parse)|: ([Ss]yntax error|[Bb]ad substitution|\S+: unbound variable|(\[\[|source): not found|\[: .*(unexpected operator|operator expected))"
);
pattern!(only_warns = r"(?i)\b(warn(ing)?|note|notice|hint|tip|reminder)\b");

pub(super) fn crash(hook: &Hook, seen: &Seen) -> Option<Fault> {
    let (run, stderr) = (&seen.run, seen.run.stderr.trim());
    if !run.end.is_success()
        && let Some(error) = own_syntax_error(hook, seen)
    {
        let message = format!("The hook's script does not parse: {}", excerpt(error));
        return Some(Fault::new(&CRASH, message, consequence(hook, seen), "Mend its syntax."));
    }
    let silent = stderr.is_empty() && run.stdout.trim().is_empty();
    let crashed = match run.end {
        End::Exit(2) => opens_with_crash(stderr) || has_own_traceback(hook, seen),
        End::Signal(_) | End::Exit(129..=159) | End::Http(400 | 404..) => true,
        End::Exit(1..) => shows_crash(stderr) || (silent && !seen.objects()),
        _ => false,
    };
    let fix = match (seen.sample().tool(), &hook.entry.matcher) {
        (tool @ ("" | "Bash"), _) | (tool, Some(_)) => {
            format!("Handle this {tool} payload, and exit 0 when there is nothing to do.")
                .replace("  ", " ")
        }
        (tool, None) => format!(
            "Handle the input of {tool}, or give the hook a matcher (here, --matcher) if it is for other tools."
        ),
    };
    crashed.then(|| {
        Fault::new(
            &CRASH,
            format!("The hook {} on a valid payload.", ending(&run.end)),
            consequence(hook, seen),
            fix,
        )
    })
}

/// The line in which a shell, Python or Node says that it cannot parse one of the hook's own scripts.
fn own_syntax_error<'a>(hook: &Hook, seen: &'a Seen) -> Option<&'a str> {
    let stderr = head(&seen.run.stderr, 8_000);
    let of_shell = regex!(
        r"(?m)^(.+?): (?:-c: )?(?:line )?\d+: (?:[Ss]yntax error(?::| near| in conditional)|unexpected EOF).*"
    );
    if let Some(found) = of_shell.captures_iter(stderr).find(|found| is_own(hook, seen, &found[1]))
    {
        return found.get(0).map(|line| line.as_str());
    }
    let of_runtime = regex!(
        r#"(?m)^(?:  File "(.+)", line \d+|(?:file://)?(/.+):\d+)\n(?:.*\n){1,3}((?:Syntax|Indentation|Tab)Error: .*)"#
    );
    let found = of_runtime.captures(stderr)?;
    let file = found.get(1).or(found.get(2))?.as_str();
    is_own(hook, seen, file).then(|| found.get(3).map(|line| line.as_str()))?
}

/// Whether a script's traceback was turned into a block, as by `|| exit 2`.
fn has_own_traceback(hook: &Hook, seen: &Seen) -> bool {
    let opening = regex!(r#"^Traceback \(most.*\n  File "(.+)", line"#);
    let found = opening.captures(seen.run.stderr.trim());
    found.is_some_and(|found| is_own(hook, seen, &found[1]))
}

/// A gate may rightly quote the errors of a file that the model wrote, or of a test.
fn is_own(hook: &Hook, seen: &Seen, file: &str) -> bool {
    let name = file.rsplit('/').next().unwrap_or(file);
    let is_script = hook.source.contains(&format!("/{name}\n")) || matches!(name, "sh" | "bash");
    is_script && seen.sample().path().is_none_or(|path| !path.ends_with(name))
}

pub(super) fn hidden_crash(hook: &Hook, seen: &Seen) -> Option<Fault> {
    let stderr = &seen.run.stderr;
    // A hook may pass on what a failing command printed.
    let is_quoted = seen.sample().payload.to_string().contains("Traceback");
    (seen.run.end.is_success() && !seen.attempts() && shows_defect(stderr) && !is_quoted).then(
        || {
            let message =
                "A part of the hook broke on a valid payload, and the hook still exited 0.";
            Fault::new(
                &HIDDEN_CRASH,
                message,
                consequence(hook, seen),
                "Mend the error that it prints on stderr.",
            )
        },
    )
}

/// An exit code that was chosen, and does not do what its author would expect.
pub(super) fn misuse(hook: &Hook, seen: &Seen) -> Option<Fault> {
    let (run, abilities) = (&seen.run, hook.abilities());
    let said = format!("The hook {}", ending(&run.end));
    if run.end == End::Exit(2)
        && seen.objects()
        && run.stderr.trim().is_empty()
        && !run.stdout.trim_start().starts_with('{')
    {
        let effect = format!("{} The model is given no reason.", consequence(hook, seen));
        return Some(Fault::new(
            &NO_REASON,
            format!("{said} and wrote nothing to stderr."),
            effect,
            "Write the reason to stderr.",
        ));
    }
    let means_it = seen.objects() && seen.outcome.failure.is_some();
    if run.end.is_success() || run.end == End::Exit(2) || means_it {
        return None;
    }
    // After a tool or a turn, a failing formatter or test run is as likely as a meant objection.
    let is_before = matches!(abilities.role, Role::BeforeTool | Role::Permission | Role::Prompt);
    let gates = abilities.can_block && is_before && !seen.is_in_background(hook);
    if gates
        && seen.outcome.decision == Decision::Proceed
        && !seen.acts()
        && !only_warns(&run.stderr)
    {
        let fix = "To object, write the reason to stderr and exit 2. Otherwise exit 0.";
        return Some(Fault::new(
            &LOST_ANSWER,
            format!("{said}, which does not block, and its message does not reach the model."),
            consequence(hook, seen),
            fix,
        ));
    }
    let fix = if abilities.can_block {
        "To tell the model, write to stderr and exit 2. To tell the person, print a `systemMessage` and exit 0."
    } else {
        "Exit 0. To tell the person something, print a `systemMessage`."
    };
    Some(Fault::new(&ERROR_CODE, format!("{said}."), consequence(hook, seen), fix))
}

pub(super) fn unread_text(probe: &Probe, survey: &Survey) -> Result<Option<Finding>> {
    let abilities = probe.hook.abilities();
    let for_model = abilities.takes_context || probe.hook.event.name == "PostCompact";
    if !for_model || survey.ever_attempts() {
        return Ok(None);
    }
    // What is said on every tool call is a log. What is said on only some is a warning that was meant to be read.
    let is_selective = survey.seen.iter().any(|seen| seen.run.stderr.trim().is_empty());
    let only_prints = |seen: &&Seen| {
        seen.written.is_empty()
            && seen.outcome.notice.is_none()
            && seen.run.end.is_success()
            && super::fault(probe.hook, seen).is_none()
    };
    for seen in survey.sound(probe.hook).filter(only_prints) {
        let on_stdout =
            seen.outcome.ignored.iter().find(|ignored| ignored.attempt == Attempt::Text);
        let (message, fix) = match on_stdout {
            Some(ignored) => {
                (format!("The hook only prints text, and {}.", ignored.why), ignored.fix.as_str())
            }
            None if seen.run.stderr.trim().is_empty() || !seen.run.stdout.trim().is_empty() => {
                continue;
            }
            None if abilities.plain_is_context => (
                "The hook only prints to stderr, and exits 0.".into(),
                "Print text for the model on stdout.",
            ),
            None if is_selective && seen.sample().is_pointed() => (
                "The hook only prints to stderr, and exits 0.".into(),
                "Exit 2 to object, or print the text as `additionalContext` in a JSON answer.",
            ),
            None => continue,
        };
        let fault = Fault::new(&UNREAD_TEXT, message, "The model never sees the text.", fix);
        return Ok(Some(probe.finding_on(fault, seen.sample(), seen)));
    }
    Ok(None)
}
