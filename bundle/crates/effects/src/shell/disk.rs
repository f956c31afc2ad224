//! The disk as it would be at this point of the command.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use hookwright_base::git::States;

use super::{Place, Shell, UNSEEN, among, published};
use crate::{Spared, TEXT_LIMIT, UNKNOWN, text_at};
use hookwright_base::files::tidy;

const RECENT_PROGRAMS: usize = 8;
/// After this much, the content of further files is unknown: a loop may pipe any number of them.
const READ_LIMIT: usize = 1 << 20;
/// How much of a large file is piped. Most are logs, and a dump drops its tables at the start.
const HEAD: u64 = 32 << 10;

#[derive(Default)]
pub struct Disk {
    pub made: BTreeMap<PathBuf, Made>,
    /// Files whose content has gone into another file or a variable. To overwrite one is to edit it.
    pub copied: BTreeSet<PathBuf>,
    /// What has been moved away, stashed or committed.
    pub spared: BTreeSet<Spared>,
    bytes_read: Cell<usize>,
}

pub enum Made {
    Folder,
    /// With its text.
    File(String),
    /// What was at the given path is now here.
    Moved(PathBuf),
    /// A symlink to the given path.
    Link(PathBuf),
    Gone,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Entry {
    File,
    Folder,
    Missing,
}

impl Disk {
    /// What has been spared at or below `root`.
    pub fn spared_within(&self, root: &Path) -> impl Iterator<Item = &Spared> {
        let first = Spared { root: root.to_owned(), states: States::empty() };
        self.spared.range(first..).take_while(move |spared| spared.root.starts_with(root))
    }

    pub fn spared_at(&self, root: &Path) -> impl Iterator<Item = &Spared> {
        self.spared_within(root).take_while(move |spared| spared.root == root)
    }
}

impl Shell<'_> {
    /// The path that a word names, with `..` taken as `cd` takes it.
    pub(super) fn path(&self, word: &str) -> PathBuf {
        tidy(&self.spelled(word))
    }

    pub(super) fn spelled(&self, word: &str) -> PathBuf {
        self.scope.cwd.join(word.replace(UNSEEN, ""))
    }

    /// The path on this machine that a word names, if any.
    pub(super) fn local(&self, word: &str) -> Option<PathBuf> {
        let path = self.spelled(word);
        if word.chars().all(|character| character == UNSEEN) {
            return None;
        }
        match &self.place {
            Place::Local => Some(path),
            Place::Remote => None,
            Place::Container(mounts) => {
                let path = tidy(&path);
                mounts
                    .iter()
                    .find_map(|(inner, outer)| Some(outer.join(path.strip_prefix(inner).ok()?)))
            }
        }
    }

    pub(super) fn entry(&self, path: &Path) -> Entry {
        let on_disk = |path: &Path| match path.metadata() {
            Ok(metadata) if metadata.is_dir() => Entry::Folder,
            Ok(_) => Entry::File,
            Err(_) => Entry::Missing,
        };
        match self.disk.made.get(path) {
            _ if !self.is_local() => Entry::Missing,
            Some(Made::Folder) => Entry::Folder,
            Some(Made::File(_)) => Entry::File,
            Some(Made::Gone) => Entry::Missing,
            Some(Made::Moved(_) | Made::Link(_)) | None => on_disk(&self.origin(path)),
        }
    }

    /// Where what is at `path` was before the command moved it or linked to it.
    pub(super) fn origin(&self, path: &Path) -> PathBuf {
        let moved = path.ancestors().find_map(|above| match self.disk.made.get(above)? {
            Made::Moved(origin) | Made::Link(origin) => {
                Some(origin.join(path.strip_prefix(above).ok()?))
            }
            _ => None,
        });
        tidy(moved.as_deref().unwrap_or(path))
    }

    pub(super) fn content(&self, word: &str) -> String {
        let path = self.path(word);
        let text = match self.disk.made.get(&path) {
            Some(Made::File(text)) => Some(text.clone()),
            _ if path == Path::new("/dev/null") => Some(String::new()),
            _ if self.is_local() && self.disk.bytes_read.get() < READ_LIMIT => {
                let file = self.origin(&path);
                let is_large = file.metadata().is_ok_and(|it| it.len() >= TEXT_LIMIT);
                let text = text_at(&file, if is_large { HEAD } else { TEXT_LIMIT });
                text.inspect(|text| self.disk.bytes_read.update(|read| read + text.len()))
            }
            _ => None,
        };
        text.unwrap_or_else(|| format!("{UNKNOWN}\n"))
    }

    /// The text of a file that this command has written.
    pub(super) fn written(&self, word: &str) -> Option<String> {
        matches!(self.disk.made.get(&self.path(word))?, Made::File(_)).then(|| self.content(word))
    }

    /// The code of a shell script that the agent has written. A project's own scripts are trusted.
    pub(super) fn own_script(&self, word: &str) -> Option<String> {
        let earlier = || (self.is_own_script)(&self.path(word)).then(|| self.content(word));
        self.written(word).or_else(earlier)
    }

    pub(super) fn link(&mut self, target: &str, name: &str) {
        let name = self.path(name);
        let target = tidy(&name.with_file_name(target));
        self.disk.made.insert(name, Made::Link(target));
    }

    /// Where to look on the real disk for a path from the current folder.
    pub(super) fn on_disk(&self, word: &str) -> PathBuf {
        let (path, origin) = (self.path(word), self.origin(&self.path(word)));
        if origin == path { self.scope.cwd.join(word) } else { origin }
    }

    pub(super) fn pipe_file(&mut self, text: String) -> String {
        let name = format!("/dev/fd/{}", self.disk.made.len() + 63);
        self.disk.made.insert(name.clone().into(), Made::File(text));
        name
    }

    /// Runs `work`. If it writes a file, what it reads counts as copied.
    pub(super) fn copying<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (first_read, first_write) = (self.effects.reads.len(), self.effects.writes.len());
        let result = work(self);
        if self.effects.writes.len() > first_write {
            self.mark_copied(first_read);
        }
        result
    }

    pub(super) fn mark_copied(&mut self, first_read: usize) {
        self.disk.copied.extend(self.effects.reads[first_read..].iter().map(|path| tidy(path)));
    }

    /// Notes that `source` is about to replace `target`. After `format a > b`, `mv b a` is an edit.
    pub(super) fn note_rework(&mut self, source: &str, target: &str) {
        if self.written(source).is_some() && self.was_just_named(|arg| arg == published(target)) {
            self.disk.copied.insert(shown(&self.path(target)));
        }
        if self.is_local() {
            self.effects.replacements.push((shown(&self.path(source)), shown(&self.path(target))));
        }
    }

    /// Whether one of the last few programs, which we may know nothing about, had such an argument.
    pub(super) fn was_just_named(&self, is_it: impl Fn(&str) -> bool) -> bool {
        let recent = self.effects.invocations.iter().rev().skip(1).take(RECENT_PROGRAMS);
        let mut args = recent
            .filter(|it| !among(&it.program, "cd pushd rm rmdir mv ls echo test ["))
            .flat_map(|it| &it.args);
        args.any(|arg| is_it(arg))
    }

    pub(super) fn assume_folder(&mut self, word: &str) {
        let path = self.path(word);
        if !self.is_local() || self.is_too_deep(&path) {
            return;
        }
        for folder in path.ancestors() {
            self.effects.products.push(shown(folder));
            if self.entry(folder) != Entry::Missing {
                break;
            }
            self.disk.made.insert(folder.to_owned(), Made::Folder);
        }
    }
}

pub fn shown(path: &Path) -> PathBuf {
    path.to_str().map_or_else(|| path.to_owned(), |text| published(text).into())
}
