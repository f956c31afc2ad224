//! Asks git whether dropping a stash or a branch loses anything.

use std::path::Path;

use anyhow::Result;
use hookwright_base::project::Project;
use hookwright_base::{files, git, text};

use super::{first_few, merged, quoted};
use crate::{RefChange, UNKNOWN, names, wildcards};

/// Branches that others build on, beside the remote's default.
const SHARED_BRANCHES: [&str; 5] = ["main", "master", "trunk", "develop", "production"];

/// What would be lost, and what to do instead.
type Finding = Option<(String, String)>;

pub fn judge(folder: &Path, change: &RefChange, project: &Project) -> Result<Finding> {
    // A clone in a temp folder is disposable, unless it is the project or lies in the home folder.
    let is_disposable = |top: &Path| {
        Project::containing(top).repository != project.repository
            && names::is_temp_outside_home(&files::resolve(top))
    };
    match (change, git::top(folder)) {
        (RefChange::DeleteRemote { remote, name }, top) => deleted_on_remote(top, remote, name),
        (_, None) => Ok(None),
        (_, Some(top)) if is_disposable(top) => Ok(None),
        (RefChange::DropStash(which), Some(top)) => dropped_stashes(top, which.as_deref()),
        (RefChange::DeleteBranches { names, kept }, Some(top)) => {
            orphaned_commits(top, names, kept.as_deref())
        }
        (RefChange::RewriteBranch(name), Some(top)) => rewritten_branch(top, name.clone()),
    }
}

fn lines(top: &Path, args: &[&str]) -> Result<Vec<String>> {
    Ok(String::from_utf8_lossy(&git::output(top, args)?).lines().map(str::to_owned).collect())
}

fn dropped_stashes(top: &Path, which: Option<&str>) -> Result<Finding> {
    let mut stashes = lines(top, &["stash", "list", "--no-show-signature", "--format=%gd: %gs"])?;
    let number = which.and_then(|name| {
        name.trim_start_matches("stash@{").trim_end_matches('}').parse::<usize>().ok()
    });
    if let Some(number) = number {
        stashes = stashes.into_iter().skip(number).take(1).collect();
    }
    let name = format!("stash@{{{}}}", number.unwrap_or(0));
    if stashes.is_empty() || (number.is_some() && is_applied(top, &name)?) {
        return Ok(None);
    }
    let count =
        if stashes.len() == 1 { "1 stash".into() } else { format!("{} stashes", stashes.len()) };
    let titles =
        first_few(stashes.iter().map(|stash| text::cut(&text::one_line(stash), 80).into_owned()));
    let instead = format!("To keep the work on a branch, run `git branch stashed '{name}'` first.");
    Ok(Some((format!("This would drop {count} ({titles})."), instead)))
}

/// Whether a branch holds the stash, or the files are as the stash has them.
fn is_applied(top: &Path, stash: &str) -> Result<bool> {
    if !lines(top, &["for-each-ref", "--contains", stash, "refs/heads", "refs/tags"])?.is_empty() {
        return Ok(true);
    }
    let holds_untracked = lines(top, &["rev-parse", &format!("{stash}^@")])?.len() > 2;
    let changed = lines(top, &["diff-tree", "-r", "--name-only", &format!("{stash}^"), stash])?;
    let stashed =
        git::blobs(top, &changed.iter().map(|file| format!("{stash}:{file}")).collect::<Vec<_>>())?;
    let is_there = |(file, blob): (&String, Option<Vec<u8>>)| {
        blob.is_some() && std::fs::read(top.join(file)).ok() == blob
    };
    Ok(!holds_untracked && changed.iter().zip(stashed).all(is_there))
}

fn orphaned_commits(top: &Path, names: &[String], kept: Option<&str>) -> Result<Finding> {
    let mut branches = lines(top, &["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"])?;
    branches.retain(|branch| {
        names.iter().any(|name| wildcards::matches(&name.replace(UNKNOWN, "*"), branch))
    });
    let mut others: Vec<String> =
        branches.iter().map(|branch| format!("--exclude={branch}")).collect();
    others.extend(
        ["--branches", "--remotes", "--tags", "--ignore-missing", "--end-of-options"]
            .into_iter()
            .chain(kept)
            .map(Into::into),
    );
    if count_only_on(top, &branches, &others)? == 0 {
        return Ok(None);
    }
    branches.retain(|branch| {
        !merged::is_merged(top, &format!("refs/heads/{branch}"), &others).unwrap_or(false)
    });
    let count = count_only_on(top, &branches, &others)?;
    if count == 0 {
        return Ok(None);
    }
    let first = quoted(branches[0].as_ref());
    let instead =
        format!("To keep the history under a tag, run `git tag archive/{first} {first}` first.");
    let (commits, names) = (text::count(count, "unmerged commit"), first_few(branches.into_iter()));
    Ok(Some((format!("This would lose {commits} found only on {names}."), instead)))
}

/// The remote's branch is taken to be as it was last fetched, or else as the local one is.
fn deleted_on_remote(top: Option<&Path>, remote: &str, name: &str) -> Result<Finding> {
    let branch = name.strip_prefix("refs/heads/").unwrap_or(name);
    if let Some(top) = top.filter(|_| !SHARED_BRANCHES.contains(&branch)) {
        let copies = [format!("refs/remotes/{remote}/{branch}"), format!("refs/heads/{branch}")];
        let found = lines(top, &["for-each-ref", "--format=%(refname)", &copies[0], &copies[1]])?;
        let (local, tracking) = (format!("--exclude={branch}"), format!("--exclude=*/{branch}"));
        let others = [&local, "--branches", &tracking, "--exclude=*/HEAD", "--remotes", "--tags"];
        if let Some(tip) = copies.iter().find(|copy| found.contains(copy))
            && merged::is_merged(top, tip, &others.map(String::from))?
        {
            return Ok(None);
        }
    }
    let [name, remote] = [name, remote].map(|word| text::one_line(word).replace(UNKNOWN, "…"));
    let fact = format!("This deletes {name} on {remote}, and it is not known to be merged.");
    Ok(Some((
        fact,
        "Check with `git branch -r --merged`, and leave the deletion to the user.".into(),
    )))
}

fn count_only_on(top: &Path, branches: &[String], others: &[String]) -> Result<usize> {
    if branches.is_empty() {
        return Ok(0);
    }
    let mut args: Vec<String> = ["rev-list", "--count", "--ignore-missing"].map(Into::into).into();
    args.extend(branches.iter().map(|branch| format!("refs/heads/{branch}")));
    args.extend([&["--not".into()], others, &["--".into()]].concat());
    Ok(String::from_utf8_lossy(&git::output(top, args)?).trim().parse()?)
}

fn rewritten_branch(top: &Path, name: Option<String>) -> Result<Finding> {
    let branch = match name {
        Some(name) => name,
        None => lines(top, &["branch", "--show-current"])?.concat(),
    };
    let default =
        lines(top, &["for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD"])?;
    let is_shared = SHARED_BRANCHES.contains(&branch.as_str()) || default.contains(&branch);
    let instead = "Push to a new one instead: `git push origin HEAD:rework`.".to_owned();
    Ok(is_shared.then(|| (format!("This would rewrite the shared branch {branch}."), instead)))
}
