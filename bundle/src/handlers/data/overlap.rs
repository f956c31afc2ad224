//! Finds text that repeats a passage of a private file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use hookwright_base::{places, text};
use walkdir::WalkDir;

use crate::config::Glob;
use crate::effects::names;

/// More could not be read within the hook's time.
const BYTE_LIMIT: u64 = 64 << 20;

/// The first file that shares `length` words in a row with the text, whatever their case and layout.
pub fn source_of(
    sent: &str,
    globs: &[Glob],
    length: usize,
    root: &Path,
) -> Result<Option<PathBuf>> {
    let words: Vec<String> = text::words(sent).collect();
    let passages: HashSet<&[String]> = words.windows(length).collect();
    let known: HashSet<&String> = words.iter().collect();
    let mut bytes = 0;
    for path in globs.iter().filter(|_| !passages.is_empty()).flat_map(|glob| files(glob, root)) {
        bytes += fs_err::metadata(&path)?.len();
        ensure!(bytes <= BYTE_LIMIT, "the files of `overlap` are larger than the limit of 64 MiB");
        let mut row: Vec<String> = Vec::new();
        for word in text::words(&String::from_utf8_lossy(&fs_err::read(&path)?)) {
            if known.contains(&word) {
                row.push(word);
            } else {
                row.clear();
            }
            if row.len() >= length && passages.contains(&row[row.len() - length..]) {
                return Ok(Some(path));
            }
        }
    }
    Ok(None)
}

fn files(glob: &Glob, root: &Path) -> impl Iterator<Item = PathBuf> {
    let is_literal =
        |part: &&std::ffi::OsStr| !part.to_string_lossy().contains(['*', '?', '[', '{']);
    let start: PathBuf = Path::new(glob.as_str()).iter().take_while(is_literal).collect();
    let start: PathBuf = places::expand(start, root).components().collect();
    let is_wanted = |found: &walkdir::DirEntry| {
        found.depth() == 0
            || found.file_name() != ".git" && !names::is_cache(found.file_name().as_ref())
    };
    let found = WalkDir::new(start).into_iter().filter_entry(is_wanted).flatten();
    found
        .map(walkdir::DirEntry::into_path)
        .filter(move |path| glob.matches(path, root) && path.is_file())
}
