//! JSON as agents write it.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Parses JSON that may hold half of a surrogate pair, which JavaScript leaves where it cuts text.
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    let text = String::from_utf8_lossy(bytes);
    serde_json::from_str(&text).or_else(|error| {
        if text.contains("\\ud") || text.contains("\\uD") {
            serde_json::from_str(&without_lone_surrogates(&text))
        } else {
            Err(error)
        }
    })
}

fn without_lone_surrogates(json: &str) -> String {
    // An escaped backslash and a whole pair are matched too, so that they are stepped over.
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)").expect("a valid pattern")
    });
    let mend = |found: &Captures| found.get(1).map_or(&found[0], |_| "\u{fffd}").to_owned();
    ESCAPE.replace_all(json, mend).into_owned()
}

/// Every string value, in document order.
pub fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

/// Edits every string value in place, which keeps the shape that the agent expects back.
pub fn edit_strings(value: &mut Value, edit: &mut impl FnMut(&mut String)) {
    match value {
        Value::String(text) => edit(text),
        Value::Array(items) => items.iter_mut().for_each(|item| edit_strings(item, edit)),
        Value::Object(fields) => fields.values_mut().for_each(|item| edit_strings(item, edit)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lone_surrogate_is_replaced() {
        let text: String = parse(br#""\ud83d \ud83d\ude00 \\ud83d \uDC00""#).unwrap();
        assert_eq!(text, "\u{fffd} \u{1f600} \\ud83d \u{fffd}");
    }
}
