//! Patterns, and the file names that they match.

use anyhow::Result;

use super::{HARMLESS, Shell, UNSEEN, is_known, is_mark};

/// Reading this many names of a folder costs one step.
const NAMES_PER_STEP: usize = 8;
/// Each group of an extended pattern, such as `!(a|b)`, takes a level of the stack.
const EXTENDED_LIMIT: usize = 1024;

/// A pattern that matches only `text`.
pub fn escaped(text: &str) -> String {
    let mut pattern = String::with_capacity(text.len());
    for character in text.chars() {
        pattern.extend(matches!(character, '*' | '?' | '[' | '(' | '\\').then_some('\\'));
        pattern.push(character);
    }
    pattern
}

/// Matches as `case` does: a `*` crosses slashes, and braces are text.
pub fn matches_text(pattern: &str, text: &str) -> bool {
    let extended = |prefix| {
        pattern.strip_prefix(prefix).filter(|rest| rest.len() <= EXTENDED_LIMIT)?.split_once(')')
    };
    let any = |(list, tail): (&str, &str)| {
        list.split('|').any(|item| matches_text(&format!("{item}{tail}"), text))
    };
    if let Some(excluded) = extended("!(") {
        return !any(excluded);
    }
    if let Some(included) = extended("@(").or(extended("+(")) {
        return any(included);
    }
    let plain = pattern.replace('/', "\0").replace('{', "\\{").replace('}', "\\}");
    // The leading letter keeps a `!` from negating the pattern.
    fast_glob::glob_match(format!("x{plain}"), format!("x{}", text.replace('/', "\0")))
}

/// The text of a pattern that has no wildcard.
fn literal(pattern: &str) -> Option<String> {
    let (mut text, mut characters) = (String::new(), pattern.chars());
    while let Some(character) = characters.next() {
        match character {
            '*' | '?' | '[' | '(' => return None,
            '\\' => text.extend(characters.next()),
            _ => text.push(character),
        }
    }
    Some(text)
}

impl Shell<'_> {
    /// The paths that match, spelled as the pattern spells them. An unseen variable counts as empty.
    pub(super) fn glob(&mut self, pattern: &str) -> Result<Vec<String>> {
        let pattern = pattern.replace(UNSEEN, "");
        if !self.is_local() || pattern.contains(HARMLESS) || pattern.starts_with(is_mark) {
            return Ok(Vec::new());
        }
        let mut found = vec![String::new()];
        for (index, part) in pattern.replace(is_mark, "*").split('/').enumerate() {
            let (literal, mut next) = (literal(part), Vec::new());
            for mut folder in found {
                folder.extend((index > 0).then_some('/'));
                match &literal {
                    Some(name) => next.push(folder + name),
                    None => next.extend(self.matching(&folder, part)?),
                }
            }
            found = next;
        }
        if literal(pattern.rsplit('/').next().unwrap_or_default()).is_some() {
            found.retain(|path| !is_known(path) || self.on_disk(path).symlink_metadata().is_ok());
        }
        found.sort();
        Ok(found)
    }

    /// A name that is not UTF-8 comes back with unknown parts, which match it again later.
    fn matching(&mut self, folder: &str, pattern: &str) -> Result<Vec<String>> {
        let entries = std::fs::read_dir(self.on_disk(folder)).into_iter().flatten().flatten();
        let with_dots = self.scope.globs_match_dots || pattern.starts_with('.');
        let mut found = Vec::new();
        for (index, entry) in entries.enumerate() {
            self.spend_steps(usize::from(index % NAMES_PER_STEP == 0))?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if (with_dots || !name.starts_with('.')) && matches_text(pattern, &name) {
                found.push(format!("{folder}{name}"));
            }
        }
        Ok(found)
    }
}
