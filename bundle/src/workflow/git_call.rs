//! One run of git in a shell call.

use std::path::PathBuf;

use hookwright_base::files;
use hookwright_effects::Invocation;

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
