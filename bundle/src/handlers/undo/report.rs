//! What undo tells the model and the person.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use hookwright_agents::event::Moment;
use hookwright_agents::reply::Reply;
use hookwright_base::{files, places, text};
use hookwright_checkpoints::snapshots::{Content, Entry, Store};
use hookwright_checkpoints::{Gap, Harm, Lost, Worktree};

use crate::hook::Hook;
use crate::services::checkpoints::foreseen::{self, LIST_LIMIT, Saved};

/// How many bytes of names one list holds.
const LIST_WIDTH: usize = 400;
/// Undo never writes git's index, so a staged version comes back as a file with this ending.
const STAGED: &str = ".staged";

/// Says beside a question whether there is a way back.
pub fn saved(saved: &Saved, reply: &mut Reply) {
    if saved.snapshot.is_some() {
        reply.acted();
    }
    if reply.objections.is_empty() {
        return;
    }
    let program = places::own_command();
    let message = match (saved.complete, saved.snapshot) {
        (true, _) if saved.needs_undo_turn => {
            format!("If it runs, `{program} undo turn` brings it back.")
        }
        (true, Some((id, _))) => {
            format!("If it runs, `{program} undo restore {id}` brings it back.")
        }
        (true, None) => return,
        _ if saved.is_under_way => {
            "Undo is still saving these files, and does not have them all yet.".into()
        }
        (false, Some((id, files))) => {
            format!(
                "Undo has saved only {}, as the rest is too large or unreadable: `{program} undo restore {id}`.",
                text::count(files, "file")
            )
        }
        (false, None) => {
            "Undo could not save these files: they are too large or unreadable.".into()
        }
    };
    reply.advice.model.push(message.clone());
    reply.advice.person.push(message);
}

/// Tells of the work that this session's calls have destroyed.
pub fn losses(hook: &Hook, worktree: &mut Worktree, reply: &mut Reply) {
    if !(hook.event.accepts.context || hook.event.accepts.notice) {
        return;
    }
    let mut lost = worktree.take_losses();
    lost.retain(|lost| !is_meant(hook, lost));
    if lost.is_empty() {
        return;
    }
    lost.sort_by(|a, b| {
        (a.harm, !a.version.is_folder(), &a.path).cmp(&(b.harm, !b.version.is_folder(), &b.path))
    });
    let (what, way_back) = (described(&lost), way_back(hook, worktree, &lost));
    let files = lost.iter().map(|one| &one.path).collect::<HashSet<_>>().len();
    let is_approved = lost.iter().all(|one| one.asked_about.is_some_and(|count| files <= count));
    if is_approved {
        reply.add_context(&format!("As approved, the call {what}. {way_back}"));
        return;
    }
    if hook.event.moment() == Moment::AfterTool {
        let advice = "Unless the person asked for this, restore it now and tell them.";
        reply.add_context(&format!(
            "That call destroyed uncommitted work: it {what}. {way_back} {advice}"
        ));
        reply.add_notice(format!("The agent {what}. {way_back}"));
    } else {
        // Between two calls, it may as well have been the person.
        let news = format!("While the agent was at work, something {what}. {way_back}");
        reply.add_context(&format!("{news} If it was a program of yours, tell the person."));
        reply.add_notice(news);
    }
}

/// Whether the command moves the file out of the project, or names a file of the agent's own.
fn is_meant(hook: &Hook, lost: &Lost) -> bool {
    let (effects, path) = (hook.effects(), hook.project.root.join(&lost.path));
    let is_moved = |(from, to): &(PathBuf, PathBuf)| {
        path.starts_with(files::resolve_parent(from)) && to.exists()
    };
    let mut named = effects.destructions.iter().map(|destruction| &destruction.selection.root);
    (lost.harm == Harm::Deleted
        && effects.moves.iter().filter(|(_, to)| !to.starts_with(&hook.project.root)).any(is_moved))
        || (lost.is_agents && named.any(|root| path.starts_with(files::resolve_parent(root))))
}

/// Such as "deleted a.md, b.md and emptied c.md". The losses are sorted by harm.
fn described(lost: &[Lost]) -> String {
    let mut parts = Vec::new();
    for group in lost.chunk_by(|a, b| a.harm == b.harm) {
        let verb = match group[0].harm {
            Harm::Deleted => "deleted",
            Harm::Emptied => "emptied",
            Harm::Reverted => "discarded the changes to",
            Harm::Replaced => "moved another file over",
            Harm::Unstaged => "discarded the staged version of",
        };
        parts.push(format!("{verb} {}", listed(group.iter().map(|lost| Path::new(&lost.path)))));
    }
    parts.join(", and ")
}

fn listed<'a>(paths: impl ExactSizeIterator<Item = &'a Path>) -> String {
    let (total, mut names, mut width) = (paths.len(), Vec::new(), 0);
    for path in paths {
        let name = text::cut(&text::one_line(&path.to_string_lossy()), LIST_WIDTH / 2).into_owned();
        width += name.len() + 2;
        if width > LIST_WIDTH {
            return format!("{} and {} more", names.join(", "), total - names.len());
        }
        names.push(name);
    }
    names.join(", ")
}

fn way_back(hook: &Hook, worktree: &Worktree, lost: &[Lost]) -> String {
    let (saved, unsaved): (Vec<&Lost>, Vec<&Lost>) = lost.iter().partition(|lost| lost.is_saved);
    let (staged, saved): (Vec<&Lost>, Vec<&Lost>) =
        saved.iter().partition(|lost| lost.harm == Harm::Unstaged);
    let program = places::own_command();
    let mut sentences = Vec::new();
    if !saved.is_empty() {
        sentences.push(match snapshot(hook, worktree, &saved) {
            Ok(Some(id)) => format!("`{program} undo restore {id}` brings that back, and `{program} undo turn` takes back the whole turn."),
            _ => format!("`{program} undo turn` brings that back, with all else that this turn changed."),
        });
    }
    if !staged.is_empty()
        && let Ok(Some(id)) = snapshot(hook, worktree, &staged)
    {
        sentences.push(format!(
            "`{program} undo restore {id}` puts what was staged beside the file, ending in `{STAGED}`."
        ));
    }
    if !worktree.root().exists() {
        sentences.push(format!(
            "First make the folder {} again, and run it there.",
            worktree.root().display()
        ));
    }
    if !unsaved.is_empty() {
        sentences.push(format!(
            "Undo has no copy of {}.",
            listed(unsaved.iter().map(|lost| Path::new(&lost.path)))
        ));
    }
    sentences.join(" ")
}

/// Lists the files in a snapshot, so that they can be restored without the rest of the turn.
fn snapshot(hook: &Hook, worktree: &Worktree, lost: &[&Lost]) -> Result<Option<u64>> {
    if lost.len() > LIST_LIMIT || lost.iter().any(|lost| lost.version.is_folder()) {
        return Ok(None);
    }
    let entry = |lost: &&Lost| {
        let mut path = worktree.root().join(&lost.path);
        if lost.harm == Harm::Unstaged {
            path.as_mut_os_string().push(STAGED);
        }
        Entry { path, content: Content::of(&lost.version) }
    };
    let when = if hook.event.moment() == Moment::AfterTool { "before" } else { "found missing at" };
    foreseen::record(
        hook,
        &Store::lock(&places::state()?)?,
        Some(worktree),
        when,
        lost.iter().map(entry).collect(),
    )
}

/// Tells the person, once, what has no copy.
pub fn gaps(hook: &Hook, worktree: &mut Worktree, reply: &mut Reply) {
    if !hook.event.accepts.notice {
        return;
    }
    let mut gaps = worktree.take_gaps();
    gaps.sort_by_key(|(_, gap)| *gap);
    for group in gaps.chunk_by(|a, b| a.1 == b.1) {
        let names = listed(
            group
                .iter()
                .map(|(path, _)| if path.as_os_str().is_empty() { worktree.root() } else { path }),
        );
        reply.add_notice(match group[0].1 {
            Gap::TooLarge => format!("Undo does not protect all of {names}: too large for `call_limit_mb`, `store_limit_mb` or the disk."),
            Gap::TooManyFiles => format!("Undo does not protect all of {names}: too many files."),
            Gap::History => format!("Undo has no copy of the history in {names}: it is too large."),
            Gap::Unreadable => format!("Undo does not protect all of {names}: it cannot be read."),
        });
    }
}

pub fn no_project(hook: &Hook, reply: &mut Reply) -> Result<()> {
    if hook.event.moment() == Moment::Prompt
        && hook.event.accepts.notice
        && hook.project.worktree()?.first_time("no checkpoints")?
    {
        let folder = hook.project.root.display();
        reply.add_notice(format!(
            "{folder} is no project's folder, so undo saves only what a command is seen to destroy."
        ));
    }
    Ok(())
}
