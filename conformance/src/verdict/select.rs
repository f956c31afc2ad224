//! Whether an agent runs a config entry for a payload.

use hookwright_schemas::{Host, MatcherTarget};
use serde_json::Value;

use super::{Entry, runs_kind};
use crate::agents;
use crate::json::text_at;

/// Whether `host` runs `entry` when `event` fires with `payload`: by its type, its matcher and its `if`.
pub fn selects(host: Host, event: &str, entry: &Entry, payload: &Value) -> bool {
    let Some(known) = host.event(event) else {
        return false;
    };
    let subject = known.matcher_field().and_then(|field| text_at(payload, field));
    let matched = entry
        .matcher
        .as_deref()
        .zip(subject)
        .is_none_or(|(matcher, subject)| matcher_matches(host, event, matcher, subject));
    runs_kind(host, event, entry.kind)
        && matched
        && (agents::of(host).matchers.admits)(known, entry, payload)
}

/// Whether `matcher` selects `subject`: a tool's name, or whichever field the event's matcher tests.
pub fn matcher_matches(host: Host, event: &str, matcher: &str, subject: &str) -> bool {
    let Some(event) = host.event(event).filter(|event| event.matcher_field().is_some()) else {
        return true;
    };
    if matcher.is_empty() || (matcher == "*" && !event.is_camel()) {
        return true;
    }
    if event.matcher == MatcherTarget::WatchedFiles {
        return matcher.split('|').any(|name| subject.rsplit('/').next() == Some(name));
    }
    let matchers = agents::of(host).matchers;
    let aliases = match matchers.aliases.iter().find(|(name, _)| *name == subject) {
        Some((_, aliases)) if !event.is_camel() => *aliases,
        _ => &[],
    };
    aliases.iter().chain([&subject]).any(|name| (matchers.matches)(event, matcher, name))
}
