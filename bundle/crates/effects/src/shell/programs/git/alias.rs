//! Git's aliases.

use anyhow::Result;
use hookwright_base::git;

use crate::shell::state::Cwd;
use crate::shell::text::{self, Text};
use crate::shell::{Input, Shell};

/// An alias cannot hide these, so git need not be asked.
#[rustfmt::skip]
const COMMANDS: &[&str] = &[
    "status", "diff", "log", "add", "commit", "show", "push", "pull", "fetch", "checkout", "switch",
    "restore", "branch", "stash", "reset", "rebase", "merge", "rev-parse", "rev-list", "ls-files",
    "ls-tree", "ls-remote", "grep", "blame", "tag", "remote", "config", "clone", "init", "mv", "rm",
    "clean", "apply", "am", "cherry-pick", "revert", "worktree", "submodule", "describe", "reflog",
    "shortlog", "merge-base", "cat-file", "for-each-ref", "show-ref", "symbolic-ref",
    "check-ignore", "diff-tree", "format-patch", "range-diff", "archive", "bisect", "gc", "fsck",
    "update-ref", "update-index", "read-tree", "checkout-index", "sparse-checkout", "count-objects",
    "notes", "cherry", "lfs", "help", "version",
];

impl Shell<'_> {
    pub(super) fn configure_git(&mut self, key: &str, value: &str) {
        self.git_mut().config.insert(key.to_lowercase(), value.to_owned());
    }

    pub(super) fn git_alias(&self, verb: &Text) -> Option<String> {
        if !verb.is_known() || verb.is_in(COMMANDS) {
            return None;
        }
        let key = format!("alias.{verb}");
        match self.state.git.config.get(&key.to_lowercase()) {
            None if self.is_local() => {
                String::from_utf8(git::output(&self.cwd().path, ["config", "--get", &key]).ok()?)
                    .ok()
            }
            given => given.cloned(),
        }
    }

    pub(super) fn run_git_alias(&mut self, alias: &str, args: &[Text], input: Input) -> Result<()> {
        let mut words = if let Some(code) = alias.trim().strip_prefix('!') {
            self.move_to(Cwd::known(&self.top()));
            let rest = if args.is_empty() { "" } else { " \"$@\"" };
            text::words(&["sh", "-c", &format!("{code}{rest}"), "git"])
        } else {
            ["git".to_owned()]
                .into_iter()
                .chain(shlex::split(alias).unwrap_or_default())
                .map(Text::from)
                .collect()
        };
        words.extend_from_slice(args);
        self.spawn(&words, input).map(drop)
    }
}
