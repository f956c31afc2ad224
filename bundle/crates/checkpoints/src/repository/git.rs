//! The questions that checkpoints put to git. Paths start at the top of the work tree, and `top`
//! is where the repository in question is within it.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use hookwright_base::git;
use subprocess::{Exec, Redirection};

use super::Staged;
use crate::authorship::Owner;
use crate::store::table;
use crate::version::{Id, SECOND, Time};

const EMPTY_TREE: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

/// The files of a commit.
pub type Tree = HashMap<OsString, Id>;

fn records(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

fn below(top: &OsStr, path: &[u8]) -> OsString {
    table::join(top, OsStr::from_bytes(path))
}

/// `None` if there is no commit that git can name, or no git. All files are then copied.
pub fn head(top: &Path) -> Result<Option<Id>> {
    let Ok(git) = git::command(top) else { return Ok(None) };
    let finished =
        git::run(git.args(["--git-dir=.git", "rev-parse", "-q", "--verify", "HEAD^{commit}"]))?;
    Ok(Id::parse(finished.stdout.trim_ascii()))
}

pub fn tree(root: &Path, top: &OsStr, head: Option<Id>) -> Result<Tree> {
    let Some(head) = head else { return Ok(Tree::new()) };
    let listing = git::output(&root.join(top), ["ls-tree", "-r", "-z", &head.to_string()])?;
    // A record is "100644 blob ID\tPATH".
    let file = |record: &[u8]| {
        let (id, path) = record.get(7..)?.strip_prefix(b"blob ")?.split_at_checked(40)?;
        Some((below(top, path.get(1..)?), Id::parse(id)?))
    };
    Ok(records(&listing).filter_map(file).collect())
}

/// The tracked files that may differ from HEAD. Git goes by its own record of their times here,
/// so it reads no file and runs no filter.
pub fn differing(root: &Path, top: &OsStr) -> Result<HashSet<OsString>> {
    let folder = root.join(top);
    let options = [
        "diff-index",
        "-z",
        "--name-only",
        "--no-renames",
        "--ignore-submodules=all",
        "HEAD",
        "--",
    ];
    let changed = git::output(&folder, options)?;
    // Git does not look at files marked `--assume-unchanged` or `--skip-worktree`.
    let tagged = git::output(&folder, ["ls-files", "-z", "-v"])?;
    let unwatched =
        records(&tagged).filter(|record| record[0] != b'H').filter_map(|record| record.get(2..));
    Ok(records(&changed).chain(unwatched).map(|path| below(top, path)).collect())
}

/// The versions in the index that HEAD lacks.
pub fn staged(root: &Path, top: &OsStr, head: Option<Id>) -> Result<Vec<Staged>> {
    let base = head.map_or(EMPTY_TREE.to_owned(), |head| head.to_string());
    let options = "diff-index --cached -z --no-renames --ignore-submodules=all --diff-filter=AMT";
    let listing = git::output(&root.join(top), options.split(' ').chain([&*base, "--"]))?;
    let records: Vec<&[u8]> = records(&listing).collect();
    // A file has two records, ":MODE MODE OLD NEW STATUS" and its path.
    let version = |pair: &[&[u8]]| {
        let mut fields = str::from_utf8(pair[0]).ok()?.split(' ').skip(1);
        Some(Staged {
            path: below(top, pair[1]),
            mode: u32::from_str_radix(fields.next()?, 8).ok()?,
            committed: Id::parse(fields.next()?.as_bytes()),
            id: Id::parse(fields.next()?.as_bytes()).filter(|id| *id != Id::of(b""))?,
            owner: Owner::Person,
        })
    };
    Ok(records.chunks_exact(2).filter_map(version).collect())
}

/// Those of the paths that git ignores. A folder that holds a tracked file is never among them.
pub fn ignored(root: &Path, top: &OsStr, paths: &[&OsStr]) -> Result<HashSet<OsString>> {
    let mut input = Vec::new();
    for path in paths {
        // Without the dot, a name that starts with a colon would be read as a pathspec's magic.
        input.extend(
            [b"./", Path::new(path).strip_prefix(top)?.as_os_str().as_bytes(), b"\0"].concat(),
        );
    }
    let finished = git::run(
        git::command(&root.join(top))?.args(["check-ignore", "-z", "--stdin"]).stdin(input),
    )?;
    ensure!(
        matches!(finished.status.code(), Some(0 | 1)),
        "git: {}",
        String::from_utf8_lossy(&finished.stderr).trim()
    );
    Ok(records(&finished.stdout)
        .map(|path| below(top, path.strip_prefix(b"./").unwrap_or(path)))
        .collect())
}

/// The contents that were committed or stashed since then, and that a branch or stash still holds.
pub fn committed_since(top: &Path, time: Time) -> Result<HashSet<Id>> {
    let since = format!("--since=@{}", time / SECOND - 2);
    let options = [
        "-c",
        "log.showRoot=true",
        "log",
        "--all",
        "-m",
        "--raw",
        "--no-abbrev",
        "--no-renames",
        "--no-show-signature",
        "--format=",
        &since,
    ];
    let listing = git::output(top, options)?;
    // A line is ":MODE MODE OLD NEW STATUS\tPATH".
    let new = |line: &[u8]| Id::parse(line.split(|byte| *byte == b' ').nth(3)?);
    Ok(listing.split(|byte| *byte == b'\n').filter_map(new).collect())
}

/// A git that reads the objects of a repository whose work tree may be gone.
fn of_objects(git_folder: &Path) -> Result<Exec> {
    ensure!(git_folder.join("objects").exists(), "{} is no repository", git_folder.display());
    Ok(git::command(git_folder)?.args(["--git-dir=.", "--work-tree=."]))
}

/// Those of the contents that any of the repositories holds.
pub fn blobs(git_folders: &[PathBuf], mut wanted: Vec<Id>) -> HashMap<Id, Vec<u8>> {
    let mut found = HashMap::new();
    for folder in git_folders {
        if wanted.is_empty() {
            break;
        }
        let names: Vec<String> = wanted.iter().map(Id::to_string).collect();
        let answers =
            of_objects(folder).and_then(|git| git::blobs_from(git, &names)).unwrap_or_default();
        found.extend(wanted.iter().zip(answers).filter_map(|(id, blob)| Some((*id, blob?))));
        wanted.retain(|id| !found.contains_key(id));
    }
    found
}

/// Writes one content of any size to `target`, as git would check it out at `path`.
pub fn write_blob(git_folders: &[PathBuf], id: Id, size: u64, path: &Path, target: &Path) -> bool {
    let name = id.to_string();
    let write = |git: Result<Exec>| -> Result<bool> {
        let git = git?.stdout(std::fs::File::create(target)?).stderr(Redirection::Null);
        Ok(git.join()?.success())
    };
    let raw = || {
        git_folders.iter().any(|folder| {
            write(of_objects(folder).map(|git| git.args(["cat-file", "blob", &name])))
                .unwrap_or(false)
        })
    };
    if !raw() {
        return false;
    }
    if target.metadata().is_ok_and(|written| written.len() == size) {
        return true;
    }
    // The file was not of the blob's size, so a filter stands between them, as for LFS or CRLF.
    let Some(top) = path.parent().and_then(git::top) else { return true };
    let mut option = OsString::from("--path=");
    option.push(path.strip_prefix(top).unwrap_or(path));
    let filtered =
        git::command(top).map(|git| git.args(["cat-file", "--filters"]).arg(option).arg(&name));
    write(filtered).unwrap_or(false) || raw()
}
