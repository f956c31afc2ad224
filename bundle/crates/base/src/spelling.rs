//! How the disk spells a path, where it ignores case and Unicode form as macOS does by default.

use std::ffi::{OsStr, OsString};
use std::fs::Metadata;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{DirEntryExt, MetadataExt};
use std::path::{Path, PathBuf};

/// The path, whose folders are no links, with each part that exists spelled as its folder lists it.
pub fn as_on_disk(path: PathBuf) -> PathBuf {
    // The kernel refuses a longer path, and trying each start of it would be quadratic.
    let mut starts =
        path.ancestors().take_while(|start| start.as_os_str().len() < libc::PATH_MAX as usize);
    let existing = starts.find(|start| start.symlink_metadata().is_ok());
    let Some(existing) = existing.filter(|existing| may_be_spelled_otherwise(existing)) else {
        return path;
    };
    // The system does this in one call there, unless the path ends in a link.
    let mut spelled = if cfg!(target_os = "macos") && !existing.is_symlink() {
        existing.canonicalize().unwrap_or_else(|_| by_listing(existing))
    } else {
        by_listing(existing)
    };
    spelled.extend(path.iter().skip(existing.iter().count()));
    spelled
}

/// Costs one look-up on a disk that heeds case.
fn may_be_spelled_otherwise(existing: &Path) -> bool {
    let mut names = existing.ancestors().filter_map(|part| Some((part, part.file_name()?)));
    match names.find(|(_, name)| name.as_bytes().iter().any(u8::is_ascii_alphabetic)) {
        Some((part, name)) => {
            is_same(part.with_file_name(with_case_swapped(name)).symlink_metadata().ok(), part)
        }
        None => false,
    }
}

fn with_case_swapped(name: &OsStr) -> OsString {
    let swapped = name
        .as_bytes()
        .iter()
        .map(|byte| if byte.is_ascii_alphabetic() { byte ^ 0x20 } else { *byte });
    OsString::from_vec(swapped.collect())
}

fn is_same(one: Option<Metadata>, other: &Path) -> bool {
    one.is_some_and(|one| {
        other
            .symlink_metadata()
            .is_ok_and(|other| (one.dev(), one.ino()) == (other.dev(), other.ino()))
    })
}

fn by_listing(existing: &Path) -> PathBuf {
    let mut spelled = PathBuf::new();
    for name in existing {
        let listed = listed_name(&spelled, name);
        spelled.push(listed.as_deref().unwrap_or(name));
    }
    spelled
}

/// `None` if the folder lists the name as it is.
fn listed_name(folder: &Path, name: &OsStr) -> Option<OsString> {
    let inode = folder.join(name).symlink_metadata().ok()?.ino();
    let mut found = None;
    for entry in folder.read_dir().ok()?.flatten() {
        let listed = entry.file_name();
        if listed == name {
            return None;
        }
        // An accent may be composed in one spelling and not in the other.
        if listed.eq_ignore_ascii_case(name) || (!name.is_ascii() && entry.ino() == inode) {
            found = Some(listed);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use assert_fs::prelude::*;

    use super::*;

    /// A hard link stands in for the second spelling that such a disk would accept.
    #[test]
    fn a_name_is_left_alone_if_its_folder_lists_it() {
        let folder = assert_fs::TempDir::new().unwrap();
        let root = folder.path().canonicalize().unwrap();
        folder.child("notes").touch().unwrap();
        let ignores_case = std::fs::hard_link(root.join("notes"), root.join("NOTES")).is_err();
        let expected = if ignores_case { "notes/new" } else { "NOTES/new" };
        assert_eq!(as_on_disk(root.join("NOTES/new")), root.join(expected));
    }
}
