//! The copy of this program that the hooks call, in a place that no build tool or store cleans.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hookwright_agents::settings::{NAME, Scope};
use hookwright_base::{files, places};

/// XDG_DATA_HOME does not move it: the entries must be the same on every machine.
pub const USER_FOLDER: &str = ".local/share/hookwright";

/// Where one person's, or the machine's, copy lives.
pub struct Home {
    pub folder: PathBuf,
    /// In a folder that is usually on PATH.
    pub link: PathBuf,
}

impl Home {
    pub fn of(scope: Scope) -> Result<Self> {
        if scope == Scope::Managed { Ok(Self::managed()) } else { Self::user() }
    }

    pub fn user() -> Result<Self> {
        let home = places::home().context("HOME is not set")?;
        Ok(Self { folder: home.join(USER_FOLDER), link: home.join(".local/bin").join(NAME) })
    }

    pub fn managed() -> Self {
        Self {
            folder: "/usr/local/lib/hookwright".into(),
            link: "/usr/local/bin/hookwright".into(),
        }
    }

    pub fn binary(&self) -> PathBuf {
        self.folder.join("bin").join(NAME)
    }

    pub fn is_linked(&self) -> bool {
        self.link.is_symlink() && files::resolve(&self.link) == files::resolve(&self.binary())
    }

    /// The installed copy as a word that works when pasted into a shell.
    pub fn command(&self) -> String {
        let on_path = which::which(NAME).map(|found| files::resolve(&found));
        if on_path.is_ok_and(|found| found == files::resolve(&self.binary())) {
            return NAME.to_owned();
        }
        let path = if self.is_linked() { self.link.clone() } else { self.binary() };
        super::entry::quoted(&path.to_string_lossy())
    }
}

/// Whether the executable at `path` is the one now running, byte for byte.
pub fn is_self(path: &Path) -> Result<bool> {
    let own = std::env::current_exe()?;
    let Ok(found) = which::which(path) else {
        return Ok(false);
    };
    let size = |file| fs_err::metadata(file).map(|metadata| metadata.len());
    Ok(size(&found)? == size(&own)? && fs_err::read(&found)? == fs_err::read(&own)?)
}

/// Replaces by rename, so a hook that starts meanwhile finds the old program or the new one.
pub fn copy_self(to: &Path) -> Result<()> {
    let copy = || -> Result<()> {
        if !to.is_symlink() && is_self(to)? {
            return Ok(());
        }
        files::with_draft(to, 0o755, &fs_err::read(std::env::current_exe()?)?, |draft| {
            draft.as_file().set_permissions(Permissions::from_mode(0o755))?;
            // A shell would run a file that a crash left empty as a script that allows everything.
            draft.as_file().sync_data()?;
            files::put(draft, to)
        })
    };
    copy().with_context(|| format!("cannot copy this program to {}", to.display()))
}
