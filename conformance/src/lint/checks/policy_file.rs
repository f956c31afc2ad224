use hookwright_schemas::Host;

use super::unknown_key;
use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::document::child;
use crate::lint::layout::{Handler, Layout};

pub static CHECK: Check = Check {
    id: "config/policy-file",
    level: Level::Must,
    summary: "A Copilot CLI policy file uses Copilot's own keys",
    why: "In `policy.d`, Copilot CLI does not take the spellings that it accepts everywhere else. A \
          handler with `command` in place of `bash`, or inside a group, fails each time, which on \
          PreToolUse refuses every call. `timeout` is ignored there; the key is `timeoutSec`.",
    example: Example {
        host: Host::Copilot,
        form: Form::Policy,
        failing: r#"{"version": 1, "hooks": {"PreToolUse": [
  {"type": "command", "command": "guard"}
]}}"#,
        passing: r#"{"version": 1, "hooks": {"PreToolUse": [
  {"type": "command", "bash": "guard"}
]}}"#,
    },
};

pub fn check(layout: &Layout) -> Vec<Finding> {
    let document = layout.document;
    if !document.is_copilot_policy() {
        return Vec::new();
    }
    let finding = |handler: &Handler| {
        let has = |key| handler.value.get(key).is_some();
        let fails = "The hook fails each time. On PreToolUse, Copilot CLI then refuses every call.";
        let (check, pointer, message, effect, fix) = if handler.group.is_some() {
            let fix = "List the handler straight under its event.";
            (&CHECK, handler.pointer.clone(), "A policy file takes no groups.", fails, fix)
        } else if has("command") && !has("bash") {
            let pointer = child(&handler.pointer, "command");
            (&CHECK, pointer, "A policy file has no `command`.", fails, "Rename it to `bash`.")
        } else if has("timeout") && !has("timeoutSec") {
            let (pointer, effect) = (child(&handler.pointer, "timeout"), "Copilot CLI ignores it.");
            (
                &unknown_key::CHECK,
                pointer,
                "A policy file has no `timeout`.",
                effect,
                "Rename it to `timeoutSec`.",
            )
        } else {
            return None;
        };
        let finding = Finding::new(check, document.host, message, effect, fix);
        Some(
            finding
                .on_event(handler.event.name)
                .of_hook(handler.entry()?.label())
                .at(document.locate(&pointer)),
        )
    };
    layout.handlers.iter().filter_map(finding).collect()
}
