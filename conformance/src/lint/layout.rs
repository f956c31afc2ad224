//! The events, groups and handlers of a config, and how much of it each fault takes down.

use std::collections::HashSet;

use anyhow::Result;
use hookwright_schemas::Event;
use serde_json::{Map, Value, json};

use super::document::{Document, child};
use crate::agents;
use crate::schema::{self, Violation};
use crate::verdict::{Entry, Kind};

pub(super) struct Layout<'a> {
    pub document: &'a Document,
    pub handlers: Vec<Handler<'a>>,
    pub groups: Vec<Group<'a>>,
    pub violations: Vec<Violation>,
    /// Pointers to the events, groups and handlers that the agent skips. The empty one is the whole file.
    dropped: HashSet<String>,
}

/// Handlers that share a matcher.
#[derive(Clone)]
pub(super) struct Group<'a> {
    pub pointer: String,
    pub value: &'a Value,
    /// The keys that this agent reads in it.
    pub known: Vec<&'static str>,
}

pub(super) struct Handler<'a> {
    pub event: &'static Event,
    pub pointer: String,
    pub value: &'a Value,
    pub known: Vec<&'static str>,
    /// None for a handler listed straight under its event, which only Copilot accepts.
    pub group: Option<Group<'a>>,
}

impl<'a> Layout<'a> {
    pub fn of(document: &'a Document) -> Result<Self> {
        let mut layout = Self {
            document,
            handlers: Vec::new(),
            groups: Vec::new(),
            violations: violations(document)?,
            dropped: HashSet::new(),
        };
        let names = document.value["hooks"].as_object().into_iter().flat_map(Map::keys);
        for event in names.filter_map(|name| document.host.event(name)) {
            let pointer = child("/hooks", event.name);
            for (pointer, value) in items(&document.value["hooks"][event.name], &pointer) {
                layout.add(event, pointer, value)?;
            }
        }
        layout.dropped = layout
            .violations
            .iter()
            .map(|found| layout.lost_with(&found.path).to_owned())
            .collect();
        let repeats_hooks = document.repeated.iter().any(|pointer| pointer.starts_with("/hooks"));
        if document.syntax_error.is_some()
            || layout.off_switch().is_some()
            || layout.is_voided_by_stray_event()
            || (agents::of(document.host).config.rejects_repeated_keys && repeats_hooks)
        {
            layout.dropped.insert(String::new());
        }
        Ok(layout)
    }

    pub fn loads(&self, handler: &Handler) -> bool {
        let group = handler.group.as_ref().map_or("", |group| &group.pointer);
        let is_dropped =
            ["", group, &handler.pointer].iter().any(|pointer| self.dropped.contains(*pointer));
        !is_dropped && !handler.lacks_group()
    }

    /// The pointer to what the agent skips when the value at `path` is invalid: empty for the whole file.
    pub fn lost_with<'p>(&self, path: &'p str) -> &'p str {
        let steps: Vec<_> = path.split('/').skip(1).collect();
        let kept = (agents::of(self.document.host).config.skipped_depth)(&steps);
        path.match_indices('/').nth(kept).map_or(path, |(end, _)| &path[..end])
    }

    /// The setting that turns every hook off, if it is set.
    pub fn off_switch(&self) -> Option<&'static str> {
        let (pointer, off) = agents::of(self.document.host).config.off_switch;
        (self.document.value.pointer(pointer)? == off).then_some(pointer)
    }

    /// Events at the top of the file, outside `hooks`.
    pub fn stray_events(&self) -> Vec<&'a str> {
        let keys = self.document.value.as_object().into_iter().flat_map(Map::keys);
        keys.map(String::as_str).filter(|key| self.document.host.event(key).is_some()).collect()
    }

    pub fn is_voided_by_stray_event(&self) -> bool {
        let host = self.document.host;
        let mut events = self.stray_events().into_iter().filter_map(|name| host.event(name));
        events.any(|event| {
            (agents::of(host).config.stray_event_voids)(event, self.document.is_toml())
        })
    }

    fn add(&mut self, event: &'static Event, pointer: String, value: &'a Value) -> Result<()> {
        let has = |key| value.get(key).is_some();
        if !has("hooks")
            && (agents::of(event.host).config.allows_ungrouped || has("command") || has("type"))
        {
            self.handlers.push(Handler::new(event, pointer, value, None)?);
            return Ok(());
        }
        let group =
            Group { pointer, value, known: schema::config_keys(event.host, "group", value)? };
        for (pointer, handler) in items(&value["hooks"], &child(&group.pointer, "hooks")) {
            self.handlers.push(Handler::new(event, pointer, handler, Some(group.clone()))?);
        }
        self.groups.push(group);
        Ok(())
    }
}

impl<'a> Handler<'a> {
    fn new(
        event: &'static Event,
        pointer: String,
        value: &'a Value,
        group: Option<Group<'a>>,
    ) -> Result<Self> {
        Ok(Self {
            event,
            pointer,
            value,
            group,
            known: schema::config_keys(event.host, "handler", value)?,
        })
    }

    pub fn lacks_group(&self) -> bool {
        self.group.is_none() && !agents::of(self.event.host).config.allows_ungrouped
    }

    /// The object that holds this handler's matcher, and the pointer to it.
    pub fn matcher_holder(&self) -> (&'a Value, &str) {
        match &self.group {
            Some(group) if self.get("matcher").is_none() => (group.value, &group.pointer),
            _ => (self.value, &self.pointer),
        }
    }

    /// The handler as the agent understands it. None when it is too malformed to say.
    pub fn entry(&self) -> Option<Entry> {
        let fields = self.known.iter().filter_map(|key| Some((*key, self.get(key)?.clone())));
        let mut fields: Value = fields.filter(|(key, _)| *key != "timeout").collect();
        fields["matcher"] = self.matcher_holder().0["matcher"].as_str().into();
        let mut entry: Entry = serde_json::from_value(fields).ok()?;
        let timeout = self.get("timeoutSec").or(self.get("timeout"));
        entry.timeout =
            timeout.and_then(|count| count.as_f64().or_else(|| count.as_str()?.parse().ok()));
        if let Some(bash) = self.get("bash") {
            bash.as_str()?.clone_into(&mut entry.command);
        }
        if let Some(program) = self.get("exec") {
            let args = entry.args.take().unwrap_or_default();
            entry.command = shlex::try_join(
                [program.as_str()?].into_iter().chain(args.iter().map(String::as_str)),
            )
            .ok()?;
        }
        // Nothing is left of a Copilot handler that is only for PowerShell.
        (entry.kind != Kind::Command || !entry.command.is_empty()).then_some(entry)
    }

    fn get(&self, key: &str) -> Option<&'a Value> {
        self.value.get(key).filter(|value| !value.is_null() && self.known.contains(&key))
    }
}

fn violations(document: &Document) -> Result<Vec<Violation>> {
    match document.value.get("hooks") {
        _ if document.value.is_null() && document.syntax_error.is_some() => Ok(Vec::new()),
        Some(hooks) if document.is_toml() => {
            schema::validate_config(document.host, &json!({ "hooks": hooks }))
        }
        None if document.is_toml() => Ok(Vec::new()),
        _ => schema::validate_config(document.host, &document.value),
    }
}

/// The items of the list at `pointer`, each with its own.
fn items<'a>(list: &'a Value, pointer: &str) -> Vec<(String, &'a Value)> {
    let list = list.as_array().into_iter().flatten();
    list.enumerate().map(|(index, item)| (format!("{pointer}/{index}"), item)).collect()
}
