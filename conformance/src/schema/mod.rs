//! Validates payloads, answers and configs against the schemas.

pub(crate) mod case;
mod document;
mod identify;
mod unknown;
mod violation;

use anyhow::Result;
use hookwright_schemas::{Event, Host, files};
use serde_json::Value;

pub(crate) use document::Document;
pub use identify::event_of;
pub use violation::Violation;

/// What is wrong with a payload. Unknown fields are not.
pub fn validate_input(event: &Event, payload: &Value) -> Result<Vec<Violation>> {
    Document::input(event)?.validate(payload)
}

/// What the agent would refuse in a hook's JSON answer.
pub fn validate_output(event: &Event, answer: &Value) -> Result<Vec<Violation>> {
    Document::output(event)?.validate(answer)
}

/// What the agent would refuse in a settings or hooks file.
pub fn validate_config(host: Host, config: &Value) -> Result<Vec<Violation>> {
    Document::get(host, files::CONFIG_PATH)?.validate(config)
}

/// The payload's fields that its schema does not describe, such as `tool_input.sandbox`.
pub fn unknown_input_fields(event: &Event, payload: &Value) -> Result<Vec<String>> {
    Ok(unknown::fields(&Document::input(event)?.schema, payload))
}

/// The answer's keys that the agent does not read on this event.
pub fn unknown_output_fields(event: &Event, answer: &Value) -> Result<Vec<String>> {
    Ok(unknown::fields(&Document::output(event)?.schema, answer))
}

/// The keys that the agent reads in `value`, a `group` or `handler` of its config.
pub(crate) fn config_keys(
    host: Host,
    definition: &str,
    value: &Value,
) -> Result<Vec<&'static str>> {
    let schema = &Document::get(host, files::CONFIG_PATH)?.schema["$defs"][definition];
    Ok(unknown::described_keys(schema, value))
}
