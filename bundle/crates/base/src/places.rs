//! Where config and state live. Only HOME and the XDG variables move them, since a repository
//! can set any other variable for a hook.

use std::env;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::state::Folder;

pub const POLICY_FILE: &str = "/etc/hookwright/policy.toml";
pub const PROJECT_FILE: &str = ".hookwright.toml";

pub fn home() -> Option<PathBuf> {
    env::home_dir().filter(|home| home.is_absolute())
}

/// Our folder below an XDG base folder.
pub fn xdg(variable: &str, below_home: &str) -> Result<PathBuf> {
    let chosen = env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let base = chosen.or_else(|| Some(home()?.join(below_home)));
    Ok(base.with_context(|| format!("neither HOME nor {variable} is set"))?.join("hookwright"))
}

pub fn user_config() -> Result<PathBuf> {
    Ok(xdg("XDG_CONFIG_HOME", ".config")?.join("config.toml"))
}

pub fn state() -> Result<Folder> {
    xdg("XDG_STATE_HOME", ".local/state").map(Folder::new)
}

/// A path as a person writes it: `~` is the home folder, and a relative one starts at `base`.
pub fn expand(path: impl AsRef<Path>, base: &Path) -> PathBuf {
    let path = path.as_ref();
    match path.strip_prefix("~").ok().and_then(|rest| Some(home()?.join(rest))) {
        Some(below_home) => below_home,
        None => base.join(path),
    }
}

/// The path of this program. After an upgrade has replaced it, that is the new one.
pub fn own_program() -> std::io::Result<PathBuf> {
    let program = env::current_exe()?;
    // This is how Linux marks a program that has lost its name since it started.
    let replaced = program.as_os_str().as_bytes().strip_suffix(b" (deleted)");
    Ok(replaced.map_or_else(|| program.clone(), |path| OsStr::from_bytes(path).into()))
}

/// This program as a word that works when pasted into a shell.
pub fn own_command() -> String {
    let Ok(program) = own_program() else {
        return "hookwright".into();
    };
    let on_path = which::which("hookwright").and_then(which::CanonicalPath::new);
    if on_path.is_ok_and(|found| found.as_path() == program) {
        return "hookwright".into();
    }
    let program = program.to_string_lossy();
    shlex::try_quote(&program).map_or_else(|_| "hookwright".into(), Into::into)
}
