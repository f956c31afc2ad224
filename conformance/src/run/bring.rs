//! Brings into the scratch folders the real files that a hook needs, going by what its text names.

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use walkdir::WalkDir;

use super::scripts::files_named;
use super::tree::{copy_entry, relative};
use crate::verdict::Entry;

/// Installed packages are linked, never copied.
const DEPENDENCIES: [&str; 4] = ["node_modules", ".venv", "venv", "target"];

/// Brought from a project whether or not a hook names them.
const ALWAYS: [&str; 5] =
    ["node_modules", ".venv", "package.json", ".python-version", ".tool-versions"];

/// What is copied of a project or a plugin. The rest is linked, and so is read-only in a sandbox.
const WHOLE: Size = Size { files: 4_000, bytes: 64 << 20 };

/// The same for a folder that a hook only names, and for one in `/tmp`.
const NAMED: Size = Size { files: 400, bytes: 8 << 20 };
const NAMED_IN_TMP: Size = Size { files: 40, bytes: 8 << 20 };

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Size {
    files: usize,
    bytes: u64,
}

impl Size {
    /// What is left, if `other` fits.
    fn less(self, other: Size) -> Option<Size> {
        Some(Size {
            files: self.files.checked_sub(other.files)?,
            bytes: self.bytes.checked_sub(other.bytes)?,
        })
    }
}

/// Fills the folder that every run starts from.
pub struct Porter<'a> {
    /// The suite's own temporary folder, which is never brought into itself.
    pub own: &'a Path,
    /// All that the hooks say: commands, scripts and variables.
    pub text: &'a str,
}

impl Porter<'_> {
    /// What the hooks name at the top of `root`. The built-in project's files stay.
    pub fn bring_named(&self, root: &Path, project: &Path) {
        let is_project = root != Path::new("/tmp")
            && !std::env::home_dir().is_some_and(|home| home.starts_with(root));
        let named = self.named_in(root, if is_project { &ALWAYS } else { &[] });
        for path in
            named.iter().filter(|path| !path.ends_with(".git") && (is_project || path.is_file()))
        {
            // A name is only a guess at a need. If the hook does miss what cannot be read, its run says so.
            let _ = self.bring_into(path, project);
        }
    }

    /// All of a project or plugin but its git history: first what the hooks name, then the smallest entries.
    pub fn bring_whole(&self, root: &Path, target: &Path) -> Result<()> {
        let named = self.named_in(root, &[]);
        let mut entries = Vec::new();
        for entry in fs::read_dir(root)?.flatten().filter(|entry| entry.file_name() != ".git") {
            let path = entry.path();
            entries.push((!named.contains(&path), self.size_of(&path, WHOLE), path));
        }
        entries.sort();
        fs::create_dir_all(target)?;
        let mut left = WHOLE;
        for (_, size, path) in entries {
            let copy = target.join(relative(&path, root));
            match left.less(size) {
                _ if path == self.own => {}
                _ if is_dependency(&path) => symlink(&path, copy)?,
                Some(rest) => {
                    left = rest;
                    // If the hook misses what cannot be read, its run says so.
                    let _ = self.copy(&path, &copy, true);
                }
                // The folder itself stays writable, since payloads name new files in folders such as `src`.
                None if path.is_dir() => {
                    fs::create_dir(&copy)?;
                    for child in fs::read_dir(&path)?.flatten() {
                        symlink(child.path(), copy.join(child.file_name()))?;
                    }
                }
                None => symlink(&path, copy)?,
            }
        }
        self.bring_linked(root, target)
    }

    /// Replaces the links that copying has broken, because they lead elsewhere in the repository.
    fn bring_linked(&self, root: &Path, target: &Path) -> Result<()> {
        let root = fs::canonicalize(root)?;
        let is_top = |folder: &&Path| {
            [".git", ".claude-plugin/marketplace.json"]
                .iter()
                .any(|name| folder.join(name).exists())
        };
        let Some(top) = root.ancestors().skip(1).find(is_top) else { return Ok(()) };
        let entries = WalkDir::new(target).into_iter().flatten();
        let broken: Vec<_> = entries.filter(|entry| !entry.path().exists()).collect();
        for link in broken {
            let original = root.join(relative(link.path(), target));
            if fs::canonicalize(&original).is_ok_and(|source| source.starts_with(top)) {
                fs::remove_file(link.path())?;
                self.bring_into(&original, link.path().parent().unwrap_or(target))?;
            }
        }
        Ok(())
    }

    pub fn bring_plugin(&self, root: &Path, plugin: &Path) -> Result<()> {
        self.bring_whole(root, plugin)?;
        // A plugin installed by npm finds its dependencies above itself.
        if let Some(packages) = root.ancestors().find(|folder| folder.ends_with("node_modules")) {
            symlink(packages, plugin.with_file_name("node_modules"))?;
        }
        Ok(())
    }

    /// Scripts that a command names under the real home, with their folder unless that is an agent's own.
    pub fn bring_from_home(&self, entry: &Entry, home: &Path) -> Result<()> {
        let Some(real) = std::env::home_dir() else { return Ok(()) };
        if !["~/", "$HOME", "${HOME}"].iter().any(|spelling| entry.command.contains(spelling)) {
            return Ok(());
        }
        for file in files_named(entry, home)
            .iter()
            .filter(|file| file.starts_with(&real) && !file.starts_with(self.own))
        {
            let own_folder =
                file.parent().filter(|folder| relative(folder, &real).components().count() > 1);
            let source = own_folder.unwrap_or(file);
            let target = home.join(relative(source, &real));
            self.bring_into(source, target.parent().unwrap_or(home))?;
        }
        Ok(())
    }

    /// An isolated hook has a `/tmp` of its own. Returns the real entries that are too large to copy there.
    pub fn bring_from_tmp(&self, tmp: &Path) -> Result<Vec<PathBuf>> {
        let mut shown = Vec::new();
        for path in
            self.named_in(Path::new("/tmp"), &[]).into_iter().filter(|path| path != self.own)
        {
            // An empty file is a marker left by an earlier run, and runs start from fresh state.
            if fs::metadata(&path).is_ok_and(|found| found.is_file() && found.len() == 0) {
                continue;
            }
            let target = tmp.join(relative(&path, Path::new("/tmp")));
            if path.is_symlink() || self.is_small(&path, NAMED_IN_TMP) {
                // What belongs to another user, or has gone meanwhile, is not the hook's.
                let _ = self.copy(&path, &target, false);
                continue;
            }
            if path.is_dir() {
                fs::create_dir(target)?;
            } else {
                fs::write(target, "")?;
            }
            shown.push(path);
        }
        Ok(shown)
    }

    /// One `--file` argument.
    pub fn bring_requested(&self, request: &str, project: &Path, home: &Path) -> Result<()> {
        let (path, dest) =
            request.split_once('=').map_or((request, None), |(path, dest)| (path, Some(dest)));
        let path = std::path::absolute(path)?;
        let source = fs::canonicalize(&path).with_context(|| format!("--file {request}"))?;
        let (here, real_home) =
            (std::env::current_dir()?, std::env::home_dir().unwrap_or_default());
        let (base, place) = match dest {
            Some(dest) => dest
                .strip_prefix("~/")
                .map_or((project, Path::new(dest)), |rest| (home, Path::new(rest))),
            None if path.starts_with(&here) && !real_home.starts_with(&here) => {
                (project, relative(&path, &here))
            }
            None if path.starts_with(&real_home) => (home, relative(&path, &real_home)),
            None => (project, Path::new(source.file_name().unwrap_or_default())),
        };
        let inside = place.is_relative() && !place.iter().any(|part| part == "..");
        ensure!(inside, "--file {request}: give a DEST inside the project, or under ~/");
        let target = base.join(place);
        ensure!(
            !target.ancestors().any(Path::is_symlink),
            "--file {request}: that place is in a linked folder"
        );
        if target.is_file() {
            fs::remove_file(&target)?;
        }
        fs::create_dir_all(target.parent().unwrap_or(base))?;
        self.copy(&source, &target, true)
    }

    /// Copies all that `to` lacks. With `link`, folders of installed packages become links.
    pub fn copy(&self, from: &Path, to: &Path, link: bool) -> Result<()> {
        let walk = WalkDir::new(from).follow_root_links(false).into_iter();
        let mut walk = walk.filter_entry(|entry| entry.path() != self.own);
        while let Some(entry) = walk.next() {
            let entry = entry?;
            let target = if entry.depth() == 0 {
                to.to_owned()
            } else {
                to.join(relative(entry.path(), from))
            };
            let is_folder = entry.file_type().is_dir();
            let taken = target.is_symlink() || target.is_file();
            let linked = link && is_folder && entry.depth() > 0 && is_dependency(entry.path());
            if is_folder && (taken || linked) {
                walk.skip_current_dir();
            }
            if linked && !target.exists() {
                symlink(entry.path(), target)?;
            } else if !taken {
                copy_entry(entry.path(), &target)?;
            }
        }
        Ok(())
    }

    fn bring_into(&self, path: &Path, folder: &Path) -> Result<()> {
        let (Some(name), Ok(source)) = (path.file_name(), fs::canonicalize(path)) else {
            return Ok(());
        };
        let target = folder.join(name);
        if folder.ancestors().any(Path::is_symlink) {
            return Ok(());
        }
        fs::create_dir_all(folder)?;
        if !is_dependency(path) && self.is_small(&source, NAMED) {
            self.copy(&source, &target, true)
        } else if fs::symlink_metadata(&target).is_err() {
            Ok(symlink(source, target)?)
        } else {
            Ok(())
        }
    }

    /// The entries of `folder` whose name is in the text, or whose stem is, as a module's is in an import.
    fn named_in(&self, folder: &Path, always: &[&str]) -> Vec<PathBuf> {
        let words: BTreeSet<&str> =
            self.text.split(|c: char| !(c.is_alphanumeric() || "._-".contains(c))).collect();
        let is_named = |name: &str| {
            let module = [".py", ".js", ".mjs", ".ts", ".rb"]
                .iter()
                .find_map(|ending| name.strip_suffix(ending));
            always.contains(&name)
                || words.contains(module.unwrap_or(name))
                || words.contains(name)
                || ["/", "\"", "'", "\n"]
                    .iter()
                    .any(|end| self.text.contains(&format!("/{name}{end}")))
        };
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries
            .filter(|entry| entry.file_name().to_str().is_some_and(is_named))
            .map(|entry| entry.path())
            .collect()
    }

    fn is_small(&self, path: &Path, most: Size) -> bool {
        most.less(self.size_of(path, most)).is_some()
    }

    /// Counts until it is past `most`, leaving out the installed packages below `path`.
    fn size_of(&self, path: &Path, most: Size) -> Size {
        let walk = WalkDir::new(path).follow_root_links(false).into_iter();
        let walk =
            walk.filter_entry(|entry| entry.path() != self.own && !is_dependency(entry.path()));
        let mut size = Size::default();
        for entry in walk.flatten().take(most.files + 1) {
            size.files += 1;
            size.bytes += entry.metadata().map_or(0, |metadata| metadata.len());
        }
        size
    }
}

fn is_dependency(path: &Path) -> bool {
    DEPENDENCIES.iter().any(|name| path.ends_with(name))
}
