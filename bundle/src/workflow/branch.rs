//! The `branch` condition: which branch a file is edited on, or a command runs on.

use std::collections::HashMap;
use std::path::Path;

use hookwright_agents::event::Moment;
use hookwright_base::project::Project;
use hookwright_base::values::Glob;
use hookwright_base::{files, git};
use hookwright_effects::Invocation;
use hookwright_toolchain::git_call::{GitCall, checked_out};

use super::Facts;
use crate::hook::Hook;

/// Goes by the commands that `command` picked, or else the files, or else the working folder. Only
/// the files on one of the branches are kept.
pub fn holds(facts: &mut Facts, wanted: &[Glob]) -> bool {
    let hook = facts.hook;
    let all = &hook.effects().invocations;
    let is_wanted = |place: &Path, earlier: &[Invocation]| {
        let branch = branch_at(hook, place, earlier);
        branch.is_some_and(|name| {
            wanted.iter().any(|glob| fast_glob::glob_match(glob.as_str(), &name))
        })
    };
    if !facts.commands.is_empty() {
        return facts.commands.iter().any(|&index| {
            let run = &all[index];
            let folder = GitCall::of(run).map_or_else(|| run.cwd.clone(), |git| git.folder);
            !run.remote && is_wanted(&files::resolve(&folder), &all[..index])
        });
    }
    if facts.paths.is_empty() {
        return is_wanted(&files::resolve(&hook.event.cwd), &[]);
    }
    // A call can name very many files, in few checkouts.
    let mut known = HashMap::new();
    facts.paths.retain(|path| {
        let top = git::top(path).map(Path::to_owned);
        *known.entry(top).or_insert_with(|| is_wanted(path, all))
    });
    !facts.paths.is_empty()
}

/// `None` outside the project's repository, on no branch, or if only running the call would tell.
fn branch_at(hook: &Hook, place: &Path, earlier: &[Invocation]) -> Option<String> {
    let top = git::top(place)?;
    if top != hook.project.root && Project::containing(top).repository != hook.project.repository {
        return None;
    }
    let mut branch = checked_out(top);
    if hook.event.moment() != Moment::BeforeTool {
        return branch;
    }
    // `git switch -c fix && git commit` commits on `fix`.
    for call in earlier.iter().filter_map(GitCall::of) {
        if call.verb == "worktree" && !place.exists() {
            return None;
        }
        if git::top(&files::resolve(&call.folder)) == Some(top) {
            branch = after(&call, top, branch);
        }
    }
    branch
}

/// The branch once a call has run.
fn after(call: &GitCall, top: &Path, before: Option<String>) -> Option<String> {
    let Some(target) = call.operands().next() else { return before };
    let is_new = call.args.iter().any(|arg| {
        let is_short = arg.starts_with('-') && !arg.starts_with("--");
        (is_short && arg.ends_with(['b', 'B'])) || arg == "--orphan"
    });
    let names_files = call.operands().nth(1).is_some()
        || call.has(&["--", "-p", "--patch"])
        || (call.folder.join(target).exists() && !git::has_branch(top, target));
    match call.verb {
        "checkout" if !is_new && names_files => before,
        "checkout" | "switch" if target == "-" || call.has(&["--detach", "-d"]) => None,
        "checkout" | "switch" => Some(target.to_owned()),
        _ => before,
    }
}
