//! Tells a person's prompt from one that an agent or a hook wrote. No payload field does.

/// Opens all that we say to a model, so that it is known again when an agent hands it back.
pub const OUR_MARK: &str = "[hookwright]";

const GENERATED_OPENINGS: &[&str] = &[
    OUR_MARK,
    "<task-notification>",
    "<system-reminder>",
    "<system_notification>",
    "<teammate-message",
    "<subagent_notification>",
    "<hook_prompt",
    "<hook_context>",
    "Stop hook feedback:",
    "<local-command-",
    "<command-name>",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<user_shell_command>",
    "<ide_opened_file>",
    "<ide_selection>",
    "<environment_context>",
    "<session_context>",
    "<user_instructions>",
    "# AGENTS.md instructions for ",
    "<turn_aborted>",
    "[Request interrupted by user",
    "This session is being continued from a previous conversation",
];

pub fn typed_by_person(prompt: &str) -> bool {
    let prompt = prompt.trim_start();
    !GENERATED_OPENINGS.iter().any(|opening| prompt.starts_with(opening))
}
