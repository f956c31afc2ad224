//! Finds the fields of a value that its schema does not describe.

use std::collections::BTreeSet;

use serde_json::Value;

use super::case::Case;

/// Dotted paths, with `[]` for the items of a list. An object with no described field is free-form.
pub(super) fn fields(schema: &Value, value: &Value) -> Vec<String> {
    let mut found = BTreeSet::new();
    walk(&[schema], value, "", &mut found);
    found.into_iter().collect()
}

/// The keys that `schema` describes for an object like `value`.
pub(super) fn described_keys<'a>(schema: &'a Value, value: &Value) -> Vec<&'a str> {
    let parts = applying(schema, value);
    let properties = parts.iter().filter_map(|part| part.get("properties")?.as_object());
    properties.flat_map(|described| described.keys().map(String::as_str)).collect()
}

fn walk(schemas: &[&Value], value: &Value, path: &str, found: &mut BTreeSet<String>) {
    let parts: Vec<_> = schemas.iter().flat_map(|schema| applying(schema, value)).collect();
    let (items, properties) = (children(&parts, "items"), children(&parts, "properties"));
    match value {
        Value::Array(values) if !items.is_empty() => {
            for item in values {
                walk(&items, item, &format!("{path}[]"), found);
            }
        }
        Value::Object(object) if !properties.is_empty() => {
            for (key, value) in object {
                let path = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
                match children(&properties, key).as_slice() {
                    [] => drop(found.insert(path)),
                    described => walk(described, value, &path, found),
                }
            }
        }
        _ => {}
    }
}

fn children<'a>(parents: &[&'a Value], key: &str) -> Vec<&'a Value> {
    parents.iter().filter_map(|parent| parent.get(key)).collect()
}

/// The schema and every part of it that describes this same value.
fn applying<'a>(schema: &'a Value, value: &Value) -> Vec<&'a Value> {
    let listed =
        ["allOf", "anyOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()).flatten();
    let chosen = Case::of(schema).filter(|case| case.values.contains(&value[case.field]));
    let parts = listed.chain(chosen.map(|case| case.then));
    std::iter::once(schema).chain(parts.flat_map(|part| applying(part, value))).collect()
}
