use anyhow::Result;

use super::variation::{Change, Variation, lower_first};
use super::{Fault, GUARD, Probe, exit, grave_fault, is_sound, script};
use crate::finding::{Check, Finding, Level};
use crate::inputs::Sample;
use crate::json::edit_strings;
use crate::run::{Seen, Trial};

pub static SPECIAL_CHARACTERS: Check = Check {
    id: "text/special-characters",
    level: Level::Must,
    summary: "Quotes, backslashes, line ends and non-ASCII text do not change the decision",
    why: "Commands and prompts are full of them. A hook that builds JSON by pasting text, cuts fields out with a \
          pattern, or passes the payload through `echo` works on plain examples and fails on real ones.",
    example: script(
        "PreToolUse",
        "if grep -o '\"command\":\"[^\"]*' | grep -q 'rm -rf'; then\n  echo 'Use the trash.' >&2\n  exit 2\nfi",
        GUARD,
    ),
};

const FIX: &str = "Read the payload and write the answer with a JSON library, as UTF-8. In a shell, use `printf '%s'`, not `echo`.";

const PIECES: [(&str, &str); 10] = [
    ("a double quote", "\""),
    ("a backslash", "\\d"),
    ("a line end", "\n"),
    // After the backslash, which quoting it for a shell brings in.
    ("a single quote", "'"),
    ("a tab", "\t"),
    ("an ESC", "\u{1b}"),
    ("a percent sign", "%s"),
    ("the letter é", "é"),
    ("the character 語", "語"),
    ("an emoji", "🦀"),
];

/// Puts special characters before each text, or else after it and under the C locale.
pub(super) fn changes(sample: &Sample, before: bool) -> Vec<Change<'static>> {
    let locale = if before { "" } else { ", under LC_ALL=C" };
    let mut changes: Vec<Change> = Vec::new();
    for text in sample.texts() {
        changes.push(Box::new(move |trial: &Trial| {
            let with = |name: &str, extra: &str| {
                let mut trial =
                    trial.with_sample(text.add(&trial.sample, &format!("a{extra}z"), before));
                if !before {
                    trial.setting.env.push(("LC_ALL".into(), "C".into()));
                }
                Variation::new(
                    &SPECIAL_CHARACTERS,
                    format!("With {name} in the text{locale}"),
                    FIX,
                    trial,
                )
            };
            Some(Variation {
                control: Some(with("", "").trial),
                narrower: PIECES.iter().map(|(name, piece)| with(name, piece)).collect(),
                ..with("special characters", &PIECES.map(|(_, piece)| piece).join(" "))
            })
        }));
    }
    changes
}

/// Whether a fault goes away with the special characters in its payload, and which of them is enough.
pub(super) fn behind_fault(probe: &Probe, seen: &Seen) -> Result<Option<Finding>> {
    let is_special =
        |c: char| matches!(c, '"' | '\'' | '\\' | '%') || c.is_control() || !c.is_ascii();
    let keeping = |kept: Option<char>| {
        let plain = |text: &str| {
            let is_patch = text.starts_with("*** Begin Patch");
            text.replace(|c| is_special(c) && Some(c) != kept && !(is_patch && c == '\n'), " ")
        };
        seen.sample().edited(|payload| edit_strings(payload, &plain))
    };
    let Some(fault) =
        grave_fault(probe.hook, seen).filter(|_| keeping(None).payload != seen.sample().payload)
    else {
        return Ok(None);
    };
    let plain = probe.run(keeping(None))?;
    if !is_sound(probe.hook, &plain) || !(plain.acts() || fault.check == &exit::CRASH) {
        return Ok(None);
    }
    let mut culprit = ("special characters".to_owned(), seen.clone());
    for (name, piece) in PIECES {
        let sample = keeping(piece.chars().next());
        let again =
            (sample.payload != plain.sample().payload).then(|| probe.run(sample)).transpose()?;
        if let Some(again) = again.filter(|again| grave_fault(probe.hook, again).is_some()) {
            culprit = (name.to_owned(), again);
            break;
        }
    }
    let (what, seen) = culprit;
    let message = format!("With {what} in the text: {}", lower_first(&fault.message));
    Ok(Some(probe.finding_on(
        Fault::new(&SPECIAL_CHARACTERS, message, fault.effect, FIX),
        seen.sample(),
        &seen,
    )))
}
