//! What git commands discard, and what they put safely away first.

mod history;

use std::path::{Path, PathBuf};

use anyhow::Result;

pub use history::Progress;

use super::Call;
use crate::effects::{Filter, Harm, Hazard, Selection, Spared, States, UNKNOWN};
use crate::git;
use crate::shell::args::Args;
use crate::shell::disk::{Entry, shown};
use crate::shell::{HARMLESS, Place, Shell, among, is_known, published};

const GLOBAL_VALUED: &str = "C c git-dir work-tree namespace config-env";

impl Shell<'_> {
    pub(super) fn git(&mut self, call: Call) -> Result<bool> {
        let (global, rest) = Args::leading(call.args, GLOBAL_VALUED);
        let Some((verb, words)) = rest.split_first().filter(|_| call.name == "git") else {
            return Ok(false);
        };
        if !words.iter().any(|word| among(word, "--help -h")) {
            self.subshell(|shell| {
                for folder in global.values("C work-tree") {
                    shell.scope.cwd = shell.path(folder);
                }
                shell.git_command(verb, words)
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
                self.list_files(verb, &parsed("x exclude"))
            }
            _ => self.print_line(UNKNOWN),
        }
        Ok(())
    }

    fn top(&self) -> PathBuf {
        let is_top = |folder: &&Path| self.entry(&folder.join(".git")) != Entry::Missing;
        self.scope.cwd.ancestors().find(is_top).unwrap_or(&self.scope.cwd).to_owned()
    }

    /// The files in `states` that pathspecs name; with none, those of the whole checkout.
    fn pathspecs(&self, specs: &[&str], states: States) -> Vec<Selection> {
        let excluded = |spec: &str| {
            [":!", ":^", ":(exclude)"].iter().find_map(|it| Some(spec.strip_prefix(it)?.to_owned()))
        };
        let except: Vec<String> = specs.iter().filter_map(|spec| excluded(spec)).collect();
        let mut selections = Vec::new();
        for spec in specs.iter().filter(|spec| excluded(spec).is_none()) {
            let (folder, spec) =
                spec.strip_prefix(":/").map_or((self.path("."), *spec), |it| (self.top(), it));
            match self.listed(spec) {
                Some(listed) => selections.extend(listed.iter().cloned()),
                None if is_known(spec) && !spec.contains(['*', '?']) => {
                    selections.push(Selection::of(folder.join(spec)))
                }
                None => {
                    let pattern = published(spec.trim_start_matches("./")).replace(UNKNOWN, "*");
                    selections.push(Selection::of(folder).filtered(Filter::Pathspec(pattern)));
                }
            }
        }
        if selections.is_empty() {
            selections.push(Selection::of(self.top()));
        }
        let narrowed = |it: Selection| Selection { states: it.states & states, deep: true, ..it };
        let selections = selections.into_iter().map(narrowed);
        selections
            .map(
                |it| {
                    if except.is_empty() { it } else { it.filtered(Filter::Except(except.clone())) }
                },
            )
            .collect()
    }

    fn discard(&mut self, specs: &[&str], states: States) {
        let states = if self.git.index_reset && states.meets(States::UNSTAGED) {
            states | States::STAGED
        } else {
            states
        };
        self.discard_selected(self.pathspecs(specs, states));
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
                self.discard(paths, if revisions > 0 { States::CHANGED } else { States::UNSTAGED })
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
        let mut own_words = self.effects.invocations.last().into_iter().flat_map(|git| &git.args);
        let forced = args.has("f force")
            || own_words.any(|word| word.eq_ignore_ascii_case("clean.requireForce=false"));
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
            ["add", folder, ..] => self.assume_folder(&format!("{folder}/.git")),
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
                "foreach" => drop(self.subshell(|shell| shell.source(&command.join(" "), None))?),
                "deinit" if args.has("f force") => {
                    self.discard(&[], States::CHANGED | States::UNTRACKED)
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
        self.assume_folder(&format!("{folder}/.git"));
    }

    fn list_files(&mut self, verb: &str, args: &Args) {
        let states = match verb {
            "diff" if !args.has("name-only") => {
                let paths: Vec<&str> =
                    args.operands.iter().copied().filter(|it| self.path(it).exists()).collect();
                self.git.diffed = self.pathspecs(&paths, States::UNSTAGED);
                return self.print_line(UNKNOWN);
            }
            "diff" if args.has("cached staged") => States::STAGED,
            "diff" => States::CHANGED,
            _ if args.has("d deleted") => return self.print_line(HARMLESS),
            _ if args.has("i ignored") => States::IGNORED,
            _ if args.has("o others") && args.has("exclude-standard") => States::UNTRACKED,
            _ if args.has("o others") => States::UNTRACKED | States::IGNORED,
            _ => States::CHANGED,
        };
        let first_path =
            if verb == "diff" { args.before_dashes.unwrap_or(args.operands.len()) } else { 0 };
        let specs = Some(&args.operands[first_path..]).filter(|specs| !specs.is_empty());
        let listing = self.listing(self.pathspecs(specs.unwrap_or(&["."]), states));
        self.print_line(listing);
    }
}
