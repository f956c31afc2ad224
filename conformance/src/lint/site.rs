//! Where the scripts of a config's hooks live.

use std::path::{Path, PathBuf};

use super::document::is_markdown;
use super::plugin;
use crate::agents;
use crate::agents::manifest::USUAL_FILE;
use crate::text::{captured, regex};

#[derive(Clone, Default)]
pub(super) struct Site {
    pub root: PathBuf,
    pub plugin: bool,
    /// False when `root` is a guess, so that a script missing from it proves nothing.
    pub certain: bool,
    /// Whether the config is there to be copied, so that no missing script proves anything.
    pub is_sample: bool,
    /// The skill's folder, for hooks in a skill's front matter.
    pub skill: Option<PathBuf>,
}

impl Site {
    pub fn of_plugin(root: PathBuf) -> Self {
        Self { root, plugin: true, certain: true, ..Self::default() }
    }

    /// `file` is absolute.
    pub fn of_file(file: &Path, text: &str) -> Self {
        let folder = file.parent().unwrap_or(file);
        if is_markdown(file) {
            return Self::of_markdown(file, text);
        }
        let names_plugin_root =
            ["PLUGIN_ROOT", "extensionPath"].iter().any(|name| text.contains(name));
        let is_settings =
            file.file_name().is_some_and(|name| name.to_string_lossy().contains("settings"));
        if let Some(root) = project_of(folder) {
            return Self::of_project(root);
        }
        let is_for_plugin = !is_settings && (names_plugin_root || file.ends_with(USUAL_FILE));
        match folder.ancestors().take(3).find(|root| is_plugin(root)) {
            Some(root) if is_for_plugin => Self::of_plugin(root.to_owned()),
            _ => Self {
                root: likeliest_root(file, text),
                plugin: !is_settings && names_plugin_root,
                ..Self::default()
            },
        }
    }

    fn of_project(root: &Path) -> Self {
        // A person's own settings apply to every project.
        let certain = std::env::home_dir().is_none_or(|home| home != root);
        Self { root: root.to_owned(), certain, ..Self::default() }
    }

    fn of_markdown(file: &Path, text: &str) -> Self {
        let folder = file.parent().unwrap_or(file);
        let skill = is_skill(file).then(|| folder.to_owned());
        for above in folder.ancestors() {
            if above.ends_with(".claude") {
                return Self { skill, ..Self::of_project(above.parent().unwrap_or(above)) };
            }
            if is_plugin(above) && skill.is_some() {
                return Self { skill, ..Self::of_plugin(above.to_owned()) };
            }
            if above.join(".git").exists() {
                break;
            }
        }
        match skill {
            // Wherever it is installed, a skill has its own folder as its plugin's.
            Some(root) => Self { skill: Some(root.clone()), ..Self::of_plugin(root) },
            None => Self { root: likeliest_root(file, text), ..Self::default() },
        }
    }
}

pub(super) fn is_skill(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md"))
}

pub(super) fn is_plugin(folder: &Path) -> bool {
    !plugin::owners(folder).is_empty()
}

/// The project whose hooks an agent keeps in this folder.
fn project_of(folder: &Path) -> Option<&Path> {
    let mut names = agents::all().flat_map(|(_, agent)| agent.config.project_folders);
    let name = names.find(|name| folder.ends_with(name))?;
    folder.ancestors().nth(name.split('/').count())
}

/// The folder at or above a loose file from which most of the paths in it lead to a file.
fn likeliest_root(file: &Path, text: &str) -> PathBuf {
    let folder = file.parent().unwrap_or(file);
    let nearest =
        if file.ends_with(USUAL_FILE) { folder.parent().unwrap_or(folder) } else { folder };
    let paths = captured(regex!(r#"(?:\$\w+|[}"' )])/?((?:[\w.-]+/)*[\w-]+\.\w+)"#), text);
    let mut best = (nearest, 0);
    for root in folder.ancestors().take(6) {
        let found = paths.iter().filter(|path| root.join(path).is_file()).count();
        if found > best.1 {
            best = (root, found);
        }
        if root.join(".git").exists() {
            break;
        }
    }
    best.0.to_owned()
}
