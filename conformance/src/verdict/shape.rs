//! Which keys an agent knows in an answer, and what each may hold.

use serde_json::Value;

use super::Cause;
use super::reading::Loss;
use super::rules::Case;

/// A dotted path into the answer, and what it may hold.
pub(crate) type Key = (&'static str, Shape);

#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Flag,
    Text,
    OneOf(&'static [&'static str]),
    List,
    /// An object whose own keys are listed too.
    Group,
    Object,
    Any,
}

impl Shape {
    fn admits(self, value: &Value) -> bool {
        match self {
            Shape::Flag => value.is_boolean(),
            Shape::Text => value.is_string(),
            Shape::OneOf(words) => words.iter().any(|word| value == word),
            Shape::List => value.is_array(),
            Shape::Group | Shape::Object => value.is_object(),
            Shape::Any => true,
        }
    }

    fn expected(self) -> String {
        match self {
            Shape::Flag => "true or false".into(),
            Shape::Text => "a string".into(),
            Shape::OneOf(words) => format!("\"{}\"", words.join("\" or \"")),
            Shape::List => "an array".into(),
            Shape::Group | Shape::Object | Shape::Any => "an object".into(),
        }
    }
}

/// One key of an answer. `shape` is absent where the agent does not know the key.
pub(crate) struct Member<'a> {
    pub key: String,
    pub value: &'a Value,
    pub shape: Option<Shape>,
}

impl Member<'_> {
    /// The objection of an agent that checks types.
    pub fn misfit(&self) -> Option<Loss> {
        let shape = self.shape.filter(|shape| !shape.admits(self.value))?;
        let (key, expected) = (&self.key, shape.expected());
        let (found, fix) = match self.value {
            Value::Null => ("null".into(), format!("Leave `{key}` out when it has no value.")),
            Value::Array(_) => ("an array".into(), format!("Make `{key}` {expected}.")),
            Value::Object(_) => ("an object".into(), format!("Make `{key}` {expected}.")),
            other => (format!("{:.40}", other.to_string()), format!("Make `{key}` {expected}.")),
        };
        Some(Loss::new(
            Cause::InvalidValue,
            format!("`{key}` is {found} and must be {expected}"),
            fix,
        ))
    }
}

/// Every key of the answer, down through the groups that the agent knows.
pub(crate) fn members<'a>(case: &Case, answer: &'a Value) -> Vec<Member<'a>> {
    members_under(case, "", answer)
}

fn members_under<'a>(case: &Case, prefix: &str, group: &'a Value) -> Vec<Member<'a>> {
    let mut found = Vec::new();
    for (name, value) in group.as_object().into_iter().flatten() {
        let key = format!("{prefix}{name}");
        let mut known = case.rules.keys.iter().chain(case.protocol.keys);
        let shape = known.find(|(known, _)| *known == key).map(|(_, shape)| *shape);
        let children = matches!(shape, Some(Shape::Group))
            .then(|| members_under(case, &format!("{key}."), value));
        found.push(Member { key, value, shape });
        found.extend(children.into_iter().flatten());
    }
    found
}
