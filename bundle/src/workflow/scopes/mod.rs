//! Named parts of a repository or workspace.

mod map;
mod records;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use hookwright_base::phrase::Phrase;
use hookwright_base::values::{Glob, OneOrMany};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Validate;
pub use map::{Map, Scope};
pub use records::records_behind;

/// One part of the project, or one for each folder that a glob matches.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Scope")]
pub struct ScopeRule {
    /// Its name; by default, the folder's.
    pub name: Option<String>,
    /// `false` switches this rule off.
    pub enabled: Option<bool>,
    /// Its folder, or a glob of folders.
    pub path: OneOrMany<Glob>,
    /// A folder counts only if it holds one of these files.
    pub marker: OneOrMany<String>,
    /// A JSON file that lists scopes: `{"scopes": {"NAME": {"path": "…", "docs": ["…"]}}}`.
    pub registry: Option<PathBuf>,
    /// Words, besides its name, by which a prompt can bring it up.
    pub words: OneOrMany<Phrase>,
    /// Files in its folder to read before the work and update after it.
    pub records: OneOrMany<String>,
    /// Such files elsewhere, from the project's root. `{scope}` is its name.
    pub docs: OneOrMany<String>,
    /// Files in its folder whose text the model gets when the session enters it or a prompt names it.
    pub load: OneOrMany<String>,
    /// Refuses every write to it.
    pub sealed: bool,
    /// It is sealed while its folder holds this file.
    pub seal_marker: Option<String>,
    /// A session that works in one exclusive scope can write to another only once a prompt has named that one.
    pub exclusive: bool,
}

impl Validate for ScopeRule {
    fn validate(&self) -> Result<()> {
        ensure!(!self.path.is_empty() || self.registry.is_some(), "a scope needs a `path`");
        Ok(())
    }
}

impl ScopeRule {
    pub fn can_refuse(&self) -> bool {
        self.enabled != Some(false) && (self.sealed || self.exclusive || self.seal_marker.is_some())
    }

    pub fn may_be_named(&self, glob: &Glob) -> bool {
        self.name.as_ref().is_none_or(|name| fast_glob::glob_match(glob.as_str(), name))
    }
}
