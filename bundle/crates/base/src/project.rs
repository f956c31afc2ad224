//! Which project a folder belongs to, and where its state is. Found without running git.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::state::Folder;
use crate::{files, places, text};

const GIT_FILE_LIMIT: u64 = 1 << 20;

#[derive(Clone, Debug)]
pub struct Project {
    /// The top of the work tree or, outside git, the folder with our config. Symlinks are resolved.
    pub root: PathBuf,
    /// The `.git` folder that all worktrees of the repository share.
    pub repository: Option<PathBuf>,
    id: String,
}

impl Project {
    pub fn containing(folder: &Path) -> Self {
        let folder = files::resolve(folder);
        let home = places::home();
        // A dotfiles repository in the home folder does not make everything below it one project.
        let candidates = || {
            let above = folder.ancestors().skip(1).take_while(|up| Some(*up) != home.as_deref());
            std::iter::once(folder.as_path()).chain(above)
        };
        let checkout = candidates().find_map(|root| Some((root, shared_git_folder(root)?)));
        let (root, repository) = if let Some((root, repository)) = checkout {
            (root, Some(repository))
        } else {
            let configured = candidates().find(|up| up.join(places::PROJECT_FILE).exists());
            (configured.unwrap_or(&folder), None)
        };
        let id = identity(repository.as_deref().unwrap_or(root));
        Self { root: root.to_owned(), repository, id }
    }

    pub fn state(&self) -> Result<Folder> {
        Ok(all_states()?.child(&self.id))
    }

    pub fn sessions(&self) -> Result<Folder> {
        Ok(sessions_in(&self.state()?))
    }

    pub fn session(&self, id: &str) -> Result<Folder> {
        let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        let safe_as_name = (1..=64).contains(&id.len()) && id.bytes().all(plain);
        Ok(self.sessions()?.child(if safe_as_name { id.to_owned() } else { text::digest(id) }))
    }

    /// A path as people name it: from the root if it is inside the project.
    pub fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    /// The URL of `origin`, or of the first remote. It may hold a password.
    pub fn remote(&self) -> Option<String> {
        let config = git_file(&self.repository.as_ref()?.join("config"))?;
        let url = |section: &str| {
            let mut settings = section.lines().filter_map(|line| line.split_once('='));
            let (_, url) = settings.find(|(key, _)| key.trim().eq_ignore_ascii_case("url"))?;
            Some(url.trim().trim_matches('"').to_owned())
        };
        let remotes = || config.split("\n[").filter(|section| section.starts_with("remote "));
        remotes().find(|it| it.starts_with("remote \"origin\"")).or(remotes().next()).and_then(url)
    }

    /// Lets a fresh clone, or a restored backup, keep the state of the checkout it replaced:
    /// the one that had the same path and the same remote.
    pub fn inherit_state(&self) -> Result<()> {
        let (Some(repository), Some(remote)) = (&self.repository, self.remote()) else {
            return Ok(());
        };
        let place = text::digest([repository.as_os_str().as_bytes(), remote.as_bytes()].join(&0));
        let (state, place) = (self.state()?, all_states()?.path().join(format!("at-{place}")));
        let linked = match (place.read_link(), state.path().exists()) {
            (Ok(earlier), false) => std::os::unix::fs::symlink(earlier, state.path()),
            (Ok(_), true) => Ok(()),
            (Err(_), _) => {
                state.create()?;
                std::os::unix::fs::symlink(&self.id, place)
            }
        };
        match linked {
            Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error.into()),
            _ => Ok(()),
        }
    }
}

/// The folder that holds every project's state.
pub fn all_states() -> Result<Folder> {
    Ok(places::state()?.child("projects"))
}

pub fn sessions_in(project_state: &Folder) -> Folder {
    project_state.child("sessions")
}

fn shared_git_folder(root: &Path) -> Option<PathBuf> {
    let dot_git = root.join(".git");
    if dot_git.metadata().ok()?.is_dir() {
        return Some(dot_git);
    }
    let own = root.join(git_file(&dot_git)?.strip_prefix("gitdir:")?.trim());
    let shared = git_file(&own.join("commondir")).map(|shared| own.join(shared.trim()));
    Some(files::resolve(&shared.unwrap_or(own)))
}

fn git_file(path: &Path) -> Option<String> {
    files::read_text(path, GIT_FILE_LIMIT).ok()?
}

/// A folder's inode and birth time survive commits, remotes and renames, and differ between two
/// repositories mounted at one path. Without a birth time, the path guards against a reused inode.
fn identity(folder: &Path) -> String {
    let inode = folder.metadata().map_or(0, |metadata| metadata.ino());
    match birth_time(folder) {
        Some(born) => text::digest(format!("{inode} {born}")),
        None => text::digest([&inode.to_le_bytes(), folder.as_os_str().as_bytes()].concat()),
    }
}

// The standard library reports no birth time on musl.
#[cfg(target_os = "linux")]
fn birth_time(path: &Path) -> Option<i128> {
    use rustix::fs::{AtFlags, CWD, StatxFlags, statx};
    let status = statx(CWD, path, AtFlags::empty(), StatxFlags::BTIME).ok()?;
    let born = i128::from(status.stx_btime.tv_sec) * 1_000_000_000;
    let known = status.stx_mask & StatxFlags::BTIME.bits() != 0 && born != 0;
    known.then_some(born + i128::from(status.stx_btime.tv_nsec))
}

#[cfg(not(target_os = "linux"))]
fn birth_time(path: &Path) -> Option<i128> {
    let born = path.metadata().ok()?.created().ok()?;
    Some(jiff::Timestamp::try_from(born).ok()?.as_nanosecond())
}
