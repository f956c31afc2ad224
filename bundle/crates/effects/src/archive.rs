//! The names in a tar or zip file.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use hookwright_base::{git, process};
use subprocess::Exec;

const TIMEOUT: Duration = Duration::from_secs(5);
/// Where `tar` finds its decompressors. It is not the hook's PATH, which a repository can set.
const SYSTEM_PATH: &str = "/usr/bin:/bin";

/// It is listed on first use, which comes only if there is something to lose where it is unpacked.
#[derive(Clone, Debug, Default)]
pub struct Archive {
    pub path: PathBuf,
    pub is_zip: bool,
    /// How many leading folders are taken off each name.
    pub stripped: usize,
    pub names: OnceLock<Option<HashSet<PathBuf>>>,
}

impl Archive {
    /// Whether it has this file or folder. One that is too large to list may have any.
    pub(super) fn holds(&self, name: &Path) -> bool {
        self.names.get_or_init(|| self.list()).as_ref().is_none_or(|names| names.contains(name))
    }

    fn list(&self) -> Option<HashSet<PathBuf>> {
        let (program, option) = if self.is_zip { ("unzip", "-Z1") } else { ("tar", "-tf") };
        let Ok(program) =
            process::program_outside(program, git::top(&self.path).or(self.path.parent())?)
        else {
            // Without the program, the call cannot unpack anything either.
            return Some(HashSet::new());
        };
        let search_path = format!("{}:{SYSTEM_PATH}", program.parent()?.display());
        let lister = Exec::cmd(program).env_clear().env("PATH", search_path);
        let lister = lister.env("LC_ALL", "C.UTF-8").arg(option).arg(&self.path);
        let listing = process::run(lister, TIMEOUT).ok()?.stdout;
        let mut names = HashSet::new();
        for line in String::from_utf8_lossy(&listing).lines() {
            let parts = Path::new(line).components().skip(self.stripped);
            let name: PathBuf = parts.filter(|part| matches!(part, Component::Normal(_))).collect();
            names.extend(name.ancestors().map(Path::to_owned));
        }
        Some(names)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_archive_that_could_not_be_listed_in_time_may_hold_anything() {
        let archive = Archive { names: None.into(), ..Archive::default() };
        assert!(archive.holds("src/main.rs".as_ref()));
    }
}
