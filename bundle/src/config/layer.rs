//! One config file: parsed, rid of its bad entries, and laid over the ones below it.

use std::path::Path;

use hookwright_base::decode;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Config, Problem, RULE_KINDS};

/// Past this many bad entries the file is hardly our config at all.
const BAD_ENTRY_LIMIT: usize = 50;

pub struct Layer<'a> {
    file: &'a Path,
    text: &'a str,
    pub table: DeTable<'a>,
}

impl<'a> Layer<'a> {
    pub fn empty(file: &'a Path) -> Self {
        Self { file, text: "", table: DeTable::new() }
    }

    /// `None` if the file is not TOML.
    pub fn parse(file: &'a Path, text: &'a str, problems: &mut Vec<Problem>) -> Option<Self> {
        let mut layer = Self { text, ..Self::empty(file) };
        match DeTable::parse(text) {
            Ok(table) => layer.table = table.into_inner(),
            Err(error) => {
                problems.push(layer.problem(&error.into(), "file"));
                return None;
            }
        }
        layer.gather_switches();
        Some(layer)
    }

    /// Reads `[gate] enabled = false` as `[gates]`, so that it replaces no other layer's rules.
    fn gather_switches(&mut self) {
        for kind in RULE_KINDS {
            let table = self.table.get(*kind).and_then(|value| value.get_ref().as_table());
            if table.is_some_and(|table| table.len() == 1 && table.contains_key("enabled"))
                && let Some((key, switch)) = self.table.remove_entry(*kind)
            {
                self.table.insert(Spanned::new(key.span(), format!("{kind}s").into()), switch);
            }
        }
    }

    /// Whether it has rules that this section would switch off.
    pub fn has_rules_under(&self, switch: &str) -> bool {
        switch.strip_suffix('s').is_some_and(|kind| self.table.contains_key(kind))
    }

    /// Drops each bad entry, and gives what the file then says by itself; `None` if it is past saving.
    pub fn sift(&mut self, problems: &mut Vec<Problem>) -> Option<Config> {
        for attempt in 0.. {
            let error = match decode::from_table(self.table.clone()) {
                Ok(config) => return Some(config),
                Err(error) => error,
            };
            let at = error.offset.filter(|_| attempt < BAD_ENTRY_LIMIT);
            if !at.is_some_and(|at| remove_entry(&mut self.table, at)) {
                problems.push(self.problem(&error, "file"));
                break;
            }
            problems.push(self.problem(&error, "entry"));
        }
        None
    }

    fn problem(&self, error: &decode::Error, ignored: &str) -> Problem {
        let before = error.offset.and_then(|offset| self.text.get(..offset));
        Problem {
            file: self.file.to_owned(),
            line: before.map(|before| before.matches('\n').count() + 1),
            message: format!("{error}; this {ignored} is ignored"),
        }
    }

    /// Drops every setting but those whose dotted key is kept, and names what it dropped.
    pub fn restrict(&mut self, is_kept: impl Fn(&str) -> bool) -> Vec<String> {
        let mut dropped = Vec::new();
        for (section, mut value) in std::mem::take(&mut self.table) {
            if let DeValue::Table(settings) = value.get_mut() {
                for (name, setting) in std::mem::take(settings) {
                    let key = format!("{section}.{name}");
                    if is_kept(&key) {
                        settings.insert(name, setting);
                    } else {
                        dropped.push(key);
                    }
                }
            } else if !is_kept(section.get_ref()) {
                dropped.push(section.to_string());
                continue;
            }
            self.table.insert(section, value);
        }
        dropped
    }
}

/// Tables merge, lists add up, and for anything else the upper layer wins.
pub fn merge<'a>(lower: &mut DeTable<'a>, upper: DeTable<'a>) {
    for (key, value) in upper {
        let span = value.span();
        match (lower.get_mut(&key).map(Spanned::get_mut), value.into_inner()) {
            (Some(DeValue::Table(lower)), DeValue::Table(upper)) => merge(lower, upper),
            (Some(DeValue::Array(lower)), DeValue::Array(upper)) => {
                for item in upper {
                    lower.push(item);
                }
            }
            (_, value) => drop(lower.insert(key, Spanned::new(span, value))),
        }
    }
}

/// Removes the setting, or the whole rule of a list, that holds the byte at `offset`.
fn remove_entry(table: &mut DeTable, offset: usize) -> bool {
    let mut entries = table.iter_mut();
    let Some((key, value)) =
        entries.find(|(key, value)| key.span().contains(&offset) || holds(value, offset))
    else {
        return false;
    };
    let removed_within = match value.get_mut() {
        DeValue::Table(inner) => remove_entry(inner, offset),
        DeValue::Array(items) if items.iter().any(|item| holds(item, offset)) => {
            *items = items.iter().filter(|item| !holds(item, offset)).cloned().collect();
            true
        }
        _ => false,
    };
    let key = key.clone();
    removed_within || table.remove(&key).is_some()
}

/// A table's own span covers only its header.
fn holds(value: &Spanned<DeValue>, offset: usize) -> bool {
    value.span().contains(&offset)
        || match value.get_ref() {
            DeValue::Table(table) => table
                .iter()
                .any(|(key, value)| key.span().contains(&offset) || holds(value, offset)),
            DeValue::Array(items) => items.iter().any(|item| holds(item, offset)),
            _ => false,
        }
}
