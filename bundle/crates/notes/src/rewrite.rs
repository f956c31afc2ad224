//! The one way in which a note or page is changed.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use hookwright_base::files;

use crate::source::line_ending;

/// Generated pages of large folders are larger than any note.
const SIZE_LIMIT: u64 = 32 << 20;

/// A file's text exactly, with its BOM; `None` if it is missing.
pub fn read(path: &Path) -> Result<Option<String>> {
    ensure!(!path.is_symlink(), "{} is a link", path.display());
    files::read_exactly(path, SIZE_LIMIT)
}

pub fn ensure_unchanged(path: &Path, before: Option<&str>) -> Result<()> {
    ensure!(read(path)?.as_deref() == before, "{} changed in the meantime", path.display());
    Ok(())
}

/// Says whether the file changed. `change` gets a missing file as empty text.
pub fn rewrite(path: &Path, change: impl FnOnce(&str) -> Result<String>) -> Result<bool> {
    let before = read(path)?;
    let old = before.as_deref().unwrap_or_default();
    let new = change(old).with_context(|| format!("{} is left as it is", path.display()))?;
    if new == old {
        return Ok(false);
    }
    files::replace_if(path, new, || ensure_unchanged(path, before.as_deref()))?;
    Ok(true)
}

/// The text and then `lines` as a paragraph of their own, in its line endings.
pub fn append(text: &str, lines: &str) -> String {
    let newline = line_ending(text);
    let gap = match text.trim_start_matches('\u{feff}') {
        "" => 0,
        text if text.ends_with(&newline.repeat(2)) => 0,
        text if text.ends_with(['\n', '\r']) => 1,
        _ => 2,
    };
    format!("{text}{}{}", newline.repeat(gap), lines.replace('\n', newline))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_saved_during_a_rewrite_is_kept() {
        let scratch = assert_fs::TempDir::new().unwrap();
        let path = scratch.path().join("note.md");
        std::fs::write(&path, "old").unwrap();
        let raced =
            rewrite(&path, |_| Ok(std::fs::write(&path, "theirs").map(|()| "ours".into())?));
        assert!(format!("{:#}", raced.unwrap_err()).contains("changed in the meantime"));
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "theirs");
        assert_eq!(scratch.path().read_dir().unwrap().count(), 1);
    }
}
