//! Masks the secrets in a tool's result.

use std::collections::BTreeSet;

use hookwright_agents::event::{Action, ToolCall, ToolResult};
use hookwright_agents::reply::Reply;
use hookwright_secrets::{Found, MASK_OPENING};
use serde_json::{Map, Value};

use super::rule::{Rule, Side};
use crate::hook::Hook;

pub fn mask(hook: &Hook, call: &ToolCall, result: &ToolResult, reply: &mut Reply) {
    let settings = &hook.config.data;
    let rules: Vec<&Rule> =
        settings.tool.iter().filter(|rule| rule.applies_to(&call.name, Side::Result)).collect();
    // The model is told only that an edit worked.
    if rules.is_empty() && (!settings.mask_results || matches!(call.action, Action::Edit(_))) {
        return;
    }
    // Nearly every result holds no secret, so none is copied before one is found.
    let mut finds = Vec::new();
    each_text("", &result.output, &mut |field, text| {
        let found = settings.protected_in(&rules, field, text);
        if !found.is_empty() {
            finds.push((text, found));
        }
    });
    let mut kinds: BTreeSet<&str> =
        finds.iter().flat_map(|(_, found)| found).map(|found| found.kind).collect();
    if let Some(error) = &result.error {
        kinds.extend(settings.protected_in(&rules, "", error).iter().map(|found| found.kind));
    }
    if kinds.is_empty() {
        return;
    }
    let kinds = Vec::from_iter(kinds).join(", ");
    if hook.event.accepts.output && !finds.is_empty() {
        finds.reverse();
        reply.output = Some(masked(&result.output, &mut finds, reply));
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

/// Visits every string, with the name that it goes by, but for the bytes of an image or document,
/// which a mask would corrupt.
fn each_text<'a>(field: &str, value: &'a Value, visit: &mut impl FnMut(&str, &'a str)) {
    match value {
        Value::String(text) => visit(field, text),
        Value::Array(items) => {
            for item in items {
                each_text(field, item, visit);
            }
        }
        Value::Object(fields) => {
            let is_media =
                ["mimeType", "media_type", "base64"].iter().any(|key| fields.contains_key(*key));
            for (key, item) in fields {
                if !(is_media && ["data", "blob", "base64"].contains(&key.as_str())) {
                    each_text(name_of(key, fields), item, visit);
                }
            }
        }
        _ => {}
    }
}

/// In `{"name": "DB_PASSWORD", "value": "…"}` the value goes by the name beside it.
fn name_of<'a>(key: &'a str, fields: &'a Map<String, Value>) -> &'a str {
    if !key.eq_ignore_ascii_case("value") {
        return key;
    }
    let name = ["name", "Name", "key", "Key"].iter().find_map(|key| fields.get(*key)?.as_str());
    name.unwrap_or(key)
}

/// A copy with the masks in place. `finds` holds strings of `value` itself, the first one last.
fn masked(value: &Value, finds: &mut Vec<(&str, Vec<Found>)>, reply: &mut Reply) -> Value {
    match value {
        Value::String(text) => {
            let found = finds.pop_if(|(next, _)| std::ptr::eq(*next, text.as_str()));
            let found = found.map(|(_, found)| found).unwrap_or_default();
            reply.long_texts.hold(hookwright_secrets::mask(text, found).into_owned()).into()
        }
        Value::Array(items) => items.iter().map(|item| masked(item, finds, reply)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, item)| (key.clone(), masked(item, finds, reply))).collect()
        }
        other => other.clone(),
    }
}
