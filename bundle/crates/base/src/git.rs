//! Asking git, without changing the repository or obeying the environment.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::BufRead;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use subprocess::Exec;

use crate::{files, process};

thread_local! {
    static TIMEOUT: Cell<Duration> = const { Cell::new(Duration::from_mins(1)) };
}

/// Git tests every file against every pathspec, so with more of them it is asked about all files.
const PATHSPEC_LIMIT: usize = 32;
const FILE_LIMIT: u64 = 64 << 20;

bitflags::bitflags! {
    /// A set of the ways in which a file can differ from what git holds.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    pub struct States: u8 {
        const STAGED = 1;
        const UNSTAGED = 2;
        const CONFLICTED = 4;
        const CHANGED = Self::STAGED.bits() | Self::UNSTAGED.bits() | Self::CONFLICTED.bits();
        const UNTRACKED = 8;
        const IGNORED = 16;
        /// A `.git` folder.
        const REPOSITORY = 32;
        const OUTSIDE_GIT = 64;
        /// Changed under `--assume-unchanged`: a reset discards it, but no stash or commit keeps it.
        const HIDDEN = 128;
    }
}

/// The files that differ from what git holds, by absolute path. An ignored folder and a nested
/// repository are one entry each.
pub type Changes = BTreeMap<PathBuf, States>;

/// What a successful git command prints.
pub fn output(
    folder: &Path,
    args: impl IntoIterator<Item = impl Into<OsString>>,
) -> Result<Vec<u8>> {
    finish(command(folder)?.args(args))
}

/// Gives git no more than `limit` for each command of `work`.
pub fn within<T>(limit: Duration, work: impl FnOnce() -> T) -> T {
    let usual = TIMEOUT.replace(limit);
    let result = work();
    TIMEOUT.set(usual);
    result
}

/// The top of the checkout that a path is in, found without running git.
pub fn top(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists() && !folder.is_symlink())
}

/// Whether the branch is in git's plain files.
pub fn has_branch(top: &Path, name: &str) -> bool {
    let Some(repository) = crate::project::Project::containing(top).repository else {
        return false;
    };
    let reference = format!("refs/heads/{name}");
    let packed =
        || text(&repository.join("packed-refs")).lines().any(|line| line.ends_with(&reference));
    repository.join(&reference).is_file() || packed()
}

/// The folders of the submodules that are checked out.
pub fn submodules(top: &Path) -> Vec<PathBuf> {
    let list = text(&top.join(".gitmodules"));
    let paths = list
        .lines()
        .filter_map(|line| line.split_once('='))
        .filter(|(key, _)| key.trim() == "path");
    let folders = paths.map(|(_, path)| files::resolve(&top.join(path.trim().trim_matches('"'))));
    folders
        .filter(|folder| folder != top && folder.starts_with(top) && folder.join(".git").exists())
        .collect()
}

/// The changes at or below `paths`, which start at `top`.
pub fn changes(top: &Path, paths: &[&Path]) -> Result<Changes> {
    let status = "--literal-pathspecs status --porcelain -z --no-renames --untracked-files=all --ignored=matching --ignore-submodules=all --";
    let is_narrow = paths.len() <= PATHSPEC_LIMIT && !paths.contains(&Path::new(""));
    let specs = if is_narrow { paths } else { &[] };
    let listing = finish(command(top)?.args(status.split(' ')).args(specs))?;
    let mut listed = Vec::new();
    for record in listing.split(|byte| *byte == 0) {
        let [index, tree, b' ', path @ ..] = record else { continue };
        let states = match (index, tree) {
            (b'?', _) => States::UNTRACKED,
            (b'!', _) => States::IGNORED,
            (b'U', _) | (_, b'U') | (b'A', b'A') => States::CONFLICTED,
            (b'D', _) | (b' ', b'D') => continue,
            (b' ', _) => States::UNSTAGED,
            (_, b' ') => States::STAGED,
            _ => States::STAGED | States::UNSTAGED,
        };
        listed.push((top.join(OsStr::from_bytes(path.strip_suffix(b"/").unwrap_or(path))), states));
    }
    let mut changes = Changes::from_iter(listed);
    let is_unsettled =
        |path: &&Path| top.join(path).exists() && !changes.contains_key(&top.join(path));
    if paths.iter().any(is_unsettled) {
        changes.extend(hidden_changes(top, specs)?);
    }
    Ok(changes)
}

/// Those that `--assume-unchanged` and `--skip-worktree` keep out of `git status`.
fn hidden_changes(top: &Path, specs: &[&Path]) -> Result<Changes> {
    let query = ["--literal-pathspecs", "ls-files", "-v", "-z", "--"];
    let listing = finish(command(top)?.args(query).args(specs))?;
    let marked = listing.split(|byte| *byte == 0).filter_map(|record| match record {
        [b'h', b' ', path @ ..] => Some((str::from_utf8(path).ok()?, States::HIDDEN)),
        // No git command touches such a file.
        [b'S' | b's', b' ', path @ ..] => Some((str::from_utf8(path).ok()?, States::OUTSIDE_GIT)),
        _ => None,
    });
    let marked: Vec<_> = marked.filter(|(path, _)| top.join(path).is_file()).collect();
    let kept =
        blobs(top, &marked.iter().map(|(path, _)| format!(":0:{path}")).collect::<Vec<_>>())?;
    let files = marked.into_iter().map(|(path, states)| (top.join(path), states)).zip(kept);
    let changed = files.filter(|((path, _), blob)| std::fs::read(path).ok() != *blob);
    Ok(changed.map(|(file, _)| file).collect())
}

/// The content of each object that exists, given names such as `HEAD:src/main.rs`.
pub fn blobs(top: &Path, names: &[String]) -> Result<Vec<Option<Vec<u8>>>> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    blobs_from(command(top)?, names)
}

/// The same, from a git that has been given its options.
pub fn blobs_from(git: Exec, names: &[String]) -> Result<Vec<Option<Vec<u8>>>> {
    let requests: String = names.iter().map(|name| name.replace('\n', " ") + "\n").collect();
    let answers =
        finish(git.args(["cat-file", "--batch=%(objectsize)"]).stdin(requests.into_bytes()))?;
    let mut rest = &answers[..];
    let next = |_| {
        let mut header = String::new();
        rest.read_line(&mut header).ok()?;
        let (_, blob) = rest.split_off(..=header.trim().parse::<usize>().ok()?)?.split_last()?;
        Some(blob.to_vec())
    };
    Ok(names.iter().map(next).collect())
}

/// A git to run in this folder.
pub fn command(folder: &Path) -> Result<Exec> {
    let top = top(folder).unwrap_or(folder);
    let program = process::program_outside("git", top)?;
    let plain = || {
        // A repository's settings can set GIT_DIR and the like for its hooks.
        let inherited =
            std::env::vars_os().filter(|(name, _)| name.as_bytes().starts_with(b"GIT_"));
        let git = inherited.fold(Exec::cmd(&program), |git, (name, _)| git.env_remove(name));
        let git = git.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_NO_LAZY_FETCH", "1").cwd(folder);
        git.args(["-c", "core.fsmonitor=false", "-c", "safe.directory=*"])
    };
    let is_ours = |path: &Path| {
        path.metadata().is_ok_and(|status| status.uid() == rustix::process::geteuid().as_raw())
    };
    if !top.join(".git").exists() || (is_ours(top) && is_ours(&top.join(".git"))) {
        return Ok(plain());
    }
    // Somebody else's checkout is read, but the programs that it names are not run.
    let keys = finish(plain().args(["config", "--list", "--name-only", "-z"]))?;
    let names_a_program = |key: &&[u8]| {
        let endings: [&[u8]; 4] = [b".textconv", b".command", b".external", b".program"];
        key.starts_with(b"filter.") || endings.iter().any(|ending| key.ends_with(ending))
    };
    let filters = keys.split(|byte| *byte == 0).filter(names_a_program);
    let blanked = filters
        .map(|key| OsStr::from_bytes(&[b"--config-env=", key, b"=GIT_BLANK"].concat()).to_owned());
    Ok(plain().env("GIT_BLANK", "").args(["-c", "diff.ignoreSubmodules=dirty"]).args(blanked))
}

/// Runs a [`command`] to its end. A failing exit status is a result.
pub fn run(git: Exec) -> Result<process::Finished> {
    process::run(git, TIMEOUT.get())
}

fn finish(git: Exec) -> Result<Vec<u8>> {
    let finished = run(git)?;
    ensure!(finished.status.success(), "git: {}", String::from_utf8_lossy(&finished.stderr).trim());
    Ok(finished.stdout)
}

fn text(file: &Path) -> String {
    files::read_text(file, FILE_LIMIT).ok().flatten().unwrap_or_default()
}
