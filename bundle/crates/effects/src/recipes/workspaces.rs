//! The packages of a JavaScript monorepo.

use std::path::{Path, PathBuf};

use super::package::Package;
use super::{folder_of, read, strings};
use crate::wildcards;

const PACKAGE_LIMIT: usize = 200;

/// The top package, and the patterns of its workspaces.
pub fn root(start: &Path) -> Option<(Package, Vec<String>)> {
    start.ancestors().find_map(|folder| {
        let package = package_in(folder)?;
        let listed = package.workspaces.get("packages").unwrap_or(&package.workspaces);
        let mut patterns: Vec<String> = strings(listed).into_iter().map(str::to_owned).collect();
        if let Some(text) = read(&folder.join("pnpm-workspace.yaml")) {
            let settings: serde_json::Value = serde_saphyr::from_str(&text).ok()?;
            patterns.extend(strings(&settings["packages"]).into_iter().map(str::to_owned));
        }
        (!patterns.is_empty()).then_some((package, patterns))
    })
}

/// Those that a filter names by name or by folder; with no filter, all.
pub fn matching(start: &Path, filters: &[&str]) -> Vec<Package> {
    let Some((root, patterns)) = root(start) else { return Vec::new() };
    let top = folder_of(&root.file);
    let folders = patterns
        .iter()
        .filter(|pattern| !pattern.starts_with('!'))
        .flat_map(|pattern| folders(&top, pattern));
    let mut packages: Vec<Package> =
        folders.take(PACKAGE_LIMIT).filter_map(|folder| package_in(&folder)).collect();
    let wanted: Vec<&str> = filters
        .iter()
        .filter(|filter| !filter.starts_with('!'))
        .flat_map(|filter| filter.split(','))
        .collect();
    packages.retain(|package| {
        wanted.is_empty() || wanted.iter().any(|filter| is_named(package, &top, filter))
    });
    packages
}

fn is_named(package: &Package, top: &Path, filter: &str) -> bool {
    let filter =
        filter.trim_start_matches("...").trim_end_matches("...").trim_matches(['{', '}', '^']);
    let folder = folder_of(&package.file);
    let place = folder.strip_prefix(top).unwrap_or(&folder).to_string_lossy();
    let unscoped = package.name.rsplit('/').next().unwrap_or_default();
    [&package.name, unscoped, &place]
        .iter()
        .any(|name| wildcards::matches(filter.trim_start_matches("./").trim_end_matches('/'), name))
}

fn package_in(folder: &Path) -> Option<Package> {
    let file = folder.join("package.json");
    let text = read(&file)?;
    Package::parse(file, text)
}

/// A `**` is followed for one level only.
fn folders(top: &Path, pattern: &str) -> Vec<PathBuf> {
    let mut found = vec![top.to_owned()];
    for part in pattern.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if wildcards::literal(part).is_some() {
            found = found.iter().map(|folder| folder.join(part)).collect();
            continue;
        }
        let entries = found.iter().flat_map(|folder| folder.read_dir()).flatten().flatten();
        let named = entries.filter(|entry| {
            entry.file_name() != "node_modules"
                && wildcards::matches(part, &entry.file_name().to_string_lossy())
        });
        found = named.take(PACKAGE_LIMIT).map(|entry| entry.path()).collect();
    }
    found.sort();
    found
}
