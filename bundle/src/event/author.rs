//! Tells a person's prompt from one that an agent or a hook wrote. No payload field does.

/// Opens all that we say to a model, so that it is known again when an agent hands it back.
pub const OUR_MARK: &str = "[hookwright]";

const GENERATED_OPENINGS: &[&str] = &[
    OUR_MARK,
    "<task-notification>",
    "<system-reminder>",
    "<hook_prompt",
    "<local-command-",
    "<teammate-message",
    "Stop hook feedback:",
];

pub fn typed_by_person(prompt: &str) -> bool {
    let prompt = prompt.trim_start();
    !GENERATED_OPENINGS.iter().any(|opening| prompt.starts_with(opening))
}
