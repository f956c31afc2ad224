//! The `records` condition.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use super::{Map, Scope};
use crate::workflow::{self, Facts};

/// One sentence for each scope that holds `least` of the files and whose papers did not change.
pub fn records_behind(facts: &Facts, least: usize) -> Result<Vec<String>> {
    let (map, changes) = (Map::of(facts.hook), workflow::changes(facts.hook)?);
    let all_changed: Vec<PathBuf> = changes.iter().map(|changed| changed.path.clone()).collect();
    let mut by_scope: BTreeMap<PathBuf, (Scope, Vec<PathBuf>)> = BTreeMap::new();
    for path in if facts.paths.is_empty() { &all_changed } else { &facts.paths } {
        if let Some(scope) = map.scope_of(path) {
            let (_, changed) = by_scope.entry(scope.folder.clone()).or_insert((scope, Vec::new()));
            changed.push(path.clone());
        }
    }
    let behind = |(scope, changed): (Scope, Vec<PathBuf>)| {
        let papers = scope.papers(facts.root());
        let is_kept = papers.is_empty() || papers.iter().any(|paper| all_changed.contains(paper));
        let existing =
            Some(scope.existing_papers(facts.root())).filter(|papers| !papers.is_empty());
        (changed.len() >= least && !is_kept).then(|| {
            let (changed, papers) =
                (facts.listed(&changed), facts.listed(&existing.unwrap_or(papers)));
            format!("`{}` changed ({changed}) but none of its records did ({papers})", scope.name)
        })
    };
    Ok(by_scope.into_values().filter_map(behind).collect())
}
