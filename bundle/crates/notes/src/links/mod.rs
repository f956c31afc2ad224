//! The graph between notes. It is read from the notes whenever it is wanted, so it is never stale.

pub mod graph;
pub mod mermaid;
pub mod resolve;
pub mod similar;

use std::collections::BTreeMap;

use hookwright_base::values::{Glob, OneOrMany, Pattern, Period};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Links")]
pub struct Settings {
    /// Whether links are looked after.
    pub enabled: bool,
    /// Folders that have a graph besides those of `[notes]`. Nothing is generated in them.
    pub folders: OneOrMany<Glob>,
    /// Front-matter fields whose values name notes or ids. A field's name is the type of its edges.
    pub fields: Vec<String>,
    /// Kinds of node, each with the pattern of its ids, such as `{ requirement = 'REQ-\d+' }`.
    pub ids: BTreeMap<String, Pattern>,
    /// Headings whose list items become nodes, each with the type of its edges.
    pub points: BTreeMap<String, String>,
    /// The least similarity, from 0 to 1, at which notes are related; 0.2 by default.
    pub floor: f32,
    /// A link for a changed note is suggested in the inbox at most this often.
    pub suggest: Option<Period>,
    /// A recent cluster of this many notes, or one fewer across folders, goes to the inbox.
    pub clusters: Option<usize>,
    /// Broken links, orphans and stale notes are reported in the inbox this often.
    pub report: Option<Period>,
    /// A note is stale this long after its `last_reviewed` or `updated` date (as 2026-05-08), or else its last write; 180d by default.
    pub stale: Period,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            enabled: true,
            folders: OneOrMany::default(),
            fields: Vec::new(),
            ids: BTreeMap::new(),
            points: BTreeMap::new(),
            floor: 0.2,
            suggest: None,
            clusters: None,
            report: None,
            stale: Period::days(180),
        }
    }
}

impl Settings {
    pub fn surveys(&self) -> bool {
        self.suggest.is_some() || self.clusters.is_some() || self.report.is_some()
    }
}
