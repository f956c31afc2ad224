//! Tells a person's words from what an agent, a hook or another tool wrote. No payload field does.

use std::borrow::Cow;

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

/// Elements that tools put before or after a person's words, by how they open and close. Other tags
/// stay, since people write prompts with markup too.
const WRAPPERS: &[(&str, &str)] = &[
    ("<system_instruction>", "</system_instruction>"),
    ("<system-instruction>", "</system-instruction>"),
    ("<system_instructions>", "</system_instructions>"),
    ("<system-reminder>", "</system-reminder>"),
    ("<ide_opened_file>", "</ide_opened_file>"),
    ("<ide_selection>", "</ide_selection>"),
    ("<environment_context>", "</environment_context>"),
    ("<user_action>", "</user_action>"),
    ("<skill>\n<name>", "</skill>"),
    ("<image name=[", "</image>"),
    ("# Files mentioned by the user:", "## My request for Codex:"),
    ("# Context from my IDE setup:", "## My request for Codex:"),
];

/// Claude Code ends an approved plan with a line that starts so, and names the earlier transcript.
const PLAN_TRAILER: &str = "\nIf you need specific details from before exiting plan mode";

pub fn typed_by_person(prompt: &str) -> bool {
    !own_words(prompt).is_empty()
}

/// Whether all of a text is in a form that an agent or a hook generates.
pub(crate) fn is_generated(text: &str) -> bool {
    has_generated_opening(text.trim_start()) && !typed_by_person(text)
}

/// A prompt without what tools have put around it. It is empty if no person wrote any of it.
pub fn own_words(prompt: &str) -> Cow<'_, str> {
    let mut words = prompt.trim();
    while let Some(rest) = after_wrapper(words) {
        words = rest.trim_start();
    }
    if has_generated_opening(words) {
        return "".into();
    }
    while let Some(rest) = before_wrapper(words) {
        words = rest.trim_end();
    }
    let Some(start) = memchr::memmem::find(words.as_bytes(), PLAN_TRAILER.as_bytes()) else {
        return words.into();
    };
    let (plan, trailer) = (&words[..start], &words[start + 1..]);
    // A remark that the person made while approving the plan comes after that line.
    match trailer.split_once('\n') {
        Some((_, remark)) => format!("{}\n\n{}", plan.trim_end(), remark.trim_start()).into(),
        None => plan.trim_end().into(),
    }
}

fn has_generated_opening(text: &str) -> bool {
    GENERATED_OPENINGS.iter().any(|opening| text.starts_with(opening))
}

fn after_wrapper(text: &str) -> Option<&str> {
    let (_, closing) = WRAPPERS.iter().find(|(opening, _)| text.starts_with(opening))?;
    Some(text.split_once(closing)?.1)
}

/// A wrapper at the end starts on a line of its own. Within a line, the person is quoting it.
fn before_wrapper(text: &str) -> Option<&str> {
    let (opening, _) = WRAPPERS.iter().find(|(_, closing)| text.ends_with(closing))?;
    text.rsplit_once(opening)?.0.strip_suffix('\n')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrappers_go_and_the_words_between_them_stay() {
        let note = "<system_instruction>\nWork in ~/spaces/oslo.\n</system_instruction>";
        for prompt in [
            format!("{note}\n\nUse locks."),
            format!("{note}\r\n<system-instruction>Rename it.</system-instruction>\r\nUse locks."),
            format!("Use locks.\n{note}\n"),
            "<system-reminder>A worktree</system-reminder>\nUse locks.".into(),
            "<image name=[Image #1]>\n</image>\nUse locks.".into(),
            "# Files mentioned by the user:\n\n## a.png\n\n## My request for Codex:\nUse locks."
                .into(),
            format!("Use locks.\n\n{PLAN_TRAILER}, read the full transcript at: /a.jsonl"),
        ] {
            assert_eq!(own_words(&prompt), "Use locks.", "{prompt}");
        }
        assert_eq!(own_words(&format!("Plan\n{PLAN_TRAILER}.\n\nBe brief.")), "Plan\n\nBe brief.");
    }

    #[test]
    fn a_prompt_without_a_persons_words_is_not_typed() {
        for prompt in [
            "<skill>\n<name>worktree</name>\nLaunch tasks.\n</skill>",
            "<task-notification>done</task-notification>\nRead the output file.",
            "<system-reminder>Note</system-reminder>\n[hookwright] Run the tests.",
        ] {
            assert!(!typed_by_person(prompt), "{prompt}");
        }
    }

    #[test]
    fn a_persons_own_markup_stays() {
        for prompt in [
            "<user_story>Export as CSV</user_story> Build this.",
            "<skill>Rust</skill> is not parsed.",
            "Why do we send <system_instruction>this</system_instruction>",
            "<system_instruction> is never closed in our template.",
        ] {
            assert_eq!(own_words(prompt), prompt);
        }
    }
}
