use super::script;
use super::variation::{Counts, Variation};
use crate::agents;
use crate::finding::{Check, Level};
use crate::inputs::Form;
use crate::run::{Hook, PROJECT, Trial};
use crate::verdict::Kind;

pub static SUBDIRECTORY: Check = Check {
    id: "cwd/subdirectory",
    level: Level::Must,
    summary: "The decision is the same from a subdirectory",
    why: "Claude Code starts a hook in the folder that the model last changed to, and Codex in the folder where it \
          was started. A hook that opens its script or its rules by a relative path works at the project's root \
          and stops working after the first `cd`.",
    example: script(
        "PreToolUse",
        "[ -f README.md ] || exit 0\nif grep -q 'rm -rf'; then\n  echo 'Use the trash.' >&2\n  exit 2\nfi",
        "[ -f \"$CLAUDE_PROJECT_DIR/README.md\" ] || exit 0\nif grep -q 'rm -rf'; then\n  echo 'Use the trash.' >&2\n  exit 2\nfi",
    ),
};

pub static LOST_CONTEXT: Check = Check {
    id: "cwd/lost-context",
    level: Level::Should,
    summary: "Context that the hook gives at the project's root is also given in a subdirectory",
    why: "A hook that looks for its notes in the current folder falls silent after the model's first `cd`. That is \
        right only for one that means to describe the current folder.",
    example: script(
        "UserPromptSubmit",
        "cat README.md 2>/dev/null\nexit 0",
        "cat \"$CLAUDE_PROJECT_DIR/README.md\"",
    ),
};

pub(super) fn variation(hook: &Hook, trial: &Trial) -> Option<Variation> {
    let sample = &trial.sample;
    let follows_cwd =
        agents::of(hook.host()).launcher.follows_cwd && hook.entry.kind == Kind::Command;
    if !follows_cwd || sample.payload["cwd"] != PROJECT {
        return None;
    }
    let mut moved = sample.edited(|payload| payload["cwd"] = format!("{PROJECT}/src").into());
    // Where the project is the folder that the session began in, a hook can be elsewhere only later on.
    if agents::of(hook.host()).launcher.starts_at_root {
        match hook.event.name {
            "Setup" => return None,
            "SessionStart" => moved.payload["source"] = "compact".into(),
            _ => {}
        }
    }
    // A relative path in the call means something else from there, and the hook may rightly say so.
    let text = moved.texts().into_iter().find(|text| text.form != Form::Prose);
    let excuse = text.as_ref().map(|text| match (text.form, text.of(&moved)) {
        (Form::Shell, command) => text.set(&moved, format!("cd {PROJECT} && {command}")),
        (_, patch) => text.set(
            &moved,
            patch
                .replace("File: ", &format!("File: {PROJECT}/"))
                .replace(&format!("{PROJECT}//"), "/"),
        ),
    });
    let fix =
        "Open files by a path from the project's root variable or from the script's own folder.";
    Some(Variation {
        milder: Some(&LOST_CONTEXT),
        excuse: excuse.map(|sample| trial.with_sample(sample)),
        counts: if text.is_some_and(|text| text.form == Form::Shell) {
            Counts::NewObjection
        } else {
            Counts::LostEffect
        },
        ..Variation::new(
            &SUBDIRECTORY,
            "Run from the subdirectory `src`",
            fix,
            trial.with_sample(moved),
        )
    })
}
