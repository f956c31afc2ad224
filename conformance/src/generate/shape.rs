//! Reads the keywords of several schemas that describe one value.

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::Value;

use super::strings::Text;
use crate::schema::case::Case;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Type {
    String,
    Integer,
    Number,
    Boolean,
    Null,
    Array,
    Object,
}

/// Everything that a value must satisfy.
#[derive(Clone, Default)]
pub(super) struct Shape<'a> {
    pub types: Option<Vec<Type>>,
    /// From `const` and `enum`.
    pub allowed: Option<Vec<&'a Value>>,
    pub examples: &'a [Value],
    pub text: Text,
    pub minimum: Option<i32>,
    pub items: Vec<&'a Value>,
    pub min_items: usize,
    pub properties: Vec<(&'a str, Vec<&'a Value>)>,
    /// Required, or optional but in every recording: a hook may fairly count on those.
    pub present: Vec<&'a str>,
    /// The alternatives of each `anyOf`.
    pub choices: Vec<&'a [Value]>,
    pub cases: Vec<Case<'a>>,
}

impl<'a> Shape<'a> {
    pub fn of(schemas: &[&'a Value]) -> Result<Self> {
        schemas.iter().try_fold(Self::default(), |shape, schema| shape.and(schema))
    }

    pub fn and(mut self, schema: &'a Value) -> Result<Self> {
        let keywords =
            schema.as_object().with_context(|| format!("unsupported schema {schema}"))?;
        // Parts come first, so that a schema's own examples win over those it shares.
        self = list(schema.get("allOf"))?.iter().try_fold(self, Self::and)?;
        if keywords.contains_key("type") || keywords.contains_key("anyOf") {
            self.examples = &[];
        }
        if keywords.contains_key("if") || keywords.contains_key("then") {
            let case = Case::of(schema)
                .context("unsupported `if`: it must test one required field for fixed values")?;
            self.cases.push(case);
        }
        for (keyword, value) in keywords {
            self.read(keyword, value).with_context(|| format!("keyword `{keyword}`"))?;
        }
        Ok(self)
    }

    /// The schemas of one field.
    pub fn property(&mut self, name: &'a str) -> &mut Vec<&'a Value> {
        let index =
            self.properties.iter().position(|(known, _)| *known == name).unwrap_or_else(|| {
                self.properties.push((name, Vec::new()));
                self.properties.len() - 1
            });
        &mut self.properties[index].1
    }

    fn read(&mut self, keyword: &str, value: &'a Value) -> Result<()> {
        match keyword {
            "type" if value.is_array() => narrow(&mut self.types, Vec::deserialize(value)?),
            "type" => narrow(&mut self.types, vec![Type::deserialize(value)?]),
            "const" => narrow(&mut self.allowed, vec![value]),
            "enum" => narrow(&mut self.allowed, list(Some(value))?.iter().collect()),
            "examples" => self.examples = list(Some(value))?,
            "x-text" => self.text = Text::deserialize(value)?,
            "minimum" => self.minimum = self.minimum.max(Some(i32::deserialize(value)?)),
            "items" => self.items.push(value),
            "minItems" => self.min_items = self.min_items.max(usize::deserialize(value)?),
            "required" | "x-always-seen" => self.present.extend(Vec::<&str>::deserialize(value)?),
            "anyOf" => self.choices.push(list(Some(value))?),
            "properties" => {
                for (name, schema) in value.as_object().context("not an object")? {
                    self.property(name).push(schema);
                }
            }
            "allOf" | "if" | "then" => {}
            "$schema" | "$defs" | "title" | "description" => {}
            "x-verified" | "x-declared-only" | "x-declared-values" => {}
            _ => bail!("unsupported"),
        }
        Ok(())
    }
}

fn list(value: Option<&Value>) -> Result<&[Value]> {
    value.map_or(Ok(&[]), |value| Ok(value.as_array().context("not a list")?))
}

fn narrow<T: PartialEq>(current: &mut Option<Vec<T>>, to: Vec<T>) {
    match current {
        Some(kept) => kept.retain(|item| to.contains(item)),
        None => *current = Some(to),
    }
}
