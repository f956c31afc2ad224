//! The names in a tar or zip file.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use hookwright_base::{git, process};
use subprocess::Exec;

const TIMEOUT: Duration = Duration::from_secs(1);
/// Where `tar` finds its decompressors. It is not the hook's PATH, which a repository can set.
const SYSTEM_PATH: &str = "/usr/bin:/bin";

/// It is listed on first use, which comes only if there is a change to lose where it is unpacked.
#[derive(Clone, Debug, Default)]
pub struct Archive {
    pub path: PathBuf,
    pub is_zip: bool,
    /// How many leading folders are taken off each name.
    pub stripped: usize,
    pub names: OnceLock<Option<HashSet<PathBuf>>>,
}

impl Archive {
    pub(super) fn holds(&self, name: &Path) -> bool {
        self.names.get_or_init(|| self.list()).as_ref().is_some_and(|names| names.contains(name))
    }

    fn list(&self) -> Option<HashSet<PathBuf>> {
        let (program, option) = if self.is_zip { ("unzip", "-Z1") } else { ("tar", "-tf") };
        let program =
            process::program_outside(program, git::top(&self.path).or(self.path.parent())?).ok()?;
        let search_path = format!("{}:{SYSTEM_PATH}", program.parent()?.display());
        let lister = Exec::cmd(program).env_clear().env("PATH", search_path);
        let lister = lister.env("LC_ALL", "C.UTF-8").arg(option).arg(&self.path);
        let listing = process::run(lister, TIMEOUT).ok()?.stdout;
        let unpacked = |line: &str| {
            let parts = Path::new(line).components().skip(self.stripped);
            parts.filter(|part| matches!(part, Component::Normal(_))).collect()
        };
        Some(String::from_utf8_lossy(&listing).lines().map(unpacked).collect())
    }
}
