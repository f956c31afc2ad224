//! Records what happens to files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use hookwright_base::git::States;

use super::disk::{Made, shown};
use super::{
    HARMLESS, ONE_NAME, Place, Shell, UNSEEN, WRITE_LIMIT, glob, is_known, is_mark, published,
};
use crate::{
    Destruction, Filter, Harm, Hazard, Selection, Spared, UNKNOWN, Write, WriteMode, names,
};
use hookwright_base::files::tidy;

const MANY_PATHS: usize = 250;

impl Shell<'_> {
    pub(super) fn read(&mut self, word: &str) {
        if let Some(path) = self.local(word).filter(|_| word != "-") {
            self.effects.reads.push(shown(&path));
        }
    }

    pub(super) fn write(&mut self, word: &str, mode: WriteMode, content: Option<&str>) {
        if self.effects.writes.len() > WRITE_LIMIT {
            return;
        }
        if names::is_disk(&self.path(word)) {
            self.hazard(Hazard::Disk(self.path(word)));
        }
        let is_remote = matches!(self.place, Place::Remote) && mode == WriteMode::Overwrite;
        if is_remote && !names::is_expendable_unseen(&self.path(word), false) {
            self.hazard(Hazard::Remote(format!("overwrite {}", published(word))));
        }
        let is_rework =
            mode == WriteMode::Overwrite && self.disk.copied.contains(&shown(&self.path(word)));
        let mode = if is_rework { WriteMode::Edit } else { mode };
        if let Some(listed) = self.listed(word).filter(|_| mode == WriteMode::Overwrite) {
            let files: Vec<Selection> = listed.iter().cloned().map(Selection::shallow).collect();
            return files.into_iter().for_each(|it| self.destroy(it, Harm::Overwrite));
        }
        let Some(path) = self.local(word).filter(|path| !names::is_stream(path)) else { return };
        let key = tidy(&path);
        if mode == WriteMode::Overwrite && is_known(&path.to_string_lossy()) {
            self.destroy(Selection::of(path.clone()).shallow(), Harm::Overwrite);
        }
        match (mode, content, self.disk.made.get_mut(&key)) {
            (WriteMode::Append, Some(more), Some(Made::File(text))) => text.push_str(more),
            (WriteMode::Create, ..)
            | (WriteMode::Edit, None, _)
            | (_, _, Some(Made::Moved(_) | Made::Link(_))) => {}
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
        for stale in self.disk.spared_at(&destination).cloned().collect::<Vec<_>>() {
            self.disk.spared.remove(&stale);
        }
        if origin != destination {
            self.disk.spared.insert(Spared { root: origin, states: States::all() });
        }
    }

    /// Many paths are judged together, from the folder that holds them all.
    pub(super) fn remove_all(&mut self, words: &[&str], deep: bool) -> Result<()> {
        let are_many =
            words.len() > MANY_PATHS && self.is_local() && words.iter().all(|word| is_known(word));
        let paths: Vec<PathBuf> =
            words.iter().filter(|_| are_many).map(|word| self.path(word)).collect();
        let mut above_first = paths.first().into_iter().flat_map(|first| first.ancestors().skip(1));
        let common = above_first.find(|folder| paths.iter().all(|path| path.starts_with(folder)));
        let Some(root) = common.filter(|root| !names::is_system_root(root)) else {
            return words.iter().try_for_each(|word| self.remove(word, deep));
        };
        let below = paths.iter().filter_map(|path| Some(path.strip_prefix(root).ok()?.into()));
        let selection = Selection::of(root.join("")).filtered(Filter::Among(below.collect()));
        self.destroy(Selection { deep, ..selection }, Harm::Delete);
        self.effects.deletes.extend(paths);
        Ok(())
    }

    /// Records `rm`, or `rm -r` if `deep`.
    pub(super) fn remove(&mut self, word: &str, deep: bool) -> Result<()> {
        for selection in self.select(word, deep)? {
            if selection.filters.is_empty() && selection.states == States::all() {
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
        let all_within = word.strip_suffix("/*").filter(|_| deep);
        if let Some(listed) = self.listed(all_within.unwrap_or(word)) {
            return Ok(listed.iter().cloned().map(with_depth).collect());
        }
        let spelled = self.spelled(word).to_string_lossy().into_owned();
        let is_one_file = !deep && word.parse() == Ok(ONE_NAME);
        if is_one_file
            || spelled.contains(HARMLESS)
            || word.chars().all(|character| character == UNSEEN)
        {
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
        if self.is_too_deep(&root) {
            return;
        }
        // The whole system is too much to search, and too much to save.
        let is_system = names::is_system_root(&root)
            && (root.parent().is_none() || !self.scope.cwd.starts_with(&root));
        if is_system && harm == Harm::Delete && !selection.filters.is_empty() {
            if !selection.wants_only_waste() {
                self.hazard(Hazard::UnknownTarget);
            }
            return;
        }
        let below =
            self.disk.made.range(root.clone()..).take_while(|(path, _)| path.starts_with(&root));
        let moved_in =
            below.filter_map(
                |(_, made)| if let Made::Moved(origin) = made { Some(origin) } else { None },
            );
        let removes_link = matches!(self.disk.made.get(&root), Some(Made::Link(_)))
            && !selection.follows_link(harm);
        let origin = Some(self.origin(&root)).filter(|origin| *origin != root && !removes_link);
        let origins: BTreeSet<PathBuf> = moved_in.cloned().chain(origin).collect();
        let by = self.running;
        for origin in
            origins.into_iter().filter(|_| selection.filters.is_empty() && harm != Harm::Discard)
        {
            let selection = Selection { root: origin, ..selection.clone() };
            self.effects.destructions.push(Destruction { by, ..Destruction::of(selection, harm) });
        }
        let above = root.ancestors().skip(1).flat_map(|folder| self.disk.spared_at(folder));
        let spared = above.chain(self.disk.spared_within(&root)).cloned().collect();
        let backups = if harm == Harm::Discard { self.backups(&root) } else { Vec::new() };
        self.effects.destructions.push(Destruction { selection, harm, spared, backups, by });
    }

    pub(super) fn hazard(&mut self, hazard: Hazard) {
        self.effects.hazards.push((hazard, self.running));
    }
}
