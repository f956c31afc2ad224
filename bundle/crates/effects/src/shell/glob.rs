//! The file names that a pattern matches.

use anyhow::Result;

use super::disk::Made;
use super::text::{Text, Unknown};
use super::{Dialect, Shell};
use crate::{Filter, wildcards};

/// Reading this many names of a folder costs one step.
const NAMES_PER_STEP: usize = 8;

impl Shell<'_> {
    /// The paths that match, spelled as the pattern spells them. An unset variable counts as empty.
    pub(super) fn glob(&mut self, pattern: &Text) -> Result<Vec<Text>> {
        let pattern = pattern.without_unset();
        if !self.is_local() || pattern.has(Unknown::Harmless) || pattern.starts_unknown() {
            return Ok(Vec::new());
        }
        let pattern = pattern.filled(|_| "*".into());
        let (pattern, qualifiers) = self.split_qualifiers(&pattern);
        // Zsh's `a~b` is what matches a but not b.
        let (pattern, excluded) = match pattern.split_once('~') {
            Some((kept, excluded))
                if self.dialect == Dialect::Zsh && kept.contains('*') && !excluded.is_empty() =>
            {
                (kept, excluded)
            }
            _ => (pattern, ""),
        };
        if let Some(files) = self.recursive_glob(pattern)? {
            return Ok(vec![files]);
        }
        let mut found = vec![Text::default()];
        for (index, part) in pattern.split('/').enumerate() {
            let (negated, mut next) = (self.negated(part), Vec::new());
            let part = negated.as_deref().unwrap_or(part);
            let literal = wildcards::literal(part);
            for folder in found {
                let folder = folder + if index > 0 { "/" } else { "" };
                match &literal {
                    Some(name) => next.push(folder + name.as_str()),
                    None => next.extend(self.matching(&folder, part, qualifiers.contains('D'))?),
                }
            }
            found = next;
        }
        let last = pattern.rsplit('/').next().unwrap_or_default();
        if wildcards::literal(last).is_some() {
            found.retain(|path| !path.is_known() || self.on_disk(path).symlink_metadata().is_ok());
        }
        if !qualifiers.contains(['^', ',', ':']) && qualifiers.contains(['.', '/']) {
            found.retain(|path| self.on_disk(path).is_dir() == qualifiers.contains('/'));
        }
        found.retain(|path| !wildcards::matches(excluded, path));
        found.sort_by(|a, b| a.as_str().cmp(b));
        Ok(found)
    }

    /// Takes off what zsh allows in brackets at the end, such as `(.)` for plain files.
    fn split_qualifiers<'p>(&self, pattern: &'p str) -> (&'p str, &'p str) {
        match pattern.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')) {
            Some((rest, _)) if rest.ends_with('\\') => (pattern, ""),
            Some((rest, _))
                if self.dialect == Dialect::Bash && rest.ends_with(['!', '@', '+', '?']) =>
            {
                (pattern, "")
            }
            Some((rest, qualifiers))
                if !qualifiers.contains('|') && !rest.is_empty() && !rest.ends_with('!') =>
            {
                (rest, qualifiers)
            }
            _ => (pattern, ""),
        }
    }

    /// Zsh's `^name`, as bash would write it.
    fn negated(&self, part: &str) -> Option<String> {
        let excluded = part.strip_prefix('^')?;
        (self.dialect == Dialect::Zsh).then(|| format!("!({})", excluded.trim_matches(['(', ')'])))
    }

    /// `**/` crosses folders in zsh, and in bash under an option that a profile may set. The files
    /// are looked up only if they get destroyed.
    fn recursive_glob(&mut self, pattern: &str) -> Result<Option<Text>> {
        let Some(at) = pattern.find("**/").filter(|at| *at == 0 || pattern[..*at].ends_with('/'))
        else {
            return Ok(None);
        };
        let rest =
            pattern[at..].replace("@(", "{").replace('(', "{").replace('|', ",").replace(')', "}");
        let filter = Filter::Glob(rest.trim_end_matches('/').to_owned());
        let folders = match wildcards::literal(&pattern[..at]) {
            Some(folder) => vec![folder.into()],
            None => self.glob(&pattern[..at].into())?,
        };
        let roots = folders.iter().map(|folder| crate::Selection::of(self.path(folder).join("")));
        let selections = roots.map(|root| root.filtered(filter.clone())).collect();
        Ok(Some(self.listing(selections)))
    }

    /// A name that is not UTF-8 comes back with unknown parts, which match it again later.
    fn matching(&mut self, folder: &Text, pattern: &str, with_dots: bool) -> Result<Vec<Text>> {
        let entries = std::fs::read_dir(self.on_disk(folder)).into_iter().flatten().flatten();
        let with_dots =
            with_dots || self.state.scope.options.globs_match_dots || pattern.starts_with('.');
        let (path, mut found) = (self.path(folder), Vec::new());
        for (index, entry) in entries.enumerate() {
            self.spend_steps(usize::from(index % NAMES_PER_STEP == 0))?;
            let name = Text::lossy(entry.file_name().to_string_lossy());
            let is_gone = || self.state.disk.is_surely(&path.join(entry.file_name()), &Made::Gone);
            if (with_dots || !name.starts_with('.'))
                && wildcards::matches(pattern, &name)
                && !is_gone()
            {
                found.push(folder.clone() + &name);
            }
        }
        Ok(found)
    }
}
