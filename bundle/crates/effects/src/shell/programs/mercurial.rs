//! What Mercurial, Sapling and Subversion discard.

use hookwright_base::git::States;

use super::Call;
use crate::shell::Shell;
use crate::shell::args::Args;
use crate::{Harm, Selection, checkouts};

#[rustfmt::skip]
const VALUED: &[&str] = &[
    "r", "R", "I", "X", "d", "m", "rev", "repository", "cwd", "include", "exclude", "date",
    "message", "config", "depth", "changelist",
];

impl Shell<'_> {
    pub(super) fn mercurial(&mut self, call: Call) -> bool {
        if !matches!(call.name, "hg" | "chg" | "sl" | "svn") {
            return false;
        }
        self.print_unknown();
        let args =
            Args::parse(call.args, if call.name == "svn" { &["r", "m", "depth"] } else { VALUED });
        let Some(verb) = args.operands.first() else { return true };
        if !self.is_local() || args.has(&["n", "p", "h", "dry-run", "print", "help"]) {
            return true;
        }
        let unversioned = if args.has(&["all", "ignored", "i"]) {
            States::UNTRACKED | States::IGNORED
        } else {
            States::UNTRACKED
        };
        let (states, paths) = match (call.name, verb.as_str()) {
            ("svn", "revert") => (States::CHANGED, args.after(1)),
            ("svn", "cleanup") if args.has(&["remove-unversioned"]) => {
                (States::UNTRACKED, args.after(1))
            }
            ("svn", "cleanup") if args.has(&["remove-ignored"]) => (States::IGNORED, args.after(1)),
            ("svn", "delete" | "del" | "remove" | "rm") if args.has(&["force"]) => {
                (States::CHANGED | States::UNTRACKED, args.after(1))
            }
            ("svn", _) => return true,
            // Without this option, each reverted file is kept as `.orig`.
            (_, "revert" | "rev") if args.has(&["C", "no-backup"]) => {
                (States::CHANGED, args.after(1))
            }
            (_, "update" | "up" | "checkout" | "co" | "goto" | "go")
                if args.has(&["C", "clean"]) =>
            {
                (States::CHANGED, &[][..])
            }
            (_, "strip") if args.has(&["f", "force"]) => (States::CHANGED, &[][..]),
            (_, "remove" | "rm") if args.has(&["f", "force"]) && !args.has(&["A", "after"]) => {
                (States::CHANGED, args.after(1))
            }
            (_, "purge" | "clean") => (unversioned, args.after(1)),
            _ => return true,
        };
        let folder = self.path(args.value(&["R", "repository", "cwd"]).unwrap_or(&".".into()));
        let mut roots: Vec<_> = paths.iter().map(|path| folder.join(path.as_str())).collect();
        if roots.is_empty() {
            roots.extend(checkouts::top(&folder).map(Into::into));
        }
        for root in roots {
            self.destroy(Selection { states, ..Selection::of(root) }, Harm::Discard);
        }
        true
    }
}
