//! What git commands discard, and what they put safely away first.

mod alias;
mod history;
mod listing;

use std::path::{Path, PathBuf};

use anyhow::Result;
use hookwright_base::git::{self, States};

use super::Call;
use crate::shell::args::Args;
use crate::shell::disk::{Entry, shown};
use crate::shell::{Place, Shell, among, is_known, published};
use crate::{Filter, Harm, Hazard, Selection, Spared, UNKNOWN};

pub use history::Progress;

const GLOBAL_VALUED: &str = "C c git-dir work-tree namespace config-env";

impl Shell<'_> {
    pub(super) fn git(&mut self, call: Call) -> Result<bool> {
        if call.name == "patch"
            && call.input.is_some()
            && Args::parse(call.args, "p").has("R reverse")
            && !call.mentions("--dry-run")
        {
            self.discard_selected(self.git.diffed.clone());
        }
        let (global, rest) = Args::leading(call.args, GLOBAL_VALUED);
        let Some((verb, words)) = rest.split_first().filter(|_| call.name == "git") else {
            return Ok(false);
        };
        if !words.iter().any(|word| among(word, "--help -h")) {
            self.subshell(|shell| {
                for folder in global.values("C work-tree") {
                    shell.scope.cwd = shell.path(folder);
                }
                global
                    .values("c")
                    .filter_map(|it| it.split_once('='))
                    .for_each(|(key, value)| shell.configure_git(key, value));
                match shell.git_alias(verb) {
                    Some(alias) => shell.run_git_alias(&alias, words, call.input),
                    None => shell.git_command(verb, words),
                }
            })?;
        }
        Ok(true)
    }

    fn git_command(&mut self, verb: &str, words: &[String]) -> Result<()> {
        let parsed = |valued| Args::parse(words, valued);
        match verb {
            "reset" | "read-tree" => self.reset(&parsed("")),
            "checkout" => self.checkout(&parsed("b B orphan conflict")),
            "switch" => self.switch(&parsed("c C create force-create orphan")),
            "restore" => self.restore(&parsed("s source")),
            "checkout-index" if parsed("").has("f force") && !parsed("").has("prefix") => {
                self.discard(&parsed("").operands, States::UNSTAGED);
            }
            "apply" if parsed("").has("R reverse") && !parsed("").has("check cached stat") => {
                // With no file, the patch is what `git diff` has just printed.
                if parsed("").operands.is_empty() {
                    self.discard_selected(self.git.diffed.clone());
                }
            }
            "config" => match parsed("f file").operands[..] {
                [key, value] | ["set", key, value] => self.configure_git(key, value),
                _ => self.print_line(UNKNOWN),
            },
            "archive" => self.git_archive(&parsed("o output format prefix remote")),
            "clean" => self.clean(&parsed("e exclude")),
            "rm" => self.git_rm(&parsed("")),
            "mv" => self.file_tool(Call { name: "mv", args: words, input: None }).map(drop)?,
            "add" | "commit" => self.stage(verb, &parsed("m F C c message file author date fixup")),
            "stash" => self.stash(&parsed("m message")),
            "branch" => self.git_branch(&parsed("u set-upstream-to format sort")),
            "push" => self.push(&parsed("o push-option repo")),
            "merge" | "tag" => self.keep(&parsed("m message").operands),
            "worktree" => self.worktree(&parsed("b B reason"))?,
            "submodule" => self.submodule(words)?,
            "clone" | "init" => self.new_repository(
                verb,
                &parsed("b o c j branch depth origin config filter initial-branch"),
            ),
            "rev-parse" if parsed("").has("show-toplevel") => self.print_line(self.top().display()),
            "ls-files" | "diff" if self.output.is_some() => {
                self.list_files(verb, &parsed("x exclude"));
            }
            _ => self.print_line(UNKNOWN),
        }
        Ok(())
    }

    fn top(&self) -> PathBuf {
        let is_top = |folder: &&Path| self.entry(&folder.join(".git")) != Entry::Missing;
        self.scope.cwd.ancestors().find(is_top).unwrap_or(&self.scope.cwd).to_owned()
    }

    fn discard(&mut self, specs: &[&str], states: States) {
        let unstaged = if self.git.index_reset { States::STAGED } else { States::empty() };
        self.discard_selected(self.pathspecs(specs, states | unstaged | States::HIDDEN));
    }

    fn discard_selected(&mut self, selections: Vec<Selection>) {
        match self.place {
            Place::Remote => self.hazard(Hazard::Remote("discard uncommitted changes".into())),
            Place::Container(_) => {}
            Place::Local => selections.into_iter().for_each(|it| self.destroy(it, Harm::Discard)),
        }
    }

    fn reset(&mut self, args: &Args) {
        if args.has("hard har ha") || (args.has("reset") && args.has("u")) {
            self.discard(&[], States::CHANGED);
            let staged = std::mem::take(&mut self.git.staged);
            self.discard_spared(staged);
            if args.has("recurse-submodules") && self.is_local() {
                let inner = git::submodules(&self.top())
                    .into_iter()
                    .map(|root| Spared { root, states: States::CHANGED });
                self.discard_spared(inner.collect());
            }
        } else {
            self.git.index_reset |= !args.has("soft keep merge");
        }
    }

    fn discard_spared(&mut self, spared: Vec<Spared>) {
        for Spared { root, states } in spared {
            self.destroy(Selection { states, ..Selection::of(root) }, Harm::Discard);
        }
    }

    fn checkout(&mut self, args: &Args) {
        if args.has("b B orphan") {
            return self.switch(args);
        }
        let is_path = |word: &&str| {
            let exists = self.entry(&self.path(word)) != Entry::Missing;
            *word == "."
                || word.starts_with(':')
                || word.contains('*')
                || self.listed(word).is_some()
                || (exists && is_known(word) && !git::has_branch(&self.top(), word))
        };
        let revisions = args
            .before_dashes
            .unwrap_or_else(|| usize::from(!args.operands.first().is_some_and(is_path)));
        match args.operands.get(revisions..).unwrap_or_default() {
            _ if args.has("p patch") => {}
            [] => self.switch(args),
            paths => {
                self.discard(paths, if revisions > 0 { States::CHANGED } else { States::UNSTAGED });
            }
        }
    }

    fn switch(&mut self, args: &Args) {
        if args.has("f force discard-changes") {
            self.discard(&[], States::CHANGED);
        }
        self.git.checked_out = args
            .value("b B c C create force-create")
            .or(args.operands.first().copied())
            .map(published);
        if let Some(branch) = args.value("B C force-create") {
            self.move_branch(branch, args.operands.first().copied());
        }
    }

    fn restore(&mut self, args: &Args) {
        match (args.has("S staged"), args.has("W worktree")) {
            _ if args.has("p patch") || args.operands.is_empty() => {}
            (true, false) => self.git.index_reset = true,
            (true, true) => self.discard(&args.operands, States::CHANGED),
            (false, _) => self.discard(&args.operands, States::UNSTAGED),
        }
    }

    fn clean(&mut self, args: &Args) {
        let needs_force = self.git.config.get("clean.requireforce").is_none_or(|it| it != "false");
        let forced = args.has("f force") || !needs_force;
        if args.has("n i dry-run interactive") || !forced {
            return;
        }
        let states = match (args.has("x"), args.has("X")) {
            (_, true) => States::IGNORED,
            (true, _) => States::IGNORED | States::UNTRACKED,
            _ => States::UNTRACKED,
        };
        let states = if args.count("f force") > 1 { states | States::REPOSITORY } else { states };
        let kept = Filter::Except(
            args.values("e exclude").map(|it| it.trim_matches('/').to_owned()).collect(),
        );
        let specs = if args.operands.is_empty() { &["."][..] } else { &args.operands };
        let selections =
            self.pathspecs(specs, states).into_iter().map(|it| it.filtered(kept.clone()));
        self.discard_selected(selections.collect());
    }

    /// Without force, git itself refuses to remove a changed file.
    fn git_rm(&mut self, args: &Args) {
        if args.has("cached n dry-run") || args.operands.is_empty() {
            return;
        }
        if args.has("f force") {
            self.discard(&args.operands, States::CHANGED);
        }
        let removed: Vec<_> = args
            .operands
            .iter()
            .filter(|_| self.is_local())
            .map(|it| shown(&self.path(it)))
            .collect();
        self.effects.deletes.extend(removed);
    }

    fn worktree(&mut self, args: &Args) -> Result<()> {
        match args.operands[..] {
            ["remove", folder] if args.has("f force") => self.remove(folder, true)?,
            ["add", folder, ..] => {
                self.git.replicas.push(self.path(folder));
                self.assume_folder(&format!("{folder}/.git"));
            }
            _ => self.print_line(UNKNOWN),
        }
        Ok(())
    }

    fn submodule(&mut self, words: &[String]) -> Result<()> {
        let Some((verb, rest)) =
            Args::leading(words, "").1.split_first().filter(|_| self.is_local())
        else {
            return Ok(());
        };
        let (args, command) = (Args::parse(rest, ""), Args::leading(rest, "").1);
        let is_named = |folder: &PathBuf| {
            verb == "foreach"
                || args.operands.is_empty()
                || args.operands.iter().any(|it| folder.starts_with(self.path(it)))
        };
        let folders: Vec<PathBuf> =
            git::submodules(&self.top()).into_iter().filter(is_named).collect();
        for folder in folders {
            self.scope.cwd = folder;
            match verb.as_str() {
                "foreach" => self.source_apart(&command.join(" "))?,
                "deinit" if args.has("f force") => {
                    self.discard(&[], States::CHANGED | States::UNTRACKED);
                }
                "update" if args.has("f force") => self.discard(&[], States::CHANGED),
                _ => {}
            }
        }
        Ok(())
    }

    fn new_repository(&mut self, verb: &str, args: &Args) {
        let folder = match (verb, &args.operands[..]) {
            ("clone", [url]) => url
                .trim_end_matches('/')
                .rsplit(['/', ':'])
                .next()
                .unwrap_or(url)
                .trim_end_matches(".git"),
            (_, [.., folder]) => folder,
            _ => ".",
        };
        if verb == "clone" && args.operands.first().is_some_and(|it| self.path(it) == self.top()) {
            self.git.replicas.push(self.path(folder));
        }
        self.assume_folder(&format!("{folder}/.git"));
    }
}
