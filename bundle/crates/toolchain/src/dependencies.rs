//! Compares installed packages with the manifest and the lockfile, without running a package manager.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hookwright_base::{decode, files};
use serde::Deserialize;
use serde::de::DeserializeOwned;

const FILE_LIMIT: u64 = 64 << 20;
const NAMED_LIMIT: usize = 5;

pub fn examine(root: &Path) -> Result<Vec<String>> {
    let sentence = |folder: &str, faults: Vec<String>| {
        let more = faults.len().checked_sub(NAMED_LIMIT).filter(|more| *more > 0);
        let more = more.map(|more| format!(" and {more} more")).unwrap_or_default();
        let named = faults[..faults.len().min(NAMED_LIMIT)].join(", ");
        (!faults.is_empty())
            .then(|| format!("the dependencies in {folder} are behind the lockfile: {named}{more}"))
    };
    Ok(sentence("node_modules", node(root)?)
        .into_iter()
        .chain(sentence(".venv", python(root)?))
        .collect())
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Package {
    version: Option<String>,
    dependencies: serde_json::Map<String, serde_json::Value>,
    dev_dependencies: serde_json::Map<String, serde_json::Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NpmLock {
    packages: BTreeMap<String, Package>,
}

fn json<T: DeserializeOwned>(file: &Path) -> Result<Option<T>> {
    let parse = |text: String| serde_json::from_str(&text).with_context(|| files::unreadable(file));
    files::read_text(file, FILE_LIMIT)?.map(parse).transpose()
}

fn node(root: &Path) -> Result<Vec<String>> {
    // Yarn's Plug'n'Play has no node_modules.
    let Some(manifest) = json::<Package>(&root.join("package.json"))? else {
        return Ok(Vec::new());
    };
    // Yarn's Plug'n'Play has no node_modules.
    if root.join(".pnp.cjs").exists() {
        return Ok(Vec::new());
    }
    let lock: NpmLock = json(&root.join("package-lock.json"))?.unwrap_or_default();
    let mut faults = Vec::new();
    for name in manifest.dependencies.keys().chain(manifest.dev_dependencies.keys()) {
        let place = format!("node_modules/{name}");
        let installed = json::<Package>(&root.join(&place).join("package.json"))?
            .and_then(|package| package.version);
        let locked = lock.packages.get(&place).and_then(|package| package.version.as_ref());
        faults.extend(match (installed, locked) {
            _ if !root.join(&place).exists() => Some(format!("{name} is missing")),
            (Some(installed), Some(locked)) if installed != *locked => {
                Some(format!("{name} is {installed}, not {locked}"))
            }
            _ => None,
        });
    }
    let text = |file: &str| files::read_text(&root.join(file), FILE_LIMIT);
    // pnpm keeps a copy of the lockfile that it installed from.
    if let (Some(wanted), Some(installed)) =
        (text("pnpm-lock.yaml")?, text("node_modules/.pnpm/lock.yaml")?)
    {
        faults.extend(
            (!wanted.lines().eq(installed.lines()))
                .then(|| "pnpm-lock.yaml changed since the last install".into()),
        );
    }
    let time = |file: &str| root.join(file).metadata().and_then(|status| status.modified()).ok();
    let installed = time("node_modules/.yarn-integrity").or(time("node_modules/.yarn-state.yml"));
    let is_behind =
        time("yarn.lock").zip(installed).is_some_and(|(lock, installed)| lock > installed);
    if is_behind {
        faults.push("yarn.lock changed since the last install".into());
    }
    Ok(faults)
}

#[derive(Deserialize)]
struct PythonLock {
    #[serde(default)]
    package: Vec<Locked>,
}

#[derive(Deserialize)]
struct Locked {
    name: String,
    version: Option<String>,
}

/// A lockfile also lists other platforms' packages, so only those that are installed can be compared.
fn python(root: &Path) -> Result<Vec<String>> {
    let Some(file) =
        ["uv.lock", "poetry.lock"].iter().map(|name| root.join(name)).find(|file| file.exists())
    else {
        return Ok(Vec::new());
    };
    if !root.join(".venv").exists() {
        // Poetry keeps its environments elsewhere by default.
        return Ok(Vec::from_iter(file.ends_with("uv.lock").then(|| "it is missing".into())));
    }
    let text = files::read_text(&file, FILE_LIMIT)?.unwrap_or_default();
    let lock: PythonLock = decode::from_toml(&text).with_context(|| files::unreadable(&file))?;
    let mut locked: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for Locked { name, version } in lock.package {
        locked.entry(name.to_lowercase().replace(['-', '.'], "_")).or_default().extend(version);
    }
    let inside = |folder: PathBuf| {
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
    };
    let installed =
        inside(root.join(".venv/lib")).flat_map(|python| inside(python.join("site-packages")));
    let fault = |folder: PathBuf| {
        let (name, version) =
            folder.file_name()?.to_str()?.strip_suffix(".dist-info")?.split_once('-')?;
        let wanted = locked
            .get(&name.to_lowercase())
            .filter(|versions| !versions.contains(version))?
            .first()?;
        Some(format!("{name} is {version}, not {wanted}"))
    };
    Ok(installed.filter_map(fault).collect())
}
