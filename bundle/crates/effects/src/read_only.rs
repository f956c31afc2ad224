//! Whether a shell command is sure to change no file.

use crate::{Effects, Invocation, UNKNOWN};

/// Whatever they are given, they only print or change the shell itself.
#[rustfmt::skip]
const READERS: &[&str] = &[
    "ls", "cat", "head", "tail", "wc", "grep", "egrep", "fgrep", "echo", "printf", "pwd", "cd",
    "pushd", "popd", "test", "[", "true", "false", ":", "which", "type", "whoami", "id", "hostname",
    "uname", "date", "basename", "dirname", "realpath", "readlink", "stat", "file", "du", "df",
    "diff", "cmp", "comm", "cut", "tr", "nl", "tac", "rev", "paste", "column", "fold", "od",
    "hexdump", "strings", "seq", "sleep", "jq", "ps", "pgrep", "lsof", "printenv", "sha256sum",
    "sha1sum", "shasum", "md5sum", "md5", "cksum", "read", "exit", "return", "break", "continue",
    "set", "unset", "shift", "wait", "print",
];
/// They change nothing themselves, and what they run is listed after them.
const RUNNERS: &[&str] = &["xargs", "timeout", "env", "nice", "command", "builtin", "noglob"];
const SHELLS: &[&str] = &["sh", "bash", "zsh"];
#[rustfmt::skip]
const GIT_READERS: &[&str] = &[
    "status", "diff", "log", "show", "blame", "grep", "shortlog", "describe", "rev-parse",
    "rev-list", "ls-files", "ls-tree", "ls-remote", "cat-file", "merge-base", "for-each-ref",
    "show-ref", "check-ignore", "diff-tree", "count-objects", "name-rev", "branch", "remote",
];
const FIND_WRITERS: &[&str] = &["-delete", "-fprint", "-fprint0", "-fprintf", "-fls"];
const GH_READERS: &[&str] = &["view", "list", "status", "checks", "diff"];

impl Effects {
    /// Whether a shell command is sure to change no file of the project. In doubt it is not.
    pub fn is_read_only(&self) -> bool {
        self.unevaluated.is_none()
            && self.writes.is_empty()
            && self.deletes.is_empty()
            && self.destructions.is_empty()
            && self.hazards.is_empty()
            && (0..self.invocations.len()).all(|index| self.only_reads(index))
    }

    fn only_reads(&self, index: usize) -> bool {
        let Invocation { program, args, is_file, .. } = &self.invocations[index];
        let next = self.invocations.get(index + 1);
        let runs_something = next.is_some_and(|next| next.wrapper == Some(index));
        let has = |starts: &[&str]| {
            args.iter().any(|arg| starts.iter().any(|start| arg.starts_with(start)))
        };
        let mut operands = args.iter().map(String::as_str).filter(|arg| !arg.starts_with('-'));
        match program.as_str() {
            _ if *is_file => false,
            name if READERS.contains(&name) => true,
            name if RUNNERS.contains(&name) => runs_something || has(&["-v"]) || args.is_empty(),
            name if SHELLS.contains(&name) => runs_something && has(&["-c", "-lc"]),
            _ if args.iter().any(|arg| arg.starts_with(UNKNOWN)) => false,
            "git" => {
                git_verb(args).is_some_and(|verb| GIT_READERS.contains(&verb))
                    && !has(&["--output", "-O"])
            }
            "gh" => operands.nth(1).is_some_and(|verb| GH_READERS.contains(&verb)),
            "find" => !has(FIND_WRITERS),
            "rg" => !has(&["--pre"]),
            "sort" | "tree" => !args.iter().any(|arg| arg.starts_with('-') && arg.contains('o')),
            "uniq" => operands.count() < 2,
            "sed" => {
                operands.next().is_some_and(only_picks_lines)
                    && !has(&["-e", "-f", "-i", "-I", "--"])
            }
            "awk" => {
                !has(&["-f", "-i"])
                    && !args.iter().any(|arg| arg.contains(['>', '|']) || arg.contains("system"))
            }
            _ => false,
        }
    }
}

fn git_verb(args: &[String]) -> Option<&str> {
    match args {
        [option, _, rest @ ..] if option == "-C" => git_verb(rest),
        [option, rest @ ..] if option == "--no-pager" => git_verb(rest),
        _ => args.first().map(String::as_str),
    }
}

/// As `10,20p` does. Other scripts may hold a `w` or an `e`, which write and run.
fn only_picks_lines(script: &str) -> bool {
    script.chars().all(|character| character.is_ascii_digit() || ",;$+ pq".contains(character))
}

#[cfg(test)]
mod tests {
    use crate::shell::tests::effects;

    #[test]
    fn only_known_readers_count_as_read_only() {
        let is_read_only = |command| effects(command, "/nonexistent".as_ref()).is_read_only();
        for command in [
            "git -C src status --short && git log -3 | head",
            "sed -n '1,40p' a.rs; find . -name '*.rs' | xargs wc -l 2>/dev/null",
            "bash -lc 'rg todo src | sort -u'",
        ] {
            assert!(is_read_only(command), "{command}");
        }
        for command in [
            "ls > list",
            "make",
            "bash build.sh",
            "source env.sh",
            "find . -exec gofmt -w {} +",
            "sed 'w out' a",
            "git diff --output=a",
            "git checkout main",
            "$(which tool)",
            "./test",
            "eval \"$(tool)\"",
        ] {
            assert!(!is_read_only(command), "{command}");
        }
    }
}
