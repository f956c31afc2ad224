//! Lists the files below a folder that may hold hooks.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};

use crate::agents;
use crate::lint::document::tidy;

/// Folders that hold other people's code, whether or not git ignores them.
const INSTALLED: &[&str] = &[".git", "node_modules", ".venv", "site-packages"];
const EXTENSIONS: &[&str] = &["json", "jsonc", "toml", "md", "js", "mjs", "ts"];

/// In order of name. What git ignores is left out, except in the agents' own folders at the top.
pub(super) fn files(folder: &Path) -> BTreeSet<PathBuf> {
    let mut files = BTreeSet::new();
    add(&mut files, WalkBuilder::new(folder).parents(false).git_global(false).require_git(false));
    for name in agents::all().flat_map(|(_, agent)| agent.config.project_folders) {
        // The depth reaches `skills/NAME/SKILL.md`, and not the plugins that an agent has installed.
        add(
            &mut files,
            WalkBuilder::new(folder.join(name)).standard_filters(false).max_depth(Some(3)),
        );
    }
    files
}

fn add(files: &mut BTreeSet<PathBuf>, walk: &mut WalkBuilder) {
    // An agent cannot load what cannot be listed either.
    for entry in walk.hidden(false).filter_entry(is_own).build().flatten() {
        let path = entry.path();
        let extension = path.extension().and_then(|extension| extension.to_str());
        if extension.is_some_and(|extension| EXTENSIONS.contains(&extension)) && path.is_file() {
            files.insert(tidy(path));
        }
    }
}

/// A linked work tree is another copy of the same repository.
fn is_own(entry: &DirEntry) -> bool {
    if entry.depth() == 0 || !entry.file_type().is_some_and(|kind| kind.is_dir()) {
        return true;
    }
    let is_installed = INSTALLED.iter().any(|name| entry.file_name() == *name);
    let link = fs_err::read_to_string(entry.path().join(".git")).unwrap_or_default();
    !is_installed && !link.contains("/worktrees/")
}
