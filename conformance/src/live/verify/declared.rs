//! The events that an agent itself lists. A hook cannot be registered on a name that nobody knows, so playing
//! rows would never find a new one.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use crate::agents;
use crate::live::{Agent, Lab};

/// Those that the schemas lack, or `None` if this build of the agent does not list its events where expected.
pub(super) fn unknown_events(agent: &Agent, lab: &Lab) -> Option<Vec<String>> {
    let mut names = (agents::of(agent.host()).driving.declared_events)(agent, lab).ok()?;
    if names.is_empty() {
        return None;
    }
    names.retain(|name| {
        !agent.host().events().iter().any(|event| event.name.eq_ignore_ascii_case(name))
    });
    names.sort();
    names.dedup();
    Some(names)
}

/// The names that an `enum` of a JSON Schema lists.
pub fn enum_of(schema: &Path, definition: &str) -> Result<Vec<String>> {
    let mut schema: Value = serde_json::from_slice(&fs_err::read(schema)?)?;
    Ok(serde_json::from_value(schema["definitions"][definition]["enum"].take())?)
}
