//! The one form of `if` that can be read without a validator.

use serde_json::Value;

/// `then` applies when the object's `field` holds one of `values`, as a tool's input follows its name.
#[derive(Clone, Copy)]
pub(crate) struct Case<'a> {
    pub field: &'a str,
    pub values: &'a [Value],
    pub then: &'a Value,
}

impl<'a> Case<'a> {
    /// The schema's `if` and `then`, when they have this form.
    pub fn of(schema: &'a Value) -> Option<Self> {
        let condition = schema.get("if")?.as_object().filter(|keywords| keywords.len() == 2)?;
        let (field, test) = only_entry(condition.get("properties")?)?;
        let values = match only_entry(test)? {
            ("const", value) => std::slice::from_ref(value),
            ("enum", Value::Array(values)) => values,
            _ => return None,
        };
        let then = schema.get("then")?;
        (condition.get("required")?.as_array()? == &[field]).then_some(Self { field, values, then })
    }
}

fn only_entry(value: &Value) -> Option<(&str, &Value)> {
    let (key, value) = value.as_object().filter(|object| object.len() == 1)?.iter().next()?;
    Some((key, value))
}
