//! One schema file, loaded on first use.

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result, anyhow};
use hookwright_schemas::{Event, Host, files};
use jsonschema::Validator;
use serde_json::{Value, json};

use super::Violation;

static LOADED: Mutex<BTreeMap<(Host, String), &'static Document>> = Mutex::new(BTreeMap::new());

pub(crate) struct Document {
    /// Has no `$ref`: each one's target stands first in an `allOf` in its place.
    pub schema: Value,
    validator: OnceLock<Result<Validator, String>>,
}

impl Document {
    pub fn input(event: &Event) -> Result<&'static Self> {
        Self::get(event.host, &files::input_path(event))
    }

    pub fn output(event: &Event) -> Result<&'static Self> {
        Self::get(event.host, &files::output_path(event))
    }

    pub fn get(host: Host, path: &str) -> Result<&'static Self> {
        let key = (host, path.to_owned());
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(document) = loaded.get(&key) {
            return Ok(document);
        }
        let schema = Inliner { host, parsed: BTreeMap::new() }.target(path, "")?;
        // The embedded files bound what is leaked.
        let document = Box::leak(Box::new(Self { schema, validator: OnceLock::new() }));
        loaded.insert(key, document);
        Ok(document)
    }

    pub fn validate(&self, value: &Value) -> Result<Vec<Violation>> {
        let compile =
            || jsonschema::draft202012::new(&self.schema).map_err(|error| error.to_string());
        let validator = self.validator.get_or_init(compile).as_ref();
        let validator = validator.map_err(|error| anyhow!("a schema does not compile: {error}"))?;
        let mut violations: Vec<_> = validator
            .iter_errors(value)
            .map(|error| Violation::new(&error, &self.schema))
            .collect();
        violations.sort();
        violations.dedup();
        Ok(violations)
    }
}

struct Inliner {
    host: Host,
    parsed: BTreeMap<String, Value>,
}

impl Inliner {
    fn target(&mut self, path: &str, pointer: &str) -> Result<Value> {
        let missing = || format!("{} has no schema {path}#{pointer}", self.host);
        if !self.parsed.contains_key(path) {
            let file = files::get(self.host, path).with_context(missing)?;
            self.parsed.insert(path.to_owned(), serde_json::from_str(file.text)?);
        }
        let mut schema = self.parsed[path].pointer(pointer).with_context(missing)?.clone();
        self.inline(path, &mut schema)?;
        Ok(schema)
    }

    fn inline(&mut self, path: &str, node: &mut Value) -> Result<()> {
        let object = match node {
            Value::Object(object) => object,
            Value::Array(items) => {
                return items.iter_mut().try_for_each(|item| self.inline(path, item));
            }
            _ => return Ok(()),
        };
        object.values_mut().try_for_each(|value| self.inline(path, value))?;
        if let Some(Value::String(reference)) = object.shift_remove("$ref") {
            let (file, pointer) = reference.split_once('#').unwrap_or((&reference, ""));
            // Every shared file lies at the top of its agent's folder.
            let file = if file.is_empty() { path } else { file.trim_start_matches("../") };
            let target = self.target(file, pointer)?;
            if let Value::Array(parts) = object.entry("allOf").or_insert(json!([])) {
                parts.insert(0, target);
            }
        }
        Ok(())
    }
}
