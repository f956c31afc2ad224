//! Compiles a JSON Schema to a proptest strategy.
//!
//! Only the keywords that the payload schemas use are supported; any other is an error. Where a schema has
//! `examples`, values are drawn from those alone.

mod shape;
mod strings;
mod values;

use anyhow::{Context, Result, bail};
use hookwright_schemas::{Event, MatcherTarget};
use proptest::strategy::BoxedStrategy;
use serde_json::{Value, json};

use crate::schema::Document;
use shape::Shape;
pub use strings::{PROJECT, text};

/// Valid payloads of the event.
pub fn payloads(event: &Event) -> Result<BoxedStrategy<Value>> {
    from_schema(&Document::input(event)?.schema)
        .with_context(|| format!("cannot generate {}", event.name))
}

/// Valid payloads of a tool event, all for the tool of this name.
pub fn tool_payloads(event: &Event, tool: &str) -> Result<BoxedStrategy<Value>> {
    let MatcherTarget::Tool(field) = event.matcher else {
        bail!("{} is not a tool event", event.name);
    };
    let this_tool = json!({ "properties": { field: { "const": tool } } });
    values::strategy(Shape::of(&[&Document::input(event)?.schema, &this_tool])?)
}

/// Values that are valid under a schema with no `$ref`.
pub fn from_schema(schema: &Value) -> Result<BoxedStrategy<Value>> {
    values::strategy(Shape::of(&[schema])?)
}
