//! The repositories in a work tree: its own, its submodules and any that are nested in it.

mod git;
pub mod mercurial;
pub mod mirror;

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use hookwright_base::files;
use serde::{Deserialize, Serialize};

use crate::authorship::Owner;
use crate::store::table;
use crate::version::{self, Id, Status, Time};
pub use git::{Tree, blobs, committed_since, differing, head, ignored, staged, tree, write_blob};

/// The folders in which version control keeps its history. A scan sees only git's hooks in them.
const OWN_FOLDERS: [&str; 8] = [".git", ".hg", ".svn", ".sl", ".jj", ".bzr", ".pijul", "_darcs"];
/// One of these changes whenever a repository's history does, and none at a mere `git status`.
const GIT_WATCHED: [&str; 6] =
    ["packed-refs", "refs/heads", "reftable", "config", "objects", "objects/pack"];
const OTHER_WATCHED: [&str; 4] = ["", "dirstate", "store/00changelog.i", "wc.db"];
/// One of these changes when Mercurial puts work away, in a commit or on a shelf.
const OTHER_KEEPING: [&str; 2] = ["store/00changelog.i", "shelved"];
const POINTER_LIMIT: u64 = 1 << 16;

pub fn is_own_folder(name: &OsStr) -> bool {
    OWN_FOLDERS.iter().any(|own| name == *own)
}

/// Whether it is in `.git`, and git's own. Hooks are the person's, and are saved like any file.
pub fn is_gits(path: &OsStr) -> bool {
    let (folder, name) = table::split(path);
    let folder = Path::new(folder);
    (folder.ends_with(".git") && name != "hooks")
        || (folder.ends_with(".git/hooks") && name.as_encoded_bytes().ends_with(b".sample"))
}

/// Whether it is a folder that git makes, and that is entered only for its hooks.
pub fn leads_to_hooks(path: &OsStr) -> bool {
    Path::new(path).ends_with(".git") || Path::new(path).ends_with(".git/hooks")
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Repository {
    /// Such as `.git`.
    pub name: OsString,
    /// Where the history is: from the top of the work tree if it is inside, and else absolute.
    pub folder: OsString,
    pub stamp: u64,
    stash: u64,
    /// The name of its mirror, which follows the folder through a rename. `None` while it is broken.
    pub mirror: Option<String>,
    pub mirrored: Mirrored,
    pub head: Option<Id>,
    /// How many files HEAD holds.
    pub files: u64,
    /// The folders in HEAD that are named like caches or build output.
    pub doubtful_folders: BTreeSet<OsString>,
    pub owner: Owner,
    /// The stamp of git's index, and some of the versions in it that HEAD lacks.
    pub index: u64,
    pub staged: Vec<Staged>,
}

/// A version of a file in git's index.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Staged {
    pub path: OsString,
    pub id: Id,
    pub mode: u32,
    /// What HEAD held at this path when it was staged.
    pub committed: Option<Id>,
    pub owner: Owner,
}

/// How far the mirror is. A time is when the last complete pass began.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Mirrored {
    #[default]
    Never,
    Behind(Time),
    Current(Time),
    TooLarge,
}

impl Mirrored {
    pub fn fall_behind(&mut self) {
        if let Self::Current(time) = *self {
            *self = Self::Behind(time);
        }
    }
}

/// A repository as the disk shows it, found without running git.
pub struct Place {
    folder: PathBuf,
    pub stamp: u64,
    stash: u64,
    /// 0 unless it is git's.
    pub index: u64,
    mirror: Option<String>,
}

/// What a scan has seen happen to the repository at `top`.
#[derive(Debug)]
pub struct Event {
    pub top: OsString,
    pub kind: EventKind,
}

#[derive(Debug)]
pub enum EventKind {
    Appeared,
    Changed { head_before: Option<Id>, moved_head: bool, used_stash: bool },
    Lost(Gone, Owner),
}

/// A repository that was deleted or replaced, and the mirror that may hold it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Gone {
    pub folder: OsString,
    pub mirror: String,
}

impl Repository {
    pub fn new(name: &OsStr) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    pub fn is_git(&self) -> bool {
        self.name == ".git"
    }

    pub fn is_mercurial(&self) -> bool {
        self.name == ".hg"
    }

    /// `None` if it is gone.
    pub fn locate(&self, top: &Path) -> Option<Place> {
        let named = top.join(&self.name);
        let is_folder = named.metadata().ok()?.is_dir();
        if !self.is_git() {
            let stamp = stamp_of(OTHER_WATCHED.map(|name| named.join(name)));
            let stash = stamp_of(OTHER_KEEPING.map(|name| named.join(name)));
            let mirror = mirror_name(&named);
            return Some(Place { stamp, stash, index: 0, mirror, folder: named });
        }
        let own = if is_folder { None } else { pointer(&named, "gitdir:", top) };
        let shared = own.as_ref().and_then(|own| pointer(&own.join("commondir"), "", own));
        let own = own.unwrap_or(named);
        let folder = shared.unwrap_or_else(|| own.clone());
        let head = files::read_text(&own.join("HEAD"), POINTER_LIMIT).ok().flatten();
        let branch = head
            .as_ref()
            .and_then(|head| head.strip_prefix("ref:"))
            .map(|name| folder.join(name.trim()));
        let stash = stamp_of([folder.join("refs/stash")]);
        let watched = GIT_WATCHED
            .iter()
            .map(|name| folder.join(name))
            .chain([own.join("HEAD"), own.join("reftable")])
            .chain(branch);
        let is_whole = head.is_some() && folder.join("objects").exists();
        let mirror = if is_whole { mirror_name(&folder) } else { None };
        let stamp = version::mix(stamp_of(watched), stash) | 1;
        Some(Place { stamp, stash, index: stamp_of([own.join("index")]), mirror, folder })
    }

    pub fn settle(&mut self, place: Place, root: &Path) {
        self.mirrored.fall_behind();
        if self.mirror != place.mirror || self.mirrored == Mirrored::TooLarge {
            self.mirrored = Mirrored::Never;
        }
        self.folder = place.folder.strip_prefix(root).unwrap_or(&place.folder).into();
        (self.stamp, self.stash, self.mirror) = (place.stamp, place.stash, place.mirror);
    }

    /// Only what lies in the work tree is mirrored, and a git with nothing committed or staged holds nothing yet.
    pub fn needs_mirroring(&self) -> bool {
        let is_due = matches!(self.mirrored, Mirrored::Never | Mirrored::Behind(_));
        is_due
            && self.mirror.is_some()
            && Path::new(&self.folder).is_relative()
            && (self.head.is_some() || !self.staged.is_empty() || !self.is_git())
    }

    /// The event of its going. Nothing is lost with a linked worktree's `.git`, which only points elsewhere.
    pub fn loss(&self, top: &OsStr) -> Option<Event> {
        let is_inside = Path::new(&self.folder).is_relative();
        let gone = Gone { folder: self.folder.clone(), mirror: self.mirror.clone()? };
        is_inside.then(|| Event { top: top.to_owned(), kind: EventKind::Lost(gone, self.owner) })
    }

    pub fn changes_since(&self, earlier: &Self, top: &OsStr) -> Vec<Event> {
        let event = |kind| Event { top: top.to_owned(), kind };
        if self.mirror == earlier.mirror {
            return vec![event(EventKind::Changed {
                head_before: earlier.head,
                moved_head: self.head != earlier.head,
                used_stash: self.stash != earlier.stash,
            })];
        }
        earlier.loss(top).into_iter().chain([event(EventKind::Appeared)]).collect()
    }
}

impl Gone {
    /// Whether the very same repository is still in its place, as when only a checkout of it went.
    pub fn is_still_there(&self, root: &Path) -> bool {
        let folder = root.join(&self.folder);
        mirror_name(&folder).is_some_and(|name| name == self.mirror) && !self.is_hollow(root)
    }

    /// Whether nothing usable is in its place.
    pub fn is_hollow(&self, root: &Path) -> bool {
        let folder = root.join(&self.folder);
        let is_git = folder.iter().any(|name| name == ".git");
        !folder.exists()
            || (is_git && !(folder.join("HEAD").exists() && folder.join("objects").exists()))
    }
}

/// Where a file of git's points, such as the `.git` file of a submodule.
fn pointer(file: &Path, opening: &str, base: &Path) -> Option<PathBuf> {
    let text = files::read_text(file, POINTER_LIMIT).ok()??;
    Some(files::resolve(&base.join(text.strip_prefix(opening)?.trim())))
}

fn stamp_of(paths: impl IntoIterator<Item = PathBuf>) -> u64 {
    let stamps = paths.into_iter().map(|path| Status::of(&path).map_or(0, |status| status.stamp()));
    stamps.fold(1, version::mix)
}

fn mirror_name(folder: &Path) -> Option<String> {
    Some(format!(
        "{:x}-{:x}",
        Status::of(folder).ok()?.inode,
        version::birth(folder).unwrap_or_default()
    ))
}
