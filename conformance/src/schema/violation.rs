use std::fmt;

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use serde::Serialize;
use serde_json::Value;

const PREVIEW_CHARS: usize = 60;

/// One way in which a value breaks its schema.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Violation {
    /// A JSON Pointer to the value: empty for the whole document.
    pub path: String,
    pub message: String,
}

impl Violation {
    pub(super) fn new(error: &ValidationError, schema: &Value) -> Self {
        let value = preview(error.instance());
        let keyword = error.schema_path().as_str();
        let rule = keyword.rsplit_once('/').and_then(|(rule, _)| schema.pointer(rule));
        let note = rule.and_then(|rule| rule["description"].as_str());
        let message = match (error.kind(), note) {
            (Kind::FalseSchema, _) => "this event does not accept it".to_owned(),
            (Kind::Constant { expected_value }, _) => {
                format!("must be {expected_value}, not {value}")
            }
            (Kind::Enum { options }, None) => format!("{value} is not one of {options}"),
            (Kind::Enum { options }, Some(note)) => {
                format!("{value} is not one of {options} ({note})")
            }
            (Kind::Pattern { .. } | Kind::AnyOf { .. }, Some(note)) => {
                format!("{value} is refused ({note})")
            }
            _ => error.masked_with(value).to_string(),
        };
        Self { path: error.instance_path().to_string(), message }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.as_str() {
            "" => f.write_str(&self.message),
            path => write!(f, "{path}: {}", self.message),
        }
    }
}

fn preview(value: &Value) -> String {
    let text = value.to_string();
    match text.char_indices().nth(PREVIEW_CHARS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}
