//! Edits that change one part of a config and leave every other byte as it is.

use serde_json::Value;

use super::{Document, is_markdown};
use crate::finding::Edit;

impl Document {
    /// Puts `new` for each `old` in the string at `pointer`. Empty where the file spells it another way.
    pub fn replace_in(&self, pointer: &str, old: &str, new: &str) -> Vec<Edit> {
        let (Some(value), Some((start, source))) =
            (self.value.pointer(pointer).and_then(Value::as_str), self.source_of(pointer))
        else {
            return Vec::new();
        };
        let opening = self.text[..start].trim_end();
        let is_block = is_markdown(&self.file)
            && (source.starts_with(['>', '|'])
                || opening.trim_end_matches(['-', '+']).ends_with(['>', '|']));
        let (spelled_old, spelled_new) =
            if is_block || (source.starts_with('\'') && !new.contains('\'')) {
                (old.to_owned(), new.to_owned())
            } else if source.starts_with('"') && !source.starts_with("\"\"") {
                // A double-quoted string is escaped alike in JSON, TOML and YAML.
                (escaped(old), escaped(new))
            } else if is_markdown(&self.file) && source.starts_with(value) {
                // A plain YAML value cannot begin with a quote, so it is written anew.
                let quoted = Value::from(value.replace(old, new)).to_string();
                return vec![self.edit(start, value, &quoted)];
            } else {
                return Vec::new();
            };
        let places: Vec<_> = source.match_indices(&spelled_old).collect();
        if places.len() != value.matches(old).count() {
            return Vec::new();
        }
        places.iter().map(|(at, _)| self.edit(start + at, &spelled_old, &spelled_new)).collect()
    }

    /// Puts `new` for the number at `pointer`.
    pub fn replace_number(&self, pointer: &str, new: f64) -> Vec<Edit> {
        let Some((start, source)) = self.source_of(pointer) else { return Vec::new() };
        let is_part = |next: char| next.is_ascii_alphanumeric() || "._+-".contains(next);
        let old = source.split(|next| !is_part(next)).next().unwrap_or_default();
        if old.is_empty() {
            return Vec::new();
        }
        vec![self.edit(start, old, &new.to_string())]
    }

    /// Renames the key at `pointer`, unless its object has the new one already.
    pub fn rename(&self, pointer: &str, new: &str) -> Vec<Edit> {
        let Some((parent, old)) = pointer.rsplit_once('/') else { return Vec::new() };
        let Some(&key) = self.offsets.get(&self.in_file(pointer)) else { return Vec::new() };
        let start = key + usize::from(self.text[key..].starts_with('"'));
        // TOML repeats a key in the header of every table below it.
        if self.is_toml()
            || self.value.pointer(&format!("{parent}/{new}")).is_some()
            || !self.text[start..].starts_with(old)
        {
            return Vec::new();
        }
        vec![self.edit(start, old, new)]
    }

    /// Where the value at `pointer` starts, and the text from there up to the next part of the file.
    fn source_of(&self, pointer: &str) -> Option<(usize, &str)> {
        let start = *self.value_offsets.get(&self.in_file(pointer))?;
        let next = self.offsets.values().copied().filter(|&offset| offset > start).min();
        let source = self.text.get(start..next.unwrap_or(self.text.len()))?;
        Some((start, source.split("\n---").next()?))
    }

    fn edit(&self, start: usize, old: &str, new: &str) -> Edit {
        let (file, range) = (self.file.clone(), start..start + old.len());
        Edit::Replace { file, range, old: old.to_owned(), new: new.to_owned() }
    }
}

fn escaped(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}
