//! Which scopes there are, and which one a path is in.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hookwright_base::globs::Anchored;
use hookwright_base::phrase::Folded;
use hookwright_base::{files, places};
use serde::Deserialize;

use super::ScopeRule;
use crate::config::Config;
use crate::hook::Hook;

const REGISTRY_LIMIT: u64 = 4 << 20;

#[derive(Clone)]
pub struct Scope<'a> {
    pub name: String,
    /// With symlinks resolved.
    pub folder: PathBuf,
    pub rule: &'a ScopeRule,
    listed_docs: Vec<String>,
}

impl Scope<'_> {
    pub fn is_sealed(&self) -> bool {
        self.rule.sealed
            || self
                .rule
                .seal_marker
                .as_ref()
                .is_some_and(|marker| self.folder.join(marker).exists())
    }

    /// Its records and docs, whether or not they exist.
    pub fn papers(&self, root: &Path) -> Vec<PathBuf> {
        let records = self.rule.records.iter().map(|record| self.folder.join(record));
        let docs = self.rule.docs.iter().chain(&self.listed_docs);
        let docs = docs.map(|page| places::expand(page.replace("{scope}", &self.name), root));
        let mut papers: Vec<PathBuf> =
            records.chain(docs).map(|paper| files::resolve(&paper)).collect();
        papers.dedup();
        papers
    }

    pub fn existing_papers(&self, root: &Path) -> Vec<PathBuf> {
        self.papers(root).into_iter().filter(|paper| paper.exists()).collect()
    }

    pub fn is_named_in(&self, text: &Folded) -> bool {
        self.name.clone().try_into().is_ok_and(|name| text.has(&name))
            || self.rule.words.iter().any(|word| text.has(word))
    }
}

pub struct Map<'a> {
    patterns: Vec<(&'a ScopeRule, Anchored<'a>)>,
    listed: Vec<Scope<'a>>,
    /// Each rule whose registry could not be read, and why.
    pub problems: Vec<(&'a ScopeRule, anyhow::Error)>,
}

impl<'a> Map<'a> {
    pub fn of(hook: &'a Hook) -> Self {
        Self::new(&hook.config, &hook.project.root)
    }

    pub fn new(config: &'a Config, root: &Path) -> Self {
        let mut map = Self { patterns: Vec::new(), listed: Vec::new(), problems: Vec::new() };
        for rule in
            config.scope.iter().map(|rule| &**rule).filter(|rule| rule.enabled != Some(false))
        {
            map.patterns.extend(rule.path.iter().map(|glob| (rule, Anchored::new(glob, root))));
            match rule.registry.as_ref().map(|file| listed(rule, &places::expand(file, root), root))
            {
                Some(Ok(scopes)) => map.listed.extend(scopes),
                Some(Err(problem)) => map.problems.push((rule, problem)),
                None => {}
            }
        }
        map
    }

    /// The deepest scope that holds a resolved path.
    pub fn scope_of(&self, path: &Path) -> Option<Scope<'a>> {
        self.scopes_above(path).next()
    }

    /// Every scope that holds a resolved path, deepest first.
    pub fn scopes_above(&self, path: &Path) -> impl Iterator<Item = Scope<'a>> {
        path.ancestors().flat_map(|folder| {
            let listed = self.listed.iter().filter(move |scope| scope.folder == folder).cloned();
            let patterns = self.patterns.iter().filter(|(_, pattern)| pattern.matches(folder));
            listed.chain(patterns.filter_map(|(rule, _)| found(rule, folder)))
        })
    }

    /// Every scope that exists, each folder once.
    pub fn all(&self) -> Vec<Scope<'a>> {
        let matched = self.patterns.iter().flat_map(|(rule, pattern)| {
            pattern.folders().into_iter().filter_map(|folder| found(rule, &folder))
        });
        let mut all: Vec<Scope> = self.listed.iter().cloned().chain(matched).collect();
        all.sort_by(|a, b| a.folder.cmp(&b.folder));
        all.dedup_by(|a, b| a.folder == b.folder);
        all
    }
}

fn found<'a>(rule: &'a ScopeRule, folder: &Path) -> Option<Scope<'a>> {
    let own_name = folder.file_name()?.to_string_lossy();
    let is_marked =
        rule.marker.is_empty() || rule.marker.iter().any(|marker| folder.join(marker).exists());
    let is_hidden = own_name.starts_with('.') && rule.name.is_none();
    // A named scope holds even before its folder exists, so that a seal cannot be dodged.
    let is_folder = folder.is_dir() || (rule.name.is_some() && !folder.exists());
    (is_marked && !is_hidden && is_folder).then(|| Scope {
        name: rule.name.clone().unwrap_or_else(|| own_name.into_owned()),
        folder: folder.to_owned(),
        rule,
        listed_docs: Vec::new(),
    })
}

#[derive(Deserialize)]
struct Registry {
    #[serde(alias = "blocks")]
    scopes: BTreeMap<String, Listed>,
}

#[derive(Deserialize)]
struct Listed {
    path: PathBuf,
    #[serde(default)]
    docs: Vec<String>,
}

fn listed<'a>(rule: &'a ScopeRule, file: &Path, root: &Path) -> Result<Vec<Scope<'a>>> {
    let Some(text) = files::read_text(file, REGISTRY_LIMIT)? else {
        return Ok(Vec::new());
    };
    let registry: Registry =
        serde_json::from_str(&text).with_context(|| files::unreadable(file))?;
    let scope = |(name, Listed { path, docs })| Scope {
        name,
        folder: files::resolve(&places::expand(path, root)),
        rule,
        listed_docs: docs,
    };
    Ok(registry.scopes.into_iter().map(scope).collect())
}
