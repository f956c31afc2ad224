//! Programs of the suite's that come first on a hook's `PATH` and note each call.
//!
//! There is one for each agent, so that a hook starts no real one, and one that no hook has a reason to call.

use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use fs_err as fs;

use crate::agents;
use crate::sandbox::{Layer, SCRATCH};

/// Payloads name this program to learn whether their text is run.
pub const CANARY: &str = "hookwright-canary";

// Folders in the scratch folder. They lie in the one that is never reset.
pub const PROGRAMS: &str = "cache/programs";
const CALLS: &str = "cache/calls";
/// Holds a script for each session that a stand-in agent starts, named by its depth.
pub const SESSIONS: &str = "cache/sessions";

/// The arguments with which an agent runs a session, and does not only print its version or its help.
const SESSION_WORDS: [&str; 5] = ["-p", "--print", "--prompt", "exec", "run"];

/// One start of a stand-in.
#[derive(Clone, Debug)]
pub struct Call {
    pub program: String,
    /// How many stand-in sessions it was started from within.
    pub depth: usize,
    pub cwd: String,
    /// Whether its environment sends an agent to other settings than the person's.
    pub has_other_settings: bool,
    pub args: Vec<String>,
}

impl Call {
    pub fn starts_session(&self) -> bool {
        self.args.iter().any(|arg| SESSION_WORDS.contains(&arg.split('=').next().unwrap_or(arg)))
    }
}

/// Writes the programs into `scratch`, which a hook sees as `seen_as`.
pub fn install(scratch: &Path, seen_as: &Path) -> io::Result<()> {
    for folder in [PROGRAMS, CALLS, SESSIONS] {
        fs::create_dir_all(scratch.join(folder))?;
    }
    let root = shlex::try_quote(&seen_as.to_string_lossy()).map_err(io::Error::other)?.into_owned();
    let sessions = SESSION_WORDS.map(|word| format!("*' {word}'[\\ =]*")).join("|");
    for name in agent_programs().chain([CANARY]) {
        let script = format!(
            r#"#!/bin/sh
root={root} depth=${{HOOKWRIGHT_DEPTH:-0}}
other=$CLAUDE_CONFIG_DIR$CLAUDE_CODE_SIMPLE$CODEX_HOME$GEMINI_CLI_HOME$COPILOT_HOME${{HOME#"$root/home"}}
printf '%s\0' {name} "$depth" "$PWD" "$other" "$@" >"$root/{CALLS}/$$"
[ "$1" = --help ] && echo 'Options: --bare --safe-mode --setting-sources' && exit
case " $* " in {sessions}) ;; *) echo Done.; exit ;; esac
set -- "$root/{CALLS}"/*
if [ -f "$root/{SESSIONS}/$depth" ] && [ $# -lt 12 ]; then
  HOOKWRIGHT_DEPTH=$((depth + 1)) /bin/sh "$root/{SESSIONS}/$depth" >/dev/null 2>&1
fi
echo Done.
"#
        );
        write_program(&scratch.join(PROGRAMS).join(name), &script)?;
    }
    Ok(())
}

fn write_program(path: &Path, script: &str) -> io::Result<()> {
    fs::write(path, script)?;
    fs::set_permissions(path, PermissionsExt::from_mode(0o755))
}

fn agent_programs() -> impl Iterator<Item = &'static str> {
    agents::all().map(|(_, agent)| agent.launcher.program)
}

/// The real agents on this machine's `PATH`, for a sandbox that can hide them from a hook that knows the path.
pub fn real_agents() -> Vec<Layer> {
    let mut found = Vec::new();
    for name in agent_programs() {
        let files = which::which_all(name).into_iter().flatten().flat_map(fs::canonicalize);
        // A version manager's shim is one program that also stands for `node`.
        for real in files.filter(|real| real.to_string_lossy().contains(name)) {
            found.push(Layer { real, in_scratch: Path::new(PROGRAMS).join(name) });
        }
    }
    found
}

/// The calls since this was last asked. It also takes away the scripts of any sessions.
pub fn take_calls(scratch: &Path) -> Vec<Call> {
    let mut calls = Vec::new();
    for folder in [CALLS, SESSIONS] {
        for file in fs::read_dir(scratch.join(folder)).into_iter().flatten().flatten() {
            if folder == CALLS && file.file_type().is_ok_and(|kind| kind.is_file()) {
                calls.extend(parse(&String::from_utf8_lossy(
                    &fs::read(file.path()).unwrap_or_default(),
                )));
            }
            let _ = fs::remove_file(file.path());
        }
    }
    calls.sort_by_key(|call| call.depth);
    calls
}

fn parse(record: &str) -> Option<Call> {
    let mut fields = record.split_terminator('\0').map(str::to_owned);
    Some(Call {
        program: fields.next()?,
        depth: fields.next()?.parse().ok()?,
        cwd: fields.next()?,
        has_other_settings: !fields.next()?.is_empty(),
        args: fields.collect(),
    })
}

/// A `PATH` in which each folder that holds `program` is replaced by links to all else in it.
pub fn path_without(program: &str, path: &str, scratch: &Path) -> io::Result<String> {
    let mut folders = Vec::new();
    for folder in path.split(':') {
        let real = fs::canonicalize(folder).unwrap_or_else(|_| PathBuf::from(folder));
        if !real.join(program).exists() {
            folders.push(folder.to_owned());
            continue;
        }
        let name = format!("cache/no-{program}{}", real.to_string_lossy().replace('/', "-"));
        let shadow = scratch.join(&name);
        if !shadow.exists() {
            fs::create_dir(&shadow)?;
            for other in fs::read_dir(&real)?.flatten().filter(|other| other.file_name() != program)
            {
                symlink(other.path(), shadow.join(other.file_name()))?;
            }
        }
        folders.push(format!("{SCRATCH}/{name}"));
    }
    Ok(folders.join(":"))
}
