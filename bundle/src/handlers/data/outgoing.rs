//! Checks what a call would send. A reason names the field and the kind, never the value.

use std::borrow::Cow;

use anyhow::Result;
use hookwright_agents::event::{Action, ToolCall};
use hookwright_agents::reply::{Reply, Verdict};
use hookwright_base::text;
use serde_json::Value;

use super::overlap;
use super::rule::{self, Rule, Side};
use crate::hook::Hook;

struct Field<'a> {
    /// Such as `filter.owner`. The items of a list share its name.
    name: String,
    text: Cow<'a, str>,
}

impl Field<'_> {
    /// As sent and, where that differs, as a server reads it in a URL.
    fn readings(&self) -> impl Iterator<Item = Cow<'_, str>> {
        let decoded = percent_encoding::percent_decode_str(&self.text).decode_utf8_lossy();
        let decoded = (decoded != self.text).then_some(decoded);
        [Cow::from(&*self.text), Cow::from(&self.name)].into_iter().chain(decoded)
    }

    fn label(&self) -> String {
        let name = text::one_line(&hookwright_secrets::excerpt(&self.name, 60));
        if name.is_empty() { "its input".into() } else { format!("`{name}`") }
    }
}

fn collect<'a>(name: &str, value: &'a Value, fields: &mut Vec<Field<'a>>) {
    match value {
        Value::Null => {}
        Value::String(text) => fields.push(Field { name: name.to_owned(), text: text.into() }),
        Value::Array(items) => {
            for item in items {
                collect(name, item, fields);
            }
        }
        Value::Object(inner) => {
            for (key, item) in inner {
                collect(
                    format!("{}.{key}", text::cut(name, 200)).trim_start_matches('.'),
                    item,
                    fields,
                );
            }
        }
        other => fields.push(Field { name: name.to_owned(), text: other.to_string().into() }),
    }
}

pub fn check(hook: &Hook, call: &ToolCall, reply: &mut Reply) -> Result<()> {
    let settings = &hook.config.data;
    let rules: Vec<&Rule> =
        settings.tool.iter().filter(|rule| rule.applies_to(&call.name, Side::Input)).collect();
    let leaves = matches!(call.action, Action::Mcp { .. } | Action::Web);
    if rules.is_empty() && !leaves {
        return Ok(());
    }
    let mut fields = Vec::new();
    collect("", &call.input, &mut fields);
    if leaves && !rule::is_named(&settings.trusted_tools, &call.name) {
        check_secrets(hook, call, &fields, reply);
    }
    for rule in rules {
        if let Some(fault) = fault(hook, rule, &fields)? {
            let reason =
                format!("{} must not be sent this: {fault}. Send it without that.", call.name);
            reply.object(rule.0.verdict.unwrap_or(Verdict::Deny), reason);
        }
    }
    Ok(())
}

fn check_secrets(hook: &Hook, call: &ToolCall, fields: &[Field], reply: &mut Reply) {
    let found = fields.iter().flat_map(|field| {
        let key = field.name.rsplit('.').next().unwrap_or_default();
        let found =
            field.readings().flat_map(|text| hook.config.data.secrets_in(key, &text, || true));
        found.map(move |found| (field, found))
    });
    if let Some((field, found)) = found.max_by_key(|(_, found)| found.is_certain()) {
        let (verdict, holds) = if found.is_certain() {
            (Verdict::Deny, "holds a secret")
        } else {
            (Verdict::Ask, "seems to hold a secret")
        };
        let (field, tool, kind) = (field.label(), &call.name, found.kind);
        let reason = format!(
            "This would send a secret to {tool}: {field} {holds} ({kind}). Put a placeholder there."
        );
        reply.object(verdict, reason);
    }
}

fn fault(hook: &Hook, rule: &Rule, fields: &[Field]) -> Result<Option<String>> {
    for field in fields.iter().filter(|field| !field.text.is_empty()) {
        if let Some(found) = field.readings().find_map(|text| rule.find(&text).pop()) {
            return Ok(Some(format!("{} holds protected data ({})", field.label(), found.kind)));
        }
        if let Some(most) = rule.0.max_words
            && field.readings().any(|text| word_count(&text) > most)
        {
            let allowed = text::count(most, "word");
            return Ok(Some(format!(
                "{} holds free text, and takes only a name of up to {allowed}",
                field.label()
            )));
        }
        match rule.0.only.as_ref().map(|only| only.get(&field.name)) {
            Some(None) => return Ok(Some(format!("{} is not an allowed field", field.label()))),
            Some(Some(values))
                if !values.iter().any(|allowed| text::is_like(allowed, &field.text)) =>
            {
                let values = text::cut(&values.join(", "), 300).into_owned();
                return Ok(Some(format!("{} may only be one of: {values}", field.label())));
            }
            _ => {}
        }
    }
    if rule.0.overlap.is_empty() {
        return Ok(None);
    }
    let sent: Vec<Cow<str>> = fields.iter().flat_map(Field::readings).collect();
    let sent: Vec<&str> = sent.iter().map(AsRef::as_ref).collect();
    let source = overlap::source_of(&sent, &rule.0, &hook.project.root)?;
    Ok(source.map(|path| {
        format!("it repeats a passage of {}", hookwright_effects::shown(&path, &hook.project))
    }))
}

/// Text that is run together, or in a script without spaces, counts by its length.
fn word_count(text: &str) -> usize {
    const LONG_WORD: usize = 12;
    text::words(&text.replace(['\'', '’'], "")).count().max(text.len() / LONG_WORD)
}
