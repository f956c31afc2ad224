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
    /// `None` if the file is not TOML.
    pub fn parse(file: &'a Path, text: &'a str, problems: &mut Vec<Problem>) -> Option<Self> {
        let mut layer = Self { file, text, table: DeTable::new() };
        let parsed = DeTable::parse(text)
            .map_err(|error| problems.push(layer.problem(&error.into(), "file")));
        layer.table = parsed.ok()?.into_inner();
        layer.gather_switches();
        Some(layer)
    }

    /// Reads `[gate] enabled = false` as `[gates]`, so that it replaces no other layer's rules.
    fn gather_switches(&mut self) {
        let is_switch = |table: &DeTable| table.len() == 1 && table.contains_key("enabled");
        for kind in RULE_KINDS {
            if self.table.get(*kind).and_then(|it| it.get_ref().as_table()).is_some_and(is_switch)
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

    /// Drops all but the `kept` dotted keys from the sections that `restricted` picks, and names
    /// what it dropped.
    pub fn restrict(&mut self, restricted: impl Fn(&str) -> bool, kept: &[&str]) -> Vec<String> {
        let mut dropped = Vec::new();
        let mut keep = |key: String| {
            let is_kept = kept.contains(&key.as_str());
            dropped.extend((!is_kept).then_some(key));
            is_kept
        };
        for (section, mut value) in std::mem::take(&mut self.table) {
            let stays = match value.get_mut() {
                _ if !restricted(section.get_ref()) => true,
                DeValue::Table(settings) => {
                    let all = std::mem::take(settings).into_iter();
                    settings.extend(all.filter(|(key, _)| keep(format!("{section}.{key}"))));
                    true
                }
                _ => keep(section.to_string()),
            };
            self.table.extend(stays.then_some((section, value)));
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
                upper.into_iter().for_each(|item| lower.push(item));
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
