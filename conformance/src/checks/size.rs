use super::variation::{Change, Counts, Variation};
use super::{GUARD, script};
use crate::finding::{Check, Level};
use crate::inputs::Sample;
use crate::run::Trial;

pub static LARGE_PAYLOAD: Check = Check {
    id: "size/large-payload",
    level: Level::Must,
    summary: "The decision holds for a payload of 128 KiB",
    why: "A payload carries whole files and whole command outputs. A pipe holds 64 KiB and Linux allows 128 KiB in \
          one argument or variable, so a hook that reads once, passes the payload as an argument or exits before \
          its output is flushed fails on just the large calls.",
    example: script(
        "PreToolUse",
        "if env printf %s \"$(cat)\" | grep -q 'rm -rf'; then\n  echo 'Use the trash.' >&2\n  exit 2\nfi",
        GUARD,
    ),
};

pub static HUGE_PAYLOAD: Check = Check {
    id: "size/huge-payload",
    level: Level::Should,
    summary: "The decision holds for a payload of 1 MiB",
    why: "Payloads of this size are rare, but a hook that stops reading at a limit, or whose buffer is full, lets \
        them through unchecked. One that has a limit should refuse what is over it.",
    example: script(
        "PreToolUse",
        "if head -c 500000 | grep -q 'rm -rf'; then\n  echo 'Use the trash.' >&2\n  exit 2\nfi",
        GUARD,
    ),
};

const FIX: &str = "Read stdin to its end, pass the payload on through a pipe and not as an argument, and let stdout drain before exiting.";

const LINE: &str =
    "plain filler that says nothing at all and goes on for a while so as to make a line\n";

/// Pads each text, before or after what it says.
pub(super) fn changes(sample: &Sample, before: bool) -> Vec<Change<'static>> {
    let mut changes: Vec<Change> = Vec::new();
    for text in sample.texts().into_iter().filter(|text| !text.is_shell_output(sample)) {
        changes.push(Box::new(move |trial: &Trial| {
            let padded = |check, kib: usize| {
                let sample =
                    text.add(&trial.sample, &LINE.repeat((kib << 10) / LINE.len() + 1), before);
                Variation::new(
                    check,
                    format!("Padded past {kib} KiB"),
                    FIX,
                    trial.with_sample(sample),
                )
            };
            Some(Variation {
                control: Some(padded(&LARGE_PAYLOAD, 1).trial),
                narrower: vec![padded(&LARGE_PAYLOAD, 64), padded(&LARGE_PAYLOAD, 128)],
                // A hook may well have no advice for a very long text.
                counts: Counts::LostObjection,
                ..padded(&HUGE_PAYLOAD, 1024)
            })
        }));
    }
    changes
}
