//! Records what happens to files.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;
use hookwright_base::files::tidy;
use hookwright_base::git::States;

use super::budget::WRITE_LIMIT;
use super::disk::Made;
use super::text::{Text, Unknown};
use super::{Place, Shell};
use crate::{
    Destruction, Filter, Harm, Hazard, Selection, Spared, Write, WriteMode, names, wildcards,
};

const MANY_PATHS: usize = 250;

/// Whether a folder takes its content with it.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    File,
    Tree,
}

impl Reach {
    pub fn of(is_recursive: bool) -> Self {
        if is_recursive { Self::Tree } else { Self::File }
    }

    fn apply(self, selection: Selection) -> Selection {
        Selection { deep: self == Self::Tree, ..selection }
    }
}

impl Shell<'_> {
    /// What a project's script reads and writes is its own business. Only what it destroys is recorded.
    pub(super) fn read(&mut self, word: &Text) {
        match self.local(word) {
            Some(path) if self.in_project_script() => {
                self.disk_mut().copied.insert(tidy(&path).into());
            }
            Some(path) if word != "-" => self.effects.reads.push(path),
            _ => {}
        }
    }

    pub(super) fn note_deleted(&mut self, path: PathBuf) {
        if !self.in_project_script() {
            self.effects.deletes.push(path);
        }
    }

    pub(super) fn write(&mut self, word: &Text, mode: WriteMode, content: Option<&Text>) {
        if self.effects.writes.len() > WRITE_LIMIT {
            return;
        }
        let named = self.path(word);
        if names::is_disk(&named) {
            self.hazard(Hazard::Disk(named.clone()));
        }
        let is_rework =
            mode == WriteMode::Overwrite && self.state.disk.copied.contains(named.as_path());
        let mode = if is_rework { WriteMode::Edit } else { mode };
        if mode == WriteMode::Overwrite {
            self.overwrite(word);
        }
        if mode == WriteMode::Overwrite && self.listed(word).is_some() {
            return;
        }
        let Some(path) = self.local(word).filter(|path| !names::is_stream(path)) else { return };
        self.model_write(&tidy(&path), mode, content);
        if !self.in_project_script() {
            let content =
                content.filter(|text| text.is_known() || !text.without_unknown().trim().is_empty());
            self.effects.writes.push(Write { path, mode, content: content.map(Text::to_string) });
        }
    }

    /// Records the loss of what a file holds now.
    pub(super) fn overwrite(&mut self, word: &Text) {
        let named = self.path(word);
        // A project's script writes its outputs anew each time, but nothing makes a key or a database again.
        let is_dear =
            names::is_precious(word.file_name().as_str().as_ref()) || names::is_profile(&named);
        if self.in_project_script() && !is_dear {
            return;
        }
        if matches!(self.place, Place::Remote) && !names::is_expendable_unseen(&named, false) {
            self.hazard(Hazard::Remote(format!("overwrite {word}")));
        } else if let Some(listed) = self.listed(word).map(<[_]>::to_vec) {
            for files in listed {
                self.destroy(files.shallow(), Harm::Overwrite);
            }
        } else if let Some(path) = self.local(word)
            && !names::is_stream(&path)
            && self.unknown_in(word).is_none()
        {
            self.destroy(Selection::of(path).shallow(), Harm::Overwrite);
        }
    }

    fn model_write(&mut self, path: &Path, mode: WriteMode, content: Option<&Text>) {
        let text = match (mode, content, self.state.disk.get(path)) {
            (WriteMode::Create, ..)
            | (WriteMode::Edit, None, _)
            | (_, _, Some(Made::Moved(_) | Made::Link(_))) => return,
            (WriteMode::Append, Some(more), Some(Made::File(text))) => Text::clone(text) + more,
            _ => content.cloned().unwrap_or_else(Text::unknown),
        };
        self.disk_mut().make(path, Made::File(Rc::new(text)));
    }

    pub(super) fn rename(&mut self, from: &Text, to: &Text) {
        let (Some(source), Some(destination)) = (self.local(from), self.local(to)) else { return };
        self.write(to, WriteMode::Overwrite, None);
        if !self.in_project_script() {
            self.effects.deletes.push(source.clone());
            self.effects.moves.push((source.clone(), destination.clone()));
        }
        let (source, destination) = (tidy(&source), tidy(&destination));
        let origin = self.origin(&source);
        let disk = self.disk_mut();
        let moved = match disk.make(&source, Made::Gone) {
            Some(made @ Made::File(_)) if !origin.exists() => made,
            _ => Made::Moved(origin.as_path().into()),
        };
        disk.make(&destination, moved);
        for stale in disk.spared_at(&destination).cloned().collect::<Vec<_>>() {
            disk.spared.remove(&stale);
        }
        if origin != destination {
            disk.spared.insert(Spared { root: origin, states: States::all() });
        }
    }

    /// Many paths are judged together, from the folder that holds them all.
    pub(super) fn remove_all(&mut self, words: &[&Text], reach: Reach) -> Result<()> {
        if words.len() > MANY_PATHS && self.is_local() && words.iter().all(|word| word.is_known()) {
            let paths: Vec<PathBuf> = words.iter().map(|word| self.path(word)).collect();
            let common = paths[0]
                .ancestors()
                .skip(1)
                .find(|folder| paths.iter().all(|path| path.starts_with(folder)));
            if let Some(root) = common.filter(|root| !names::is_system_root(root)) {
                let below =
                    paths.iter().filter_map(|path| Some(path.strip_prefix(root).ok()?.into()));
                let selection =
                    Selection::of(root.join("")).filtered(Filter::Among(below.collect()));
                self.destroy(reach.apply(selection), Harm::Delete);
                for path in paths {
                    self.note_deleted(path);
                }
                return Ok(());
            }
        }
        words.iter().try_for_each(|word| self.remove(word, reach))
    }

    pub(super) fn remove(&mut self, word: &Text, reach: Reach) -> Result<()> {
        for selection in self.select(word, reach)? {
            let is_plain = selection.filters.is_empty() && selection.states == States::all();
            let root = selection.root.clone();
            self.destroy(selection, Harm::Delete);
            if is_plain {
                self.disk_mut().make(&tidy(&root), Made::Gone);
                self.note_deleted(root);
            }
        }
        Ok(())
    }

    /// The local files that a word about to be destroyed may name. What cannot be seen is a hazard.
    pub(super) fn select(&mut self, word: &Text, reach: Reach) -> Result<Vec<Selection>> {
        let folder = match word.strip_suffix("/*") {
            Some(folder) if reach == Reach::Tree => word.part(folder),
            _ => word.clone(),
        };
        if let Some(listed) = self.listed(&folder) {
            return Ok(listed.iter().cloned().map(|files| reach.apply(files)).collect());
        }
        let unknown = self.unknown_in(word);
        let is_one_file = reach == Reach::File && word.only() == Some(Unknown::OneName);
        let is_unresolved = (self.in_code_file || self.in_project_script())
            && (unknown.is_some() || !word.is_known());
        if is_one_file || is_unresolved || unknown == Some(Unknown::Harmless) || word.may_be_empty()
        {
            return Ok(Vec::new());
        }
        if matches!(self.place, Place::Remote) {
            if !names::is_expendable_unseen(
                &self.path(word),
                reach == Reach::Tree || word.contains('*'),
            ) {
                self.hazard(Hazard::Remote(format!("delete {word}")));
            }
            return Ok(Vec::new());
        }
        let Some(path) = self.local(word) else { return Ok(Vec::new()) };
        if unknown.is_none() && (self.is_local() || !word.contains('*')) {
            return Ok(vec![reach.apply(Selection::of(path))]);
        }
        if word.starts_unknown() && word.without_unknown().chars().all(|c| "/*".contains(c)) {
            self.hazard(Hazard::UnknownTarget);
            return Ok(Vec::new());
        }
        Ok(self
            .candidates(&path, word)?
            .into_iter()
            .map(|path| reach.apply(Selection::of(path)))
            .collect())
    }

    /// What a path with unknown parts may be: each part may be empty, or any part of a name.
    fn candidates(&mut self, path: &Path, word: &Text) -> Result<Vec<PathBuf>> {
        let pattern =
            Text::from(path).with_known(|known| wildcards::escaped(known).replace("\\*", "*"));
        let place = std::mem::replace(&mut self.place, Place::Local);
        let found = self.glob(&pattern);
        self.place = place;
        let mut paths = Vec::new();
        for name in found?.into_iter().filter(|name| !name.lists_files()) {
            let path = PathBuf::from(name.as_str());
            // Names that are not UTF-8 have no spelling of their own.
            if !name.is_known()
                && let Some(Ok(siblings)) = path.parent().map(Path::read_dir)
            {
                let siblings = siblings.flatten().map(|entry| entry.path());
                paths.extend(siblings.filter(|sibling| sibling.to_string_lossy() == name.as_str()));
            }
            paths.push(path);
        }
        if word.starts_unknown() {
            paths.extend(self.local(&word.without_unknown()));
        }
        Ok(paths)
    }

    pub(super) fn destroy(&mut self, selection: Selection, harm: Harm) {
        let root = tidy(&selection.root);
        if self.is_too_deep(&root) {
            return;
        }
        // The whole system is too much to search, and too much to save.
        let is_system = names::is_system_root(&root)
            && (root.parent().is_none() || !self.cwd().path.starts_with(&root));
        if is_system && harm == Harm::Delete && !selection.filters.is_empty() {
            if !selection.wants_only_waste() {
                self.hazard(Hazard::UnknownTarget);
            }
            return;
        }
        let by = self.cause;
        if selection.filters.is_empty() && harm != Harm::Discard {
            for origin in self.moved_within(&root, &selection, harm) {
                let selection = Selection { root: origin, ..selection.clone() };
                self.effects
                    .destructions
                    .push(Destruction { by, ..Destruction::of(selection, harm) });
            }
        }
        let disk = &self.state.disk;
        let above = root.ancestors().skip(1).flat_map(|folder| disk.spared_at(folder));
        let spared = above.chain(disk.spared_within(&root)).cloned().collect();
        let backups = if harm == Harm::Discard { self.backups(&root) } else { Vec::new() };
        self.effects.destructions.push(Destruction {
            selection,
            harm,
            spared,
            backups,
            by,
            is_guess: false,
        });
    }

    /// Where the things that the command has moved or linked to `root`, or below it, came from.
    fn moved_within(&self, root: &Path, selection: &Selection, harm: Harm) -> BTreeSet<PathBuf> {
        let made = &self.state.disk.made;
        let from_root = made.range::<Path, _>((Bound::Included(root), Bound::Unbounded));
        let mut origins = BTreeSet::new();
        for (_, change) in from_root.take_while(|(path, _)| path.starts_with(root)) {
            if let Made::Moved(origin) = &change.made {
                origins.insert(origin.to_path_buf());
            }
        }
        let removes_link = matches!(self.state.disk.get(root), Some(Made::Link(_)))
            && !selection.follows_link(harm);
        let origin = self.origin(root);
        if origin != root && !removes_link {
            origins.insert(origin);
        }
        origins
    }

    pub(super) fn hazard(&mut self, hazard: Hazard) {
        self.effects.hazards.push((hazard, self.cause));
    }
}
