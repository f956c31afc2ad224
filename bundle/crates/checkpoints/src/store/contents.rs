//! Copies of files, by their id. Small ones are compressed into one pack, since a file of its own
//! would take a whole disk block. Large ones are plain files, which the system clones where it can.

use std::collections::{HashMap, HashSet};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use hookwright_base::files;
use hookwright_base::state::Folder;

use super::frames::{self, Frames};
use crate::repository;
use crate::version::{Id, Version};

const PACK: &str = "pack-1";
const LARGE: &str = "large";
const DRAFT: &str = "draft";
/// A file of this size or more is not packed.
pub const LARGE_SIZE: u64 = 64 << 10;
/// How many bytes of git's copies are fetched at once.
const FETCH_SIZE: u64 = 32 << 20;

/// Adds copies. Small ones reach the disk at [`Writer::flush`].
pub struct Writer {
    folder: Folder,
    /// If not, contents are only given their ids.
    keeps: bool,
    unwritten: Vec<u8>,
    added: HashSet<Id>,
    /// What has been added takes this much on the disk.
    pub bytes: u64,
}

impl Writer {
    pub fn new(folder: &Folder, keeps: bool) -> Self {
        Self {
            folder: folder.clone(),
            keeps,
            unwritten: Vec::new(),
            added: HashSet::new(),
            bytes: 0,
        }
    }

    pub fn add_small(&mut self, id: Id, content: &[u8]) {
        if self.keeps && self.added.insert(id) {
            let frame = [&id.0[..], &lz4_flex::block::compress(content)].concat();
            self.bytes += frame.len() as u64;
            frames::push(&mut self.unwritten, &frame);
        }
    }

    /// Copies a file, and keeps the copy if its id is wanted. The id is that of the copy, since
    /// the file may be written meanwhile.
    pub fn add_large(&mut self, source: &Path, is_wanted: impl Fn(Id) -> bool) -> Result<Id> {
        if !self.keeps {
            return Ok(Id::of_file(source)?);
        }
        let large = self.folder.child(LARGE);
        let draft = large.create()?.join(DRAFT);
        files::if_present(std::fs::remove_file(&draft))?;
        let kept = self.keep_large(source, &draft, is_wanted);
        files::if_present(std::fs::remove_file(&draft))?;
        kept
    }

    fn keep_large(
        &mut self,
        source: &Path,
        draft: &Path,
        is_wanted: impl Fn(Id) -> bool,
    ) -> Result<Id> {
        let size = std::fs::copy(source, draft)?;
        fs_err::set_permissions(draft, PermissionsExt::from_mode(0o600))?;
        let id = Id::of_file(draft)?;
        let place = large_path(&self.folder, id);
        if is_wanted(id) && !place.metadata().is_ok_and(|kept| kept.len() == size) {
            fs_err::rename(draft, place)?;
            self.bytes += size;
        }
        Ok(id)
    }

    pub fn flush(&mut self) -> Result<()> {
        if !self.unwritten.is_empty() {
            Frames::open(&self.folder, PACK)?.append(&self.unwritten)?;
            self.unwritten.clear();
        }
        Ok(())
    }
}

fn large_path(folder: &Folder, id: Id) -> PathBuf {
    folder.path().join(LARGE).join(id.to_string())
}

/// Finds the content of a version, in our store or in git's.
pub struct Reader {
    folder: Folder,
    pack: Option<Frames>,
    /// The start and length of each packed copy.
    places: HashMap<Id, (u64, u64)>,
    /// The project's repositories, and then their mirrors.
    git_folders: Vec<PathBuf>,
    fetched: HashMap<Id, Vec<u8>>,
}

impl Reader {
    pub(crate) fn open(folder: &Folder, git_folders: Vec<PathBuf>) -> Result<Self> {
        let pack = Frames::open_to_read(folder, PACK)?;
        let places = pack.as_ref().map(index).transpose()?.unwrap_or_default();
        Ok(Self { folder: folder.clone(), pack, places, git_folders, fetched: HashMap::new() })
    }

    /// Whether a copy of our own is there.
    pub(crate) fn has(&self, id: Id) -> bool {
        self.places.contains_key(&id) || large_path(&self.folder, id).exists()
    }

    /// Asks git in one go for as many of these as fit in memory, unless the first is at hand.
    pub fn fetch_ahead(&mut self, versions: impl Iterator<Item = Version>) {
        let (mut wanted, mut bytes) = (Vec::new(), 0);
        for (place, version) in versions.enumerate() {
            let missing = version.id.filter(|id| !self.fetched.contains_key(id) && !self.has(*id));
            bytes += version.size + 100;
            if (place == 0 && missing.is_none()) || bytes > FETCH_SIZE {
                break;
            }
            wanted.extend(missing);
        }
        if !wanted.is_empty() {
            self.fetched = repository::blobs(&self.git_folders, wanted);
        }
    }

    /// Writes the version's content to `target`. The file's own `path` selects git's filters.
    pub fn copy(&self, version: &Version, path: &Path, target: &Path) -> Result<()> {
        let id = version.id.context("it was too large to save")?;
        let large = large_path(&self.folder, id);
        if large.exists() {
            std::fs::copy(&large, target)?;
            ensure!(Id::of_file(target)? == id, "the saved copy is damaged");
        } else if let Some(content) = self.small(id, version.size)? {
            std::fs::write(target, content)?;
        } else if !repository::write_blob(&self.git_folders, id, version.size, path, target) {
            bail!("there is no copy of it any more");
        }
        Ok(())
    }

    pub fn read(&self, version: &Version, path: &Path) -> Result<Vec<u8>> {
        let id = version.id.context("it was too large to save")?;
        if let Some(content) = self.small(id, version.size)? {
            return Ok(content);
        }
        let copy = tempfile::NamedTempFile::new()?;
        self.copy(version, path, copy.path())?;
        Ok(fs_err::read(copy.path())?)
    }

    /// `None` for a content that is neither packed nor fetched.
    pub(crate) fn small(&self, id: Id, size: u64) -> Result<Option<Vec<u8>>> {
        let (Some(pack), Some((start, length))) = (&self.pack, self.places.get(&id)) else {
            // A blob of another size has been through a filter, such as one for line endings.
            return Ok(self.fetched.get(&id).filter(|blob| blob.len() as u64 == size).cloned());
        };
        let packed = pack.read(*start, *length)?;
        let content = lz4_flex::block::decompress(&packed, size as usize).ok();
        content
            .filter(|content| Id::of(content) == id)
            .map(Some)
            .context("the saved copy is damaged")
    }

    /// Every copy of our own, and the bytes that it takes.
    pub(crate) fn sizes(&self) -> Result<HashMap<Id, u64>> {
        let mut sizes: HashMap<_, _> =
            self.places.iter().map(|(id, place)| (*id, place.1 + 24)).collect();
        let large = files::if_present(fs_err::read_dir(self.folder.path().join(LARGE)))?;
        for entry in large.into_iter().flatten().flatten() {
            if let Some(id) = Id::parse(entry.file_name().as_encoded_bytes()) {
                sizes.insert(id, entry.metadata()?.len());
            }
        }
        Ok(sizes)
    }

    /// Removes every other copy, and the repeats of these.
    pub(crate) fn keep_only(self, wanted: &HashSet<Id>) -> Result<()> {
        for id in self.sizes()?.into_keys().filter(|id| !wanted.contains(id)) {
            files::if_present(std::fs::remove_file(large_path(&self.folder, id)))?;
        }
        let Some(pack) = &self.pack else { return Ok(()) };
        let kept: Vec<_> = self.places.iter().filter(|(id, _)| wanted.contains(id)).collect();
        if kept.iter().map(|(_, (_, length))| length + 24).sum::<u64>() == pack.length() {
            return Ok(());
        }
        let mut frames = Vec::new();
        for (id, (start, length)) in kept {
            frames::push(&mut frames, &[&id.0[..], &pack.read(*start, *length)?].concat());
        }
        Frames::replace(&self.folder, PACK, &frames).map(drop)
    }
}

/// Reads the pack in pieces. Writers never need this, so no index is kept on the disk.
fn index(pack: &Frames) -> Result<HashMap<Id, (u64, u64)>> {
    const PIECE: u64 = 1 << 20;
    let (mut places, mut start) = (HashMap::new(), 0);
    while start < pack.length() {
        let piece = pack.read(start, PIECE.min(pack.length() - start))?;
        let mut rest = &piece[..];
        while let Some(frame) = frames::take(&mut rest) {
            if let Some((id, packed)) = frame.split_first_chunk() {
                let end = start + (piece.len() - rest.len()) as u64;
                places.insert(Id(*id), (end - packed.len() as u64, packed.len() as u64));
            }
        }
        if rest.len() == piece.len() {
            break;
        }
        start += (piece.len() - rest.len()) as u64;
    }
    Ok(places)
}
