//! The files that git is given, and those that it prints.

use hookwright_base::git::States;

use crate::shell::args::Args;
use crate::shell::{HARMLESS, Shell, is_known, published};
use crate::{Filter, Selection, UNKNOWN, WriteMode};

impl Shell<'_> {
    /// The files in `states` that pathspecs name; with none, those of the whole checkout.
    pub(super) fn pathspecs(&self, specs: &[&str], states: States) -> Vec<Selection> {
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
                    selections.push(Selection::of(folder.join(spec)));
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
        for selection in &mut selections {
            (selection.states, selection.deep) = (selection.states & states, true);
            selection.filters.extend((!except.is_empty()).then(|| Filter::Except(except.clone())));
        }
        selections
    }

    pub(super) fn list_files(&mut self, verb: &str, args: &Args) {
        let states = match verb {
            "diff" if !args.has("name-only") => return self.diff(args),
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

    fn diff(&mut self, args: &Args) {
        let (paths, revisions): (Vec<&str>, Vec<&str>) =
            args.operands.iter().partition(|it| self.path(it).exists());
        self.git.diffed = self.pathspecs(&paths, States::UNSTAGED);
        let states = match revisions[..] {
            _ if args.has("cached staged stat name-status") => States::empty(),
            [] => States::UNSTAGED,
            ["HEAD"] => States::CHANGED,
            _ => States::empty(),
        };
        self.git.patches.push((self.effects.writes.len(), self.whole(&paths, states)));
        self.print_line(UNKNOWN);
    }

    /// Unpacked where it was made, an archive replaces what has changed since.
    pub(super) fn git_archive(&mut self, args: &Args) {
        let specs = args.operands.get(1..).filter(|specs| !specs.is_empty()).unwrap_or(&["."]);
        let packed = if args.has("prefix remote") {
            UNKNOWN
        } else {
            self.listing(self.pathspecs(specs, States::UNSTAGED))
        };
        match args.value("o output") {
            Some(file) => self.write(file, WriteMode::Edit, Some(&packed.to_string())),
            None => self.print_line(packed),
        }
    }
}
