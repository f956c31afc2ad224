//! Makes the edits that findings state, or shows them as a diff.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::ops::Range;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use similar::TextDiff;

use crate::finding::{Edit, Finding};

/// All that `--fix` would change.
#[derive(Default)]
pub struct Repairs {
    /// Each file's text, before and after.
    texts: BTreeMap<PathBuf, (String, String)>,
    executables: BTreeSet<PathBuf>,
}

impl Repairs {
    /// A finding that the baseline lists is left as it is.
    pub fn of(findings: &[Finding]) -> Result<Self> {
        let mut repairs = Self::default();
        let mut by_file: BTreeMap<&Path, Vec<Replacement>> = BTreeMap::new();
        for edit in
            findings.iter().filter(|finding| !finding.known).flat_map(|finding| &finding.edits)
        {
            match edit {
                Edit::Replace { file, range, old, new } => {
                    by_file.entry(file).or_default().push(Replacement { range, old, new });
                }
                Edit::MakeExecutable(file) => {
                    repairs.executables.insert(file.clone());
                }
            }
        }
        for (file, replacements) in by_file {
            // Places in a file that is not UTF-8 were counted in a repaired copy of it.
            if let Ok(before) = String::from_utf8(fs_err::read(file)?) {
                let after = replaced(&before, replacements);
                if after != before {
                    repairs.texts.insert(file.to_owned(), (before, after));
                }
            }
        }
        Ok(repairs)
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.texts.keys().chain(&self.executables)
    }

    /// In the form that `git apply` takes.
    pub fn diff(&self) -> String {
        let mut diff = String::new();
        for (file, (before, after)) in &self.texts {
            let (old, new) = (format!("a/{}", file.display()), format!("b/{}", file.display()));
            diff += &format!("diff --git {old} {new}\n");
            diff +=
                &TextDiff::from_lines(before, after).unified_diff().header(&old, &new).to_string();
        }
        for file in &self.executables {
            diff += &format!(
                "diff --git a/{0} b/{0}\nold mode 100644\nnew mode 100755\n",
                file.display()
            );
        }
        diff
    }

    pub fn apply(&self) -> Result<()> {
        for (file, (_, after)) in &self.texts {
            replace_file(file, after)
                .with_context(|| format!("cannot write {}", file.display()))?;
        }
        for file in &self.executables {
            let mut permissions = fs_err::metadata(file)?.permissions();
            // Whoever may read it may run it.
            permissions.set_mode(permissions.mode() | (permissions.mode() & 0o444) >> 2);
            fs_err::set_permissions(file, permissions)?;
        }
        Ok(())
    }
}

struct Replacement<'a> {
    range: &'a Range<usize>,
    old: &'a str,
    new: &'a str,
}

/// Of edits that overlap, the first is made.
fn replaced(whole: &str, mut replacements: Vec<Replacement>) -> String {
    let text = whole.strip_prefix('\u{feff}').unwrap_or(whole);
    let mut result = whole[..whole.len() - text.len()].to_owned();
    let mut done = 0;
    replacements.sort_by_key(|replacement| replacement.range.start);
    for Replacement { range, old, new } in replacements {
        if range.start >= done && text.get(range.clone()) == Some(old) {
            result += &text[done..range.start];
            result += new;
            done = range.end;
        }
    }
    result + &text[done..]
}

/// An agent may read the file at any moment, so it is never seen half written. A link to it stays a link.
fn replace_file(file: &Path, text: &str) -> Result<()> {
    let real = fs_err::canonicalize(file)?;
    let mut new = tempfile::NamedTempFile::new_in(real.parent().unwrap_or(&real))?;
    new.write_all(text.as_bytes())?;
    new.as_file().set_permissions(fs_err::metadata(&real)?.permissions())?;
    new.persist(&real)?;
    Ok(())
}
