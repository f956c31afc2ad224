//! Masks what the agent writes to the files that a `data.tool` entry names.

use std::collections::BTreeSet;

use hookwright_agents::event::{Action, ToolCall};
use hookwright_agents::reply::{Reply, Verdict};
use hookwright_base::{files, json, places, text};
use hookwright_effects::Write;
use hookwright_secrets::MASK_OPENING;

use super::rule::Rule;
use super::write_back::present_text;
use crate::hook::Hook;

/// Rewrites the call. That approves nothing: the agent's own permission rules still apply.
pub fn mask(hook: &Hook, call: &ToolCall, reply: &mut Reply) {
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
        let name = hookwright_effects::shown(&write.path, &hook.project);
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
        hook.config.writes.roots.iter().map(|other| files::resolve(&places::expand(other, root)));
    if !path.starts_with(root) && !roots.any(|root| path.starts_with(root)) {
        return None;
    }
    let rules = hook.config.data.tool.iter().filter(|rule| rule.masks_file(&path, root));
    let rules: Vec<&Rule> = rules.collect();
    let content = write.content.as_deref().filter(|_| !rules.is_empty())?;
    let present = present_text(&path);
    let found = hook
        .config
        .data
        .protected_in(&rules, "", content, || true)
        .into_iter()
        .map(|found| (&content[found.range], found.kind));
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
        let places: Vec<usize> = places.map(|(at, _)| at).collect();
        for at in places.into_iter().rev() {
            // No line break is kept, since a patch would take an empty line for context.
            text.replace_range(at..at + value.len(), &format!("{MASK_OPENING}{kind}]"));
        }
    }
}
