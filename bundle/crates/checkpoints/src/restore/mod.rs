//! Undoes and redoes turns. A file is touched only if it is still as the turn left it, and only
//! once what it holds has been saved.

mod write;

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use write::Folders;
pub(crate) use write::put;

use anyhow::Result;
use hookwright_base::files;

use crate::history::{self, Author, Start, Step, Turn};
use crate::repository::{Gone, mirror};
use crate::scan::Scope;
use crate::sessions;
use crate::store::table::{self, Kept, Lookup};
use crate::version::{self, Status, Version};
use crate::worktree::{Occasion, Worktree};

/// A person is waiting, but for a restore that is complete.
const PATIENCE: Duration = Duration::from_mins(1);
const OWNER_ALL: u32 = 0o700;

/// What an undo or a redo has done. Paths start at the top of the work tree.
#[derive(Debug, Default)]
pub struct Restored {
    pub turn: Start,
    pub written: Vec<PathBuf>,
    pub removed: Vec<PathBuf>,
    /// Somebody has changed these since, so they stay as they are.
    pub left: Vec<PathBuf>,
    /// Somebody changed these during the turn, and they are again as that left them.
    pub mixed: Vec<PathBuf>,
    pub failed: Vec<(PathBuf, String)>,
    /// Repositories that are back, and those whose place another has taken, each with its mirror.
    pub repositories: Vec<PathBuf>,
    pub replaced_repositories: Vec<(PathBuf, PathBuf)>,
    /// Folders that the turn made, and that stay since they hold a repository.
    pub new_repositories: Vec<PathBuf>,
    pub moved_head: bool,
    /// Why this could not be written to the log, so that the same turn is next again.
    pub unrecorded: Option<String>,
    pub has_other_session: bool,
}

impl Worktree {
    /// `None` if no turn is left to undo.
    pub fn undo_turn(&mut self) -> Result<Option<Restored>> {
        let can_save = self.catch_up(PATIENCE).is_ok();
        let batches = self.batches()?;
        let Some(turn) = history::turns(&batches).find(|turn| turn.is_agents() && !turn.is_undone)
        else {
            return Ok(None);
        };
        let mut restored = self.report_on(&turn);
        for gone in &turn.repositories_gone {
            self.restore_repository(gone, &mut restored);
        }
        // Whatever the agent goes on to do is a turn of its own.
        for session in
            self.state.sessions.values_mut().filter(|session| session.turn == turn.start.number)
        {
            session.turn = 0;
        }
        self.take_back(&turn.steps, Author::Undo, can_save, &mut restored)?;
        Ok(Some(restored))
    }

    /// `None` if there is no undo to take back.
    pub fn redo_turn(&mut self) -> Result<Option<Restored>> {
        let can_save = self.catch_up(PATIENCE).is_ok();
        let batches = self.batches()?;
        let Some(undo) = history::undos(&batches).pop() else { return Ok(None) };
        let turn = history::turns(&batches).find(|turn| turn.start.number == undo.turn);
        let mut restored = turn.map(|turn| self.report_on(&turn)).unwrap_or_default();
        restored.turn.number = undo.turn;
        self.take_back(
            &history::steps(undo.changes.iter()),
            Author::Redo,
            can_save,
            &mut restored,
        )?;
        Ok(Some(restored))
    }

    fn report_on(&self, turn: &Turn) -> Restored {
        Restored {
            turn: turn.start.clone(),
            moved_head: turn.moved_head,
            has_other_session: self
                .state
                .has_live_session_besides(turn.start.session.as_deref().map(sessions::key_of)),
            ..Restored::default()
        }
    }

    fn restore_repository(&self, gone: &Gone, restored: &mut Restored) {
        let (path, mirror) = (
            PathBuf::from(&gone.folder),
            self.store.child(mirror::FOLDER).path().join(&gone.mirror),
        );
        if !mirror.exists() {
            restored.failed.push((path, "its history was too large to save".into()));
        } else if gone.is_hollow(&self.root) {
            let made = Folders::of(&self.root).make(&gone.folder);
            match made.and_then(|()| mirror::restore(&mirror, &self.root.join(&path))) {
                Ok(()) => restored.repositories.push(path),
                Err(error) => restored.failed.push((path, format!("{error:#}"))),
            }
        } else {
            restored.replaced_repositories.push((path, mirror));
        }
    }

    /// Unless it `can_save`, as on a full disk, only the files that are missing or as committed are written.
    fn take_back(
        &mut self,
        steps: &[Step],
        author: Author,
        can_save: bool,
        restored: &mut Restored,
    ) -> Result<()> {
        self.open_up(steps);
        let due = self.due(steps, can_save, restored);
        let mut reader = self.reader()?;
        let mut folders = Folders::of(&self.root);
        // Removals go first and from the inside out, since a file may be due where a folder is.
        for step in due.iter().rev().filter(|step| step.before.is_none()) {
            remove(&self.root, step, restored);
        }
        let wanted: Vec<(&Step, Version)> =
            due.iter().filter_map(|step| Some((*step, step.before?))).collect();
        for (place, (step, version)) in wanted.iter().enumerate() {
            let path = PathBuf::from(&step.path);
            let put = if version.is_folder() {
                folders.make(&step.path)
            } else {
                reader.fetch_ahead(wanted[place..].iter().map(|(_, version)| *version));
                folders
                    .make(table::split(&step.path).0)
                    .and_then(|()| put(&reader, version, &self.root.join(&path)))
            };
            match put {
                Err(error) => restored.failed.push((path, format!("{error:#}"))),
                Ok(()) if version.is_folder() => {}
                Ok(()) if step.is_mixed => restored.mixed.push(path),
                Ok(()) => restored.written.push(path),
            }
        }
        // Last, since a read-only folder would take no files.
        for (step, version) in wanted
            .iter()
            .rev()
            .filter(|(step, version)| version.is_folder() && folders.known.contains(&step.path))
        {
            if let Err(error) = std::fs::set_permissions(
                self.root.join(&step.path),
                Permissions::from_mode(version.permissions()),
            ) {
                restored.failed.push((step.path.clone().into(), error.to_string()));
            }
        }
        restored.removed.reverse();
        let touched: HashSet<OsString> =
            due.iter().map(|step| step.path.clone()).chain(folders.known).collect();
        let logged = self.take(
            Scope::All,
            Occasion::Restored(author, restored.turn.number, &touched),
            PATIENCE,
        );
        restored.unrecorded = logged.err().map(|error| format!("{error:#}"));
        Ok(())
    }

    /// Gives back the owner's rights to the folders that the turn has closed.
    fn open_up(&self, steps: &[Step]) {
        for step in steps {
            let path = self.root.join(&step.path);
            if let Some(after) =
                step.after.filter(|after| after.is_folder() && after.mode & OWNER_ALL != OWNER_ALL)
                && Status::of(&path).is_ok_and(|status| status.mode == after.mode)
            {
                // If this fails, so do the files in it, each with its cause.
                let _ = std::fs::set_permissions(
                    path,
                    Permissions::from_mode(after.permissions() | OWNER_ALL),
                );
            }
        }
    }

    /// The steps that can be taken back without losing anything.
    fn due<'s>(&self, steps: &'s [Step], can_save: bool, restored: &mut Restored) -> Vec<&'s Step> {
        let mut lookup = Lookup::new(&self.table);
        let mut due = Vec::new();
        for step in steps {
            let status = Status::of(&self.root.join(&step.path))
                .ok()
                .filter(|status| status.is_folder() == step.is_folder());
            if step.is_folder() {
                let present = status.map(|status| Version::folder(status.mode));
                let opened = step.after.map(|after| Version::folder(after.mode | OWNER_ALL));
                if version::same(present.as_ref(), opened.as_ref())
                    || version::same(present.as_ref(), step.after.as_ref())
                {
                    due.push(step);
                }
                continue;
            }
            // The table speaks for the file only if the disk still agrees with it.
            let entry = lookup.entry(&step.path).filter(|entry| {
                status.is_some_and(|status| status.version().identity == entry.version.identity)
            });
            let present =
                entry.map(|entry| entry.version).or(status.map(|status| status.version()));
            let is_waste = entry.is_some_and(|entry| entry.kept == Kept::LeftOut);
            if version::same(present.as_ref(), step.before.as_ref())
                || (step.is_output && step.before.is_some_and(|before| before.id.is_none()))
            {
                continue;
            }
            if !version::same(present.as_ref(), step.after.as_ref()) {
                if !step.is_output {
                    restored.left.push(step.path.clone().into());
                }
            } else if present.is_none()
                || is_waste
                || entry.is_some_and(|entry| {
                    entry.kept == Kept::InGit || (can_save && entry.is_saved())
                })
            {
                due.push(step);
            } else if !step.is_output {
                restored.failed.push((
                    step.path.clone().into(),
                    "what is there now could not be saved first".into(),
                ));
            }
        }
        due
    }
}

fn remove(root: &Path, step: &Step, restored: &mut Restored) {
    let (path, name) = (root.join(&step.path), PathBuf::from(&step.path));
    if step.is_folder() {
        // A folder that holds anything else stays.
        if std::fs::remove_dir(&path).is_err() && path.join(".git").exists() {
            restored.new_repositories.push(name);
        }
        return;
    }
    match files::if_present(std::fs::remove_file(path)) {
        Ok(_) => restored.removed.push(name),
        Err(error) => restored.failed.push((name, error.to_string())),
    }
}
