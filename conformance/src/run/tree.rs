//! A working copy of a folder that is cheap to put back as it was.

use std::collections::BTreeSet;
use std::fs::FileType;
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use fs_err as fs;
use walkdir::{DirEntry, WalkDir};

use super::watch::Watch;

/// The most that is read of one file a hook wrote, and the most files that are listed.
const CONTENT_CAP: u64 = 64 << 10;
const FILES_CAP: usize = 64;

/// Up to this many paths, looking at all of them costs less than a watch.
const MOST_UNWATCHED: usize = 200;

/// The one folder that is never put back.
const CACHE: &str = "cache";

/// A file that a hook created or changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Written {
    /// Relative to the scratch folder.
    pub path: String,
    pub content: String,
    pub inode: u64,
}

pub struct Tree {
    original: PathBuf,
    pub root: PathBuf,
    /// Every path of the original. A folder sorts before what it holds.
    paths: BTreeSet<PathBuf>,
    placed: BTreeSet<PathBuf>,
    /// The time given to each file we write, so that any other time means a hook wrote it.
    stamp: SystemTime,
    watch: Option<Watch>,
    /// Paths at or below which something may differ from the original. The empty one stands for everything.
    touched: BTreeSet<PathBuf>,
}

impl Tree {
    pub fn copy_of(original: &Path, root: PathBuf, stamp: SystemTime) -> io::Result<Self> {
        let mut paths = BTreeSet::new();
        for entry in WalkDir::new(original).min_depth(1) {
            paths.insert(relative(entry?.path(), original).to_owned());
        }
        fs::create_dir_all(root.join(CACHE))?;
        let mut tree = Self {
            original: original.to_owned(),
            root,
            watch: if paths.len() > MOST_UNWATCHED { Watch::new() } else { None },
            paths,
            placed: BTreeSet::new(),
            stamp,
            touched: BTreeSet::from([PathBuf::new()]),
        };
        tree.watch_folder(Path::new(""));
        tree.restore()?;
        Ok(tree)
    }

    /// Gives a folder another name, if it is there. The caller gives the old one back before any restore.
    pub fn rename(&mut self, from: &str, to: &str) -> io::Result<()> {
        let [from, to] = [from, to].map(|name| self.root.join(name));
        if from.exists() && !to.exists() {
            self.note_changes();
            fs::rename(from, to)?;
            self.forget_changes();
        }
        Ok(())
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
    pub fn written(&mut self) -> Vec<Written> {
        let walks = self.suspects().into_iter().map(|top| self.walk(&top));
        let mut files: Vec<_> = walks
            .flat_map(|walk| {
                walk.filter_entry(|entry| !is_by_product(entry) && !self.is_cache(entry))
            })
            .flatten()
            .filter(|entry| entry.file_type().is_file() && !self.is_ours(entry))
            .take(FILES_CAP)
            .map(|entry| Written {
                path: relative(entry.path(), &self.root).to_string_lossy().into_owned(),
                content: head(entry.path()),
                inode: fs::symlink_metadata(entry.path()).map_or(0, |metadata| metadata.ino()),
            })
            .collect();
        files.sort_by(|a, b| a.path.cmp(&b.path));
        files
    }

    pub fn restore(&mut self) -> io::Result<()> {
        for top in self.suspects() {
            self.restore_under(&top)?;
        }
        self.forget_changes();
        self.touched.clear();
        self.placed.clear();
        Ok(())
    }

    fn restore_under(&mut self, top: &Path) -> io::Result<()> {
        let expected = self.paths.range(top.to_owned()..).take_while(|path| path.starts_with(top));
        let mut missing: BTreeSet<PathBuf> = expected.cloned().collect();
        let mut walk = self.walk(top);
        while let Some(entry) = walk.next() {
            let Ok(entry) = entry else { continue };
            let (path, kind) = (relative(entry.path(), &self.root), entry.file_type());
            if self.is_cache(&entry) {
                walk.skip_current_dir();
            } else if self.is_intact(&entry) && missing.remove(path) {
                if kind.is_dir() {
                    self.watch_folder(path);
                }
            } else if kind.is_dir() {
                walk.skip_current_dir();
                remove_folder(entry.path())?;
            } else {
                fs::remove_file(entry.path())?;
            }
        }
        for path in missing {
            let copy = self.root.join(&path);
            let kind = copy_entry(&self.original.join(&path), &copy)?;
            if kind.is_dir() {
                self.watch_folder(&path);
            // Git reads every file again that is not older than its index.
            } else if kind.is_file() && !path.ends_with(".git/index") {
                fs::File::open(copy)?.file().set_modified(self.stamp)?;
            }
        }
        Ok(())
    }

    /// The touched paths that lie below no other.
    fn suspects(&mut self) -> Vec<PathBuf> {
        self.note_changes();
        let mut tops: Vec<_> = self.touched.iter().cloned().collect();
        tops.dedup_by(|later, earlier| later.starts_with(earlier));
        tops
    }

    fn note_changes(&mut self) {
        self.touched.extend(self.watch.as_mut().map_or(vec![PathBuf::new()], Watch::changes));
    }

    fn forget_changes(&mut self) {
        if let Some(watch) = &mut self.watch {
            watch.changes();
        }
    }

    fn watch_folder(&mut self, folder: &Path) {
        if self.watch.as_mut().is_some_and(|watch| !watch.add(&self.root, folder)) {
            self.watch = None;
        }
    }

    fn walk(&self, top: &Path) -> walkdir::IntoIter {
        let is_root = top.as_os_str().is_empty();
        WalkDir::new(self.root.join(top))
            .follow_root_links(false)
            .min_depth(is_root.into())
            .into_iter()
    }

    fn is_cache(&self, entry: &DirEntry) -> bool {
        entry.file_type().is_dir() && relative(entry.path(), &self.root) == CACHE
    }

    fn is_intact(&self, entry: &DirEntry) -> bool {
        let path = relative(entry.path(), &self.root);
        if entry.file_type().is_file() {
            self.is_ours(entry) && !self.placed.contains(path)
        } else if entry.file_type().is_symlink() {
            fs::read_link(entry.path()).ok() == fs::read_link(self.original.join(path)).ok()
        } else {
            fs::symlink_metadata(self.original.join(path)).is_ok_and(|found| found.is_dir())
        }
    }

    fn is_ours(&self, entry: &DirEntry) -> bool {
        let modified = entry.metadata().ok().and_then(|metadata| metadata.modified().ok());
        modified == Some(self.stamp)
    }
}

/// Copies a file or a link, or makes an empty folder. Sockets and the like are left out.
pub fn copy_entry(from: &Path, to: &Path) -> io::Result<FileType> {
    let kind = fs::symlink_metadata(from)?.file_type();
    if kind.is_dir() {
        fs::create_dir_all(to)?;
    } else if kind.is_symlink() {
        symlink(fs::read_link(from)?, to)?;
    } else if kind.is_file() {
        fs::copy(from, to)?;
    }
    Ok(kind)
}

pub fn relative<'a>(path: &'a Path, base: &Path) -> &'a Path {
    path.strip_prefix(base).unwrap_or(path)
}

/// Some tools make their folders read-only, which stops anyone but root from emptying them.
pub fn remove_folder(folder: &Path) -> io::Result<()> {
    fs::remove_dir_all(folder).or_else(|_| {
        for entry in
            WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_dir())
        {
            fs::set_permissions(entry.path(), PermissionsExt::from_mode(0o700))?;
        }
        fs::remove_dir_all(folder)
    })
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
