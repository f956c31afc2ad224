//! Whether a branch's changes have been squashed or rebased into another branch.

use std::path::Path;

use anyhow::Result;
use hookwright_base::git;

/// How many commits of other branches are compared, newest first.
const COMMIT_LIMIT: &str = "--max-count=500";
/// With more files than this, they are not named to git.
const FILE_LIMIT: usize = 50;
const PLAIN_PATCH: &[&str] =
    &["-p", "-U0", "--binary", "--no-renames", "--no-color", "--no-ext-diff", "--no-textconv"];

/// `tip` is a full ref. `others` are the arguments that name the branches and tags that stay.
pub fn is_merged(top: &Path, tip: &str, others: &[String]) -> Result<bool> {
    let others: Vec<&str> = others.iter().map(String::as_str).collect();
    let commits = text(top, &[&["rev-list", "--boundary", tip, "--not"], &others, &["--"]])?;
    let Some(base) = commits.lines().find_map(|line| line.strip_prefix('-')) else {
        return Ok(commits.is_empty());
    };
    let changed = text(top, &[&["diff", "--name-only", "--no-renames", "-z", base, tip, "--"]])?;
    let mut files: Vec<&str> = changed.split('\0').filter(|file| !file.is_empty()).collect();
    files.truncate(FILE_LIMIT);
    let log = &[
        "--literal-pathspecs",
        "log",
        "--no-show-signature",
        "--no-merges",
        "--format=%x00",
        "--full-diff",
    ];
    let since = format!("^{base}");
    let kept = text(top, &[log, PLAIN_PATCH, &[COMMIT_LIMIT, &since], &others, &["--"], &files])?;
    let kept: Vec<Vec<&str>> = kept.split('\0').skip(1).map(changes).collect();
    let whole = text(top, &[&["diff"], PLAIN_PATCH, &[base, tip, "--"]])?;
    if !whole.is_empty() && kept.contains(&changes(&whole)) {
        return Ok(true);
    }
    let own = text(top, &[log, PLAIN_PATCH, &[tip, "--not"], &others, &["--"]])?;
    Ok(!own.is_empty() && own.split('\0').skip(1).all(|patch| kept.contains(&changes(patch))))
}

fn text(top: &Path, args: &[&[&str]]) -> Result<String> {
    Ok(String::from_utf8_lossy(&git::output(top, args.concat())?).into_owned())
}

/// A patch without its line numbers and hashes, which differ where other changes came first.
fn changes(patch: &str) -> Vec<&str> {
    patch
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with("@@") && !line.starts_with("index "))
        .collect()
}
