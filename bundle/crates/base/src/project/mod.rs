//! Which project a folder belongs to, and where its state is.
//!
//! Nothing is written in the project, so a folder is recognised by what can be seen of it. An
//! unchanged folder costs one link to read (`registry`). A new or changed one is described
//! (`description`) and compared with the folders seen before (`recognition`).

mod description;
mod listing;
mod recognition;
mod registry;
mod repository;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::Result;

pub use listing::{Known, join, known};
pub use repository::remote_name;

use self::registry::{Identity, Registry};
use crate::state::Folder;
use crate::{files, places, text};

#[derive(Clone, Debug)]
pub struct Project {
    /// The top of the work tree or, outside git, the folder with our config. Symlinks are resolved.
    pub root: PathBuf,
    /// The `.git` folder that all worktrees of the repository share.
    pub repository: Option<PathBuf>,
    /// Whether `git worktree add` made this work tree.
    is_linked: bool,
    /// The agent session that is already at work here.
    running_session: Option<String>,
    identity: OnceLock<Identity>,
}

impl Project {
    pub fn containing(folder: &Path) -> Self {
        let folder = files::resolve(folder);
        let home = places::home();
        // A dotfiles repository in the home folder does not make everything below it one project.
        let above = folder.ancestors().skip(1).take_while(|up| Some(*up) != home.as_deref());
        let mut candidates = std::iter::once(folder.as_path()).chain(above);
        for root in candidates.clone() {
            if let Some(found) = repository::at(root) {
                return Self { is_linked: found.is_linked, ..Self::at(root, Some(found.shared)) };
            }
        }
        let configured = candidates.find(|up| up.join(places::PROJECT_FILE).exists());
        Self::at(configured.unwrap_or(&folder), None)
    }

    fn at(root: &Path, repository: Option<PathBuf>) -> Self {
        Self {
            root: root.to_owned(),
            repository,
            is_linked: false,
            running_session: None,
            identity: OnceLock::new(),
        }
    }

    /// Names the session that is at work here. If its folder has been replaced under it, the
    /// session's records and the work tree's state follow it into the new project.
    pub fn during_session(self, id: &str) -> Self {
        let session = session_name(id);
        let project = self.lost_checkout_of(&session).unwrap_or(self);
        Self { running_session: Some(session), ..project }
    }

    /// For a session that began in a subfolder, the checkout whose `.git` has since been deleted.
    fn lost_checkout_of(&self, session: &str) -> Option<Self> {
        if self.repository.is_some() {
            return None;
        }
        let (registry, states) = (Registry::open().ok()?, all_states().ok()?);
        for root in self.root.ancestors().skip(1) {
            if let Some(identity) = registry.last_at(root)
                && sessions_in(&states.child(identity.project)).child(session).path().exists()
                && registry.had_history(&identity.worktree)
            {
                return Some(Self::at(root, None));
            }
        }
        None
    }

    /// Notes what the folder looks like now, so that it is recognised after a move or a restore.
    pub fn look_again(mut self) -> Self {
        if let Ok(registry) = Registry::open() {
            self.identity = registry.refresh(&self).into();
        }
        self
    }

    /// Makes this checkout, with its worktrees, a new project that has no state yet.
    pub fn separate(&self) -> Result<()> {
        Registry::open()?.separate(self.main_checkout().as_ref().unwrap_or(self))
    }

    fn identity(&self) -> Result<&Identity> {
        if let Some(identity) = self.identity.get() {
            return Ok(identity);
        }
        let registry = Registry::open()?;
        // The events of a session are many, so only its start and a command take a close look.
        Ok(self.identity.get_or_init(|| match self.running_session {
            Some(_) => registry.identify(self),
            None => registry.refresh(self),
        }))
    }

    /// The checkout that a linked worktree was added to.
    fn main_checkout(&self) -> Option<Self> {
        let repository = self.repository.as_deref()?;
        if !self.is_linked {
            return None;
        }
        let root = if repository.ends_with(".git") { repository.parent()? } else { repository };
        Some(Self::at(root, self.repository.clone()))
    }

    /// The state that all of the project's worktrees share.
    pub fn state(&self) -> Result<Folder> {
        Ok(all_states()?.child(&self.identity()?.project))
    }

    /// The state of this work tree alone.
    pub fn worktree(&self) -> Result<Folder> {
        Ok(all_worktrees()?.child(&self.identity()?.worktree))
    }

    pub fn sessions(&self) -> Result<Folder> {
        Ok(sessions_in(&self.state()?))
    }

    pub fn session(&self, id: &str) -> Result<Folder> {
        Ok(self.sessions()?.child(session_name(id)))
    }

    /// A path as people name it: from the root if it is inside the project.
    pub fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    /// The URL of `origin`, or of the first remote. It may hold a password.
    pub fn remote(&self) -> Option<String> {
        repository::remote(self.repository.as_ref()?)
    }
}

/// The folder that holds every project's state.
pub fn all_states() -> Result<Folder> {
    Ok(places::state()?.child("projects"))
}

/// The folder that holds every work tree's state.
pub fn all_worktrees() -> Result<Folder> {
    Ok(places::state()?.child("worktrees"))
}

/// The state of the work tree that was last seen at a path, of those that have any. That folder
/// may be gone, or another may have taken its place.
pub fn worktree_last_at(root: &Path) -> Result<Option<Folder>> {
    let all = all_worktrees()?;
    for record in Registry::open()?.records() {
        let state = all.child(&record.identity.worktree);
        if record.description.root == root && state.path().exists() {
            return Ok(Some(state));
        }
    }
    Ok(None)
}

pub fn sessions_in(project_state: &Folder) -> Folder {
    project_state.child("sessions")
}

/// A session's id as the name of a folder.
fn session_name(id: &str) -> String {
    let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if is_plain && (1..=64).contains(&id.len()) { id.to_owned() } else { text::digest(id) }
}
