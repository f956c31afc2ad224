//! What a name that somebody typed stands for.

use anyhow::{Context, Result};
use hookwright_schemas::{Event, Host};

use crate::agents;

/// The event of `host` that has this name, or stands for the event that has it in another agent.
pub(crate) fn counterpart(host: Host, name: &str) -> Option<&'static Event> {
    let known = Host::ALL.iter().find_map(|host| host.event(name));
    let canonical = known.map_or(name, |event| event.canonical_name());
    let mut renamed = agents::all().flat_map(|(_, agent)| agent.matchers.renamed_events);
    let usual = renamed.find(|(_, own)| *own == canonical).map_or(canonical, |(usual, _)| usual);
    let here = agents::of(host).matchers.renamed_events.iter().find(|(other, _)| *other == usual);
    [name, here.map_or(usual, |(_, own)| own)].into_iter().find_map(|name| host.event(name))
}

/// The event of exactly this name.
pub(crate) fn event(host: Host, name: &str) -> Result<&'static Event> {
    host.event(name).with_context(|| no_such_event(&[host], name))
}

pub(crate) fn no_such_event(hosts: &[Host], name: &str) -> String {
    let agents = hosts.iter().map(|host| host.title()).collect::<Vec<_>>().join(" or ");
    format!("`{name}` is not an event of {agents}. {}", event_advice(hosts, name))
}

/// A sentence on what to write in place of an event that these agents lack.
pub(crate) fn event_advice(hosts: &[Host], name: &str) -> String {
    let names = || hosts.iter().flat_map(|host| host.events()).map(|event| event.name);
    let renamed = hosts.iter().find_map(|host| counterpart(*host, name));
    if let Some(meant) = renamed.map(|event| event.name).or_else(|| nearest(name, names())) {
        return format!("The nearest is {meant}.");
    }
    let events = hosts.iter().take(1).flat_map(|host| host.events());
    format!("Use one such as {}.", events.map(|event| event.name).collect::<Vec<_>>().join(", "))
}

/// The name that a misspelling most likely means.
pub(crate) fn nearest<'a>(word: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let distance = |name: &str| strsim::osa_distance(&word.to_lowercase(), &name.to_lowercase());
    names.min_by_key(|name| distance(name)).filter(|name| distance(name) * 3 <= name.len())
}
