//! Ways into a JSON value whose shape is not ours.

use serde_json::Value;

/// The value at a dotted path. A `null` counts as absent.
pub(crate) fn at<'a>(root: &'a Value, key: &str) -> Option<&'a Value> {
    key.split('.').try_fold(root, |value, part| value.get(part)).filter(|value| !value.is_null())
}

/// The text at a dotted path, unless it is blank.
pub(crate) fn text_at<'a>(root: &'a Value, key: &str) -> Option<&'a str> {
    at(root, key)?.as_str().filter(|text| !text.trim().is_empty())
}

/// Every string in `value`, in order.
pub(crate) fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

/// Applies `edit` to every string in `value`.
pub(crate) fn edit_strings(value: &mut Value, edit: &impl Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = edit(text),
        Value::Array(items) => items.iter_mut().for_each(|item| edit_strings(item, edit)),
        Value::Object(fields) => fields.values_mut().for_each(|field| edit_strings(field, edit)),
        _ => {}
    }
}

/// Objects are joined, and anything else in `top` wins.
pub(crate) fn merge(base: &mut Value, top: Value) {
    match (base, top) {
        (Value::Object(base), Value::Object(top)) => {
            top.into_iter()
                .for_each(|(key, value)| merge(base.entry(key).or_insert(Value::Null), value));
        }
        (base, top) => *base = top,
    }
}
