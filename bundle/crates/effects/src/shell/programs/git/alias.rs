//! Git's aliases.

use anyhow::Result;
use hookwright_base::git;

use crate::shell::{Input, Shell, among, is_known};

/// An alias cannot hide these, so git need not be asked.
const COMMANDS: &str = "status diff log add commit show push pull fetch checkout switch restore branch stash \
    reset rebase merge rev-parse rev-list ls-files ls-tree ls-remote grep blame tag remote config clone init \
    mv rm clean apply am cherry-pick revert worktree submodule describe reflog shortlog merge-base cat-file \
    for-each-ref show-ref symbolic-ref check-ignore diff-tree format-patch range-diff archive bisect gc fsck \
    update-ref update-index read-tree checkout-index sparse-checkout count-objects notes cherry lfs help version";

impl Shell<'_> {
    pub(super) fn configure_git(&mut self, key: &str, value: &str) {
        self.git.config.insert(key.to_lowercase(), value.to_owned());
    }

    pub(super) fn git_alias(&self, verb: &str) -> Option<String> {
        let key = (is_known(verb) && !among(verb, COMMANDS)).then(|| format!("alias.{verb}"))?;
        let stored = || {
            let value =
                self.is_local().then(|| git::output(&self.scope.cwd, ["config", "--get", &key]))?;
            String::from_utf8(value.ok()?).ok()
        };
        self.git.config.get(&key.to_lowercase()).cloned().or_else(stored)
    }

    pub(super) fn run_git_alias(
        &mut self,
        alias: &str,
        args: &[String],
        input: Input,
    ) -> Result<()> {
        let mut words = match alias.trim().strip_prefix('!') {
            Some(code) => {
                self.scope.cwd = self.top();
                let rest = if args.is_empty() { "" } else { " \"$@\"" };
                vec!["sh".into(), "-c".into(), format!("{code}{rest}"), "git".into()]
            }
            None => [vec!["git".into()], shlex::split(alias).unwrap_or_default()].concat(),
        };
        words.extend_from_slice(args);
        self.run(&words, input).map(drop)
    }
}
