//! A set of files, described without listing it.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use hookwright_base::files;
use hookwright_base::git::States;

use super::{Archive, Find, Harm, LinePattern, TEXT_LIMIT};
use crate::wildcards;

#[derive(Clone, Debug)]
pub struct Selection {
    pub root: PathBuf,
    /// Whether a chosen folder takes its content with it.
    pub deep: bool,
    pub states: States,
    pub filters: Vec<Filter>,
}

#[derive(Clone, Debug)]
pub enum Filter {
    Find(Find),
    /// These paths from the root.
    Among(HashSet<OsString>),
    /// What `ls` shows.
    Children {
        hidden: bool,
    },
    /// A pattern from the root, in which `**` crosses folders.
    Glob(String),
    /// A pattern from the root, in which `*` crosses folders.
    Pathspec(String),
    /// `grep` on the path as it was printed in the folder `from`.
    Printed {
        pattern: LinePattern,
        from: PathBuf,
    },
    /// `grep -l`, with the patterns that limit it to some names.
    Containing {
        pattern: LinePattern,
        names: Vec<String>,
    },
    /// Those that a copy of this folder replaces.
    PresentIn(PathBuf),
    /// Those that unpacking it in the root replaces.
    Unpacked(Archive),
    /// All but those with one of these patterns as a name or as the start of their path.
    Except(Vec<String>),
}

impl Selection {
    pub fn of(root: PathBuf) -> Self {
        Self { root, deep: true, states: States::all(), filters: Vec::new() }
    }

    pub fn shallow(self) -> Self {
        Self { deep: false, ..self }
    }

    pub fn filtered(mut self, filter: Filter) -> Self {
        self.filters.push(filter);
        self
    }

    /// A delete removes a symlink itself, unless a slash follows its name. A write goes through it.
    pub fn follows_link(&self, harm: Harm) -> bool {
        let name = self.root.as_os_str().as_encoded_bytes();
        harm == Harm::Overwrite || name.ends_with(b"/") || name.ends_with(b"/.")
    }

    /// Whether it is the root and all that is in it.
    pub fn is_whole(&self) -> bool {
        self.deep && self.filters.is_empty() && self.states == States::all()
    }

    /// Whether a file at or below the root is among them, its state aside.
    pub fn holds(&self, file: &Path) -> bool {
        let Ok(below) = file.strip_prefix(&self.root) else { return false };
        if self.filters.is_empty() {
            return self.deep || below.as_os_str().is_empty() || self.states != States::all();
        }
        let names_folders = |it: &Filter| {
            matches!(
                it,
                Filter::Find(_) | Filter::Children { .. } | Filter::Glob(_) | Filter::Among(_)
            )
        };
        let reach =
            if self.deep && self.filters.iter().any(names_folders) { usize::MAX } else { 1 };
        below
            .ancestors()
            .take(reach)
            .any(|chosen| self.filters.iter().all(|filter| self.passes(filter, chosen, below)))
    }

    /// Whether anything in a folder may be among them.
    pub fn enters(&self, folder: &Path) -> bool {
        let Ok(below) = folder.strip_prefix(&self.root) else { return false };
        let may_pass = |filter: &Filter| match filter {
            Filter::Find(find) => below.iter().count() < *find.depths.end(),
            Filter::Children { .. } => below.as_os_str().is_empty(),
            Filter::Glob(pattern) => {
                pattern.contains("**") || below.iter().count() <= pattern.matches('/').count()
            }
            Filter::Unpacked(archive) => below == "" || archive.holds(below),
            Filter::PresentIn(_) | Filter::Except(_) => self.passes(filter, below, below),
            _ => true,
        };
        self.filters.iter().all(may_pass) || (self.deep && self.holds(folder))
    }

    pub fn wants_only_waste(&self) -> bool {
        self.filters
            .iter()
            .any(|filter| matches!(filter, Filter::Find(find) if find.wants_only_waste()))
    }

    /// `chosen` is `file` or a folder above it. Both start at the root.
    fn passes(&self, filter: &Filter, chosen: &Path, file: &Path) -> bool {
        let text = || chosen.to_string_lossy();
        match filter {
            Filter::Find(find) => find.reaches(&self.root, chosen),
            Filter::Among(paths) => paths.contains(chosen.as_os_str()),
            Filter::Children { hidden } => {
                chosen.iter().count() == 1 && (*hidden || !text().starts_with('.'))
            }
            Filter::Glob(pattern) => chosen != "" && fast_glob::glob_match(pattern, &*text()),
            Filter::Pathspec(pattern) => file
                .ancestors()
                .any(|folder| wildcards::matches(pattern, &folder.to_string_lossy())),
            Filter::Printed { pattern, from } => pattern.keeps(&self.printed(chosen, from)),
            Filter::Containing { pattern, names } => {
                let path = below(&self.root, file);
                let is_named = names.is_empty()
                    || names.iter().any(|pattern| {
                        pattern.starts_with('!') || wildcards::matches(pattern, &name(&path))
                    });
                is_named
                    && files::read_text(&path, TEXT_LIMIT)
                        .ok()
                        .flatten()
                        .is_none_or(|text| pattern.keeps(&text))
            }
            Filter::PresentIn(source) => source.join(file).exists(),
            Filter::Unpacked(archive) => archive.holds(file),
            Filter::Except(patterns) => !file.ancestors().any(|part| {
                let matches = |it: &String| {
                    wildcards::matches(it, &part.to_string_lossy())
                        || wildcards::matches(it, &name(part))
                };
                !part.as_os_str().is_empty() && patterns.iter().any(matches)
            }),
        }
    }

    fn printed(&self, chosen: &Path, from: &Path) -> String {
        let path = match self.filters.first() {
            Some(Filter::Find(find)) => below(Path::new(&find.spelled), chosen),
            Some(Filter::Children { .. }) => chosen.to_owned(),
            _ => below(self.root.strip_prefix(from).unwrap_or(&self.root), chosen),
        };
        path.to_string_lossy().into_owned()
    }
}

/// Like `join`, but with no slash at the end if `rest` is empty.
pub(super) fn below(root: &Path, rest: &Path) -> PathBuf {
    if rest.as_os_str().is_empty() { root.to_owned() } else { root.join(rest) }
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
