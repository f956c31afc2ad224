//! Registering our hooks with an agent, and finding out whether it will run them.

mod binary;
mod document;
mod entry;
pub mod health;
mod ledger;
mod manifest;
mod plan;
pub mod probe;
mod side_files;
mod splice;

use std::path::{Path, PathBuf};

use anyhow::Result;
use hookwright_schemas::Host;

pub use binary::Home;
pub use document::{Document, Listed};
pub use entry::Program;
pub use ledger::Ledger;
pub use manifest::{Manifest, write_plugin};
pub use plan::{Edit, Plan};

use crate::hook::Scope;
use crate::host::{self, settings::SCOPES};

/// One agent's settings file for one scope.
#[derive(Clone, Debug)]
pub struct Target {
    pub host: Host,
    pub scope: Scope,
    pub file: PathBuf,
}

/// A target, and what its file holds.
pub struct Registration {
    pub target: Target,
    pub document: Document,
}

impl Target {
    pub fn new(host: Host, scope: Scope, project_root: &Path) -> Result<Self> {
        Ok(Self { host, scope, file: host::agent(host).layout().file(scope, project_root)? })
    }

    /// The agent's every scope that has a place.
    pub fn all(host: Host, project_root: &Path) -> impl Iterator<Item = Self> {
        SCOPES.into_iter().filter_map(move |scope| Self::new(host, scope, project_root).ok())
    }

    pub fn read(&self) -> Result<Registration> {
        let document = Document::read(&self.file, host::agent(self.host).syntax())?;
        Ok(Registration { target: self.clone(), document })
    }

    pub fn manifest(&self) -> Manifest {
        Manifest { host: self.host, scope: self.scope, program: Program::of(self.scope) }
    }

    /// The other scopes that use the same file.
    fn sharers(&self, project_root: &Path) -> Vec<Scope> {
        let file = crate::files::resolve(&self.file);
        let shares = |it: &Self| it.scope != self.scope && crate::files::resolve(&it.file) == file;
        Self::all(self.host, project_root).filter(shares).map(|other| other.scope).collect()
    }
}

impl Registration {
    /// The other scope that our entries in this file belong to, where two scopes share it.
    pub fn held_by(&self, project_root: &Path) -> Option<Scope> {
        let scope = entry::Call::of(&self.document.ours().first()?.value)?.scope?;
        self.target.sharers(project_root).contains(&scope).then_some(scope)
    }
}

/// Whether a hook entry, which is an object with a `command`, calls this program.
pub fn is_ours(entry: &serde_json::Value) -> bool {
    entry::Call::of(entry).is_some()
}
