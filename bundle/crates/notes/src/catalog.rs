//! What is known of each note, so that a sweep reads only those that changed.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use hookwright_base::stamp::Stamp;
use hookwright_base::text;
use serde::{Deserialize, Serialize};

use crate::note::Note;
use crate::notebook::{self, File, Notebook};
use crate::rules::Rules;

#[derive(Default, Serialize, Deserialize)]
pub struct Catalog {
    /// Of the settings that the entries depend on.
    fingerprint: String,
    /// Notes and attachments, by name.
    pub entries: BTreeMap<String, CatalogEntry>,
    /// The generated pages that exist.
    pub pages: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct CatalogEntry {
    pub stamp: Stamp,
    pub title: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<String>,
    /// The front matter that asks for a review.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub review: Option<String>,
    /// Whether it is yet to be considered for flattening.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub nested: bool,
}

pub struct Refreshed {
    pub changed: bool,
    pub complete: bool,
    /// A schema that could not be used. The rest of the work does not wait for it.
    pub failure: Option<anyhow::Error>,
}

impl Catalog {
    /// Reads at most `limit` changed notes, the newest first.
    pub fn refresh(&mut self, book: &Notebook, limit: usize) -> Result<Refreshed> {
        let (settings, rules) = (book.settings(), Rules::of(book));
        let inputs =
            format!("{} {:?} {:?}", rules.fingerprint(), settings.review, settings.flatten);
        let fingerprint = text::digest(inputs);
        let mut known = std::mem::take(&mut self.entries);
        if std::mem::replace(&mut self.fingerprint, fingerprint) != self.fingerprint {
            known.clear();
        }
        self.pages.clear();
        let mut unread = Vec::new();
        for file in book.files()? {
            if book.is_page(&file.name) {
                self.pages.push(file.name);
            } else if notebook::is_markdown(&file.name)
                || book.matches(&settings.attachments, &file.name)
            {
                match known.remove(&file.name).filter(|entry| entry.stamp == file.stamp) {
                    Some(entry) => drop(self.entries.insert(file.name, entry)),
                    None => unread.push(file),
                }
            }
        }
        let changed = !unread.is_empty() || !known.is_empty();
        let mut refreshed = Refreshed { changed, complete: unread.len() <= limit, failure: None };
        unread.sort_by_key(|file| Reverse(file.stamp.written()));
        for file in unread.into_iter().take(limit) {
            let entry = CatalogEntry::read(book, &rules, &file, &mut refreshed.failure);
            self.entries.insert(file.name, entry);
        }
        Ok(refreshed)
    }

    /// All but the staged drafts.
    pub fn listed(&self, book: &Notebook) -> impl Iterator<Item = (&str, &CatalogEntry)> {
        let entries = self.entries.iter().map(|(name, entry)| (name.as_str(), entry));
        entries.filter(|(name, _)| !book.is_staged(name))
    }
}

impl CatalogEntry {
    fn read(
        book: &Notebook,
        rules: &Rules,
        file: &File,
        failure: &mut Option<anyhow::Error>,
    ) -> Self {
        let File { name, stamp } = file;
        if !notebook::is_markdown(name) {
            let title = notebook::split(name).1.to_owned();
            return Self {
                stamp: *stamp,
                title,
                problems: Vec::new(),
                review: None,
                nested: false,
            };
        }
        let (note, settings) = (Note::read(book, name), book.settings());
        let review = settings.review.iter().find_map(|(key, wanted)| {
            let has = |value: &&String| {
                note.field(key).iter().any(|given| given.eq_ignore_ascii_case(value))
            };
            wanted.iter().find(has).map(|value| format!("{key}: {value}"))
        });
        let flatten = settings.flatten.as_ref().zip(note.fields.as_ref());
        Self {
            stamp: *stamp,
            problems: rules
                .problems(name, &note)
                .map_err(|error| *failure = Some(error))
                .unwrap_or_default(),
            review,
            nested: flatten.is_some_and(|(flatten, fields)| flatten.applies_to(fields)),
            title: note.title,
        }
    }
}
