//! How the entries in a settings file differ from those that the installed agent needs.

use hookwright_agents::settings::{Listed, knows_event, knows_key};
use hookwright_schemas::Version;

use super::Manifest;

/// Entries that were written for another release are in order, as long as they work in this one.
pub fn faults(ours: &[Listed], manifest: &Manifest, installed: Option<Version>) -> Vec<String> {
    let host = manifest.host;
    let agent = hookwright_agents::agent(host);
    let surely_known = Some(installed.unwrap_or(agent.layout().oldest));
    let mut accepted = manifest.entries();
    for version in [None, surely_known] {
        accepted.extend(Manifest { version, ..manifest.clone() }.entries());
    }

    let (mut missing, mut changed, mut doubled, mut too_new) = (vec![], vec![], vec![], vec![]);
    for (event, _) in manifest.entries() {
        match ours.iter().filter(|entry| entry.event == event).count() {
            0 if knows_event(host, surely_known, event) => missing.push(event),
            0 | 1 => {}
            _ => doubled.push(event),
        }
    }
    for entry in ours {
        let is_rejected =
            agent.syntax().rejects_unknown_events && !knows_event(host, installed, &entry.event);
        let loses_arguments =
            entry.value.get("args").is_some() && !knows_key(host, installed, "args");
        let is_accepted =
            accepted.iter().any(|(event, value)| *event == entry.event && *value == entry.value);
        if is_rejected || loses_arguments {
            too_new.push(entry.event.as_str());
        } else if entry.filtered || !is_accepted {
            changed.push(entry.event.as_str());
        }
    }
    let too_new_fault = format!("This release of {} is too old for the entry for", host.title());
    let kinds = [
        (too_new_fault.as_str(), too_new),
        ("There is no entry for", missing),
        ("The entry was changed for", changed),
        ("There are duplicate entries for", doubled),
    ];
    let found = kinds.into_iter().filter(|(_, events)| !events.is_empty());
    found.map(|(fault, events)| format!("{fault} {}.", events.join(", "))).collect()
}
