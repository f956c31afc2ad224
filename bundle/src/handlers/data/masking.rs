//! Masks results and notes, and keeps a mask from replacing the value that it hid.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::Path;

use hookwright_agents::event::{Action, ToolCall, ToolResult};
use hookwright_agents::reply::{Reply, Verdict};
use hookwright_base::{files, json, places, text};
use hookwright_secrets::{Found, MASK_OPENING};
use serde_json::Value;

use super::rule::{Rule, Side};
use crate::effects::{self, Write};
use crate::hook::Hook;

const FILE_LIMIT: u64 = 16 << 20;
/// In a tool's name, these say that it stores what it is given.
const STORING: &[&str] =
    &["write", "edit", "update", "put", "set", "replace", "push", "patch", "save"];

fn find(hook: &Hook, rules: &[&Rule], field: &str, text: &str) -> Vec<Found> {
    let mut found = hook.config.data.secrets_in(field, text);
    found.extend(rules.iter().flat_map(|rule| rule.find(text)));
    found.sort_by_key(|found| found.range.start);
    found
}

pub fn mask_result(hook: &Hook, call: &ToolCall, result: &ToolResult, reply: &mut Reply) {
    let settings = &hook.config.data;
    let rules: Vec<&Rule> =
        settings.tool.iter().filter(|it| it.applies_to(&call.name, Side::Result)).collect();
    // The model is told only that an edit worked.
    if rules.is_empty() && (!settings.mask_results || matches!(call.action, Action::Edit(_))) {
        return;
    }
    let (mut output, mut kinds) = (result.output.clone(), BTreeSet::new());
    let mut mask = |field: &str, text: &mut String| {
        let found = find(hook, &rules, field, text);
        kinds.extend(found.iter().map(|found| found.kind));
        if let Cow::Owned(masked) = hookwright_secrets::mask(text, found) {
            *text = masked;
        }
    };
    edit_texts("", &mut output, &mut mask);
    mask("", &mut result.error.clone().unwrap_or_default());
    if kinds.is_empty() {
        return;
    }
    let kinds = Vec::from_iter(kinds).join(", ");
    if hook.event.accepts.output && output != result.output {
        reply.output = Some(output);
        reply.add_context(&format!(
            "The call ran. In its result, {MASK_OPENING}KIND] stands for a hidden value ({kinds}). \
             The source holds the real one: edit around it, and never write a mask back."
        ));
        reply.acted();
    } else {
        let tool = &call.name;
        reply.add_notice(format!(
            "The model saw a secret ({kinds}): this agent lets no hook mask a failed {tool} call."
        ));
    }
}

/// Every string but the bytes of an image or document, which a mask would corrupt.
fn edit_texts(field: &str, value: &mut Value, edit: &mut impl FnMut(&str, &mut String)) {
    match value {
        Value::String(text) => edit(field, text),
        Value::Array(items) => items.iter_mut().for_each(|item| edit_texts(field, item, edit)),
        Value::Object(fields) => {
            let is_media =
                ["mimeType", "media_type", "base64"].iter().any(|key| fields.contains_key(*key));
            let is_bytes = |key: &str| is_media && ["data", "blob", "base64"].contains(&key);
            for (key, item) in fields.iter_mut().filter(|(key, _)| !is_bytes(key)) {
                edit_texts(key, item, edit);
            }
        }
        _ => {}
    }
}

fn count_masks(text: &str) -> usize {
    let is_kind = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    let rests = text.split(MASK_OPENING).skip(1);
    rests.filter(|rest| rest.trim_start_matches(is_kind).starts_with(']')).count()
}

fn present_text(path: &Path) -> String {
    effects::text_at(path, FILE_LIMIT).unwrap_or_default()
}

pub fn check_write_back(hook: &Hook, call: &ToolCall, reply: &mut Reply) {
    let masks: usize = json::strings(&call.input).into_iter().map(count_masks).sum();
    if masks == 0 {
        return;
    }
    if let Action::Mcp { tool, .. } = &call.action
        && text::words(tool).any(|word| STORING.iter().any(|verb| word.starts_with(verb)))
    {
        let reason = format!(
            "This sends a mask to {}, where it may replace the real value. Leave that part out.",
            call.name
        );
        return reply.object(Verdict::Ask, reason);
    }
    let rules = hook.config.data.tool.iter().filter(|it| it.masks_results());
    let rules: Vec<&Rule> = rules.collect();
    let loses_value = |path: &&Path| {
        let present = present_text(path);
        // A file that has masks of its own may keep them.
        masks > count_masks(&present) && !find(hook, &rules, "", &present).is_empty()
    };
    if let Some(path) = hook.effects().changed_paths().find(loses_value) {
        let name = effects::shown(path, &hook.project);
        let reason = format!(
            "{MASK_OPENING}…] only hides a value from you; {name} holds the real one, which this would \
             replace. Make small edits that neither quote nor change the masked parts."
        );
        reply.object(Verdict::Deny, reason);
    }
}

/// Rewrites the call. That approves nothing: the agent's own permission rules still apply.
pub fn mask_writes(hook: &Hook, call: &ToolCall, reply: &mut Reply) {
    if hook.config.data.tool.is_empty() {
        return;
    }
    let writes = &hook.effects().writes;
    for (index, write) in writes.iter().enumerate() {
        let Some(values) = values_to_mask(hook, write).filter(|values| !values.is_empty()) else {
            continue;
        };
        let mut others = writes.iter().enumerate().filter(|(other, _)| *other != index);
        let is_needed_elsewhere = others.any(|(_, other)| {
            let holds = |text: &String| values.iter().any(|(value, _)| text.contains(value));
            other.content.as_ref().is_some_and(holds) && values_to_mask(hook, other).is_none()
        });
        let name = effects::shown(&write.path, &hook.project);
        if is_needed_elsewhere
            || !hook.event.accepts.input
            || !matches!(call.action, Action::Edit(_))
        {
            let kind = values[0].1;
            reply.object(
                Verdict::Deny,
                format!("{name} must not hold this value ({kind}). Write it with a placeholder."),
            );
            continue;
        }
        let content = write.content.as_deref().unwrap_or_default();
        let input = reply.input.get_or_insert_with(|| call.input.clone());
        json::edit_strings(input, &mut |text| mask_values(text, content, &values));
        reply.add_context(&format!(
            "{} masked in what was written to {name}.",
            text::count(values.len(), "value")
        ));
        reply.acted();
    }
}

/// Each with its kind, the longest first; `None` if no rule covers the file. What the file holds
/// already stays, since a mask must never replace the real value.
fn values_to_mask<'a>(hook: &Hook, write: &'a Write) -> Option<Vec<(&'a str, &'static str)>> {
    let path = files::resolve(&write.path);
    let root = &hook.project.root;
    // An untrusted repository may add such a rule, and must not reach other people's files by it.
    let mut roots =
        hook.config.writes.roots.iter().map(|it| files::resolve(&places::expand(it, root)));
    if !path.starts_with(root) && !roots.any(|root| path.starts_with(root)) {
        return None;
    }
    let rules = hook.config.data.tool.iter().filter(|it| it.masks_file(&path, root));
    let rules: Vec<&Rule> = rules.collect();
    let content = write.content.as_deref().filter(|_| !rules.is_empty())?;
    let present = present_text(&path);
    let found = find(hook, &rules, "", content).into_iter().map(|it| (&content[it.range], it.kind));
    let mut values = Vec::from_iter(found.collect::<BTreeSet<_>>());
    values.retain(|(value, _)| !present.contains(value));
    values.sort_by_key(|(value, _)| std::cmp::Reverse(value.len()));
    Some(values)
}

/// Masks in the new text itself, or in a patch's added lines, and so never in a path.
fn mask_values(text: &mut String, content: &str, values: &[(&str, &'static str)]) {
    let is_patch = text != content;
    if is_patch && !text.contains("\n+") {
        return;
    }
    for (value, kind) in values {
        let value = if is_patch { value.replace('\n', "\n+") } else { (*value).to_owned() };
        let is_added = |at: usize| {
            !is_patch || text[..at].rsplit('\n').next().is_some_and(|line| line.starts_with('+'))
        };
        let places = text.match_indices(&value).filter(|(at, _)| is_added(*at));
        let stretches: Vec<Found> =
            places.map(|(at, _)| Found { range: at..at + value.len(), kind }).collect();
        *text = hookwright_secrets::mask(text, stretches).into_owned();
    }
}
