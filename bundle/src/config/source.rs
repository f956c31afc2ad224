//! A config file, and the last version of it that worked.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use anyhow::Result;
use hookwright_base::project::Project;
use hookwright_base::state::Folder;
use hookwright_base::{files, places};

use super::FILE_LIMIT;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    User,
    Project,
    Policy,
}

impl Origin {
    fn file(self, project: &Project) -> PathBuf {
        match self {
            Self::User => places::user_config().unwrap_or_default(),
            Self::Project => project.root.join(places::PROJECT_FILE),
            Self::Policy => places::POLICY_FILE.into(),
        }
    }

    fn document(self) -> &'static str {
        match self {
            Self::User => "last-user-config.json",
            Self::Project => "last-config.json",
            Self::Policy => "last-policy.json",
        }
    }

    /// Where the last version that worked is kept. A new worktree goes by the project's.
    fn folders(self, project: &Project) -> Result<Vec<Folder>> {
        Ok(match self {
            Self::Project => vec![project.worktree()?, project.state()?],
            Self::User | Self::Policy => vec![places::state()?],
        })
    }

    /// Notes a version that works, or that there is no such file.
    pub fn remember(self, project: &Project, text: Option<&str>) -> Result<()> {
        for folder in self.folders(project)? {
            let Some(text) = text else {
                // Other worktrees may still have the file, so the project's copy stays.
                folder.remove(self.document())?;
                break;
            };
            if folder.load::<Option<String>>(self.document())?.as_deref() != Some(text) {
                folder.save(self.document(), &text)?;
            }
        }
        Ok(())
    }
}

pub struct Source<'a> {
    pub origin: Origin,
    pub file: PathBuf,
    /// `Ok(None)` if there is no such file.
    pub text: Result<Option<String>>,
    project: &'a Project,
    earlier: OnceCell<Option<String>>,
}

impl<'a> Source<'a> {
    pub fn read(origin: Origin, project: &'a Project) -> Self {
        let file = origin.file(project);
        Self { origin, text: read_file(&file), file, project, earlier: OnceCell::new() }
    }

    pub fn exists(&self) -> bool {
        !matches!(self.text, Ok(None))
    }

    pub fn current(&self) -> Option<&str> {
        self.text.as_ref().ok()?.as_deref()
    }

    /// The last version that worked and, if it is the project's, was trusted.
    pub fn earlier(&self) -> Option<&str> {
        let load = || {
            let folders = self.origin.folders(self.project).ok()?;
            folders.iter().find_map(|folder| folder.load(self.origin.document()).ok()?)
        };
        self.earlier.get_or_init(load).as_deref()
    }
}

/// A config file's text. Its line endings change neither a multi-line string nor its trust.
pub fn read_file(file: &Path) -> Result<Option<String>> {
    files::read_page(file, FILE_LIMIT)
}
