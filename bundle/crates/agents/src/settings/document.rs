//! An agent's settings file, edited so that everything that is not ours stays byte for byte.

use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use hookwright_base::files;
use hookwright_schemas::bridge;
use jsonc_parser::ParseOptions;
use serde_json::{Value, json};

use super::splice::{self, Style};
use crate::settings::Syntax;

const FILE_LIMIT: u64 = 16 << 20;
const BOM: char = '\u{feff}';

const JSON_WITH_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub struct Document {
    text: String,
    value: Value,
    syntax: Syntax,
    style: Style,
}

/// A hook entry, anyone's, and where it stands.
pub struct Listed {
    pub event: String,
    /// In the event's list.
    pub position: usize,
    /// In its group, if it has one.
    pub index: Option<usize>,
    /// Its group has a matcher that some calls miss.
    pub filtered: bool,
    pub value: Value,
}

/// A file's text as it is, byte-order mark included.
pub fn exact_text(path: &Path) -> Result<Option<String>> {
    files::read_exactly(path, FILE_LIMIT)
}

pub fn is_blank(text: &str) -> bool {
    text.trim_start_matches(BOM).trim().is_empty()
}

fn place_of_json(text: &str, syntax: Syntax) -> Result<Range<usize>> {
    if !syntax.bridged {
        return Ok(text.len() - text.trim_start_matches(BOM).len()..text.len());
    }
    let parts = bridge::split(text).context("it is not the plugin that Hookwright writes")?;
    Ok(parts.head.len()..text.len() - parts.code.len())
}

impl Document {
    pub fn read(path: &Path, syntax: Syntax) -> Result<Self> {
        let parsed = Self::parse(exact_text(path)?.unwrap_or_default(), syntax);
        parsed.with_context(|| format!("{} does not parse", path.display()))
    }

    pub fn parse(text: String, syntax: Syntax) -> Result<Self> {
        let text = if is_blank(&text) { syntax.skeleton.to_owned() } else { text };
        let mut document = Self {
            style: Style::of(&text[place_of_json(&text, syntax)?]),
            text,
            value: Value::Null,
            syntax,
        };
        document.edit(|_, _| Ok(()))?;
        ensure!(document.value.is_object(), "it is not a JSON object (line 1 column 1)");
        Ok(document)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn value(&self) -> &Value {
        &self.value
    }

    /// False if the code around the hooks is not this release's. Line ends do not count.
    pub fn has_current_bridge(&self) -> bool {
        let text = self.text.trim_start_matches(BOM);
        !self.syntax.bridged || text.lines().eq(bridge::with_hooks(bridge::json_of(text)).lines())
    }

    pub fn entries(&self) -> Vec<Listed> {
        let mut listed = Vec::new();
        for (event, list) in self.value["hooks"].as_object().into_iter().flatten() {
            for (position, item) in list.as_array().into_iter().flatten().enumerate() {
                let filtered =
                    item["matcher"].as_str().is_some_and(|matcher| !matches!(matcher, "" | "*"));
                let entry = |index, value: &Value| Listed {
                    event: event.clone(),
                    position,
                    index,
                    filtered,
                    value: value.clone(),
                };
                match item["hooks"].as_array() {
                    Some(group) => {
                        listed.extend(group.iter().enumerate().map(|(at, it)| entry(Some(at), it)));
                    }
                    None => listed.push(entry(None, item)),
                }
            }
        }
        listed
    }

    pub fn ours(&self) -> Vec<Listed> {
        self.entries().into_iter().filter(|entry| super::is_ours(&entry.value)).collect()
    }

    /// Leaves exactly these entries of ours. One that is there already keeps its place, and a
    /// new one goes last, because Codex approves an entry by its position.
    pub fn register(&mut self, wanted: &[(&str, Value)]) -> Result<()> {
        if !self.has_current_bridge() {
            self.text = bridge::with_hooks(bridge::json_of(&self.text));
        }
        let ours = self.ours();
        let grouped = self.syntax.grouped;
        let keeper = |event: &str| {
            ours.iter().position(|entry| {
                entry.event == event && !entry.filtered && (entry.index.is_some() || !grouped)
            })
        };
        for (at, old) in ours.iter().enumerate().rev() {
            let new = wanted.iter().find(|(event, _)| *event == old.event);
            let stays = keeper(&old.event) == Some(at);
            match new {
                Some((_, new)) if stays && *new == old.value => {}
                Some((_, new)) if stays => self.replace(old, new)?,
                _ => self.remove(old)?,
            }
        }
        for (event, new) in wanted.iter().filter(|(event, _)| keeper(event).is_none()) {
            self.provide(&["hooks"], json!({}))?;
            self.provide(&["hooks", event], json!([]))?;
            let item = if grouped { json!({ "hooks": [new] }) } else { new.clone() };
            self.edit(|text, style| splice::append(text, style, &["hooks", event], None, &item))?;
        }
        Ok(())
    }

    pub fn get(&self, path: &splice::Path) -> Option<&Value> {
        self.value.pointer(&path.iter().flat_map(|name| ["/", name]).collect::<String>())
    }

    /// Sets a key unless it is there. If it is, it must be of the same type.
    pub fn provide(&mut self, path: &splice::Path, value: Value) -> Result<()> {
        if let Some(present) = self.get(path) {
            let same_type = std::mem::discriminant(present) == std::mem::discriminant(&value);
            ensure!(same_type, "`{}` should look like {value}", path.join("."));
            return Ok(());
        }
        let (key, parent) = path.split_last().context("the root is no key")?;
        self.edit(|text, style| splice::append(text, style, parent, Some(key), &value))
    }

    pub fn unset(&mut self, path: &splice::Path) -> Result<()> {
        self.edit(|text, _| splice::remove(text, path))
    }

    fn replace(&mut self, old: &Listed, new: &Value) -> Result<()> {
        let (position, index) =
            (old.position.to_string(), old.index.map(|index| index.to_string()));
        let mut path = vec!["hooks", &old.event, &position];
        path.extend(index.iter().flat_map(|index| ["hooks", index]));
        self.edit(|text, style| splice::replace(text, style, &path, new))
    }

    /// A group goes with its last entry.
    fn remove(&mut self, old: &Listed) -> Result<()> {
        let position = old.position.to_string();
        let item = ["hooks", &old.event, &position];
        let group = self.value["hooks"][&old.event][old.position]["hooks"].as_array();
        let has_company = group.is_some_and(|group| group.len() > 1);
        match old.index {
            Some(index) if has_company => {
                self.unset(&[&item[..], &["hooks", &index.to_string()]].concat())
            }
            _ => self.unset(&item),
        }
    }

    /// The result is parsed again, so that no edit can leave a broken file.
    fn edit(&mut self, change: impl FnOnce(&mut String, &Style) -> Result<()>) -> Result<()> {
        let place = place_of_json(&self.text, self.syntax)?;
        let mut json = self.text[place.clone()].to_owned();
        change(&mut json, &self.style)?;
        self.value = if self.syntax.comments {
            jsonc_parser::parse_to_serde_value(&json, &JSON_WITH_COMMENTS)?
        } else {
            serde_json::from_str(&json)?
        };
        self.text.replace_range(place, &json);
        Ok(())
    }
}
