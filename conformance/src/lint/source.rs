//! Which files an agent reads for a config or a plugin, and where their scripts live.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use hookwright_schemas::Host;
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use super::document::Document;
use crate::agents;

const PLUGIN_HOOKS: &str = "hooks/hooks.json";

/// What to load.
#[derive(Clone, Debug)]
pub enum Source {
    /// A settings file, a hooks file or Codex's `config.toml`.
    Config(PathBuf),
    /// The folder of a plugin, or of a Gemini CLI extension.
    Plugin(PathBuf),
}

/// Where the hooks' scripts live.
pub(super) struct Site {
    pub root: PathBuf,
    pub plugin: bool,
    /// False when `root` is a guess, so that a script missing from it proves nothing.
    pub certain: bool,
}

impl Source {
    pub(super) fn open(&self, host: Host) -> Result<(Site, Vec<Document>)> {
        match self {
            Source::Config(file) => {
                let document = Document::read(host, file)?;
                let site = site_of(&std::path::absolute(file)?, &document.text);
                Ok((site, vec![document]))
            }
            Source::Plugin(folder) => {
                let root = fs_err::canonicalize(folder)?;
                ensure!(root.is_dir(), "{} is not a folder: a plugin is one", folder.display());
                Ok((Site { root, plugin: true, certain: true }, plugin_documents(host, folder)?))
            }
        }
    }
}

/// The agents that a config or plugin was written for, going by where it lies and what it holds.
pub fn hosts_for(source: &Source) -> Vec<Host> {
    let hosts = match source {
        Source::Config(file) => {
            Vec::from_iter(host_by_path(file).or_else(|| host_by_content(file)))
        }
        Source::Plugin(folder) => Host::ALL
            .iter()
            .copied()
            .filter(|&host| folder.join(manifests(host)[0]).is_file())
            .collect(),
    };
    if hosts.is_empty() { vec![Host::ClaudeCode] } else { hosts }
}

fn host_by_path(file: &Path) -> Option<Host> {
    let file = std::path::absolute(file).ok()?;
    let (folder, name) = (file.parent()?, file.file_name()?.to_str()?);
    if name.ends_with(".toml") {
        return agents::all().find(|(_, agent)| agent.config.reads_toml).map(|(host, _)| host);
    }
    let by_folder = agents::all().find_map(|(host, agent)| {
        let mut folders = agent.config.project_folders.iter().chain(agent.config.other_folders);
        folders.any(|name| folder.ends_with(name)).then_some(host)
    });
    by_folder
        .or_else(|| name.split('.').find_map(|part| part.trim_end_matches("-hooks").parse().ok()))
}

/// The agent that knows most of the file's event names.
fn host_by_content(file: &Path) -> Option<Host> {
    let config = Document::read(Host::ClaudeCode, file).ok()?.value;
    let names = config["hooks"].as_object()?;
    let version =
        |host| agents::of(host).config.version.is_some_and(|number| config["version"] == number);
    let fit = |host: &Host| {
        (names.keys().filter(|name| host.event(name).is_some()).count(), version(*host))
    };
    Host::ALL.iter().copied().rev().max_by_key(fit)
}

/// A plugin's manifests, in the order that the agent looks for them.
fn manifests(host: Host) -> &'static [&'static str] {
    agents::of(host).config.manifests
}

/// The other files whose hooks run in the same session, in an agent that does not merge equal ones.
pub(super) fn other_layers(host: Host, site: &Site, home: Option<&Path>) -> Vec<PathBuf> {
    let config = agents::of(host).config;
    let (in_project, in_home) = (config.project_layers, config.home_layers);
    // A plugin or a loose file may be the very source of what is installed.
    let project = Some(&site.root).filter(|_| site.certain && !site.plugin);
    let home = home.filter(|home| project.is_some() || *home == site.root);
    let places =
        (project.into_iter().flat_map(|root| in_project.iter().map(|name| root.join(name))))
            .chain(home.into_iter().flat_map(|home| in_home.iter().map(|name| home.join(name))));
    let files =
        places.flat_map(|place| WalkDir::new(place).max_depth(1).sort_by_file_name()).flatten();
    let is_config =
        |entry: &DirEntry| entry.depth() == 0 || entry.path().extension() == Some("json".as_ref());
    files.filter(is_config).map(DirEntry::into_path).filter(|path| path.is_file()).collect()
}

fn project_of(folder: &Path) -> Option<&Path> {
    let mut names = agents::all().flat_map(|(_, agent)| agent.config.project_folders);
    let name = names.find(|name| folder.ends_with(name))?;
    folder.ancestors().nth(name.split('/').count())
}

fn site_of(file: &Path, text: &str) -> Site {
    let folder = file.parent().unwrap_or(file);
    if let Some(root) = project_of(folder) {
        // A person's own settings apply to every project.
        let certain = std::env::home_dir().is_none_or(|home| home != root);
        return Site { root: root.to_owned(), plugin: false, certain };
    }
    let all_manifests = || Host::ALL.iter().flat_map(|&host| manifests(host));
    let is_plugin = |root: &&Path| all_manifests().any(|manifest| root.join(manifest).is_file());
    if let Some(root) = folder.ancestors().take(2).find(is_plugin) {
        return Site { root: root.to_owned(), plugin: true, certain: true };
    }
    let is_settings =
        file.file_name().is_some_and(|name| name.to_string_lossy().contains("settings"));
    let plugin =
        !is_settings && ["PLUGIN_ROOT", "extensionPath"].iter().any(|name| text.contains(name));
    let root = folder.parent().filter(|_| file.ends_with(PLUGIN_HOOKS)).unwrap_or(folder);
    Site { root: root.to_owned(), plugin, certain: false }
}

fn plugin_documents(host: Host, folder: &Path) -> Result<Vec<Document>> {
    let found = manifests(host).iter().map(|name| folder.join(name)).find(|path| path.is_file());
    let manifest = found.map(|path| Document::read(host, &path)).transpose()?;
    let declared = manifest.as_ref().map_or(&Value::Null, |manifest| &manifest.value["hooks"]);
    let listed = declared.as_array().map_or(std::slice::from_ref(declared), Vec::as_slice);
    let names = listed.iter().filter_map(Value::as_str);
    let mut files: Vec<_> = names.map(|name| folder.join(name.trim_start_matches("./"))).collect();
    // Claude Code adds the manifest's hooks to the usual file. The others take them in its place.
    let usual = folder.join(PLUGIN_HOOKS);
    if (declared.is_null() || agents::of(host).config.manifest_adds)
        && usual.is_file()
        && !files.contains(&usual)
    {
        files.insert(0, usual);
    }
    let mut documents =
        files.iter().map(|file| Document::read(host, file)).collect::<Result<Vec<_>>>()?;
    documents.extend(manifest.and_then(Document::into_inline_hooks));
    ensure!(
        !documents.is_empty(),
        "{} has no {PLUGIN_HOOKS}, and no manifest that names hooks",
        folder.display()
    );
    Ok(documents)
}
