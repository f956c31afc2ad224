//! Remembers what was said in a project's coding sessions, and finds it again.
//!
//! `capture` takes prompts and replies from the agents' transcripts into a `store`, one SQLite file
//! for each project, which holds their `index` too. `recall` ranks them for a query and decides
//! whether a prompt gets any. `facts` are what every session starts with, `model` is an optional
//! table of word meanings, and `remote` shares a store with a team.

pub mod capture;
pub mod facts;
pub mod forget;
pub mod health;
mod index;
pub mod item;
pub mod model;
pub mod recall;
pub mod remote;
pub mod store;
mod wording;
pub mod words;

use anyhow::Result;
use hookwright_base::project::Project;
use hookwright_base::state::Folder;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::store::{Caller, Store};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Memory")]
pub struct Settings {
    /// Whether turns are stored and recalled.
    pub enabled: bool,
    /// The most excerpts that one prompt gets. With 0, turns are stored but not injected.
    pub excerpts: usize,
    /// How many words of substance a prompt needs to get any.
    pub least_words: usize,
    /// The evidence that one excerpt must reach, as `memory search --explain` shows it.
    pub floor: f64,
    /// The bytes of context that facts may take.
    pub facts_budget: usize,
    /// Whether the model is told, once a session, of `memory search` and `memory remember`.
    pub hint: bool,
    /// Whether the person is told when a prompt gets excerpts.
    pub notices: bool,
    /// Where memory is shared with other machines.
    pub remote: remote::Settings,
}

impl Default for Settings {
    fn default() -> Self {
        let remote = remote::Settings::default();
        Self {
            enabled: true,
            excerpts: 3,
            least_words: 2,
            floor: 0.55,
            facts_budget: 4000,
            hint: true,
            notices: true,
            remote,
        }
    }
}

pub fn folder(project: &Project) -> Result<Folder> {
    Ok(project.state()?.child("memory"))
}

pub fn global_folder() -> Result<Folder> {
    Ok(hookwright_base::places::state()?.child("memory"))
}

/// Brings a project's store up to date with its spools, unless it can only be read.
pub fn catch_up(project: &Project) -> Result<()> {
    let memory = folder(project)?;
    if !store::is_writable(&memory) {
        return Ok(());
    }
    Store::with(&memory, Caller::Command, |store| {
        let folded = capture::fold_all(store, &memory);
        store.tidy().and(folded)
    })
}
