//! A working copy of a folder that is cheap to put back as it was.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use fs_err as fs;
use walkdir::{DirEntry, WalkDir};

/// The most that is read of one file a hook wrote, and the most files that are listed.
const CONTENT_CAP: u64 = 64 << 10;
const FILES_CAP: usize = 64;

/// A file that a hook created or changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Written {
    /// Relative to the scratch folder.
    pub path: String,
    pub content: String,
}

pub struct Tree {
    original: PathBuf,
    pub root: PathBuf,
    /// Every path of the original. A folder sorts before what it holds.
    paths: BTreeSet<PathBuf>,
    placed: BTreeSet<PathBuf>,
    /// The time given to each file we write, so that any other time means a hook wrote it.
    stamp: SystemTime,
}

impl Tree {
    pub fn copy_of(original: &Path, root: PathBuf) -> io::Result<Self> {
        let seconds = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let mut tree = Self {
            original: original.to_owned(),
            root,
            paths: BTreeSet::new(),
            placed: BTreeSet::new(),
            stamp: SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.saturating_sub(2)),
        };
        for entry in WalkDir::new(original).min_depth(1) {
            tree.paths.insert(relative(entry?.path(), original).to_owned());
        }
        fs::create_dir_all(&tree.root)?;
        tree.restore()?;
        Ok(tree)
    }

    /// Writes a file that lasts until the next [`Tree::restore`], and does not count as a hook's.
    pub fn place(&mut self, path: &Path, content: &str) -> io::Result<()> {
        let file = self.root.join(path);
        fs::create_dir_all(file.parent().unwrap_or(&self.root))?;
        let mut file = fs::File::create(file)?;
        file.write_all(content.as_bytes())?;
        self.placed.insert(path.to_owned());
        file.file().set_modified(self.stamp)
    }

    /// Whether `path` passes through a link, so that writing to it could leave the scratch folder.
    pub fn is_linked(&self, path: &Path) -> bool {
        path.ancestors()
            .any(|part| !part.as_os_str().is_empty() && self.root.join(part).is_symlink())
    }

    /// What hooks have written since the last restore.
    pub fn written(&self) -> Vec<Written> {
        let walk = WalkDir::new(&self.root).min_depth(1).into_iter();
        let mut files: Vec<_> =
            (walk.filter_entry(|entry| !is_by_product(entry) && !is_cache(entry)).flatten())
                .filter(|entry| entry.file_type().is_file() && !self.is_ours(entry))
                .take(FILES_CAP)
                .map(|entry| Written {
                    path: relative(entry.path(), &self.root).to_string_lossy().into_owned(),
                    content: head(entry.path()),
                })
                .collect();
        files.sort_by(|a, b| a.path.cmp(&b.path));
        files
    }

    pub fn restore(&mut self) -> io::Result<()> {
        let mut missing: BTreeSet<&Path> = self.paths.iter().map(PathBuf::as_path).collect();
        let mut walk = WalkDir::new(&self.root).min_depth(1).into_iter();
        while let Some(entry) = walk.next() {
            let Ok(entry) = entry else { continue };
            let path = relative(entry.path(), &self.root);
            let intact = !entry.file_type().is_file()
                || (self.is_ours(&entry) && !self.placed.contains(path));
            if intact && missing.remove(path) {
                if is_cache(&entry) {
                    walk.skip_current_dir();
                }
                continue;
            }
            if entry.file_type().is_dir() {
                walk.skip_current_dir();
                remove_folder(entry.path())?;
            } else {
                fs::remove_file(entry.path())?;
            }
        }
        for path in missing {
            let copy = self.root.join(path);
            if copy_entry(&self.original.join(path), &copy)? {
                fs::File::open(copy)?.file().set_modified(self.stamp)?;
            }
        }
        self.placed.clear();
        Ok(())
    }

    fn is_ours(&self, entry: &DirEntry) -> bool {
        let modified = entry.metadata().ok().and_then(|metadata| metadata.modified().ok());
        modified == Some(self.stamp)
    }
}

/// Copies a file or a link, or makes an empty folder. True for a file. Sockets and the like are left out.
pub fn copy_entry(from: &Path, to: &Path) -> io::Result<bool> {
    let kind = fs::symlink_metadata(from)?.file_type();
    if kind.is_dir() {
        fs::create_dir_all(to)?;
    } else if kind.is_symlink() {
        symlink(fs::read_link(from)?, to)?;
    } else if kind.is_file() {
        fs::copy(from, to)?;
    }
    Ok(kind.is_file())
}

pub fn relative<'a>(path: &'a Path, base: &Path) -> &'a Path {
    path.strip_prefix(base).unwrap_or(path)
}

/// Some tools make their folders read-only, which stops anyone but root from emptying them.
fn remove_folder(folder: &Path) -> io::Result<()> {
    fs::remove_dir_all(folder).or_else(|_| {
        for entry in
            WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_dir())
        {
            fs::set_permissions(entry.path(), PermissionsExt::from_mode(0o700))?;
        }
        fs::remove_dir_all(folder)
    })
}

/// The one folder that is never put back.
fn is_cache(entry: &DirEntry) -> bool {
    entry.depth() == 1 && entry.file_name() == "cache" && entry.file_type().is_dir()
}

/// What interpreters and git write of their own accord.
fn is_by_product(entry: &DirEntry) -> bool {
    entry.file_name() == "__pycache__"
        || entry.file_name() == "node-compile-cache"
        || entry.path().ends_with(".git/index")
}

fn head(path: &Path) -> String {
    let mut bytes = Vec::new();
    let _ = fs::File::open(path).and_then(|file| file.take(CONTENT_CAP).read_to_end(&mut bytes));
    String::from_utf8_lossy(&bytes).into_owned()
}
