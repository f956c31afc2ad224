//! The texts in a tool's result, and results of the same shape to put in its place. An agent that
//! is given another shape keeps the original.

use serde_json::{Map, Value, json};

use crate::event::OUR_MARK;

/// These fields say which shape an object has.
const LABELS: &[&str] = &["type", "mode", "status", "operation"];
const MEDIA_MARKS: &[&str] = &["mimeType", "media_type", "base64"];
/// No tool's own shape has more fields than this.
const FIELD_LIMIT: usize = 32;

/// Visits every string, with the name that it goes by, but for the bytes of an image or document,
/// which a mask would corrupt.
pub fn each_text<'a>(field: &str, value: &'a Value, visit: &mut impl FnMut(&str, &'a str)) {
    match value {
        Value::String(text) => visit(field, text),
        Value::Array(items) => {
            for item in items {
                each_text(field, item, visit);
            }
        }
        Value::Object(fields) => {
            let is_media = is_media(fields);
            for (key, item) in fields {
                if !(is_media && ["data", "blob", "base64"].contains(&key.as_str())) {
                    each_text(name_of(key, fields), item, visit);
                }
            }
        }
        _ => {}
    }
}

fn is_media(fields: &Map<String, Value>) -> bool {
    MEDIA_MARKS.iter().any(|key| fields.contains_key(*key))
}

/// In `{"name": "DB_PASSWORD", "value": "…"}` the value goes by the name beside it.
fn name_of<'a>(key: &'a str, fields: &'a Map<String, Value>) -> &'a str {
    if !key.eq_ignore_ascii_case("value") {
        return key;
    }
    let name = ["name", "Name", "key", "Key"].iter().find_map(|key| fields.get(*key)?.as_str());
    name.unwrap_or(key)
}

/// A copy in which `replace` has made each string anew, in the order of [`each_text`].
pub fn with_texts(value: &Value, replace: &mut impl FnMut(&str) -> String) -> Value {
    match value {
        Value::String(text) => replace(text).into(),
        Value::Array(items) => items.iter().map(|item| with_texts(item, replace)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, item)| (key.clone(), with_texts(item, replace))).collect()
        }
        other => other.clone(),
    }
}

/// A result that holds nothing of this one but its shape. An image or a document has none, since
/// text in the place of its bytes would break the conversation.
pub fn withheld(output: &Value) -> Option<Value> {
    let is_media = output["file"].as_object().is_some_and(is_media) || output["isImage"] == true;
    let note = format!(
        "{OUR_MARK} The call ran, but its result is withheld, since it could not be searched for \
         secrets. Ask for less of it."
    );
    match output {
        _ if is_media => None,
        Value::Object(_) => Some(emptied(output, &note)),
        Value::Array(_) if output[0]["type"].is_string() => Some(emptied(output, &note)),
        _ => Some(note.into()),
    }
}

fn emptied(value: &Value, note: &str) -> Value {
    match value {
        Value::String(text) if !text.is_empty() => note.into(),
        Value::Array(_) if value[0]["type"].is_string() => {
            json!([{ "type": "text", "text": note }])
        }
        Value::Array(_) => json!([]),
        Value::Object(fields) => {
            let mut kept = Map::new();
            for (key, item) in fields.iter().take(FIELD_LIMIT) {
                let is_label = LABELS.contains(&key.as_str())
                    && item.as_str().is_some_and(|label| label.len() < 32);
                kept.insert(key.clone(), if is_label { item.clone() } else { emptied(item, note) });
            }
            kept.into()
        }
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_withheld_result_keeps_its_shape_and_none_of_its_text() {
        let read = json!({ "type": "text", "file": { "content": "hunter2", "numLines": 1 } });
        let left = withheld(&read).unwrap();
        assert_eq!((&left["type"], &left["file"]["numLines"]), (&json!("text"), &json!(1)));
        let blocks = json!([{ "type": "image", "data": "hunter2" }]);
        for output in [read, blocks, json!("hunter2"), json!(["hunter2"]), Value::Null] {
            let left = withheld(&output).unwrap().to_string();
            assert!(left.contains("is withheld") && !left.contains("hunter2"), "{left}");
        }
        assert_eq!(withheld(&json!({ "type": "image", "file": { "base64": "AAAA" } })), None);
    }
}
