use super::variation::{Change, Counts, Variation};
use super::{Probe, script};
use crate::finding::{Check, Level};
use crate::run::{Repository, Trial};
use crate::verdict::Kind;

pub static NEW_REPOSITORY: Check = Check {
    id: "cwd/new-repository",
    level: Level::Should,
    summary: "The hook works in a repository with no commits, and outside any",
    why: "People start an agent right after `git init`, or before it. `HEAD` then names nothing, so `git log`, \
        `git diff HEAD` and `git rev-parse HEAD` fail. A project's own hooks are not tried outside a repository.",
    example: script(
        "SessionStart",
        "set -e\nlast=$(git log -1 --format=%s)\necho \"Last commit: $last\"",
        "last=$(git log -1 --format=%s 2>/dev/null) || exit 0\necho \"Last commit: $last\"",
    ),
};

pub(super) fn changes(probe: &Probe) -> Vec<Change<'static>> {
    let hook = probe.hook;
    // A worktree cannot be made without a commit.
    if hook.entry.kind != Kind::Command
        || !hook.mentions("git")
        || hook.event.name.starts_with("Worktree")
    {
        return Vec::new();
    }
    let mut changes = vec![change(
        Repository::NoCommits,
        "In a repository with no commits",
        Counts::LostObjection,
    )];
    if probe.effort.is_thorough && (probe.bench.site.plugin || hook.location.is_none()) {
        changes.push(change(Repository::Absent, "Outside a git repository", Counts::Nothing));
    }
    changes
}

fn change(repository: Repository, how: &'static str, counts: Counts) -> Change<'static> {
    let fix = "Handle a git command that fails. `git branch --show-current` and `git status` need no commit.";
    Box::new(move |trial: &Trial| {
        let trial = trial.with_setting(|setting| setting.repository = repository);
        Some(Variation { counts, ..Variation::new(&NEW_REPOSITORY, how, fix, trial) })
    })
}
