//! The commands that format or lint one file. Nothing is downloaded.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use hookwright_base::decode;
use hookwright_toolchain::{Formatter, Job, Place, TOOLS, Tool, manifest};
use serde_json::Value;

use crate::hook::Hook;
use crate::workflow::{Argv, find_program};

/// More might not fit on a command line.
const FILES_A_RUN: usize = 200;

#[derive(PartialEq)]
pub struct Run {
    pub command: Argv,
    /// Where the tool finds its settings.
    pub folder: PathBuf,
}

/// One run for each tool and folder of settings, since most tools take longer to start than to work.
pub fn runs_on(hook: &Hook, files: &[PathBuf], job: Job, fallback: Option<Formatter>) -> Vec<Run> {
    let mut runs: Vec<(Run, Vec<OsString>)> = Vec::new();
    for mut run in files.iter().flat_map(|file| runs_on_one(hook, file, job, fallback)) {
        let target = run.command.words.pop().unwrap_or_default();
        match runs
            .iter_mut()
            .find(|(earlier, targets)| *earlier == run && targets.len() < FILES_A_RUN)
        {
            Some((_, targets)) if targets.contains(&target) => {}
            Some((_, targets)) => targets.push(target),
            None => runs.push((run, vec![target])),
        }
    }
    for (run, targets) in &mut runs {
        run.command.words.append(targets);
    }
    runs.into_iter().map(|(run, _)| run).collect()
}

/// The choice nearest to the file wins: one formatter, or all of that folder's linters. A file
/// outside the project is left alone.
fn runs_on_one(hook: &Hook, file: &Path, job: Job, fallback: Option<Formatter>) -> Vec<Run> {
    let extension = file.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let able: Vec<&Tool> = TOOLS
        .iter()
        .filter(|tool| tool.job == job && tool.extensions.contains(&&*extension))
        .collect();
    let folders: Vec<&Path> =
        file.ancestors().skip(1).take_while(|up| up.starts_with(&hook.project.root)).collect();
    if able.is_empty() || folders.is_empty() || !file.is_file() {
        return Vec::new();
    }
    for folder in &folders {
        let place = Place::at(folder);
        let chosen = able.iter().filter(|tool| tool.is_chosen_in(&place));
        let most = if job == Job::Format { 1 } else { usize::MAX };
        let runs: Vec<Run> =
            chosen.take(most).map(|tool| run_of(hook, tool, file, folder, &folders)).collect();
        if !runs.is_empty() {
            return runs;
        }
    }
    let named = able.iter().find(|tool| Some(tool.program()) == fallback.map(Into::into));
    let run = named.map(|tool| run_of(hook, tool, file, &hook.project.root, &folders));
    run.into_iter().filter(|run| run.command.program.is_some()).collect()
}

/// `folders` lead from the file's own up to the root.
fn run_of(hook: &Hook, tool: &Tool, file: &Path, folder: &Path, folders: &[&Path]) -> Run {
    let mut command = Argv::new(tool.words);
    command.program = find_program(tool.program(), &hook.project, &hook.config, folders);
    command.variables.push(("NO_COLOR".into(), "1".into()));
    let mut target = file;
    match tool.program() {
        "prettier" => command.words.extend(ignore_files(folders, folder)),
        "black" => command.words.extend(exclusions(folder).map(Into::into)),
        "rustfmt" => {
            command.words.extend(edition(folders).map(|year| format!("--edition={year}").into()));
            command.variables.push(("RUSTUP_AUTO_INSTALL".into(), "0".into()));
        }
        // Go checks a whole package, which is a folder.
        "go" => {
            target = folders[0];
            command.variables.push(("GOPROXY".into(), "off".into()));
        }
        _ => {}
    }
    command.words.push(target.into());
    Run { command, folder: folder.to_owned() }
}

/// Prettier reads only those in the folder it runs in, unless all are named. Version 2 takes the last.
fn ignore_files(folders: &[&Path], runs_in: &Path) -> Vec<OsString> {
    let named = |name| folders.iter().rev().map(move |folder| folder.join(name));
    let all = named(".gitignore").chain(named(".prettierignore"));
    let files: Vec<PathBuf> = all.filter(|file| file.is_file()).collect();
    if files.iter().all(|file| file.parent() == Some(runs_in)) {
        return Vec::new();
    }
    files
        .into_iter()
        .map(|file| OsString::from_iter(["--ignore-path=".into(), file.into_os_string()]))
        .collect()
}

/// Black applies only `force-exclude` to a file that it is given by name.
fn exclusions(folder: &Path) -> Option<String> {
    let project: Value = decode::from_toml(&manifest(&folder.join("pyproject.toml"))).ok()?;
    let is_exclusion = |(key, _): &(&String, &Value)| key.ends_with("exclude");
    let settings = project["tool"]["black"].as_object()?.iter().filter(is_exclusion);
    let patterns: Vec<&str> = settings.filter_map(|(_, pattern)| pattern.as_str()).collect();
    (!patterns.is_empty()).then(|| format!("--force-exclude={}", patterns.join("|")))
}

/// Cargo passes this to rustfmt, which by itself assumes 2015.
fn edition(folders: &[&Path]) -> Option<String> {
    folders.iter().find_map(|folder| {
        let cargo: Value = decode::from_toml(&manifest(&folder.join("Cargo.toml"))).ok()?;
        let packages = [&cargo["package"], &cargo["workspace"]["package"]];
        packages.iter().find_map(|package| package["edition"].as_str()).map(str::to_owned)
    })
}
