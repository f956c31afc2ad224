//! The disk as it would be at this point of the command.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;
use hookwright_base::files::tidy;
use hookwright_base::git::States;

use super::state::{Cwd, all_lines};
use super::text::{Text, Unknown};
use super::{Place, Shell};
use crate::{Spared, TEXT_LIMIT, UNKNOWN, text_at};

const RECENT_PROGRAMS: usize = 8;
/// To be given a name by one of these does not make it exist.
const NAMING_ONLY: &[&str] = &["cd", "pushd", "rm", "rmdir", "mv", "ls", "echo", "test", "["];
/// How much of a large file is piped. Most are logs, and a dump drops its tables at the start.
const HEAD: u64 = 32 << 10;

#[derive(Clone, Default)]
pub struct Disk {
    pub made: BTreeMap<Rc<Path>, Change>,
    /// Files whose content has gone into another file or a variable. To overwrite one is to edit it.
    pub copied: BTreeSet<Rc<Path>>,
    /// What has been moved away, stashed or committed.
    pub spared: BTreeSet<Spared>,
}

#[derive(Clone, PartialEq)]
pub struct Change {
    pub made: Made,
    /// Whether it has happened on every way to here.
    is_sure: bool,
}

#[derive(Clone, PartialEq)]
pub enum Made {
    Folder,
    /// With its text.
    File(Rc<Text>),
    /// What was at the given path is now here.
    Moved(Rc<Path>),
    /// A symlink to the given path.
    Link(Rc<Path>),
    Gone,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Entry {
    File,
    Folder,
    /// It is not there, or not on every way.
    Missing,
}

impl Disk {
    pub fn join(&mut self, other: &Self) {
        self.copied.retain(|path| other.copied.contains(path));
        self.spared = spared_by_both(&self.spared, &other.spared);
        for (path, change) in &mut self.made {
            change.is_sure &= other.made.contains_key(path);
        }
        for (path, theirs) in &other.made {
            match self.made.get_mut(path) {
                Some(own) => own.join(theirs),
                None => drop(
                    self.made.insert(Rc::clone(path), Change { is_sure: false, ..theirs.clone() }),
                ),
            }
        }
    }

    pub fn get(&self, path: &Path) -> Option<&Made> {
        self.made.get(path).map(|change| &change.made)
    }

    pub fn is_surely(&self, path: &Path, made: &Made) -> bool {
        self.made.get(path).is_some_and(|change| change.is_sure && change.made == *made)
    }

    pub fn make(&mut self, path: &Path, made: Made) -> Option<Made> {
        self.made.insert(path.into(), Change { made, is_sure: true }).map(|earlier| earlier.made)
    }

    /// What has been spared at or below `root`.
    pub fn spared_within(&self, root: &Path) -> impl Iterator<Item = &Spared> {
        let first = Spared { root: root.to_owned(), states: States::empty() };
        self.spared.range(first..).take_while(move |spared| spared.root.starts_with(root))
    }

    pub fn spared_at(&self, root: &Path) -> impl Iterator<Item = &Spared> {
        self.spared_within(root).take_while(move |spared| spared.root == root)
    }
}

/// One way may have stashed the files that the other has committed.
fn spared_by_both(own: &BTreeSet<Spared>, other: &BTreeSet<Spared>) -> BTreeSet<Spared> {
    let mut both: BTreeSet<Spared> = own.intersection(other).cloned().collect();
    for one in own.difference(other) {
        for another in other.difference(own).filter(|another| another.root == one.root) {
            both.insert(Spared { root: one.root.clone(), states: one.states & another.states });
        }
    }
    both
}

impl Change {
    /// Of two fates of one path, the one that can do more harm is kept.
    fn join(&mut self, other: &Self) {
        self.is_sure &= other.is_sure
            && std::mem::discriminant(&self.made) == std::mem::discriminant(&other.made);
        match (&mut self.made, &other.made) {
            (Made::File(own), Made::File(theirs)) if own != theirs => {
                *own = Rc::new(all_lines(&[Text::clone(own), Text::clone(theirs)]));
            }
            (Made::Gone | Made::Folder, _) | (Made::File(_), Made::Moved(_) | Made::Link(_)) => {
                self.made = other.made.clone();
            }
            _ => {}
        }
    }
}

impl Shell<'_> {
    pub(super) fn disk_mut(&mut self) -> &mut Disk {
        Rc::make_mut(&mut self.state.disk)
    }

    pub(super) fn cwd(&self) -> &Cwd {
        &self.state.scope.folders[0]
    }

    pub(super) fn cwd_text(&self) -> Text {
        let Cwd { path, unknown } = self.cwd();
        Text::from(&**path).filled(|lossy| unknown.unwrap_or(lossy).into())
    }

    /// The folder that a word names.
    pub(super) fn folder(&self, word: &Text) -> Cwd {
        let path = self.path(word);
        let is_known = !path.to_str().is_some_and(|path| path.contains(UNKNOWN));
        Cwd { unknown: if is_known { None } else { self.unknown_in(word) }, path: path.into() }
    }

    /// What is not known about the path that a word names, its unset variables aside.
    pub(super) fn unknown_in(&self, word: &Text) -> Option<Unknown> {
        let of_cwd = if word.without_unset().starts_with('/') { None } else { self.cwd().unknown };
        match of_cwd {
            _ if word.has(Unknown::Harmless) => Some(Unknown::Harmless),
            None if !word.without_unset().is_known() => Some(Unknown::Any),
            _ => of_cwd,
        }
    }

    /// The path that a word names, with `..` taken as `cd` takes it.
    pub(super) fn path(&self, word: &Text) -> PathBuf {
        tidy(&self.spelled(word))
    }

    pub(super) fn spelled(&self, word: &Text) -> PathBuf {
        self.cwd().path.join(word.without_unset().as_str())
    }

    /// The path on this machine that a word names, if any.
    pub(super) fn local(&self, word: &Text) -> Option<PathBuf> {
        match &self.place {
            _ if word.may_be_empty() => None,
            Place::Local => Some(self.spelled(word)),
            Place::Remote => None,
            Place::Container(mounts) => {
                let path = self.path(word);
                mounts
                    .iter()
                    .find_map(|(inner, outer)| Some(outer.join(path.strip_prefix(inner).ok()?)))
            }
        }
    }

    pub(super) fn entry(&self, path: &Path) -> Entry {
        match self.state.disk.made.get(path) {
            _ if !self.is_local() => Entry::Missing,
            Some(Change { made: Made::Gone, .. }) => Entry::Missing,
            Some(Change { made: Made::Folder, is_sure: true }) => Entry::Folder,
            Some(Change { made: Made::File(_), is_sure: true }) => Entry::File,
            Some(Change { is_sure: false, .. }) => real_entry(path),
            _ => real_entry(&self.origin(path)),
        }
    }

    pub(super) fn entry_at(&self, word: &Text) -> Entry {
        self.entry(&self.path(word))
    }

    /// Where what is at `path` was before the command moved it or linked to it.
    pub(super) fn origin(&self, path: &Path) -> PathBuf {
        let moved = path.ancestors().find_map(|above| match self.state.disk.get(above)? {
            Made::Moved(origin) | Made::Link(origin) => {
                Some(origin.join(path.strip_prefix(above).ok()?))
            }
            _ => None,
        });
        tidy(moved.as_deref().unwrap_or(path))
    }

    /// The text of a file, which is unknown if it cannot be read.
    pub(super) fn content(&mut self, word: &Text) -> Text {
        if let Some(text) = self.written(word) {
            return text;
        }
        let file = self.origin(&self.path(word));
        if file == Path::new("/dev/null") {
            return Text::default();
        }
        let is_large = file.metadata().is_ok_and(|metadata| metadata.len() >= TEXT_LIMIT);
        let may_read = self.is_local() && self.budget.file_bytes > 0;
        let read = || match file.extension() {
            Some(ending) if is_large && ending == "sql" => crate::stores::script_at(&file),
            _ => text_at(&file, if is_large { HEAD } else { TEXT_LIMIT }),
        };
        match may_read.then(read).flatten() {
            Some(text) => {
                self.budget.file_bytes = self.budget.file_bytes.saturating_sub(text.len());
                Text::lossy(text)
            }
            None => Text::unknown() + "\n",
        }
    }

    /// The text of a file that this command has written.
    pub(super) fn written(&self, word: &Text) -> Option<Text> {
        match self.state.disk.get(&self.path(word))? {
            Made::File(text) => Some(Text::clone(text)),
            _ => None,
        }
    }

    pub(super) fn link_to(&mut self, target: &Text, name: &Text) {
        let name = self.path(name);
        let target = tidy(&name.with_file_name(target.as_str()));
        self.disk_mut().make(&name, Made::Link(target.into()));
    }

    /// Where to look on the real disk for a path from the current folder.
    pub(super) fn on_disk(&self, word: &Text) -> PathBuf {
        let (path, origin) = (self.path(word), self.origin(&self.path(word)));
        if origin == path { self.spelled(word) } else { origin }
    }

    pub(super) fn pipe_file(&mut self, text: Text) -> Text {
        let name = format!("/dev/fd/{}", self.state.disk.made.len() + 63);
        self.disk_mut().make(name.as_ref(), Made::File(text.into()));
        name.into()
    }

    /// Runs `work`. If it writes a file, what it reads counts as copied.
    pub(super) fn copying(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<super::Outcome>,
    ) -> Result<super::Outcome> {
        let (first_read, first_write) = (self.effects.reads.len(), self.effects.writes.len());
        let mut outcome = work(self)?;
        if self.effects.writes.len() > first_write && self.effects.reads.len() > first_read {
            self.change_states(&mut outcome, |shell| shell.mark_copied(first_read));
        }
        Ok(outcome)
    }

    pub(super) fn mark_copied(&mut self, first_read: usize) {
        for index in first_read..self.effects.reads.len() {
            let path = tidy(&self.effects.reads[index]);
            self.disk_mut().copied.insert(path.into());
        }
    }

    /// Notes that `source` is about to replace `target`. After `format a > b`, `mv b a` is an edit.
    pub(super) fn note_rework(&mut self, source: &Text, target: &Text) {
        let (from, to) = (self.path(source), self.path(target));
        if self.written(source).is_some() && self.was_just_named(target) {
            self.disk_mut().copied.insert(to.as_path().into());
        }
        if self.is_local() {
            self.effects.replacements.push((from, to));
        }
    }

    /// Whether one of the last few programs, which we may know nothing about, had this argument.
    pub(super) fn was_just_named(&self, word: &str) -> bool {
        let recent = self.effects.invocations.iter().rev().skip(1).take(RECENT_PROGRAMS);
        let mut making = recent.filter(|earlier| !NAMING_ONLY.contains(&earlier.program.as_str()));
        making.any(|earlier| earlier.args.iter().any(|arg| arg == word))
    }

    pub(super) fn assume_folder(&mut self, word: &Text) {
        let path = self.path(word);
        if !self.is_local() || self.is_too_deep(&path) {
            return;
        }
        for folder in path.ancestors() {
            if self.entry(folder) != Entry::Missing {
                break;
            }
            self.disk_mut().make(folder, Made::Folder);
        }
    }
}

fn real_entry(path: &Path) -> Entry {
    match path.metadata() {
        Ok(metadata) if metadata.is_dir() => Entry::Folder,
        Ok(_) => Entry::File,
        Err(_) => Entry::Missing,
    }
}
