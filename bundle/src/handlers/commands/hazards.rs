//! Judges dangers to stashes, branches and what is out of our sight.

use std::path::Path;

use anyhow::Result;
use hookwright_agents::reply::Verdict;
use hookwright_base::{files, git, text};

use super::Stop;
use super::files::{first_few, quoted};
use crate::effects::{Hazard, RefChange, UNKNOWN, names};
use crate::hook::Hook;

/// Branches that others build on, beside the remote's default.
const SHARED_BRANCHES: [&str; 5] = ["main", "master", "trunk", "develop", "production"];

pub fn rule(hazard: &Hazard) -> &'static str {
    match hazard {
        Hazard::UnknownTarget => "files.unknown",
        Hazard::Remote(_) => "files.remote",
        Hazard::Disk(_) => "disks.overwrite",
        Hazard::Ref(_, RefChange::DropStash(_)) => "git.stash",
        Hazard::Ref(_, RefChange::DeleteBranches { .. }) => "git.branch",
        Hazard::Ref(_, RefChange::RewriteBranch(_)) => "git.lease-shared",
    }
}

pub fn judge(hazard: &Hazard, hook: &Hook) -> Result<Option<Stop>> {
    let reason = match hazard {
        Hazard::UnknownTarget => Some(
            "This command deletes paths that are only known once it runs. Print them first, then delete them by name.".into(),
        ),
        Hazard::Remote(deed) => Some(format!(
            "This command would {} on another machine or in a container, where nothing can check what is lost. Move the files aside there instead.",
            text::one_line(deed).replace(UNKNOWN, "…")
        )),
        Hazard::Disk(device) => {
            let reason = format!("This command would overwrite the disk {}. Write to a file instead.", device.display());
            return Ok(Some(Stop { verdict: Verdict::Deny, rule: rule(hazard), reason }));
        }
        Hazard::Ref(folder, change) => match guarded_checkout(folder, hook) {
            Some(top) => ref_change(top, change)?,
            None => None,
        },
    };
    Ok(reason.map(|reason| Stop::ask(rule(hazard), reason)))
}

/// A clone in a temp folder is disposable, unless it is the project or lies in the home folder.
fn guarded_checkout<'a>(folder: &'a Path, hook: &Hook) -> Option<&'a Path> {
    let top = git::top(folder)?;
    let is_ours =
        hookwright_base::project::Project::containing(top).repository == hook.project.repository;
    (is_ours || !names::is_temp_outside_home(&files::resolve(top))).then_some(top)
}

fn ref_change(top: &Path, change: &RefChange) -> Result<Option<String>> {
    match change {
        RefChange::DropStash(which) => dropped_stashes(top, which.as_deref()),
        RefChange::DeleteBranches { names, kept } => orphaned_commits(top, names, kept.as_deref()),
        RefChange::RewriteBranch(name) => rewritten_branch(top, name.clone()),
    }
}

fn lines(top: &Path, args: &[&str]) -> Result<Vec<String>> {
    Ok(String::from_utf8_lossy(&git::output(top, args)?).lines().map(str::to_owned).collect())
}

fn dropped_stashes(top: &Path, which: Option<&str>) -> Result<Option<String>> {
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
    Ok(Some(format!(
        "This command would drop {} ({}). To keep the work on a branch, run `git branch stashed '{name}'` first.",
        if stashes.len() == 1 { "1 stash".into() } else { format!("{} stashes", stashes.len()) },
        first_few(stashes.iter().map(|stash| text::cut(&text::one_line(stash), 80).into_owned())),
    )))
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

fn orphaned_commits(top: &Path, names: &[String], kept: Option<&str>) -> Result<Option<String>> {
    let is_named = |branch: &String| {
        names.iter().any(|name| {
            hookwright_effects::shell::matches_text(&name.replace(UNKNOWN, "*"), branch)
        })
    };
    let mut branches = lines(top, &["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"])?;
    branches.retain(is_named);
    let Some(first) = branches.first().map(|it| quoted(Path::new(it))) else { return Ok(None) };
    let mut args: Vec<String> = ["rev-list", "--count", "--ignore-missing"].map(Into::into).into();
    args.extend(branches.iter().map(|branch| format!("refs/heads/{branch}")));
    args.push("--not".into());
    args.extend(branches.iter().map(|branch| format!("--exclude={branch}")));
    let others = ["--branches", "--remotes", "--tags", "--end-of-options"].into_iter().chain(kept);
    args.extend(others.chain(["--"]).map(Into::into));
    let count: usize = String::from_utf8_lossy(&git::output(top, args)?).trim().parse()?;
    if count == 0 {
        return Ok(None);
    }
    Ok(Some(format!(
        "This command would lose {} found only on {}. To keep the history under a tag, run `git tag archive/{first} {first}` first.",
        text::count(count, "unmerged commit"),
        first_few(branches.into_iter()),
    )))
}

fn rewritten_branch(top: &Path, name: Option<String>) -> Result<Option<String>> {
    let branch = match name {
        Some(name) => name,
        None => lines(top, &["branch", "--show-current"])?.concat(),
    };
    let default =
        lines(top, &["for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD"])?;
    let is_shared = SHARED_BRANCHES.contains(&branch.as_str()) || default.contains(&branch);
    Ok(is_shared.then(|| {
        format!("This command would rewrite the shared branch {branch}. Push to a new one instead: `git push origin HEAD:rework`.")
    }))
}
