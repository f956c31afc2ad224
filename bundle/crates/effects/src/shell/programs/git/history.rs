//! Git commands that keep work, or drop what was kept: commits, stashes and branches.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use hookwright_base::git::States;

use crate::shell::Shell;
use crate::shell::args::Args;
use crate::shell::state::add_missing;
use crate::shell::text::{Text, Unknown};
use crate::{Harm, Hazard, RefChange, Selection, Spared};

/// What earlier git commands of the same call have done.
#[derive(Clone, Default)]
pub struct Progress {
    /// What a commit would keep.
    staged: Vec<Spared>,
    /// What is staged on any way, and so goes with a hard reset.
    pub(super) perhaps_staged: Vec<Spared>,
    /// What each stash made by this call holds.
    stashes: Vec<Vec<Spared>>,
    stash_applied: bool,
    /// Staged changes have become unstaged ones.
    pub(super) index_reset: bool,
    /// The names that have been merged, tagged, pushed or branched from.
    kept: Vec<String>,
    /// The branches that git has deleted only because they are merged.
    merged: Vec<String>,
    pub(super) checked_out: Option<String>,
    /// What the last `git diff` has compared.
    pub(super) diffed: Vec<Selection>,
    /// What each `git diff` holds, with the index of the write that follows it.
    pub(super) patches: Vec<(usize, Vec<Spared>)>,
    copies: Vec<Spared>,
    /// Fresh checkouts of this repository.
    pub(super) replicas: Vec<PathBuf>,
    /// By keys in lower case.
    pub(super) config: BTreeMap<String, String>,
}

impl Progress {
    pub fn join(&mut self, other: &Self) {
        self.staged.retain(|staged| other.staged.contains(staged));
        self.kept.retain(|name| other.kept.contains(name));
        self.merged.retain(|name| other.merged.contains(name));
        self.patches.retain(|patch| other.patches.contains(patch));
        self.copies.retain(|copy| other.copies.contains(copy));
        self.stash_applied &= other.stash_applied;

        add_missing(&mut self.perhaps_staged, &other.perhaps_staged);
        add_missing(&mut self.replicas, &other.replicas);
        self.index_reset |= other.index_reset;
        self.config.extend(other.config.clone());
        self.checked_out = self.checked_out.take().or(other.checked_out.clone());
        if other.stashes.len() > self.stashes.len() {
            self.stashes.clone_from(&other.stashes);
        }
        if self.diffed.is_empty() {
            self.diffed.clone_from(&other.diffed);
        }
    }

    /// Empties the index, and returns what was surely in it.
    pub(super) fn take_staged(&mut self) -> Vec<Spared> {
        self.perhaps_staged.clear();
        std::mem::take(&mut self.staged)
    }
}

impl Shell<'_> {
    pub(super) fn git_mut(&mut self) -> &mut Progress {
        Rc::make_mut(&mut self.state.git)
    }

    pub(super) fn keep(&mut self, names: &[&Text]) {
        let git = self.git_mut();
        git.stash_applied |= names.iter().any(|name| name.starts_with("stash"));
        git.kept.extend(names.iter().map(ToString::to_string));
        self.print_unknown();
    }

    pub(super) fn whole(&self, specs: &[&Text], states: States) -> Vec<Spared> {
        let plain = self
            .pathspecs(specs, states)
            .into_iter()
            .filter(|files| files.filters.is_empty() && self.is_local());
        plain.map(|files| Spared { root: files.root, states }).collect()
    }

    /// A copy out of a fresh checkout reverts the files where it lands.
    pub(in crate::shell) fn note_revert(&mut self, source: &Text, target: &Text) {
        let (source, target) = (self.path(source), self.path(target));
        let place =
            self.state.git.replicas.iter().find_map(|replica| source.strip_prefix(replica).ok());
        if self.is_local() && place.is_some_and(|place| self.top().join(place) == target) {
            self.destroy(
                Selection { states: States::UNSTAGED, ..Selection::of(target) },
                Harm::Overwrite,
            );
        }
    }

    pub(in crate::shell) fn note_backup(&mut self, source: &Text) {
        if self.is_local() {
            let copy = Spared { root: self.path(source), states: States::CHANGED };
            self.git_mut().copies.push(copy);
        }
    }

    /// The changes around `root` that this call has copied or saved as a patch.
    pub(in crate::shell) fn backups(&self, root: &Path) -> Vec<Spared> {
        let mut all = self.state.git.copies.clone();
        for (index, held) in &self.state.git.patches {
            let ending = self.effects.writes.get(*index).and_then(|write| write.path.extension());
            if ending.is_some_and(|ending| ending == "patch" || ending == "diff") {
                all.extend_from_slice(held);
            }
        }
        all.retain(|backup| backup.root.starts_with(root) || root.starts_with(&backup.root));
        all
    }

    pub(super) fn stage(&mut self, verb: &str, args: &Args) {
        let is_add = verb == "add";
        if args.has(&["dry-run", "p", "patch"]) || (is_add && args.has(&["n", "N"])) {
            return;
        }
        let states = if is_add && !args.has(&["u", "update"]) {
            States::CHANGED | States::UNTRACKED
        } else {
            States::CHANGED
        };
        if !args.operands.is_empty() || args.has(&["a", "A", "u", "all", "update"]) {
            let staged = self.whole(&args.operands, states);
            self.git_mut().perhaps_staged.extend_from_slice(&staged);
            self.git_mut().staged.extend(staged);
        }
        if !is_add {
            let committed =
                [self.whole(&[], States::STAGED), self.git_mut().take_staged()].concat();
            self.disk_mut().spared.extend(committed);
        }
    }

    pub(super) fn stash(&mut self, args: &Args) {
        let (verb, rest) = match args.operands.split_first() {
            Some((verb, rest)) if args.before_dashes != Some(0) => (verb.as_str(), rest),
            _ => ("push", &args.operands[..]),
        };
        match verb {
            "push" | "save" if !args.has(&["p", "patch", "S", "staged"]) => {
                let states = match (args.has(&["a", "all"]), args.has(&["u", "include-untracked"]))
                {
                    (true, _) => States::CHANGED | States::UNTRACKED | States::IGNORED,
                    (_, true) => States::CHANGED | States::UNTRACKED,
                    _ => States::CHANGED,
                };
                let mut held = self.whole(if verb == "push" { rest } else { &[] }, states);
                held.extend(self.git_mut().take_staged());
                self.disk_mut().spared.extend(held.iter().cloned());
                self.git_mut().stashes.push(held);
            }
            "apply" => self.git_mut().stash_applied = true,
            "drop" if self.state.git.stash_applied => {}
            "pop" | "drop" | "clear" => {
                let held = self.git_mut().stashes.pop();
                self.disk_mut()
                    .spared
                    .retain(|spared| !held.iter().flatten().any(|held| held == spared));
                if verb == "clear" || (verb == "drop" && held.is_none()) {
                    let which = rest.first().map_or("0".into(), |name| Text::clone(name));
                    self.change_ref(RefChange::DropStash(
                        (verb == "drop" && which.is_known()).then(|| which.to_string()),
                    ));
                }
                if verb != "pop" {
                    self.discard_spared(held.unwrap_or_default());
                }
            }
            _ => self.print_unknown(),
        }
    }

    pub(super) fn git_branch(&mut self, args: &Args) {
        match &args.operands[..] {
            _ if args.has(&["merged"]) => self.print_line(Unknown::Harmless),
            _ if args.has(&["r", "remotes"]) => self.print_unknown(),
            names if args.has(&["d", "delete"]) && !args.has(&["f", "force"]) => {
                self.git_mut().merged.extend(names.iter().map(ToString::to_string));
                self.print_unknown();
            }
            _ if !args.has(&["f", "force", "D", "M"]) => self.keep(args.after(1)),
            names if args.has(&["d", "D", "delete"]) => {
                let names = names.iter().filter(|name| !name.has(Unknown::Harmless));
                let names = names.filter(|name| {
                    !name.is_known() || !self.state.git.kept.contains(&name.to_string())
                });
                self.change_ref(RefChange::DeleteBranches {
                    names: names.map(ToString::to_string).collect(),
                    kept: None,
                });
            }
            [old, name] if args.has(&["m", "M", "move"]) => self.move_branch(name, Some(old)),
            [name, start @ ..] => self.move_branch(name, start.first().copied()),
            [] => {}
        }
    }

    pub(super) fn move_branch(&mut self, name: &Text, to: Option<&Text>) {
        if name.is_known() && to.is_none_or(Text::is_known) {
            let kept = Some(to.map_or("HEAD", Text::as_str).to_owned());
            self.change_ref(RefChange::DeleteBranches { names: vec![name.to_string()], kept });
        }
    }

    /// Rules judge a push that names its branch.
    pub(super) fn push(&mut self, args: &Args) {
        let names_no_branch = args
            .after(1)
            .iter()
            .all(|refspec| refspec.is_in(&["HEAD", "@"]) || !refspec.is_known());
        if args.has(&["force-with-lease"]) && names_no_branch && !args.has(&["n", "dry-run"]) {
            self.change_ref(RefChange::RewriteBranch(self.state.git.checked_out.clone()));
        }
        // Git accepts any start of an option that no other has.
        let deletes = args.has(&["d", "de", "del", "dele", "delet", "delete"]);
        for refspec in args.after(1) {
            let name = if deletes { Some(refspec.as_str()) } else { refspec.strip_prefix(':') };
            if let Some(name) = name.filter(|name| !name.is_empty())
                && !args.has(&["n", "dry-run"])
                && !refspec.has(Unknown::Harmless)
            {
                self.delete_on_remote(args.operands[0], name);
            }
        }
        self.keep(if deletes { &[] } else { &args.operands });
    }

    fn delete_on_remote(&mut self, remote: &Text, name: &str) {
        if self.state.git.merged.iter().any(|merged| merged == name) {
            return;
        }
        // Where the checkout cannot be seen, nothing shows that the branch is merged.
        let is_seen = self.is_local() && self.cwd().unknown.is_none();
        let folder = if is_seen { self.cwd().path.to_path_buf() } else { "/".into() };
        let change = RefChange::DeleteRemote { remote: remote.to_string(), name: name.into() };
        self.hazard(Hazard::Ref(folder, change));
    }

    fn change_ref(&mut self, change: RefChange) {
        if self.is_local() && self.cwd().unknown.is_none() {
            self.hazard(Hazard::Ref(self.cwd().path.to_path_buf(), change));
        }
    }
}
