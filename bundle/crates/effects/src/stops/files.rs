//! Puts the loss of local files into words.

use std::path::Path;

use hookwright_base::git::{self, States};
use hookwright_base::project::Project;
use hookwright_base::{places, text};

use super::{Stop, first_few, quoted};
use crate::rules::Verdict;
use crate::{Harm, Loss, Stake};

/// `git_failure` says why git could not be asked, if it could not.
pub fn of_losses(
    lost: &[&Loss],
    git_failure: Option<&str>,
    project: &Project,
    cwd: &Path,
) -> Option<Stop> {
    let worst = lost.iter().max_by_key(|loss| loss.stake)?;
    let (rule, by) = (rule_of_harm(worst.harm), *worst.by.first()?);
    if worst.stake == Stake::Catastrophe {
        let fact = format!("This would {} {}.", worst.harm, vital(&worst.path));
        return Some(Stop {
            verdict: Verdict::Deny,
            by,
            ..Stop::ask(rule, fact, "Name only the folders that are meant.")
        });
    }
    let doubt = match git_failure {
        Some(failure) => format!(
            " It is not known what is committed: {}.",
            text::cut(&text::one_line(failure), 300)
        ),
        None if worst.stake == Stake::OwnEdits => {
            " The edits are this session's, but undo has no copy.".into()
        }
        None => String::new(),
    };
    let fact = format!(
        "This would {} {}.{doubt}",
        worst.harm,
        described(lost, git_failure.is_some(), project)
    );
    Some(Stop { by, ..Stop::ask(rule, fact, alternative(lost, project, cwd)) })
}

pub fn rule_of_harm(harm: Harm) -> &'static str {
    match harm {
        Harm::Delete | Harm::Abandon => "files.delete",
        Harm::Overwrite => "files.overwrite",
        Harm::Discard => "git.discard",
    }
}

fn vital(path: &Path) -> String {
    let is_home = places::home().is_some_and(|home| home.starts_with(path));
    format!(
        "{}, and with it {}",
        path.display(),
        if is_home { "the home folder" } else { "part of the system" }
    )
}

/// Such as "3 modified and 1 untracked file under src/ (src/a.ts, src/b.ts, src/c.ts, …)".
fn described(lost: &[&Loss], git_failed: bool, project: &Project) -> String {
    let shown = |path: &Path| crate::shown(path, project);
    let (history, rest): (Vec<&Loss>, Vec<&Loss>) =
        lost.iter().partition(|loss| loss.states == States::REPOSITORY);
    // Git lists only files, and may list very many.
    let is_file = |it: &&&Loss| {
        it.states.intersects(States::CHANGED | States::UNTRACKED) || it.path.is_file()
    };
    let (files, folders): (Vec<&Loss>, Vec<&Loss>) = rest.iter().partition(is_file);
    let mut parts = Vec::new();
    if let Some(counted) = counted(&files, git_failed) {
        let folder = shown(common_path(&files));
        let place = if files.len() == 1 || folder == "." {
            String::new()
        } else {
            format!(" under {}/", folder.trim_end_matches('/'))
        };
        parts.push(format!(
            "{counted}{place} ({})",
            first_few(files.iter().map(|loss| shown(&loss.path)))
        ));
    }
    if !folders.is_empty() {
        parts.push(format!(
            "whatever is at {}",
            first_few(folders.iter().map(|loss| shown(&loss.path)))
        ));
    }
    if !history.is_empty() {
        parts.push(format!(
            "the git history in {}",
            first_few(history.iter().map(|loss| shown(&loss.path)))
        ));
    }
    parts.join(" and ")
}

fn counted(files: &[&Loss], git_failed: bool) -> Option<String> {
    let kinds = [
        (States::CHANGED | States::HIDDEN, "modified"),
        (States::UNTRACKED, "untracked"),
        (States::IGNORED, "ignored"),
        (States::OUTSIDE_GIT, if git_failed { "unchecked" } else { "unversioned" }),
    ];
    let counts = kinds.map(|(states, word)| {
        (files.iter().filter(|loss| loss.states.intersects(states)).count(), word)
    });
    let mut counts = counts.into_iter().filter(|(count, _)| *count > 0);
    let last =
        counts.next_back().map(|(count, word)| text::count(count, &format!("{word} file")))?;
    let earlier: Vec<String> = counts.map(|(count, word)| format!("{count} {word}")).collect();
    Some(if earlier.is_empty() { last } else { format!("{} and {last}", earlier.join(", ")) })
}

/// They are sorted, so the first and the last differ most.
fn common_path<'a>(lost: &[&'a Loss]) -> &'a Path {
    let mut above_first = lost.first().into_iter().flat_map(|first| first.path.ancestors());
    above_first
        .find(|folder| lost.last().is_some_and(|last| last.path.starts_with(folder)))
        .unwrap_or(Path::new("/"))
}

/// A command that keeps the files, and that this guard lets pass.
fn alternative(lost: &[&Loss], project: &Project, cwd: &Path) -> String {
    let from_cwd = |path: &Path| match path.strip_prefix(cwd) {
        Ok(below) if below.as_os_str().is_empty() => ".".into(),
        Ok(below) if !below.to_string_lossy().starts_with('-') => quoted(below),
        _ => quoted(path),
    };
    let common = common_path(lost);
    let unstashable =
        lost.iter().find(|loss| loss.states.intersects(!(States::CHANGED | States::UNTRACKED)));
    match (git::top(common), unstashable) {
        (Some(top), None) => {
            let elsewhere = git::top(cwd) != Some(top);
            let git = if elsewhere { format!("git -C {}", quoted(top)) } else { "git".into() };
            let untracked =
                if lost.iter().any(|loss| loss.states == States::UNTRACKED) { " -u" } else { "" };
            let path = if elsewhere { quoted(common) } else { from_cwd(common) };
            format!("To set the work aside instead, run `{git} stash push{untracked} -- {path}`.")
        }
        (_, first) => {
            let bases = [Some(project.root.clone()), places::home()]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>();
            let is_movable = |path: &&Path| {
                bases.iter().any(|base| path.starts_with(base))
                    && !bases.iter().any(|base| base.starts_with(path))
            };
            let mut paths = first.into_iter().flat_map(|loss| [loss.root.as_path(), &loss.path]);
            match paths.find(is_movable).map(from_cwd) {
                Some(path) => format!(
                    "Name only what should go, or keep it under another name: `mv {path} {path}.old`."
                ),
                None => "Leave files outside the project and the home folder to the user.".into(),
            }
        }
    }
}
