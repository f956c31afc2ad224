//! Tells which event a payload belongs to.

use anyhow::Result;
use hookwright_schemas::{Event, Host};
use serde_json::Value;

use super::{unknown_input_fields, validate_input};

/// The event that the payload names. Many of Copilot's name none: for those, the event that fits best.
pub fn event_of(host: Host, payload: &Value) -> Result<Option<&'static Event>> {
    if let Some(name) = payload.get("hook_event_name") {
        return Ok(name.as_str().and_then(|name| host.event(name)));
    }
    if !host.events().iter().any(Event::is_camel) || payload.get("sessionId").is_none() {
        return Ok(None);
    }
    // Unknown fields weigh most: a broken `postToolUse` would otherwise pass as a `preToolUse`.
    let misfit = |event: &'static Event| {
        let unknown = unknown_input_fields(event, payload)?.len();
        Ok(((unknown, validate_input(event, payload)?.len(), !event.is_camel()), event))
    };
    let ranked = host.events().iter().map(misfit).collect::<Result<Vec<_>>>()?;
    Ok(ranked.into_iter().min().map(|(_, event)| event))
}
