//! Which files an agent reads for a config or a plugin, and which agent that is.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use hookwright_schemas::Host;
use walkdir::{DirEntry, WalkDir};

use super::document::{Document, is_markdown};
use super::plugin::{self, Plugin};
use super::site::Site;
use crate::agents;

/// What to load.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// A settings file, a hooks file, Codex's `config.toml`, or Markdown with hooks in its front matter.
    Config(PathBuf),
    /// A config that is kept for people to copy. Its scripts may lie anywhere.
    Sample(PathBuf),
    /// The folder of a plugin, or of a Gemini CLI extension.
    Plugin(PathBuf),
    /// The hooks that a marketplace holds for one of its plugins, whose folder may be elsewhere.
    Listed { marketplace: PathBuf, index: usize, folder: Option<PathBuf> },
}

impl Source {
    pub fn path(&self) -> &Path {
        let (Source::Config(path)
        | Source::Sample(path)
        | Source::Plugin(path)
        | Source::Listed { marketplace: path, .. }) = self;
        path
    }

    /// Whether it is one config among others, which an agent that it was not written for never opens.
    pub(crate) fn is_read_by(&self, host: Host) -> bool {
        match self {
            Source::Plugin(folder) if plugin::manifest_of(host, folder).is_some() => true,
            _ => hosts_for(self).contains(&host),
        }
    }

    pub(super) fn open(&self, host: Host) -> Result<(Site, Plugin)> {
        let alone = |document| Plugin { documents: vec![document], ..Plugin::default() };
        match self {
            Source::Config(file) | Source::Sample(file) => {
                let document = Document::read(host, file)?;
                let mut site = Site::of_file(&std::path::absolute(file)?, &document.text);
                if matches!(self, Source::Sample(_)) {
                    (site.certain, site.is_sample) = (false, true);
                }
                Ok((site, alone(document)))
            }
            Source::Plugin(folder) => {
                let root = fs_err::canonicalize(folder)?;
                ensure!(root.is_dir(), "{} is not a folder: a plugin is one", folder.display());
                Ok((Site::of_plugin(root), Plugin::open(host, folder)?))
            }
            Source::Listed { marketplace, index, folder } => {
                let document = Document::read(host, marketplace)?;
                let site = if let Some(folder) = folder {
                    Site::of_plugin(fs_err::canonicalize(folder)?)
                } else {
                    let file = fs_err::canonicalize(marketplace)?;
                    let root = file.parent().unwrap_or(&file).to_owned();
                    Site { certain: false, is_sample: true, ..Site::of_plugin(root) }
                };
                Ok((site, alone(document.events_at(&format!("/plugins/{index}/hooks")))))
            }
        }
    }
}

/// The agents that a config or plugin was written for, going by where it lies and what it holds.
pub fn hosts_for(source: &Source) -> Vec<Host> {
    let hosts = match source {
        Source::Config(file) | Source::Sample(file) if !is_markdown(file) => {
            Vec::from_iter(host_by_path(file).or_else(|| host_by_content(file)))
        }
        Source::Plugin(folder)
            if plugin::owners(folder).is_empty() || is_for_claude_code(folder) =>
        {
            Vec::from_iter(host_by_content(&folder.join(agents::manifest::USUAL_FILE)))
        }
        Source::Plugin(folder) => plugin::audience(folder).0,
        _ => Vec::new(),
    };
    if hosts.is_empty() { vec![Host::ClaudeCode] } else { hosts }
}

/// A bare `plugin.json` is Copilot CLI's manifest, but also where people put Claude Code's by mistake.
fn is_for_claude_code(folder: &Path) -> bool {
    let hooks =
        fs_err::read_to_string(folder.join(agents::manifest::USUAL_FILE)).unwrap_or_default();
    plugin::owners(folder) == [Host::Copilot]
        && hooks.contains("CLAUDE_")
        && !hooks.contains("\"bash\"")
}

pub(super) fn host_by_path(file: &Path) -> Option<Host> {
    let file = std::path::absolute(file).ok()?;
    let (folder, name) = (file.parent()?, file.file_name()?.to_str()?);
    if file.extension().is_some_and(|extension| extension == "toml") {
        return agents::all().find(|(_, agent)| agent.config.reads_toml).map(|(host, _)| host);
    }
    let owner_of = |folder: &Path| {
        agents::all().find_map(|(host, agent)| {
            let mut folders = agent.config.project_folders.iter().chain(agent.config.other_folders);
            folders.any(|name| folder.ends_with(name)).then_some(host)
        })
    };
    let by_name = || name.split(['.', '-', '_']).find_map(|part| part.parse().ok());
    let by_folder_name = || {
        let mut names = folder.iter().rev().take(2).filter_map(|name| name.to_str());
        names.find_map(|name| name.trim_start_matches('.').parse().ok())
    };
    owner_of(folder).or_else(by_name).or_else(by_folder_name)
}

/// The agent that knows most of the file's event names.
fn host_by_content(file: &Path) -> Option<Host> {
    let config = Document::read(Host::ClaudeCode, file).ok()?.value;
    let names = config["hooks"].as_object()?;
    let fit = |host: &Host| {
        let version = agents::of(*host).config.version;
        let known = names.keys().filter(|name| host.event(name).is_some()).count();
        (known, version.is_some_and(|number| config["version"] == number))
    };
    Host::ALL.iter().copied().rev().max_by_key(fit)
}

/// The other files whose hooks run in the same session, in an agent that does not merge equal ones.
pub(super) fn other_layers(host: Host, site: &Site, home: Option<&Path>) -> Vec<PathBuf> {
    let config = agents::of(host).config;
    let mut places = Vec::new();
    // A plugin or a loose file may be the very source of what is installed.
    let is_project = site.certain && !site.plugin;
    if is_project {
        places.extend(config.project_layers.iter().map(|name| site.root.join(name)));
    }
    if let Some(home) = home.filter(|home| is_project || *home == site.root) {
        places.extend(config.home_layers.iter().map(|name| home.join(name)));
    }
    let walk = |place| WalkDir::new(place).max_depth(1).sort_by_file_name();
    let is_config =
        |entry: &DirEntry| entry.depth() == 0 || entry.path().extension() == Some("json".as_ref());
    let files = places.into_iter().flat_map(walk).flatten().filter(is_config);
    files.map(DirEntry::into_path).filter(|path| path.is_file()).collect()
}
