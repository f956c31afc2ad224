//! Whether an agent runs a config entry for a payload.

use hookwright_schemas::{Host, MatcherTarget};
use regex_lite::Regex;
use serde_json::Value;

use super::{Entry, Role, abilities, condition, runs_kind};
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
    let rule =
        entry.condition.as_deref().filter(|rule| host == Host::ClaudeCode && !rule.is_empty());
    runs_kind(host, event, entry.kind)
        && !needs_https(host, event, entry)
        && matched
        && rule.is_none_or(|rule| known.is_tool_event() && condition::holds(rule, payload))
}

/// By default Copilot CLI takes no decision about a tool over plain HTTP.
fn needs_https(host: Host, event: &str, entry: &Entry) -> bool {
    host == Host::Copilot
        && entry.url.as_deref().is_some_and(|url| url.starts_with("http://"))
        && matches!(abilities(host, event).role, Role::BeforeTool | Role::Permission)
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
    let aliases = ALIASES
        .iter()
        .filter(|(agent, name, _)| *agent == host && *name == subject && !event.is_camel());
    let mut names = aliases.flat_map(|(.., aliases)| aliases.iter().copied()).chain([subject]);
    match host {
        Host::ClaudeCode if is_name_list(matcher, "_-|, ") => {
            names.any(|name| matcher.split(['|', ',']).any(|listed| listed.trim() == name))
        }
        Host::Codex if is_name_list(matcher, "_|") => {
            names.any(|name| matcher.split('|').any(|listed| listed == name))
        }
        Host::ClaudeCode => names.any(|name| finds_with_lookahead(matcher, name)),
        Host::Codex => names.any(|name| finds(matcher, name)),
        Host::Gemini if event.is_tool_event() => finds_with_lookahead(matcher.trim(), subject),
        Host::Gemini => matcher.trim() == subject,
        Host::Copilot => names.any(|name| finds(&format!("^(?:{matcher})$"), name)),
    }
}

/// Other names under which a matcher finds the tool that a payload names.
const ALIASES: &[(Host, &str, &[&str])] = &[
    (Host::ClaudeCode, "Agent", &["Task"]),
    (Host::Codex, "apply_patch", &["Edit", "Write"]),
    (Host::Copilot, "Bash", &["bash"]),
    (Host::Copilot, "bash", &["Bash"]),
    (Host::Copilot, "edit", &["Edit"]),
    (Host::Copilot, "Write", &["create"]),
    (Host::Copilot, "Edit", &["edit", "apply_patch"]),
    (Host::Copilot, "Read", &["view"]),
    (Host::Copilot, "Glob", &["glob"]),
    (Host::Copilot, "Grep", &["grep"]),
    (Host::Copilot, "Agent", &["task", "Task"]),
];

fn is_name_list(matcher: &str, punctuation: &str) -> bool {
    matcher.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

/// An invalid pattern finds nothing.
fn finds(pattern: &str, name: &str) -> bool {
    Regex::new(pattern).is_ok_and(|regex| regex.is_match(name))
}

/// JavaScript patterns may open with a negative lookahead, the usual way to say "every tool but these".
fn finds_with_lookahead(pattern: &str, name: &str) -> bool {
    let anchored = pattern.strip_prefix('^');
    let Some(inner) = anchored.unwrap_or(pattern).strip_prefix("(?!") else {
        return finds(pattern, name);
    };
    let splits = inner.match_indices(')').map(|(close, _)| (&inner[..close], &inner[close + 1..]));
    let Some((excluded, rest)) =
        splits.into_iter().find(|(excluded, _)| Regex::new(excluded).is_ok())
    else {
        return false;
    };
    let starts = name.char_indices().map(|(start, _)| &name[start..]).chain([""]);
    starts.take(if anchored.is_some() { 1 } else { usize::MAX }).any(|tail| {
        !finds(&format!("^(?:{excluded})"), tail) && finds(&format!("^(?:{rest})"), tail)
    })
}
