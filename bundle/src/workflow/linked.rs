//! The `linked` condition.

use std::path::{Path, PathBuf};

use anyhow::Result;
use hookwright_base::files;
use percent_encoding::{CONTROLS, utf8_percent_encode};

const INDEX_LIMIT: u64 = 16 << 20;

/// The notes that exist and that the index does not name.
pub(super) fn missing_from(index: &Path, notes: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let page = files::read_text(index, INDEX_LIMIT)?.unwrap_or_default().to_lowercase();
    let is_missing = |note: &&PathBuf| *note != index && note.exists() && !links(&page, note);
    Ok(notes.iter().filter(is_missing).cloned().collect())
}

/// Whether a page, in lower case, names a note: by file name, as a URL spells it, or as a wiki link or a link without the extension.
fn links(page: &str, note: &Path) -> bool {
    let name = note.file_name().unwrap_or_default().to_string_lossy();
    let stem = note.file_stem().unwrap_or_default().to_string_lossy();
    let forms = [
        name.to_string(),
        name.replace(' ', "%20"),
        utf8_percent_encode(&name, CONTROLS).to_string().replace(' ', "%20"),
        format!("[[{stem}]]"),
        format!("[[{stem}|"),
        format!("({stem})"),
        format!("/{stem})"),
    ];
    let in_name = |c: char| c.is_alphanumeric() || "-_".contains(c);
    forms.iter().map(|form| form.to_lowercase()).any(|form| {
        let is_whole = |at: usize| {
            let runs_into = page[..at].ends_with(in_name) && form.starts_with(in_name);
            let runs_on = page[at + form.len()..].starts_with(in_name) && form.ends_with(in_name);
            !runs_into && !runs_on
        };
        page.match_indices(&form).any(|(at, _)| is_whole(at))
    })
}
