//! Asks git, Mercurial, Sapling or Subversion what a checkout holds.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use hookwright_base::git::{self, Changes, States};
use hookwright_base::{files, process};
use subprocess::Exec;

const TIMEOUT: Duration = Duration::from_secs(20);
/// Each marker folder, with the program that knows it and the arguments that list its changes.
const OTHER_SYSTEMS: &[(&str, &str, &[&str])] = &[
    (".hg", "hg", &["status", "-mau", "-i", "--terse=i"]),
    (".sl", "sl", &["status", "-mau", "-i", "--root-relative"]),
    (".svn", "svn", &["status", "--no-ignore", "--ignore-externals"]),
];

/// The top of the checkout that a path is in.
pub fn top(path: &Path) -> Option<&Path> {
    git::top(path).or_else(|| {
        path.ancestors()
            .find(|folder| OTHER_SYSTEMS.iter().any(|(marker, ..)| folder.join(marker).is_dir()))
    })
}

/// The name of the folder that holds a checkout's history.
pub fn marker(top: &Path) -> &'static str {
    let mut markers = [".git"].into_iter().chain(OTHER_SYSTEMS.iter().map(|(marker, ..)| *marker));
    markers.find(|marker| top.join(marker).exists()).unwrap_or(".git")
}

/// The changes at or below `paths`, which start at `top`. Each is spelled as the disk spells it.
pub fn changes(top: &Path, paths: &[&Path]) -> Result<Changes> {
    let changes = match OTHER_SYSTEMS.iter().find(|(own, ..)| *own == marker(top)) {
        Some((_, program, args)) => other_changes(top, program, args)?,
        None => git::changes(top, paths)?,
    };
    // Git on macOS composes accents that the disk keeps apart.
    let is_plain =
        |path: &Path| path.strip_prefix(top).is_ok_and(|below| below.as_os_str().is_ascii());
    Ok(changes
        .into_iter()
        .map(|(path, states)| {
            (if is_plain(&path) { path } else { files::resolve_parent(&path) }, states)
        })
        .collect())
}

fn other_changes(top: &Path, program: &str, args: &[&str]) -> Result<Changes> {
    // These keep the checkout's own settings from changing the output or running a program.
    let status = Exec::cmd(process::program_outside(program, top)?)
        .env("HGPLAIN", "1")
        .env("HGRCSKIPREPO", "1");
    let finished = process::run(status.args(args).cwd(top), TIMEOUT)?;
    ensure!(
        finished.status.success() && finished.stderr.is_empty(),
        "{program}: {}",
        String::from_utf8_lossy(&finished.stderr).trim()
    );
    let mut changes = Changes::new();
    for line in String::from_utf8_lossy(&finished.stdout).lines() {
        let states = match line.chars().next() {
            Some('M' | 'A' | 'R' | 'C') => States::UNSTAGED,
            Some('?') => States::UNTRACKED,
            Some('I') => States::IGNORED,
            _ => continue,
        };
        let name = line.get(if program == "svn" { 8 } else { 2 }..).unwrap_or_default();
        changes.insert(top.join(name.trim_end_matches('/')), states);
    }
    Ok(changes)
}

/// Git is run only where the branches are not in plain files.
pub fn has_branch(top: &Path, name: &str) -> bool {
    git::has_branch(top, name)
        || top.join(".git/reftable").is_dir()
            && git::output(top, ["show-ref", "--verify", &format!("refs/heads/{name}")]).is_ok()
}
