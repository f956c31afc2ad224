//! The places where hooks are registered.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;
use hookwright_base::files;
use hookwright_schemas::Host;
use strum::Display;

use super::{Call, Document, SCOPES};
use crate::agent;

/// Where a hook entry is registered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, ValueEnum, serde::Serialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    User,
    Project,
    Local,
    Managed,
    Plugin,
}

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
        Ok(Self { host, scope, file: agent(host).layout().file(scope, project_root)? })
    }

    /// The agent's every scope that has a place.
    pub fn all(host: Host, project_root: &Path) -> impl Iterator<Item = Self> {
        SCOPES.into_iter().filter_map(move |scope| Self::new(host, scope, project_root).ok())
    }

    pub fn read(&self) -> Result<Registration> {
        let document = Document::read(&self.file, agent(self.host).syntax())?;
        Ok(Registration { target: self.clone(), document })
    }

    /// The other scopes that use the same file.
    pub fn sharers(&self, project_root: &Path) -> Vec<Scope> {
        let file = files::resolve(&self.file);
        let shares =
            |other: &Self| other.scope != self.scope && files::resolve(&other.file) == file;
        Self::all(self.host, project_root).filter(shares).map(|other| other.scope).collect()
    }
}

impl Registration {
    /// The other scope that our entries in this file belong to, where two scopes share it.
    pub fn held_by(&self, project_root: &Path) -> Option<Scope> {
        let scope = Call::of(&self.document.ours().first()?.value)?.scope?;
        self.target.sharers(project_root).contains(&scope).then_some(scope)
    }
}
