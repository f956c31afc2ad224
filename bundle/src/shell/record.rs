//! Records what happens to files, and keeps track of how the command has changed the disk so far.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use anyhow::Result;

use super::{HARMLESS, Place, Shell, UNSEEN, among, glob, is_known, is_mark, published};
use crate::effects::{
    Destruction, Harm, Hazard, Selection, Spared, States, TEXT_LIMIT, UNKNOWN, Write, WriteMode,
    names,
};
use crate::files;
use crate::journal::touched;

const RECENT_PROGRAMS: usize = 8;

#[derive(Default)]
pub struct Disk {
    made: BTreeMap<PathBuf, Made>,
    /// Files whose content has gone into another file or a variable. To overwrite one is to edit it.
    copied: BTreeSet<PathBuf>,
    /// What has been moved away, stashed or committed.
    pub spared: Vec<Spared>,
}

enum Made {
    Folder,
    /// With its text.
    File(String),
    /// What was at the given path is now here.
    Moved(PathBuf),
    Gone,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Entry {
    File,
    Folder,
    Missing,
}

impl Shell<'_> {
    /// The path that a word names, with `..` taken as `cd` takes it.
    pub(super) fn path(&self, word: &str) -> PathBuf {
        tidy(&self.spelled(word))
    }

    fn spelled(&self, word: &str) -> PathBuf {
        self.scope.cwd.join(word.replace(UNSEEN, ""))
    }

    /// The path on this machine that a word names, if any.
    fn local(&self, word: &str) -> Option<PathBuf> {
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
            Some(Made::Moved(_)) | None => on_disk(&self.origin(path)),
        }
    }

    /// Where what is at `path` was before the command moved it.
    fn origin(&self, path: &Path) -> PathBuf {
        let moved = path.ancestors().find_map(|above| match self.disk.made.get(above)? {
            Made::Moved(origin) => Some(origin.join(path.strip_prefix(above).ok()?)),
            _ => None,
        });
        tidy(moved.as_deref().unwrap_or(path))
    }

    pub(super) fn content(&self, word: &str) -> String {
        let path = self.path(word);
        let text = match self.disk.made.get(&path) {
            Some(Made::File(text)) => Some(text.clone()),
            _ if path == Path::new("/dev/null") => Some(String::new()),
            _ if self.is_local() => {
                files::read_text(&self.origin(&path), TEXT_LIMIT).ok().flatten()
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
        let earlier = || {
            touched::is_own_script(self.session.as_ref()?, &self.path(word))
                .then(|| self.content(word))
        };
        self.written(word).or_else(earlier)
    }

    pub(super) fn pipe_file(&mut self, text: String) -> String {
        let name = format!("/dev/fd/{}", self.disk.made.len() + 63);
        self.disk.made.insert(name.clone().into(), Made::File(text));
        name
    }

    pub(super) fn read(&mut self, word: &str) {
        if let Some(path) = self.local(word).filter(|_| word != "-") {
            self.effects.reads.push(shown(&path));
        }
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
        if self.written(source).is_some() && self.was_just_named(|arg| arg == target) {
            self.disk.copied.insert(self.path(target));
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
        for folder in self
            .path(word)
            .ancestors()
            .filter(|_| matches!(self.place, Place::Local))
            .collect::<Vec<_>>()
        {
            self.effects.products.push(shown(folder));
            if self.entry(folder) != Entry::Missing {
                break;
            }
            self.disk.made.insert(folder.to_owned(), Made::Folder);
        }
    }

    pub(super) fn write(&mut self, word: &str, mode: WriteMode, content: Option<&str>) {
        if names::is_disk(&self.path(word)) {
            self.hazard(Hazard::Disk(self.path(word)));
        }
        let is_remote = matches!(self.place, Place::Remote) && mode == WriteMode::Overwrite;
        if is_remote && !names::is_expendable_unseen(&self.path(word), false) {
            self.hazard(Hazard::Remote(format!("overwrite {}", published(word))));
        }
        if let Some(listed) = self.listed(word).filter(|_| mode == WriteMode::Overwrite) {
            return listed
                .to_vec()
                .into_iter()
                .for_each(|it| self.destroy(it.shallow(), Harm::Overwrite));
        }
        let Some(path) = self.local(word).filter(|path| !names::is_stream(path)) else { return };
        let key = tidy(&path);
        let mode = match mode {
            WriteMode::Overwrite if self.disk.copied.contains(&key) => WriteMode::Edit,
            _ => mode,
        };
        if mode == WriteMode::Overwrite && is_known(&path.to_string_lossy()) {
            self.destroy(Selection::of(path.clone()).shallow(), Harm::Overwrite);
        }
        match (mode, content, self.disk.made.get_mut(&key)) {
            (WriteMode::Append, Some(more), Some(Made::File(text))) => text.push_str(more),
            (WriteMode::Create, ..) | (WriteMode::Edit, None, _) | (_, _, Some(Made::Moved(_))) => {
            }
            _ => drop(
                self.disk.made.insert(key, Made::File(content.map_or(UNKNOWN.into(), Into::into))),
            ),
        }
        let content = content.filter(|text| !text.trim().chars().all(is_mark) || text.is_empty());
        self.effects.writes.push(Write {
            path: shown(&path),
            mode,
            content: content.map(published),
        });
    }

    pub(super) fn rename(&mut self, from: &str, to: &str) {
        let (Some(source), Some(destination)) = (self.local(from), self.local(to)) else { return };
        self.write(to, WriteMode::Overwrite, None);
        self.effects.deletes.push(shown(&source));
        self.effects.moves.push((shown(&source), shown(&destination)));
        let (source, destination) = (tidy(&source), tidy(&destination));
        let origin = self.origin(&source);
        let moved = match self.disk.made.insert(source, Made::Gone) {
            Some(made @ Made::File(_)) if !origin.exists() => made,
            _ => Made::Moved(origin.clone()),
        };
        self.disk.made.insert(destination.clone(), moved);
        self.disk.spared.retain(|spared| spared.root != destination);
        if origin != destination {
            self.disk.spared.push(Spared { root: origin, states: States::ALL });
        }
    }

    /// Records `rm`, or `rm -r` if `deep`.
    pub(super) fn remove(&mut self, word: &str, deep: bool) -> Result<()> {
        for selection in self.select(word, deep)? {
            if selection.filters.is_empty() && selection.states == States::ALL {
                self.effects.deletes.push(selection.root.clone());
                self.destroy(selection.clone(), Harm::Delete);
                self.disk.made.insert(tidy(&selection.root), Made::Gone);
            } else {
                self.destroy(selection, Harm::Delete);
            }
        }
        Ok(())
    }

    /// The local files that a word about to be destroyed may name. What cannot be seen is a hazard.
    pub(super) fn select(&mut self, word: &str, deep: bool) -> Result<Vec<Selection>> {
        let with_depth = |selection: Selection| Selection { deep, ..selection };
        if let Some(listed) = self.listed(word) {
            return Ok(listed.iter().cloned().map(with_depth).collect());
        }
        let spelled = self.spelled(word).to_string_lossy().into_owned();
        if spelled.contains(HARMLESS) || word.chars().all(|character| character == UNSEEN) {
            return Ok(Vec::new());
        }
        if matches!(self.place, Place::Remote) {
            let path = self.path(word);
            if !names::is_expendable_unseen(&path, deep || word.contains('*')) {
                self.hazard(Hazard::Remote(format!("delete {}", published(word))));
            }
            return Ok(Vec::new());
        }
        let Some(path) = self.local(word) else { return Ok(Vec::new()) };
        if is_known(&spelled) && (self.is_local() || !word.contains('*')) {
            return Ok(vec![with_depth(Selection::of(path))]);
        }
        if word.starts_with(is_mark) && word.chars().all(|c| is_mark(c) || "/*".contains(c)) {
            self.hazard(Hazard::UnknownTarget);
            return Ok(Vec::new());
        }
        Ok(self.candidates(&path, word)?.into_iter().map(Selection::of).map(with_depth).collect())
    }

    /// What a path with unknown parts may be: each part may be empty, or any part of a name.
    fn candidates(&mut self, path: &Path, word: &str) -> Result<Vec<PathBuf>> {
        let pattern = glob::escaped(&path.to_string_lossy()).replace("\\*", "*");
        let place = std::mem::replace(&mut self.place, Place::Local);
        let found = self.glob(&pattern);
        self.place = place;
        let mut paths = Vec::new();
        for name in found?.into_iter().map(PathBuf::from) {
            // Names that are not UTF-8 have no spelling of their own.
            let folder = name.parent().filter(|_| !is_known(&name.to_string_lossy()));
            let siblings = folder.and_then(|it| it.read_dir().ok()).into_iter().flatten().flatten();
            paths.extend(
                siblings
                    .map(|it| it.path())
                    .filter(|it| it.to_string_lossy() == name.to_string_lossy()),
            );
            paths.push(name);
        }
        if word.starts_with(is_mark) {
            paths.extend(self.local(&word.replace(is_mark, "")));
        }
        Ok(paths)
    }

    pub(super) fn destroy(&mut self, selection: Selection, harm: Harm) {
        let root = tidy(&selection.root);
        let below =
            self.disk.made.range(root.clone()..).take_while(|(path, _)| path.starts_with(&root));
        let moved_in =
            below.filter_map(
                |(_, made)| if let Made::Moved(origin) = made { Some(origin) } else { None },
            );
        let origin = Some(self.origin(&root)).filter(|origin| *origin != root);
        let origins: BTreeSet<PathBuf> = moved_in.cloned().chain(origin).collect();
        let by = self.running;
        for origin in
            origins.into_iter().filter(|_| selection.filters.is_empty() && harm != Harm::Discard)
        {
            let selection = Selection { root: origin, ..selection.clone() };
            self.effects.destructions.push(Destruction { selection, harm, spared: Vec::new(), by });
        }
        let overlaps =
            |spared: &&Spared| spared.root.starts_with(&root) || root.starts_with(&spared.root);
        let spared = self.disk.spared.iter().filter(overlaps).cloned().collect();
        self.effects.destructions.push(Destruction { selection, harm, spared, by });
    }

    pub(super) fn hazard(&mut self, hazard: Hazard) {
        self.effects.hazards.push((hazard, self.running));
    }
}

/// Without `.` and `..`.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir { drop(tidy.pop()) } else { tidy.push(part) }
    }
    tidy
}

pub(super) fn shown(path: &Path) -> PathBuf {
    path.to_str().map_or_else(|| path.to_owned(), |text| published(text).into())
}
