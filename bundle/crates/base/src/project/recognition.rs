//! Whether a work tree is one that was seen before. In doubt it is not: two projects can be joined
//! by hand, but what one has told the other's agent cannot be taken back.

use std::path::{Path, PathBuf};

use super::Project;
use super::description::{Description, inode_id};
use crate::{git, text};

/// A folder that was renamed to a name with one of these words has made way for its replacement.
const SET_ASIDE: &[&str] = &["old", "bak", "backup", "broken", "orig", "prev", "corrupt", "tmp"];
const NEIGHBOUR_LIMIT: usize = 2000;

/// How a work tree comes from an earlier one. The stronger evidence is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    /// The same folder, which was empty. A clone into it belongs with the checkout that it replaces.
    FilledFolder,
    /// A copy or clone at another path, and the earlier one is gone.
    Moved,
    /// A copy or clone that has taken the earlier one's place.
    Replaced,
    /// The same `.git` folder, in another work tree.
    SameRepository,
    SameFolder,
}

pub fn relation(earlier: &Description, now: &Description, project: &Project) -> Option<Relation> {
    if earlier.inodes.root == now.inodes.root {
        return match earlier {
            _ if holds_another_project(earlier, now) => None,
            _ if earlier.is_blank() && earlier.inodes != now.inodes => Some(Relation::FilledFolder),
            _ => Some(Relation::SameFolder),
        };
    }
    if now.inodes.repository.is_some() && earlier.inodes.repository == now.inodes.repository {
        return Some(Relation::SameRepository);
    }
    // Projects that began as one template share their history, and differ only in their remotes.
    if earlier.remote.is_some() && earlier.remote != now.remote {
        return None;
    }
    if earlier.root == now.root {
        is_replacement(earlier, now, project).then_some(Relation::Replaced)
    } else {
        (is_moved(earlier, now, project) && whereabouts(earlier).is_none())
            .then_some(Relation::Moved)
    }
}

/// Whether the folder was emptied and used for something else. `git init`, a deleted `.git` and a
/// history begun afresh all leave the project's files where they were.
fn holds_another_project(earlier: &Description, now: &Description) -> bool {
    let has_two_histories =
        earlier.history.is_some() && now.history.is_some() && !is_copy(earlier, now);
    let has_new_repository = now.inodes.repository.is_some()
        && (earlier.inodes.repository != now.inodes.repository || has_two_histories);
    if !has_new_repository || earlier.is_blank() || shares_its_remote(earlier, now) {
        return false;
    }
    let is_new_clone = earlier.inodes.repository != now.inodes.repository
        && now.history.as_ref().is_some_and(|history| history.was_cloned);
    let keeps_files = earlier.samples_in(&now.root) > 0;
    if is_new_clone {
        return earlier.remote.is_some() || !(keeps_files || holds_own_commit(earlier, now));
    }
    earlier.history.is_some() && !earlier.samples.is_empty() && !keeps_files
}

fn is_replacement(earlier: &Description, now: &Description, project: &Project) -> bool {
    if whereabouts(earlier).is_some_and(|renamed| !is_set_aside(&renamed, &earlier.root)) {
        // That one may go on as a project of its own, and this be the next from the same template.
        return has_same_remote(earlier, now)
            && !is_copy(earlier, now)
            && holds_own_commit(earlier, now);
    }
    if shares_its_remote(earlier, now) {
        return true;
    }
    match (&earlier.history, now.history.as_ref().and(project.repository.as_ref())) {
        // A copy that is behind is an older backup, or the template that the earlier one was copied from.
        (Some(history), Some(repository)) if is_copy(earlier, now) => {
            history.goes_on_in(repository)
                || earlier.samples.is_empty()
                || earlier.has_own_files_in(&now.root)
        }
        (Some(_), Some(_)) => holds_own_commit(earlier, now),
        _ => holds_most_files(earlier, now) && earlier.has_own_files_in(&now.root),
    }
}

fn is_moved(earlier: &Description, now: &Description, project: &Project) -> bool {
    let has_same_name = earlier.root.file_name() == now.root.file_name();
    match (&earlier.history, &project.repository) {
        (Some(history), Some(repository)) if is_copy(earlier, now) => {
            // Two clones that a script made in one second have the same first entry.
            let is_untouched_clone = history.was_cloned && history.first == history.last;
            if is_untouched_clone {
                return has_same_name || earlier.history == now.history;
            }
            let has_same_files = earlier.samples.is_empty() || holds_most_files(earlier, now);
            (has_same_name || has_same_files) && history.goes_on_in(repository)
        }
        _ if shares_its_remote(earlier, now) => has_same_name || holds_own_commit(earlier, now),
        (None, _) if has_same_name => {
            holds_most_files(earlier, now) && earlier.has_own_files_in(&now.root)
        }
        (None, _) => {
            !earlier.samples.is_empty() && earlier.samples_in(&now.root) == earlier.samples.len()
        }
        (Some(_), _) => false,
    }
}

fn has_same_remote(earlier: &Description, now: &Description) -> bool {
    earlier.remote.is_some() && earlier.remote == now.remote
}

/// Whether both have one remote, and it is not just the template that they were cloned from. A
/// template goes by another name than the project, and none of the project's commits reach it.
fn shares_its_remote(earlier: &Description, now: &Description) -> bool {
    let has_own_work = earlier
        .history
        .as_ref()
        .is_some_and(|history| history.was_cloned && !history.own_commits.is_empty());
    let name = earlier.root.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_named_after_it =
        earlier.remote.as_ref().is_some_and(|remote| remote.ends_with(&format!("/{name}")));
    has_same_remote(earlier, now)
        && (!has_own_work
            || earlier.has_pushed
            || is_named_after_it
            || holds_own_commit(earlier, now))
}

fn is_copy(earlier: &Description, now: &Description) -> bool {
    matches!((&earlier.history, &now.history), (Some(a), Some(b)) if a.first == b.first)
}

fn holds_most_files(earlier: &Description, now: &Description) -> bool {
    earlier.samples_in(&now.root) * 2 > earlier.samples.len()
}

/// Whether a commit that was made in the earlier repository is in this one.
fn holds_own_commit(earlier: &Description, now: &Description) -> bool {
    let Some(history) = &earlier.history else { return false };
    now.history.is_some()
        && git::blobs(&now.root, &history.own_commits)
            .is_ok_and(|found| found.iter().any(Option::is_some))
}

/// Where the folder is now, if it is still at its path or has been renamed beside it.
pub fn whereabouts(earlier: &Description) -> Option<PathBuf> {
    let is_it = |folder: &Path| inode_id(folder).as_ref() == Some(&earlier.inodes.root);
    if is_it(&earlier.root) {
        return Some(earlier.root.clone());
    }
    neighbours(&earlier.root).find(|folder| is_it(folder))
}

pub fn neighbours(root: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = root.parent().and_then(|parent| parent.read_dir().ok()).into_iter().flatten();
    entries.flatten().take(NEIGHBOUR_LIMIT).map(|entry| entry.path())
}

pub fn is_set_aside(renamed: &Path, before: &Path) -> bool {
    let name = renamed.file_name().unwrap_or_default().to_string_lossy();
    let added = name.replacen(&*before.file_name().unwrap_or_default().to_string_lossy(), "", 1);
    added == "~"
        || text::words(&added)
            .any(|word| SET_ASIDE.contains(&word.trim_end_matches(char::is_numeric)))
}
