//! Asking git, without changing the repository or obeying the environment.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use subprocess::Exec;

use crate::process;

const TIMEOUT: Duration = Duration::from_secs(60);

/// What a successful git command prints.
pub fn output(
    folder: &Path,
    args: impl IntoIterator<Item = impl Into<OsString>>,
) -> Result<Vec<u8>> {
    // A repository's settings can set GIT_DIR and the like for its hooks.
    let inherited =
        std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_"));
    let git = inherited.fold(Exec::cmd("git"), |git, (name, _)| git.env_remove(name));
    let git = git.env("GIT_OPTIONAL_LOCKS", "0").cwd(folder).args(args);
    let finished = process::run(git, TIMEOUT)?;
    ensure!(finished.status.success(), "git: {}", String::from_utf8_lossy(&finished.stderr).trim());
    Ok(finished.stdout)
}
