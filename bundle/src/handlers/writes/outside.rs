//! Asks about a write outside the places that the agent works in, once for each folder or repository.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;
use hookwright_agents::event::{Action, ToolCall};
use hookwright_agents::reply::{Reply, Verdict};
use hookwright_base::project::Project;
use hookwright_base::{files, git, places, text};
use hookwright_effects::{WriteMode, names, shown};

use super::Target;
use crate::hook::Hook;
use crate::services::approvals::{self, Grant};

const CI_FILES: &[&str] =
    &["GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY"];
const NAMES_SHOWN: usize = 3;

pub fn check(hook: &Hook, call: &ToolCall, targets: &[Target], reply: &mut Reply) -> Result<()> {
    let is_shell = matches!(call.action, Action::Shell { .. });
    let named_last_by = OnceCell::new();
    let only_changes_mode = |path: &Path| {
        let program = named_last_by.get_or_init(|| last_programs(hook)).get(path);
        program.is_some_and(|name| ["chmod", "chown", "chgrp"].contains(name))
    };
    // What a shell command deletes is for the shell guard, which knows what would be lost.
    let counts = |target: &&Target| match target.mode {
        None | Some(WriteMode::Create) => !is_shell,
        Some(mode) => mode != WriteMode::Edit || !only_changes_mode(target.named),
    };
    let beyond_root = targets.iter().filter(|target| !target.real.starts_with(&hook.project.root));
    let paths = beyond_root.filter(counts).map(|target| target.real.as_path());
    let mut outside: BTreeSet<&Path> = paths.filter(|path| !is_open(hook, path)).collect();
    if outside.is_empty() {
        return Ok(());
    }
    let opened = opened(hook, reply);
    outside.retain(|path| !opened.iter().any(|folder| path.starts_with(folder)));
    if outside.is_empty() {
        return Ok(());
    }
    let names: Vec<String> =
        outside.iter().take(NAMES_SHOWN).map(|path| shown(path, &hook.project)).collect();
    let more = if outside.len() > NAMES_SHOWN { " and more" } else { "" };
    let fact = format!("This writes outside the project: {}{more}.", names.join(", "));
    reply.object(hook.config.writes.outside, fact);
    reply
        .advice
        .model
        .push(format!("Write in {} or a temp folder instead.", hook.project.root.display()));
    let extents: BTreeSet<&Path> = outside.into_iter().filter_map(extent).collect();
    if let (Some(folder), Verdict::Ask) = (extents.first(), hook.config.writes.outside) {
        let folder = text::one_line(&folder.to_string_lossy());
        reply.advice.person.push(format!(
            "Allowing it opens {folder} for this session; `writes.roots` opens it for good."
        ));
    }
    approvals::offer(
        hook,
        extents.into_iter().map(|folder| Grant::Folder(folder.to_string_lossy().into())),
    )
}

/// What approving one write opens up: its repository or else its folder, unless that holds too much else.
fn extent(path: &Path) -> Option<&Path> {
    let folder = if path.is_dir() { None } else { path.parent() };
    [git::top(path), folder, Some(path)].into_iter().flatten().find(|place| !is_broad(place))
}

fn is_broad(folder: &Path) -> bool {
    names::is_system_root(folder)
        || places::home().is_some_and(|home| files::resolve(&home).starts_with(folder))
}

/// The folders that were added to the session, or that the person has approved.
fn opened(hook: &Hook, reply: &mut Reply) -> Vec<PathBuf> {
    let agent = hookwright_agents::agent(hook.event.host);
    let at_start =
        hook.event.transcript.iter().map(|transcript| agent.added_directories(transcript));
    let mut folders = Vec::new();
    for list in at_start.chain([approvals::folders(hook)]) {
        match list {
            Ok(list) => folders.extend(list.iter().map(|folder| files::resolve(folder))),
            Err(error) => reply.failed(&error),
        }
    }
    folders
}

/// The last program that has each path as an argument, and does not delete it.
fn last_programs(hook: &Hook) -> HashMap<PathBuf, &str> {
    let invocations = hook.effects().invocations.iter();
    invocations
        .filter(|invocation| invocation.program != "rm")
        .flat_map(|invocation| {
            invocation.args.iter().map(|arg| (invocation.cwd.join(arg), &*invocation.program))
        })
        .collect()
}

/// The places beside the project that need no question.
fn is_open(hook: &Hook, path: &Path) -> bool {
    let root = &hook.project.root;
    let is_in_root =
        |folder: &PathBuf| path.starts_with(files::resolve(&places::expand(folder, root)));
    let is_in_worktree = || {
        let repository = &hook.project.repository;
        repository.as_ref().is_some_and(|folder| {
            path.starts_with(folder) || Project::containing(path).repository == *repository
        })
    };
    names::is_stream(path)
        || is_temp(path)
        || hook.config.writes.roots.iter().any(is_in_root)
        || is_agents_own(hook, path)
        || is_in_worktree()
        || is_ci_file(path)
}

/// Where the agent keeps its plans and memories.
fn is_agents_own(hook: &Hook, path: &Path) -> bool {
    hookwright_agents::settings::own_workspaces(hook.event.host).is_some_and(|(folder, globs)| {
        let below = path.strip_prefix(files::resolve(&folder));
        below.is_ok_and(|below| {
            globs
                .iter()
                .any(|glob| fast_glob::glob_match(glob, below.as_os_str().as_encoded_bytes()))
        })
    })
}

fn is_temp(path: &Path) -> bool {
    let is_cache =
        |below: &Path| below.starts_with(".cache") || below.starts_with("Library/Caches");
    names::is_temp_outside_home(path) || names::below_home(path).is_some_and(is_cache)
}

/// A repository can set these variables, so they count only for a file that could be a runner's:
/// one in its folder, or one with nothing in it that is neither hidden nor the system's.
fn is_ci_file(path: &Path) -> bool {
    let mut named = CI_FILES.iter().filter_map(std::env::var_os);
    let is_hidden = path.iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
    let is_blank = !path.metadata().is_ok_and(|file| file.len() > 0)
        && !is_hidden
        && !path.starts_with("/etc");
    named.any(|file| files::resolve(file.as_ref()) == path)
        && (is_blank
            || path.parent().is_some_and(|folder| folder.ends_with("_runner_file_commands")))
}
