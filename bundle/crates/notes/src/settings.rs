//! The `[notes]` section.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use anyhow::{Error, Result, ensure};
use hookwright_base::phrase::Phrase;
use hookwright_base::values::{Glob, OneOrMany};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

// Only a hook can test the condition in `redirect`, so its type is the caller's. It comes last, so
// that a reference to these settings can forget that type.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Notes", bound = "Redirect: JsonSchema + Default + Sized")]
pub struct Settings<Redirect: ?Sized> {
    /// Whether notes are looked after.
    pub enabled: bool,
    /// The notes folders. Each match has its own pages, stages and graph, and the paths below start there.
    pub folders: OneOrMany<Glob>,
    /// Files that are not notes. Hidden files and folders never are.
    pub exclude: OneOrMany<Glob>,
    /// Pages that list the notes in and below their folder. `*/NAME.md` is one in each top-level folder.
    pub index: OneOrMany<Inside>,
    /// Other files that those pages list.
    pub attachments: OneOrMany<Glob>,
    /// What notes must have.
    pub rule: Vec<Rule>,
    /// Front matter to lift to the top level when a turn ends, in notes that are not committed.
    pub flatten: Option<Flatten>,
    /// Folders, each with the words that suggest a note belongs there.
    pub sections: BTreeMap<Inside, Vec<Phrase>>,
    /// Where a groomed draft goes if no section fits.
    pub filed: Option<Inside>,
    /// The folder of drafts; `drafts` by default.
    pub drafts: Inside,
    /// The folder, from the project's root, in which a graduated note becomes a skill.
    pub skills: Option<PathBuf>,
    /// A note read in this many sessions is ready to graduate; 5 by default.
    pub graduate_after: u64,
    /// The stages of the work, in order.
    pub stage: Vec<Stage>,
    /// The file name of each top-level folder's summary, which is reported when it falls behind.
    pub summary: Option<String>,
    /// Front matter that puts a note in the inbox, such as `{ status = "unclear" }`.
    pub review: BTreeMap<String, OneOrMany<String>>,
    /// New Markdown files that go to the drafts instead, such as `{ path = "NOTES*.md" }`. Its paths start at the project's root.
    pub redirect: Redirect,
}

impl<Redirect: Default> Default for Settings<Redirect> {
    fn default() -> Self {
        Self {
            enabled: true,
            folders: OneOrMany::default(),
            exclude: OneOrMany::default(),
            index: OneOrMany::default(),
            attachments: OneOrMany::default(),
            rule: Vec::new(),
            flatten: None,
            sections: BTreeMap::new(),
            filed: None,
            drafts: Inside("drafts".into()),
            redirect: Redirect::default(),
            skills: None,
            graduate_after: 5,
            stage: Vec::new(),
            summary: None,
            review: BTreeMap::new(),
        }
    }
}

impl<Redirect: ?Sized> Settings<Redirect> {
    pub fn is_on(&self) -> bool {
        self.enabled && !self.folders.is_empty()
    }
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "NoteRule")]
pub struct Rule {
    /// The notes it applies to; all by default.
    pub path: OneOrMany<Glob>,
    /// A JSON Schema for the front matter: a table, or the path of a JSON or YAML file from the project's root.
    pub schema: Option<Value>,
    /// Whether a note with no front matter passes the schema.
    pub optional: bool,
    /// Headings that must each have text below them for the note to be complete.
    pub headings: Vec<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "NoteFlatten")]
pub struct Flatten {
    /// The key whose fields are lifted.
    pub key: String,
    /// Fields of it that are dropped instead. At the top level they are dropped only if empty.
    #[serde(default)]
    pub drop: Vec<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "NoteStage")]
pub struct Stage {
    /// What reports call it.
    pub name: String,
    /// Folders, each with the number of notes it must hold.
    pub needs: BTreeMap<Inside, usize>,
}

/// A path inside a notes folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline)]
pub struct Inside(String);

impl TryFrom<String> for Inside {
    type Error = Error;

    fn try_from(path: String) -> Result<Self> {
        let plain = path.trim_start_matches("./").trim_end_matches('/');
        let descends =
            Path::new(plain).components().all(|part| matches!(part, Component::Normal(_)));
        ensure!(descends && !plain.is_empty(), "`{path}` must be a path inside the notes folder");
        Ok(Self(plain.to_owned()))
    }
}

impl Inside {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether this is a folder above the named file.
    pub fn holds(&self, name: &str) -> bool {
        name.strip_prefix(&self.0).is_some_and(|rest| rest.starts_with('/'))
    }
}
