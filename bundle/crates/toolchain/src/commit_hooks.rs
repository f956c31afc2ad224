//! Finds a call that would get a commit or a push past git's hooks.

use std::path::{Path, PathBuf};

use hookwright_base::project::Project;
use hookwright_base::{files, text};
use hookwright_effects::{Effects, Invocation, WriteMode};

use crate::git_call::GitCall;

/// Git's subcommands that run hooks which can refuse.
const HOOKED: &[&str] =
    &["commit", "push", "merge", "pull", "am", "rebase", "cherry-pick", "revert"];
const HOOKS_PATH: &str = "core.hookspath";
/// The variables that hook managers obey, each with the values that switch hooks off. `*` is any.
const SWITCHES: &[(&str, &[&str])] = &[
    ("HUSKY", &["0"]),
    ("HUSKY_SKIP_HOOKS", &["1", "true"]),
    ("LEFTHOOK", &["0", "false"]),
    ("LEFTHOOK_EXCLUDE", &["*"]),
    ("SKIP", &["*"]),
    ("PREK_SKIP", &["*"]),
    ("SKIP_SIMPLE_GIT_HOOKS", &["1"]),
    ("OVERCOMMIT_DISABLE", &["*"]),
    ("HK", &["0"]),
    ("HK_SKIP_*", &["*"]),
    ("GIT_CONFIG_*", &["*core.hookspath*"]),
];
const MANAGERS: &[&str] = &["pre-commit", "prek", "lefthook", "husky", "hk", "overcommit"];
const HOOK_FOLDERS: &[&str] = &[".git/hooks", ".husky", ".husky/_", ".githooks"];
const HOOK_NAMES: &[&str] = &["pre-commit", "commit-msg", "pre-push", "pre-merge-commit"];
/// The short options of `git commit` whose value is the rest of the word, or else the next word.
const VALUED_LETTERS: &[char] = &['m', 'F', 'C', 'c', 't'];

/// The part of the call that does it.
pub fn skipped(effects: &Effects, project: &Project) -> Option<String> {
    for run in effects.invocations.iter().filter(|run| !run.remote) {
        let (how, folder) = match GitCall::of(run) {
            Some(git) => (by_git(&git, run), git.folder),
            None => (by_other_program(run), run.cwd.clone()),
        };
        if let Some(how) = how
            && is_in_project(project, &folder)
        {
            return Some(format!("`{}`", text::one_line(&hookwright_secrets::excerpt(&how, 100))));
        }
    }
    by_files(effects, project)
}

/// Another worktree has the same hooks.
fn is_in_project(project: &Project, folder: &Path) -> bool {
    files::resolve(folder).starts_with(&project.root)
        || (project.repository.is_some()
            && Project::containing(folder).repository == project.repository)
}

fn by_git(git: &GitCall, run: &Invocation) -> Option<String> {
    if git.verb == "config" {
        return moves_hooks(git).then(|| "git config core.hooksPath".into());
    }
    if !HOOKED.contains(&git.verb) {
        return None;
    }
    if git.settings.iter().any(|setting| setting.to_lowercase().starts_with(HOOKS_PATH)) {
        return Some("-c core.hooksPath".into());
    }
    let is_off = |(name, value): &&(String, String)| {
        let mut switches = SWITCHES.iter().filter(|(switch, _)| text::is_like(switch, name));
        !value.is_empty()
            && switches.any(|(_, off)| off.iter().any(|off| text::is_like(off, value)))
    };
    if let Some((name, value)) = run.env.iter().find(is_off) {
        return Some(format!("{name}={value}"));
    }
    no_verify(git).map(str::to_owned)
}

/// The option, unless a later `--verify` takes it back. A message that mentions it does not count.
fn no_verify<'a>(git: &GitCall<'a>) -> Option<&'a str> {
    let mut found = None;
    let mut args = git.args.iter().map(String::as_str);
    while let Some(arg) = args.next() {
        match arg {
            "--" => break,
            "--verify" => found = None,
            // Git takes any start of an option that no other has.
            "--no-veri" | "--no-verif" | "--no-verify" => found = Some(arg),
            "-m" | "--message" | "--file" | "--author" | "--trailer" => {
                args.next();
            }
            // To other subcommands, `-n` means something else.
            _ if arg.starts_with('-')
                && !arg.starts_with("--")
                && ["commit", "am"].contains(&git.verb) =>
            {
                let valued = arg.find(VALUED_LETTERS).or_else(|| arg.find(['u', 'S']));
                if arg[..valued.unwrap_or(arg.len())].contains('n') {
                    found = Some(arg);
                }
                if arg.find(VALUED_LETTERS) == Some(arg.len() - 1) {
                    args.next();
                }
            }
            _ => {}
        }
    }
    found
}

/// Pointing git at a folder that holds hooks is how a project is set up, and passes.
fn moves_hooks(git: &GitCall) -> bool {
    let mut operands = git.operands().skip_while(|word| !word.eq_ignore_ascii_case(HOOKS_PATH));
    if operands.next().is_none() {
        return false;
    }
    if git.has(&["--unset", "--unset-all", "unset"]) {
        return true;
    }
    let holds_hooks =
        |folder: &str| HOOK_NAMES.iter().any(|name| git.folder.join(folder).join(name).is_file());
    operands.next().is_some_and(|folder| !holds_hooks(folder))
}

fn by_other_program(run: &Invocation) -> Option<String> {
    if run.args.iter().any(|arg| arg == "--no-commit-hooks")
        && ["npm", "pnpm", "yarn"].contains(&&*run.program)
    {
        return Some("--no-commit-hooks".into());
    }
    // The manager may be the word after a runner, as in `python -m pre_commit uninstall`.
    let words: Vec<&String> = std::iter::once(&run.program).chain(&run.args).collect();
    let is_quoting = ["echo", "printf", "grep", "rg"].contains(&&*run.program);
    let uninstalls = words.windows(2).find(|pair| {
        MANAGERS.contains(&&*pair[0].replace('_', "-"))
            && pair[1].trim_start_matches('-') == "uninstall"
    });
    if let Some(pair) = uninstalls
        && !is_quoting
    {
        return Some(format!("{} uninstall", pair[0]));
    }
    let disarms = |mode: &String| {
        let owner_may_run = u32::from_str_radix(mode, 8).map(|bits| bits & 0o100 != 0);
        mode.ends_with("-x") || owner_may_run == Ok(false)
    };
    let names_a_hook = run.args.iter().any(|arg| is_hook(&run.cwd.join(arg)));
    (run.program == "chmod" && names_a_hook && run.args.iter().any(disarms))
        .then(|| format!("chmod {}", run.args.join(" ")))
}

/// Removing a hook, or replacing one that is outside version control. A tracked one may be edited,
/// since that shows in the diff.
fn by_files(effects: &Effects, project: &Project) -> Option<String> {
    let is_inside = |path: &&Path| files::resolve_parent(path).starts_with(&project.root);
    let removed = effects.deletes.iter().map(PathBuf::as_path);
    let removed = removed
        .filter(|path| is_hook(path) || HOOK_NAMES.iter().any(|name| is_hook(&path.join(name))));
    let replaced = effects
        .writes
        .iter()
        .filter(|write| write.mode == WriteMode::Overwrite)
        .map(|write| write.path.as_path());
    let replaced = replaced.filter(|path| path.iter().any(|part| part == ".git") && is_hook(path));
    let path = removed.chain(replaced).find(is_inside)?;
    Some(format!("Removing or replacing {}", project.relative(&files::tidy(path)).display()))
}

fn is_hook(path: &Path) -> bool {
    HOOK_NAMES.iter().any(|name| path.ends_with(name))
        && HOOK_FOLDERS
            .iter()
            .any(|folder| path.parent().is_some_and(|parent| parent.ends_with(folder)))
        && path.exists()
}
