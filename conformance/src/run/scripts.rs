//! The text of a hook: its command, the scripts that it names, and those that they load.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use fs_err as fs;

use crate::text::{captured, regex};
use crate::verdict::Entry;

const ROOTS: [&str; 9] = [
    "CLAUDE_PROJECT_DIR",
    "GEMINI_PROJECT_DIR",
    "COPILOT_PROJECT_DIR",
    "CLAUDE_PLUGIN_ROOT",
    "COPILOT_PLUGIN_ROOT",
    "PLUGIN_ROOT",
    "extensionPath",
    "PWD",
    "(git rev-parse --show-toplevel)",
];

const LONGEST_SCRIPT: u64 = 256 << 10;
const MOST_SCRIPTS: usize = 8;

/// The entry's command line, then the real path and the text of each script, the nearest first.
pub fn scripts_of(entry: &Entry, root: &Path) -> String {
    let mut text = entry.label();
    // What comes last on a command line is mostly the hook's own script, after any launcher.
    let mut files = loaded_by(&text, root, root);
    files.reverse();
    files.extend(files_named(entry, root));
    let mut read = BTreeSet::new();
    let mut next = 0;
    while let Some(file) = files.get(next).filter(|_| read.len() < MOST_SCRIPTS) {
        next += 1;
        let Ok(real) = fs::canonicalize(file) else { continue };
        if read.insert(real.clone()) {
            let small = fs::metadata(&real).is_ok_and(|metadata| metadata.len() <= LONGEST_SCRIPT);
            let script =
                if small { fs::read_to_string(&real).unwrap_or_default() } else { String::new() };
            files.extend(loaded_by(&script, real.parent().unwrap_or(root), root));
            text.push_str(&format!("\n{}\n{script}", real.display()));
        }
    }
    text
}

/// The scripts and rule files that `script` names or imports, by a path from its own folder or from `root`.
fn loaded_by(script: &str, folder: &Path, root: &Path) -> Vec<PathBuf> {
    let reference = regex!(
        r#"([\w./-]+\.(?:sh|bash|py|[cm]?[jt]s|rb|ya?ml))\b|["'](\.\.?/[\w./-]+)["']|(?m:^from \.?([\w.]+) import)"#
    );
    let mut files = Vec::new();
    // Most lines have none, and a search for plain text is far quicker than the pattern.
    let signs = ["./", "import", ".sh", ".bash", ".py", "js", ".ts", ".rb", ".yml", ".yaml"];
    let lines: Vec<_> = script
        .lines()
        .filter(|line| signs.iter().any(|sign| line.contains(sign)))
        .take(60)
        .collect();
    for name in captured(reference, &lines.join("\n")) {
        let name = name.trim_start_matches('/');
        // A path may follow a variable that holds its folder.
        let tail = name.split_once('/').map_or(name, |(_, tail)| tail);
        let module = format!("{}.py", name.replace('.', "/"));
        let names = [name, tail, &format!("{name}.js"), &format!("{name}.ts"), &module];
        let mut places = names.iter().flat_map(|name| [folder.join(name), root.join(name)]);
        files.extend(places.find(|path| path.is_file()));
    }
    files
}

pub(super) fn files_named(entry: &Entry, root: &Path) -> BTreeSet<PathBuf> {
    let rooted = |text: &String| {
        ROOTS.iter().fold(text.replace("${HOME}", "~").replace("$HOME", "~"), |text, name| {
            text.replace(&format!("${{{name}}}"), ".").replace(&format!("${name}"), ".")
        })
    };
    let mut words = shlex::split(&rooted(&entry.command)).unwrap_or_default();
    // A script for `sh -c` is one word that holds more.
    words.extend(words.clone().iter().filter_map(|word| shlex::split(word)).flatten());
    words.extend(entry.args.iter().flatten().map(rooted));
    let place = |word: &String| match word.strip_prefix("~/").zip(std::env::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => root.join(word.trim_end_matches(';')),
    };
    words.iter().map(place).filter(|path| path.is_file()).collect()
}
