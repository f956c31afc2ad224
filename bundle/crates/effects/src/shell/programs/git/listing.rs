//! The files that git is given, and those that it prints.

use hookwright_base::git::States;

use crate::shell::Shell;
use crate::shell::args::Args;
use crate::shell::text::{Text, Unknown};
use crate::{Filter, Selection, WriteMode};

impl Shell<'_> {
    /// The files in `states` that pathspecs name; with none, those of the whole checkout.
    pub(super) fn pathspecs(&self, specs: &[&Text], states: States) -> Vec<Selection> {
        let except: Vec<String> = specs.iter().filter_map(|spec| excluded(spec)).collect();
        let mut selections = Vec::new();
        for &spec in specs.iter().filter(|spec| excluded(spec).is_none()) {
            let (folder, spec) = match spec.strip_prefix(":/") {
                Some(from_top) => (self.top(), spec.part(from_top)),
                None => (self.cwd().path.to_path_buf(), spec.clone()),
            };
            match self.listed(&spec) {
                Some(listed) => selections.extend_from_slice(listed),
                None if spec.is_known() && !spec.contains(['*', '?']) => {
                    selections.push(Selection::of(folder.join(spec.as_str())));
                }
                None => {
                    let pattern = spec.filled(|_| "*".into()).trim_start_matches("./").to_owned();
                    selections.push(Selection::of(folder).filtered(Filter::Pathspec(pattern)));
                }
            }
        }
        if selections.is_empty() {
            selections.push(Selection::of(self.top()));
        }
        for selection in &mut selections {
            (selection.states, selection.deep) = (selection.states & states, true);
            if !except.is_empty() {
                selection.filters.push(Filter::Except(except.clone()));
            }
        }
        selections
    }

    /// The same, but with no pathspecs it is the files of the current folder.
    pub(super) fn pathspecs_or_here(&self, specs: &[&Text], states: States) -> Vec<Selection> {
        if specs.is_empty() {
            self.pathspecs(&[&".".into()], states)
        } else {
            self.pathspecs(specs, states)
        }
    }

    pub(super) fn list_files(&mut self, verb: &str, args: &Args) {
        let states = match verb {
            "diff" if !args.has(&["name-only"]) => return self.diff(args),
            "diff" if args.has(&["cached", "staged"]) => States::STAGED,
            "diff" => States::CHANGED,
            _ if args.has(&["d", "deleted"]) => return self.print_line(Unknown::Harmless),
            _ if args.has(&["i", "ignored"]) => States::IGNORED,
            _ if args.has(&["o", "others"]) && args.has(&["exclude-standard"]) => States::UNTRACKED,
            _ if args.has(&["o", "others"]) => States::UNTRACKED | States::IGNORED,
            _ => States::CHANGED,
        };
        let first_path =
            if verb == "diff" { args.before_dashes.unwrap_or(args.operands.len()) } else { 0 };
        let listing = self.listing(self.pathspecs_or_here(args.after(first_path), states));
        self.print_line(listing);
    }

    fn diff(&mut self, args: &Args) {
        let (paths, revisions): (Vec<&Text>, Vec<&Text>) =
            args.operands.iter().partition(|operand| self.path(operand).exists());
        let states = match revisions[..] {
            _ if args.has(&["cached", "staged", "stat", "name-status"]) => States::empty(),
            [] => States::UNSTAGED,
            [head] if head == "HEAD" => States::CHANGED,
            _ => States::empty(),
        };
        let patch = (self.effects.writes.len(), self.whole(&paths, states));
        self.git_mut().diffed = self.pathspecs(&paths, States::UNSTAGED);
        self.git_mut().patches.push(patch);
        self.print_unknown();
    }

    /// Unpacked where it was made, an archive replaces what has changed since.
    pub(super) fn git_archive(&mut self, args: &Args) {
        let packed = if args.has(&["prefix", "remote"]) {
            Text::unknown()
        } else {
            self.listing(self.pathspecs_or_here(args.after(1), States::UNSTAGED))
        };
        match args.value(&["o", "output"]) {
            Some(file) => self.write(file, WriteMode::Edit, Some(&packed)),
            None => self.print_line(packed),
        }
    }
}

fn excluded(spec: &str) -> Option<String> {
    [":!", ":^", ":(exclude)"].iter().find_map(|magic| Some(spec.strip_prefix(magic)?.to_owned()))
}
