//! Finds a command that changes dependencies with a package manager that is not the project's.

use std::path::PathBuf;

use hookwright_base::files;
use hookwright_base::project::Project;
use hookwright_effects::{Effects, Invocation};

use crate::Place;
use crate::packages::{self, Language, MANAGERS, Manager};

/// The subcommands, in any manager, that change the installed packages or a lock file.
const CHANGING: &[&str] = &[
    "install",
    "i",
    "in",
    "ci",
    "clean-install",
    "install-test",
    "it",
    "add",
    "a",
    "remove",
    "rm",
    "r",
    "uninstall",
    "un",
    "update",
    "up",
    "upgrade",
    "dedupe",
    "prune",
    "sync",
    "lock",
];
/// With one of these, it leaves the project alone.
const ELSEWHERE: &[&str] = &[
    "-g",
    "--global",
    "--location=global",
    "--user",
    "--target",
    "--dry-run",
    "--help",
    "-h",
    "--version",
];
const FOLDER_OPTIONS: &[&str] = &["--prefix", "-C", "--dir", "--cwd", "--directory", "--project"];

/// What to run instead, if the call does that.
pub fn misused(effects: &Effects, project: &Project) -> Option<String> {
    let mut local = effects.invocations.iter().filter(|run| !run.remote);
    local.find_map(|run| {
        let (used, args) = manager_of(run)?;
        if !changes_dependencies(used, args) {
            return None;
        }
        let chosen = chosen_for(project, run, used.language)?;
        // Installing the right manager is a step towards using it.
        let is_right = |own: &&Manager| own.name == used.name || args.iter().any(|arg| names(arg, own));
        if chosen.iter().any(is_right) {
            return None;
        }
        let Manager { name, add, install, .. } = chosen[0];
        Some(format!(
            "This project uses {name}, not {}. Run `{name} {add} PACKAGE` to add a dependency, or `{name} {install}` to install them all.",
            used.name
        ))
    })
}

fn names(package: &str, manager: &Manager) -> bool {
    package.split(['@', '=', '>', '<', '~']).next() == Some(manager.name)
}

/// The manager that an invocation runs, and the arguments for it.
fn manager_of(run: &Invocation) -> Option<(&'static Manager, &[String])> {
    let unversioned = run.program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let (name, args) = match (unversioned, &run.args[..]) {
        ("python", args) => {
            let module = args.iter().position(|arg| arg == "-m")? + 1;
            (args.get(module)?.as_str(), &args[module + 1..])
        }
        ("corepack", [name, args @ ..]) => (name.as_str(), args),
        named => named,
    };
    Some((MANAGERS.iter().find(|manager| manager.name == name)?, args))
}

fn changes_dependencies(manager: &Manager, args: &[String]) -> bool {
    if args == ["-v"] || args.iter().any(|arg| ELSEWHERE.contains(&arg.as_str())) {
        return false;
    }
    let mut may_be_value = false;
    let mut words = args.iter().map(String::as_str);
    while let Some(word) = words.next() {
        match word {
            _ if CHANGING.contains(&word) => return true,
            "pip" => {}
            "workspace" => {
                words.next();
            }
            _ if word.starts_with('-') => may_be_value = !word.contains('='),
            "run" | "exec" | "x" | "dlx" => return false,
            _ if may_be_value => may_be_value = false,
            _ => return false,
        }
    }
    // By itself, yarn installs.
    manager.name == "yarn"
}

/// The managers of the nearest folder that has any, from where the command works up to the root.
fn chosen_for(
    project: &Project,
    run: &Invocation,
    language: Language,
) -> Option<Vec<&'static Manager>> {
    let folder = working_folder(run);
    let inside = folder.ancestors().take_while(|up| up.starts_with(&project.root));
    inside.map(|up| packages::chosen_in(&Place::at(up), language)).find(|chosen| !chosen.is_empty())
}

fn working_folder(run: &Invocation) -> PathBuf {
    let mut folder = run.cwd.clone();
    let mut args = run.args.iter();
    while let Some(arg) = args.next() {
        match arg.split_once('=') {
            Some((option, value)) if FOLDER_OPTIONS.contains(&option) => folder.push(value),
            None if FOLDER_OPTIONS.contains(&arg.as_str()) => folder.extend(args.next()),
            _ => {}
        }
    }
    files::resolve(&folder)
}
