//! Finds text that repeats a passage of a private file.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use hookwright_agents::event::{ToolCall, ToolResult};
use hookwright_agents::reply::Reply;
use hookwright_base::globs::Anchored;
use hookwright_base::{json, text};
use hookwright_secrets::Found;

use super::rule::{Checks, Side};
use crate::hook::Hook;

const PASSAGE_WORDS: usize = 8;

/// More could not be read within the hook's time.
const BYTE_LIMIT: u64 = 64 << 20;

/// The passages of some texts that also stand in a private file, whatever their case and layout.
struct Shared {
    length: usize,
    passages: HashSet<Vec<String>>,
    first_file: Option<PathBuf>,
}

impl Shared {
    fn between(texts: &[&str], checks: &Checks, root: &Path) -> Result<Self> {
        let length = checks.overlap_words.map_or(PASSAGE_WORDS, usize::from);
        let mut shared = Self { length, passages: HashSet::new(), first_file: None };
        let words: Vec<String> = texts.iter().flat_map(|text| text::words(text)).collect();
        let mut sought: HashSet<&[String]> = words.windows(length).collect();
        if sought.is_empty() {
            return Ok(shared);
        }
        let known: HashSet<&String> = words.iter().collect();
        let mut bytes = 0;
        for path in checks.overlap.iter().flat_map(|glob| Anchored::new(glob, root).files()) {
            bytes += fs_err::metadata(&path)?.len();
            ensure!(
                bytes <= BYTE_LIMIT,
                "the files of `overlap` are larger than the limit of 64 MiB"
            );
            let mut row: Vec<String> = Vec::new();
            for word in text::words(&String::from_utf8_lossy(&fs_err::read(&path)?)) {
                if !known.contains(&word) {
                    row.clear();
                    continue;
                }
                row.push(word);
                if row.len() > length {
                    row.remove(0);
                }
                if sought.remove(&row[..]) {
                    shared.passages.insert(row.clone());
                    shared.first_file.get_or_insert_with(|| path.clone());
                }
            }
        }
        Ok(shared)
    }

    /// Where they stand in one of the texts. Passages that overlap are one place.
    fn places_in(&self, text: &str) -> Vec<Range<usize>> {
        let spelled: Vec<&str> =
            text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let words: Vec<String> = spelled.iter().map(|word| word.to_lowercase()).collect();
        let mut places: Vec<Range<usize>> = Vec::new();
        for (row, passage) in spelled.windows(self.length).zip(words.windows(self.length)) {
            if !self.passages.contains(passage) {
                continue;
            }
            let last = row[self.length - 1];
            let [start, last_start] =
                [row[0], last].map(|word| word.as_ptr().addr() - text.as_ptr().addr());
            match places.last_mut() {
                Some(open) if open.end > start => open.end = last_start + last.len(),
                _ => places.push(start..last_start + last.len()),
            }
        }
        places
    }
}

/// The first private file of which the texts repeat a passage.
pub fn source_of(sent: &[&str], checks: &Checks, root: &Path) -> Result<Option<PathBuf>> {
    Ok(Shared::between(sent, checks, root)?.first_file)
}

/// Masks the passages of private files that a tool gives back, and returns the result if it had any.
pub fn mask_reflected(
    hook: &Hook,
    call: &ToolCall,
    result: &ToolResult,
    reply: &mut Reply,
) -> Result<Option<ToolResult>> {
    let mut masked: Option<ToolResult> = None;
    for rule in &hook.config.data.tool {
        if rule.0.overlap.is_empty() || !rule.applies_to(&call.name, Side::Result) {
            continue;
        }
        let shared = Shared::between(&json::strings(&result.output), &rule.0, &hook.project.root)?;
        if shared.passages.is_empty() {
            continue;
        }
        let masked = masked.get_or_insert_with(|| ToolResult {
            output: result.output.clone(),
            error: result.error.clone(),
        });
        json::edit_strings(&mut masked.output, &mut |text| {
            let found =
                shared.places_in(text).into_iter().map(|range| Found { range, kind: "private" });
            *text = hookwright_secrets::mask(text, found.collect::<Vec<_>>()).into_owned();
        });
    }
    if let Some(masked) = &masked
        && hook.event.accepts.output
    {
        reply.output = Some(masked.output.clone());
        reply.acted();
    }
    Ok(masked)
}
