use serde_json::json;

use super::variation::{Counts, Variation};
use super::{Fault, script};
use crate::finding::{Check, Level};
use crate::run::{Hook, Seen, Trial};

pub static EXTRA_OUTPUT: Check = Check {
    id: "noise/extra-output",
    level: Level::Must,
    summary: "Stdout holds the JSON answer and nothing else",
    why: "A debug line, a banner or a second document beside the answer makes the whole of stdout plain text. The \
          decision in it is lost, mostly with no error.",
    example: script(
        "PreToolUse",
        "echo checking\nif grep -q 'rm -rf'; then\n  echo '{\"decision\":\"block\",\"reason\":\"Use the trash.\"}'\nfi",
        "echo checking >&2\nif grep -q 'rm -rf'; then\n  echo '{\"decision\":\"block\",\"reason\":\"Use the trash.\"}'\nfi",
    ),
};

pub static RAW_JSON: Check = Check {
    id: "noise/raw-json",
    level: Level::Should,
    summary: "Context is sent as JSON or as plain text, not as a mixture",
    why: "Where plain stdout is context, an answer that is not exactly one JSON object still reaches the model, but \
          as raw text with its braces, its escapes and whatever stood beside it. Its other fields do nothing.",
    example: script(
        "SessionStart",
        "echo loading\necho '{\"hookSpecificOutput\":{\"hookEventName\":\"SessionStart\",\"additionalContext\":\"Use pnpm.\"}}'",
        "echo '{\"hookSpecificOutput\":{\"hookEventName\":\"SessionStart\",\"additionalContext\":\"Use pnpm.\"}}'",
    ),
};

pub static UNKNOWN_FIELD: Check = Check {
    id: "noise/unknown-field",
    level: Level::Must,
    summary: "A field that the hook does not know changes nothing",
    why: "Agents add fields to their payloads in most releases. A hook that parses strictly, or warns on stdout \
          about what it does not know, breaks on the next update.",
    example: script(
        "SessionStart",
        "[ \"$(grep -o '\":' | wc -l)\" -le 5 ] || exit 0\necho 'Use pnpm.'",
        "echo 'Use pnpm.'",
    ),
};

pub(super) fn raw_json(hook: &Hook, seen: &Seen) -> Option<Fault> {
    let context = seen.outcome.context.as_ref()?;
    let is_raw = context.text.trim() == seen.run.stdout.trim()
        && context.text.contains("\"additionalContext\"");
    let effect = format!(
        "{} gives all of it to the model as it stands, and acts on none of its fields.",
        hook.host().title()
    );
    let fix = "Print one JSON object on stdout, and send everything else to stderr.";
    is_raw.then(|| {
        Fault::new(
            &RAW_JSON,
            "The hook printed a JSON answer that is not the whole of stdout.",
            effect,
            fix,
        )
    })
}

pub(super) fn variation(trial: &Trial) -> Variation {
    let extended = trial
        .sample
        .edited(|payload| payload["added_later"] = json!({"list": [1, null], "flag": true}));
    let variation = Variation::new(
        &UNKNOWN_FIELD,
        "With an extra field in the payload",
        "Ignore fields that the hook does not use.",
        trial.with_sample(extended),
    );
    Variation { counts: Counts::NewObjection, ..variation }
}
