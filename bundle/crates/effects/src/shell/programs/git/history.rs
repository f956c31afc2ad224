//! Git commands that keep work, or drop what was kept: commits, stashes and branches.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hookwright_base::git::States;

use crate::shell::args::Args;
use crate::shell::{HARMLESS, Shell, among, is_known, published};
use crate::{Harm, Hazard, RefChange, Selection, Spared, UNKNOWN};

/// What earlier git commands of the same call have done.
#[derive(Default)]
pub struct Progress {
    pub(super) staged: Vec<Spared>,
    /// What each stash made by this call holds.
    stashes: Vec<Vec<Spared>>,
    stash_applied: bool,
    /// Staged changes have become unstaged ones.
    pub(super) index_reset: bool,
    /// The names that have been merged, tagged, pushed or branched from.
    kept: Vec<String>,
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

impl Shell<'_> {
    pub(super) fn keep(&mut self, names: &[&str]) {
        self.git.stash_applied |= names.iter().any(|name| name.starts_with("stash"));
        self.git.kept.extend(names.iter().map(std::string::ToString::to_string));
        self.print_line(UNKNOWN);
    }

    pub(super) fn whole(&self, specs: &[&str], states: States) -> Vec<Spared> {
        let plain = self
            .pathspecs(specs, states)
            .into_iter()
            .filter(|it| it.filters.is_empty() && self.is_local());
        plain.map(|it| Spared { root: it.root, states }).collect()
    }

    /// A copy out of a fresh checkout reverts the files where it lands.
    pub(in crate::shell) fn note_revert(&mut self, source: &str, target: &str) {
        let (source, target) = (self.path(source), self.path(target));
        let place = self.git.replicas.iter().find_map(|replica| source.strip_prefix(replica).ok());
        if self.is_local() && place.is_some_and(|place| self.top().join(place) == target) {
            let changed = Selection { states: States::UNSTAGED, ..Selection::of(target) };
            self.destroy(changed, Harm::Overwrite);
        }
    }

    pub(in crate::shell) fn note_backup(&mut self, source: &str) {
        let copy = Spared { root: self.path(source), states: States::CHANGED };
        self.git.copies.extend(self.is_local().then_some(copy));
    }

    /// The changes around `root` that this call has copied or saved as a patch.
    pub(in crate::shell) fn backups(&self, root: &Path) -> Vec<Spared> {
        let is_saved = |index: usize| {
            let ending = self.effects.writes.get(index).and_then(|write| write.path.extension());
            ending.is_some_and(|it| it == "patch" || it == "diff")
        };
        let patches = self.git.patches.iter().filter(|(index, _)| is_saved(*index));
        let all = patches.flat_map(|(_, held)| held).chain(&self.git.copies);
        all.filter(|it| it.root.starts_with(root) || root.starts_with(&it.root)).cloned().collect()
    }

    pub(super) fn stage(&mut self, verb: &str, args: &Args) {
        let is_add = verb == "add";
        if args.has("dry-run p patch") || (is_add && args.has("n N")) {
            return;
        }
        let states = if is_add && !args.has("u update") {
            States::CHANGED | States::UNTRACKED
        } else {
            States::CHANGED
        };
        if !args.operands.is_empty() || args.has("a A u all update") {
            let staged = self.whole(&args.operands, states);
            self.git.staged.extend(staged);
        }
        if !is_add {
            let committed = self.whole(&[], States::STAGED);
            self.disk.spared.extend(committed.into_iter().chain(self.git.staged.drain(..)));
        }
    }

    pub(super) fn stash(&mut self, args: &Args) {
        let has_verb = args.before_dashes != Some(0) && !args.operands.is_empty();
        let (verb, rest) = if has_verb {
            (args.operands[0], &args.operands[1..])
        } else {
            ("push", &args.operands[..])
        };
        match verb {
            "push" | "save" if !args.has("p patch S staged") => {
                let states = match (args.has("a all"), args.has("u include-untracked")) {
                    (true, _) => States::CHANGED | States::UNTRACKED | States::IGNORED,
                    (_, true) => States::CHANGED | States::UNTRACKED,
                    _ => States::CHANGED,
                };
                let mut held = self.whole(if verb == "push" { rest } else { &[] }, states);
                held.append(&mut self.git.staged);
                self.disk.spared.extend(held.iter().cloned());
                self.git.stashes.push(held);
            }
            "apply" => self.git.stash_applied = true,
            "drop" if self.git.stash_applied => {}
            "pop" | "drop" | "clear" => {
                let held = self.git.stashes.pop();
                self.disk.spared.retain(|spared| !held.iter().flatten().any(|it| it == spared));
                if verb == "clear" || (verb == "drop" && held.is_none()) {
                    let which = rest.first().map_or("0".into(), |name| published(name));
                    self.change_ref(RefChange::DropStash(
                        (verb == "drop" && is_known(&which)).then_some(which),
                    ));
                }
                self.discard_spared(held.filter(|_| verb != "pop").unwrap_or_default());
            }
            _ => self.print_line(UNKNOWN),
        }
    }

    pub(super) fn git_branch(&mut self, args: &Args) {
        let forced = args.has("f force D M");
        match &args.operands[..] {
            _ if args.has("merged") => self.print_line(HARMLESS),
            _ if args.has("r remotes") => self.print_line(UNKNOWN),
            _ if !forced => self.keep(args.operands.get(1..).unwrap_or_default()),
            names if args.has("d D delete") => {
                let names = names
                    .iter()
                    .filter(|name| !name.contains(HARMLESS))
                    .map(|name| published(name));
                let names =
                    names.filter(|name| name.contains(UNKNOWN) || !self.git.kept.contains(name));
                self.change_ref(RefChange::DeleteBranches { names: names.collect(), kept: None });
            }
            [.., name] if args.has("m M move") => self.move_branch(
                name,
                args.operands.first().filter(|_| args.operands.len() > 1).copied(),
            ),
            [name, start @ ..] => self.move_branch(name, start.first().copied()),
            [] => {}
        }
    }

    pub(super) fn move_branch(&mut self, name: &str, to: Option<&str>) {
        if is_known(name) && to.is_none_or(is_known) {
            self.change_ref(RefChange::DeleteBranches {
                names: vec![name.to_owned()],
                kept: Some(to.unwrap_or("HEAD").to_owned()),
            });
        }
    }

    /// Rules judge a push that names its branch.
    pub(super) fn push(&mut self, args: &Args) {
        let names_no_branch = args
            .operands
            .iter()
            .skip(1)
            .all(|refspec| among(refspec, "HEAD @") || !is_known(refspec));
        if args.has("force-with-lease") && names_no_branch && !args.has("n dry-run") {
            self.change_ref(RefChange::RewriteBranch(self.git.checked_out.clone()));
        }
        self.keep(if args.has("d delete") { &[] } else { &args.operands });
    }

    fn change_ref(&mut self, change: RefChange) {
        if self.is_local() {
            self.hazard(Hazard::Ref(self.scope.cwd.clone(), change));
        }
    }
}
