//! One run of git in a shell call, and the branch that it starts on.

use std::path::{Path, PathBuf};

use hookwright_base::{files, git};
use hookwright_effects::Invocation;

const HEAD_LIMIT: u64 = 1 << 16;
/// Git's own options that take the next word as their value.
const VALUED: &[&str] = &["-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"];

pub struct GitCall<'a> {
    /// Where it works, after any `-C`.
    pub folder: PathBuf,
    /// Each `key=value` of `-c` and `--config-env`.
    pub settings: Vec<&'a str>,
    pub verb: &'a str,
    pub args: &'a [String],
}

impl<'a> GitCall<'a> {
    pub fn of(invocation: &'a Invocation) -> Option<Self> {
        if invocation.program != "git" {
            return None;
        }
        let (mut folder, mut settings) = (invocation.cwd.clone(), Vec::new());
        let mut words = invocation.args.iter();
        loop {
            let word = words.next()?.as_str();
            let (option, value) = match word.split_once('=') {
                _ if !word.starts_with('-') => {
                    let folder = files::tidy(&folder);
                    return Some(Self { folder, settings, verb: word, args: words.as_slice() });
                }
                Some(pair) => pair,
                None if VALUED.contains(&word) => (word, words.next()?.as_str()),
                None => continue,
            };
            match option {
                "-C" | "--work-tree" => folder.push(value),
                "-c" | "--config-env" => settings.push(value),
                _ => {}
            }
        }
    }

    /// The words that are no options. The value of an option is among them.
    pub fn operands(&self) -> impl Iterator<Item = &'a str> {
        self.args.iter().map(String::as_str).filter(|arg| *arg == "-" || !arg.starts_with('-'))
    }

    pub fn has(&self, options: &[&str]) -> bool {
        self.args.iter().any(|arg| options.contains(&arg.as_str()))
    }
}

/// The branch of a checkout. It is read from git's files, since it may be asked at every edit.
pub fn checked_out(top: &Path) -> Option<String> {
    let mut own = top.join(".git");
    if own.is_file() {
        own = top.join(files::read_text(&own, HEAD_LIMIT).ok()??.strip_prefix("gitdir:")?.trim());
    }
    let head = files::read_text(&own.join("HEAD"), HEAD_LIMIT).ok()??;
    let name = head.trim().strip_prefix("ref: refs/heads/")?;
    // A repository that keeps its references in a table has a placeholder in that file.
    if name == ".invalid" {
        let printed = git::output(top, ["symbolic-ref", "--short", "HEAD"]).ok()?;
        return Some(String::from_utf8_lossy(&printed).trim().to_owned());
    }
    Some(name.to_owned())
}
