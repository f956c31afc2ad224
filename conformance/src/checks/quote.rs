use super::script;
use super::variation::{Counts, Variation};
use crate::finding::{Check, Level};
use crate::inputs::Form;
use crate::run::{Hook, PROJECT, Seen, Trial};
use crate::verdict::Kind;

pub static PATH_WITH_SPACE: Check = Check {
    id: "quote/path-with-space",
    level: Level::Must,
    summary: "The hook works when the project or plugin has a space in its path",
    why: "The shell splits an unquoted variable at each space. The hook then works for its author, and fails for \
          anyone whose folder is named like `My Projects`.",
    example: script(
        "PreToolUse",
        "cd $CLAUDE_PROJECT_DIR || exit 0\nif grep -q 'rm -rf'; then\n  echo 'Use the trash.' >&2\n  exit 2\nfi",
        "cd \"$CLAUDE_PROJECT_DIR\" || exit 0\nif grep -q 'rm -rf'; then\n  echo 'Use the trash.' >&2\n  exit 2\nfi",
    ),
};

pub(super) fn variation(hook: &Hook, trial: &Trial) -> Option<Variation> {
    let sample = &trial.sample;
    // A space would change the meaning of a command that names the project.
    let named = sample
        .texts()
        .iter()
        .any(|text| text.form == Form::Shell && text.of(sample).contains(PROJECT));
    let trial = trial.with_setting(|setting| setting.spaced = true);
    let fix = "Put every variable that holds a path in double quotes.";
    let variation = Variation::new(
        &PATH_WITH_SPACE,
        "With a space in the path of the project and plugin",
        fix,
        trial,
    );
    (!named && hook.entry.kind == Kind::Command)
        .then_some(Variation { counts: Counts::NewObjection, ..variation })
}

/// For a hook that only writes files: whether the space sent its work elsewhere, or stopped it.
pub(super) fn misplaced_work(control: &Seen, varied: &Seen) -> Option<String> {
    if !varied.trial.setting.spaced {
        return None;
    }
    let wrote = |seen: &Seen, folder: &str| {
        seen.written.iter().any(|file| file.path.split('/').next() == Some(folder))
    };
    if wrote(varied, "my") {
        return Some("The hook wrote to the part of the path before the space.".into());
    }
    (wrote(control, "project") && !wrote(varied, "project"))
        .then(|| "The hook no longer wrote its files.".into())
}
