//! What git commands discard, and what they put safely away first.

mod alias;
mod history;
mod listing;

use std::path::PathBuf;

use anyhow::Result;
use hookwright_base::git::{self, States};

pub use history::Progress;

use super::Call;
use crate::shell::args::{Args, after_options};
use crate::shell::disk::Entry;
use crate::shell::record::Reach;
use crate::shell::state::Cwd;
use crate::shell::text::Text;
use crate::shell::{Place, Shell, Status};
use crate::{Filter, Harm, Hazard, Selection, Spared};

const GLOBAL_VALUED: &[&str] = &["C", "c", "git-dir", "work-tree", "namespace", "config-env"];

impl Shell<'_> {
    pub(super) fn git(&mut self, call: Call) -> Result<bool> {
        let reverses =
            call.name == "patch" && Args::parse(call.args, &["p"]).has(&["R", "reverse"]);
        if reverses && call.input.is_some() && !call.mentions(&["--dry-run"]) {
            self.discard_selected(self.state.git.diffed.clone());
        }
        if call.name != "git" {
            return Ok(false);
        }
        let (global, rest) = Args::leading(call.args, GLOBAL_VALUED);
        if let Some((verb, words)) = rest.split_first()
            && !call.mentions(&["--help", "-h"])
        {
            self.subshell(|shell| {
                for folder in global.values(&["C", "work-tree"]) {
                    shell.enter(Some(folder));
                }
                for (key, value) in
                    global.values(&["c"]).iter().filter_map(|setting| setting.split_once('='))
                {
                    shell.configure_git(key, value);
                }
                match shell.git_alias(verb) {
                    Some(alias) => shell.run_git_alias(&alias, words, call.input)?,
                    None => shell.git_command(verb, words)?,
                }
                Ok(shell.finish(Status::Unsure))
            })?;
        }
        Ok(true)
    }

    fn git_command(&mut self, verb: &str, words: &[Text]) -> Result<()> {
        let args = Args::parse(words, valued_options(verb));
        match verb {
            "reset" | "read-tree" => self.reset(&args),
            "checkout" => self.checkout(&args),
            "switch" => self.switch(&args),
            "restore" => self.restore(&args),
            "checkout-index" if args.has(&["f", "force"]) && !args.has(&["prefix"]) => {
                self.discard(&args.operands, States::UNSTAGED);
            }
            // With no file, the patch is what `git diff` has just printed.
            "apply"
                if args.has(&["R", "reverse"])
                    && !args.has(&["check", "cached", "stat"])
                    && args.operands.is_empty() =>
            {
                self.discard_selected(self.state.git.diffed.clone());
            }
            "config" => match args.words()[..] {
                [key, value] | ["set", key, value] => self.configure_git(key, value),
                _ => self.print_unknown(),
            },
            "archive" => self.git_archive(&args),
            "clean" => self.clean(&args),
            "rm" => self.git_rm(&args),
            "mv" => self.transfer(Call { name: "mv", args: words, input: None })?,
            "add" | "commit" => self.stage(verb, &args),
            "stash" => self.stash(&args),
            "branch" => self.git_branch(&args),
            "push" => self.push(&args),
            "merge" | "tag" => self.keep(&args.operands),
            "worktree" => self.worktree(&args)?,
            "submodule" => self.submodule(words)?,
            "clone" | "init" => self.new_repository(verb, &args),
            "rev-parse" if args.has(&["show-toplevel"]) => self.print_line(self.top().as_path()),
            "ls-files" | "diff" if self.is_captured() => self.list_files(verb, &args),
            _ => self.print_unknown(),
        }
        Ok(())
    }

    fn top(&self) -> PathBuf {
        let cwd = &self.cwd().path;
        cwd.ancestors()
            .find(|folder| self.entry(&folder.join(".git")) != Entry::Missing)
            .unwrap_or(cwd)
            .to_owned()
    }

    fn discard(&mut self, specs: &[&Text], states: States) {
        // What cannot be resolved in a project's script passes.
        if self.in_project_script() && specs.iter().any(|spec| !spec.is_known()) {
            return;
        }
        let unstaged = if self.state.git.index_reset { States::STAGED } else { States::empty() };
        self.discard_selected(self.pathspecs(specs, states | unstaged | States::HIDDEN));
    }

    fn discard_selected(&mut self, selections: Vec<Selection>) {
        match self.place {
            Place::Remote => self.hazard(Hazard::Remote("discard uncommitted changes".into())),
            Place::Container(_) => {}
            Place::Local if self.in_project_script() && self.cwd().unknown.is_some() => {}
            Place::Local => {
                for files in selections {
                    self.destroy(files, Harm::Discard);
                }
            }
        }
    }

    fn reset(&mut self, args: &Args) {
        if !(args.has(&["hard", "har", "ha"]) || (args.has(&["reset"]) && args.has(&["u"]))) {
            self.git_mut().index_reset |= !args.has(&["soft", "keep", "merge"]);
            return;
        }
        self.discard(&[], States::CHANGED);
        self.discard_spared(self.state.git.perhaps_staged.clone());
        self.git_mut().take_staged();
        if args.has(&["recurse-submodules"]) && self.is_local() {
            let inner = git::submodules(&self.top()).into_iter();
            self.discard_spared(
                inner.map(|root| Spared { root, states: States::CHANGED }).collect(),
            );
        }
    }

    fn discard_spared(&mut self, spared: Vec<Spared>) {
        for Spared { root, states } in spared {
            self.destroy(Selection { states, ..Selection::of(root) }, Harm::Discard);
        }
    }

    fn checkout(&mut self, args: &Args) {
        if args.has(&["b", "B", "orphan"]) {
            return self.switch(args);
        }
        let starts_with_path = args.operands.first().is_some_and(|word| self.is_pathspec(word));
        let revisions = args.before_dashes.unwrap_or(usize::from(!starts_with_path));
        match args.after(revisions) {
            _ if args.has(&["p", "patch"]) => {}
            [] => self.switch(args),
            paths => {
                self.discard(paths, if revisions > 0 { States::CHANGED } else { States::UNSTAGED });
            }
        }
    }

    fn is_pathspec(&self, word: &Text) -> bool {
        word == "."
            || word.starts_with(':')
            || word.contains('*')
            || self.listed(word).is_some()
            || (word.is_known()
                && self.entry_at(word) != Entry::Missing
                && !crate::checkouts::has_branch(&self.top(), word))
    }

    fn switch(&mut self, args: &Args) {
        if args.has(&["f", "force", "discard-changes"]) {
            self.discard(&[], States::CHANGED);
        }
        let start = args.operands.first().copied();
        self.git_mut().checked_out = args
            .value(&["b", "B", "c", "C", "create", "force-create"])
            .or(start)
            .map(Text::to_string);
        if let Some(branch) = args.value(&["B", "C", "force-create"]) {
            self.move_branch(branch, start);
        }
    }

    fn restore(&mut self, args: &Args) {
        match (args.has(&["S", "staged"]), args.has(&["W", "worktree"])) {
            _ if args.has(&["p", "patch"]) || args.operands.is_empty() => {}
            (true, false) => self.git_mut().index_reset = true,
            (true, true) => self.discard(&args.operands, States::CHANGED),
            (false, _) => self.discard(&args.operands, States::UNSTAGED),
        }
    }

    fn clean(&mut self, args: &Args) {
        let needs_force =
            self.state.git.config.get("clean.requireforce").is_none_or(|value| value != "false");
        if args.has(&["n", "i", "dry-run", "interactive"])
            || (needs_force && !args.has(&["f", "force"]))
        {
            return;
        }
        let states = match (args.has(&["x"]), args.has(&["X"])) {
            (_, true) => States::IGNORED,
            (true, _) => States::IGNORED | States::UNTRACKED,
            _ => States::UNTRACKED,
        };
        let states =
            if args.count(&["f", "force"]) > 1 { states | States::REPOSITORY } else { states };
        let kept = Filter::Except(
            args.values(&["e", "exclude"])
                .iter()
                .map(|kept| kept.trim_matches('/').to_owned())
                .collect(),
        );
        let selections = self.pathspecs_or_here(&args.operands, states).into_iter();
        self.discard_selected(selections.map(|files| files.filtered(kept.clone())).collect());
    }

    /// Without force, git itself refuses to remove a changed file.
    fn git_rm(&mut self, args: &Args) {
        if args.has(&["cached", "n", "dry-run"]) || args.operands.is_empty() {
            return;
        }
        if args.has(&["f", "force"]) {
            self.discard(&args.operands, States::CHANGED);
        }
        self.note_all_deleted(&args.operands);
    }

    fn worktree(&mut self, args: &Args) -> Result<()> {
        match args.operands[..] {
            [verb, folder] if verb == "remove" && args.has(&["f", "force"]) => {
                // Git refuses to remove the checkout that holds the repository.
                if !self.path(folder).join(".git").is_dir() {
                    self.remove(folder, Reach::Tree)?;
                }
            }
            [verb, folder, ..] if verb == "add" => self.add_replica(folder),
            _ => self.print_unknown(),
        }
        Ok(())
    }

    fn add_replica(&mut self, folder: &Text) {
        let path = self.path(folder);
        self.git_mut().replicas.push(path);
        self.assume_folder(&(folder.clone() + "/.git"));
    }

    fn submodule(&mut self, words: &[Text]) -> Result<()> {
        let Some((verb, rest)) = after_options(words, &[]).split_first() else { return Ok(()) };
        if !self.is_local() {
            return Ok(());
        }
        let args = Args::parse(rest, &[]);
        let mut folders = git::submodules(&self.top());
        if verb != "foreach" && !args.operands.is_empty() {
            folders.retain(|folder| {
                args.operands.iter().any(|named| folder.starts_with(self.path(named)))
            });
        }
        for folder in folders {
            self.move_to(Cwd::known(&folder));
            match verb.as_str() {
                "foreach" => _ = self.source_apart(&Text::join(after_options(rest, &[]), " "))?,
                "deinit" if args.has(&["f", "force"]) => {
                    self.discard(&[], States::CHANGED | States::UNTRACKED);
                }
                "update" if args.has(&["f", "force"]) => self.discard(&[], States::CHANGED),
                _ => {}
            }
        }
        Ok(())
    }

    fn new_repository(&mut self, verb: &str, args: &Args) {
        let folder = match (verb, &args.operands[..]) {
            ("clone", [url]) => {
                let name = url.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or_default();
                url.part(name.trim_end_matches(".git"))
            }
            (_, [.., folder]) => Text::clone(folder),
            _ => ".".into(),
        };
        if verb == "clone"
            && args.operands.first().is_some_and(|source| self.path(source) == self.top())
        {
            self.add_replica(&folder);
        } else {
            self.assume_folder(&(folder + "/.git"));
        }
    }
}

fn valued_options(verb: &str) -> &'static [&'static str] {
    match verb {
        "checkout" => &["b", "B", "orphan", "conflict"],
        "switch" => &["c", "C", "create", "force-create", "orphan"],
        "restore" => &["s", "source"],
        "config" => &["f", "file"],
        "archive" => &["o", "output", "format", "prefix", "remote"],
        "clean" => &["e", "exclude"],
        "add" | "commit" => &["m", "F", "C", "c", "message", "file", "author", "date", "fixup"],
        "stash" | "merge" | "tag" => &["m", "message"],
        "branch" => &["u", "set-upstream-to", "format", "sort"],
        "push" => &["o", "push-option", "repo"],
        "worktree" => &["b", "B", "reason"],
        "clone" | "init" => {
            &["b", "o", "c", "j", "branch", "depth", "origin", "config", "filter", "initial-branch"]
        }
        "ls-files" | "diff" => &["x", "exclude"],
        _ => &[],
    }
}
