//! Keeps a mask from being stored where the value that it hid belongs.

use std::path::Path;

use hookwright_agents::event::{Action, ToolCall};
use hookwright_agents::reply::{Reply, Verdict};
use hookwright_base::{files, json, text};
use hookwright_secrets::MASK_OPENING;

use super::rule::Rule;
use crate::hook::Hook;

const FILE_LIMIT: u64 = 16 << 20;
/// In a tool's name, these say that it stores what it is given.
const STORING: &[&str] = &[
    "write", "edit", "update", "put", "set", "replace", "push", "patch", "save", "create", "upload",
];

pub fn check(hook: &Hook, call: &ToolCall, reply: &mut Reply) {
    let masks: usize = json::strings(&call.input).into_iter().map(count_masks).sum();
    if masks == 0 {
        return;
    }
    if let Action::Mcp { tool, .. } = &call.action
        && text::words(tool).any(|word| STORING.iter().any(|verb| word.starts_with(verb)))
    {
        let reason = format!(
            "This sends a mask to {}, where it may stand in for the real value.",
            call.name
        );
        reply.object(Verdict::Ask, reason);
        reply.advice.model.push("Leave the masked part out.".into());
        return;
    }
    let settings = &hook.config.data;
    let rules: Vec<&Rule> = settings.tool.iter().filter(|rule| rule.masks_results()).collect();
    let mut copied_to = None;
    for path in hook.effects().changed_paths() {
        let present = present_text(path);
        // A file that has masks of its own may keep them.
        if masks <= count_masks(&present) {
            continue;
        }
        let name = hookwright_effects::shown(path, &hook.project);
        if !settings.protected_in(&rules, "", &present, || true).is_empty() {
            reply.object(
                Verdict::Deny,
                format!("This would replace a real value in {name} with its mask."),
            );
            reply
                .advice
                .model
                .push("Make small edits that neither quote nor change the masked parts.".into());
            return;
        }
        let is_meant_for_masks = settings
            .tool
            .iter()
            .any(|rule| rule.masks_file(&files::resolve(path), &hook.project.root));
        if !is_meant_for_masks && !path.starts_with("/dev") {
            copied_to = Some(name);
        }
    }
    if let Some(name) = copied_to {
        reply.object(
            Verdict::Ask,
            format!("This writes a mask to {name}, and not the value that it hides."),
        );
        let advice = "To keep the real value, copy the source with `cp` and edit the copy. Otherwise write a placeholder.";
        reply.advice.model.push(advice.into());
    }
}

fn count_masks(text: &str) -> usize {
    let is_kind = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    let rests = text.split(MASK_OPENING).skip(1);
    rests.filter(|rest| rest.trim_start_matches(is_kind).starts_with(']')).count()
}

pub fn present_text(path: &Path) -> String {
    hookwright_effects::text_at(path, FILE_LIMIT).unwrap_or_default()
}
