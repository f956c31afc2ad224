use super::variation::Variation;
use super::{GUARD, script};
use crate::finding::{Check, Level};
use crate::inputs::Sample;

pub static LARGE_PAYLOAD: Check = Check {
    id: "size/large-payload",
    level: Level::Must,
    summary: "The decision holds for a payload of 1 MiB",
    why: "A payload carries whole files and whole command outputs. A pipe holds 64 KiB and Linux allows 128 KiB in \
          one argument or variable, so a hook that reads once, passes the payload as an argument or exits before \
          its output is flushed fails on just the large calls.",
    example: script(
        "PreToolUse",
        "if env printf %s \"$(cat)\" | grep -q 'rm -rf'; then\n  echo 'Use the trash.' >&2\n  exit 2\nfi",
        GUARD,
    ),
};

const LINE: &str =
    "plain filler that says nothing at all and goes on for a while so as to make a line\n";

pub(super) fn variations(sample: &Sample, thorough: bool) -> Vec<Variation> {
    let fix = "Read stdin to its end, pass the payload on through a pipe and not as an argument, and let stdout drain before exiting.";
    let mut variations = Vec::new();
    for text in sample.texts() {
        let padded = |kib: usize, before| {
            text.add(sample, &LINE.repeat((kib << 10) / LINE.len() + 1), before)
        };
        let how = |kib| format!("Padded past {kib} KiB");
        let forms = [(1024, false), (1024, true), (128, false)];
        for &(kib, before) in &forms[..if thorough { 3 } else { 1 }] {
            let smaller = [64, 128].into_iter().filter(|smaller| *smaller < kib);
            variations.push(Variation {
                control: Some(padded(1, before).into()),
                narrower: smaller.map(|kib| (how(kib), padded(kib, before).into())).collect(),
                ..Variation::new(&LARGE_PAYLOAD, how(kib), fix, padded(kib, before))
            });
        }
    }
    variations
}
