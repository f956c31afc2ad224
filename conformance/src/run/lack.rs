//! Tells a run that failed for want of something that the suite does not give from one that is the hook's fault.

use std::env;
use std::path::{Path, PathBuf};

use super::{Bench, CANARY, HOME, Hook, PROJECT, Seen, load};
use crate::agents;
use crate::text::{captured, excerpt, head, pattern, regex};
use crate::verdict::{End, Kind};

/// Its text finishes the sentence "The hook is untested because".
#[derive(Clone, Debug, PartialEq, Eq, strum::Display)]
pub enum Lack {
    #[strum(
        to_string = "it needs the network, or packages that are not cached: allow that with --network"
    )]
    Network,
    #[strum(to_string = "nothing listens at its URL: start its server first")]
    Server,
    #[strum(to_string = "it needs `{0}`, which is not installed here")]
    Program(String),
    #[strum(to_string = "it needs the package `{0}`, which is not installed here")]
    Package(String),
    #[strum(to_string = "it needs {0}, which an install or a build would make")]
    Unbuilt(String),
    #[strum(to_string = "it needs a file that the scratch folders lack: add it with --file {0}")]
    File(String),
    #[strum(to_string = "it needs the file that its payload names, which the suite could not make")]
    NamedFile,
    #[strum(to_string = "it needs a variable that was cleared: pass it with --env {0}")]
    Variable(String),
    #[strum(
        to_string = "it writes outside its scratch home and project: allow that with --writable DIR"
    )]
    Writing,
    #[strum(to_string = "it starts a container or a sandbox: run it with --no-isolation")]
    Container,
    #[strum(to_string = "it needs another version of its runtime, or a desktop ({0})")]
    Runtime(String),
    #[strum(to_string = "it asks `{0}` for an answer, and the suite starts no agent")]
    Agent(String),
    #[strum(to_string = "it was still at work after {0:?}: allow it longer with --timeout")]
    Time(std::time::Duration),
    #[strum(to_string = "this machine was too busy to tell whether it keeps to its timeout")]
    Processor,
    #[strum(to_string = "it needs a terminal, which the suite does not give")]
    Terminal,
}

/// Above this many processes for each core, a late run says more about the machine than about the hook.
const CROWDED: f64 = 1.2;

/// Folders that git does not have, and an install or a build fills.
const BUILT: [&str; 9] =
    ["node_modules", ".venv", "venv", "vendor", "target", "dist", "build", "out", ".build"];

/// Where programs are installed on some machine.
const INSTALLED: [&str; 7] =
    ["/usr", "/bin", "/opt/homebrew", "/Applications", "/System", "/home/linuxbrew", HOME];

/// Words of the shell. `sh` says of some that they are not found, when a script was written for bash.
const OF_THE_SHELL: [&str; 26] = [
    "cd",
    "command",
    "declare",
    "do",
    "elif",
    "else",
    "eval",
    "exec",
    "export",
    "function",
    "hash",
    "if",
    "let",
    "local",
    "mapfile",
    "popd",
    "pushd",
    "read",
    "readarray",
    "set",
    "shopt",
    "source",
    "then",
    "type",
    "wait",
    "while",
];

pattern!(was_read_only = r"Read-only file system|EROFS");
pattern!(
    /// What Landlock and macOS answer to a forbidden write.
    was_refused = r"EACCES|EPERM|Errno (1|13)\]|os error (1|13)\)|: (Permission denied|Operation not permitted)"
);
pattern!(
    was_offline = r"(?i)Network is unreachable|ENETUNREACH|EAI_AGAIN|ENOTFOUND|ENOTCACHED|failure in name resolution|Could(n't| not) (resolve host|connect to server)|dns error|Name or service not known|Connection ?refused|ECONNREFUSED|Failed to connect|FailedToOpenSocket|fetch failed|network (connectivity )?(is|was) disabled"
);
pattern!(
    may_use_network =
        r"\b(curl|wget|npx|bunx|bun|uvx|pip3?|gh|nc|fetch|urllib|requests|httpx|socket)\b"
);
pattern!(
    needs_namespaces = r"(?im)connect to the docker|docker\.sock|^(bwrap|unshare|sandbox-exec): |cannot clone|cannot re-exec|^Error: .*(podman|cgroup|namespace)"
);
pattern!(
    needs_runtime = r"SyntaxError: f-string(: unmatched| expression part cannot)|node: bad option|ERR_UNKNOWN_(FILE_EXTENSION|BUILTIN_MODULE)|NODE_MODULE_VERSION|version .* is not installed|No interpreter found|requires (go|Python) >=|GLIBC_\d|Exec format error|cannot execute binary file|[Cc]an(not|'t) open display|autolaunch D-Bus"
);
pattern!(
    lacks_terminal = r"(?i)/dev/tty.*(No such device|not configured)|(ENXIO|No such device).*/dev/tty|open terminal failed|not a (tty|terminal)|Inappropriate ioctl"
);
pattern!(lacks_variable = r"(?i)KeyError|not set|unset|unbound|required|missing|undefined");
pattern!(
    lacks_file = r"No such file|ENOENT|not found|Cannot find|[Cc]an(not|'t) open|Module not found|Failed to spawn"
);

pub fn of(bench: &Bench, hook: &Hook, seen: &Seen) -> Option<Lack> {
    let run = &seen.run;
    let has_failed = seen.outcome.failure.is_some() || seen.outcome.serious().next().is_some();
    match &run.end {
        End::Timeout if !seen.traces.flooded => return behind_timeout(hook, seen),
        End::NotStarted(_) if hook.entry.kind == Kind::Http => return Some(Lack::Server),
        End::NotStarted(error) if error.contains("No such file") => {
            return program(bench, hook, seen, &hook.entry.command);
        }
        _ => {}
    }
    // A gate quotes the errors of what it ran in its reason, and a failing command may print them anywhere.
    let quoted = seen.outcome.reason.as_deref().unwrap_or_default();
    let stdout = if run.end.is_success() { "" } else { &run.stdout };
    let mut said = [&run.stderr, quoted, stdout].map(|text| head(text, 2_500)).join("\n");
    // A hook that quotes its payload may say anything.
    for text in seen
        .sample()
        .texts()
        .iter()
        .map(|text| text.of(seen.sample()))
        .filter(|text| text.len() > 8)
    {
        said = said.replace(text, "");
    }
    if let Some(lack) = in_words(bench, hook, seen, said.trim()) {
        return Some(lack);
    }
    if !has_failed && !seen.objects() {
        return None;
    }
    let is_silent_failure = !run.end.is_success() && said.trim().is_empty();
    let is_unwatched = !bench.isolation.network && !bench.isolation.has_namespaces();
    if let Some(call) = seen.traces.calls.iter().find(|call| call.program != CANARY) {
        Some(Lack::Agent(call.program.clone()))
    } else if !run.end.is_success() && seen.traces.tried_network
        || (is_silent_failure && is_unwatched && may_use_network(&hook.source))
    {
        Some(Lack::Network)
    } else if seen.traces.lacked_file && (is_silent_failure || lacks_file(&said)) {
        Some(Lack::NamedFile)
    } else if is_silent_failure {
        absent_program(bench, hook, seen, &silenced_programs(hook))
    } else {
        None
    }
}

pub fn missed_terminal(seen: &Seen) -> bool {
    lacks_terminal(&seen.run.stderr)
}

/// What a hook that did nothing was probably waiting for: it looks for a program, or tried the network.
pub fn behind_silence(bench: &Bench, hook: &Hook, seen: &Seen) -> Option<Lack> {
    if seen.traces.tried_network {
        return Some(Lack::Network);
    }
    let lookup = regex!(
        r#"(?:command -v|\bwhich|\btype -P|which\()\s*["']?([a-z][\w-]+)["']?\s*(?:[)>&;|]|2>)"#
    );
    // What is looked for after `elif` only stands in for the program before it.
    let lines =
        hook.source.lines().filter(|line| !line.trim_start().starts_with("elif ")).filter(|line| {
            ["command -v", "which", "type -P"].iter().any(|sign| line.contains(sign))
        });
    absent_program(
        bench,
        hook,
        seen,
        &lines.flat_map(|line| captured(lookup, line)).collect::<Vec<_>>(),
    )
}

fn behind_timeout(hook: &Hook, seen: &Seen) -> Option<Lack> {
    let traces = &seen.traces;
    if traces.tried_network || was_offline(&seen.run.stderr) {
        Some(Lack::Network)
    } else if seen.is_in_background(hook)
        || traces.was_building
        || (traces.was_working && traces.limit != hook.timeout())
    {
        Some(Lack::Time(traces.limit))
    } else if traces.was_working && load::crowding() > CROWDED {
        Some(Lack::Processor)
    } else {
        None
    }
}

/// What the errors that the hook printed say it lacked.
fn in_words(bench: &Bench, hook: &Hook, seen: &Seen, said: &str) -> Option<Lack> {
    if said.is_empty() {
        return None;
    }
    let isolation = &bench.isolation;
    let is_refusal =
        !isolation.has_namespaces() && was_refused(said) && seen.run.end != End::Exit(126);
    if isolation.read_only && needs_namespaces(said) {
        return Some(Lack::Container);
    }
    if isolation.read_only && (was_read_only(said) || is_refusal) {
        return Some(Lack::Writing);
    }
    if !isolation.network && was_offline(said) {
        return Some(Lack::Network);
    }
    if lacks_terminal(said) && agents::of(hook.host()).launcher.gives_terminal {
        return Some(Lack::Terminal);
    }
    if let Some(line) = said.lines().find(|line| needs_runtime(line)) {
        return Some(Lack::Runtime(excerpt(head(line.trim(), 120))));
    }
    let missing = regex!(
        r#"(?m)([^\s:'"]+): (?:command )?not found$|command not found: (\S+)|env: ['‘]?([\w.-]+)['’]?: No such|spawn(?:Sync)? (\S+) ENOENT|exec: "([\w.-]+)": executable file not found|Failed to spawn: `([\w-]+)`|subprocess\.py[\s\S]*No such file or directory: '([\w-]+)'"#
    );
    absent_program(bench, hook, seen, &[captured(missing, said), to_install(said)].concat())
        .or_else(|| package(said))
        .or_else(|| withheld_variable(bench, said))
        .or_else(|| withheld_file(bench, said))
}

/// The programs that a hook misses in its own words, as in "Bun not found. Please install it."
fn to_install(said: &str) -> Vec<String> {
    let said = said.to_lowercase();
    if !said.contains("install") {
        return Vec::new();
    }
    let absent = regex!(
        r#"\b([a-z][\w-]+)['"`]? (?:(?:is |was )?not (?:found|installed)|is (?:required|missing))"#
    );
    captured(absent, &said)
}

/// The programs whose errors the hook throws away.
fn silenced_programs(hook: &Hook) -> Vec<String> {
    let call = regex!(r"(?:^|[;&|(!]|\b(?:if|then|else|do|exec) )\s*([a-z][\w-]+) [^;|]*(?:2>|&>)");
    let lines =
        hook.source.lines().filter(|line| line.contains("/dev/null") || line.contains("2>&-"));
    let mut names: Vec<_> = lines.flat_map(|line| captured(call, line)).collect();
    names.retain(|name| !hook.source.contains(&format!("{name}()")));
    names
}

fn absent_program(bench: &Bench, hook: &Hook, seen: &Seen, names: &[String]) -> Option<Lack> {
    names.iter().find_map(|name| program(bench, hook, seen, name))
}

/// A bare name that is not on `PATH` may well be on a user's. A script's name, or a payload's word, is not.
fn program(bench: &Bench, hook: &Hook, seen: &Seen, name: &str) -> Option<Lack> {
    if name.contains('/') {
        return file(bench, Path::new(name));
    }
    let is_script = Path::new(name).extension().is_some_and(|ending| {
        ending != "exe" && !ending.to_string_lossy().starts_with(|c: char| c.is_ascii_digit())
    });
    let is_name =
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    let is_from_payload =
        !hook.mentions(name) && crate::text::has_word(&seen.sample().payload.to_string(), name);
    let is_installed = which::which_in(name, bench.env.get("PATH"), "/").is_ok();
    let is_keyword = OF_THE_SHELL.contains(&name);
    let is_absent = is_name && !is_script && !is_from_payload && !is_installed && !is_keyword;
    is_absent.then(|| Lack::Program(name.to_owned()))
}

fn package(said: &str) -> Option<Lack> {
    let import = regex!(
        r#"No module named '?(\w+)'?(?:\s|$)|Cannot find (?:module|package) ['"](@?\w[^'"]*)['"]|cannot load such file -- (\w+)|Can't locate (\S+\.pm)|no required module provides package (\S+);"#
    );
    captured(import, said).into_iter().next().map(Lack::Package)
}

fn withheld_variable(bench: &Bench, said: &str) -> Option<Lack> {
    let lines = said.lines().filter(|line| lacks_variable(line));
    let mut names = lines.flat_map(|line| captured(regex!(r"\b([A-Z][A-Z0-9_]{3,})\b"), line));
    names.find(|name| is_withheld(bench, name)).map(Lack::Variable)
}

/// A credential is the person's to set, whether or not this machine has it.
fn is_withheld(bench: &Bench, name: &str) -> bool {
    let is_credential = ["_KEY", "_TOKEN", "_SECRET", "_URL", "_WEBHOOK"]
        .iter()
        .any(|ending| name.ends_with(ending));
    let is_set = env::var_os(name).is_some() && !name.starts_with("CLAUDE");
    (is_credential || is_set) && !bench.env.contains_key(name)
}

fn withheld_file(bench: &Bench, said: &str) -> Option<Lack> {
    let lines = said.lines().filter(|line| lacks_file(line));
    // A shell opens the line with its own path.
    let paths = lines.flat_map(|line| captured(regex!(r#"[\s'"`]([\w.@-]*/[^\s'"`:]+)"#), line));
    paths.into_iter().find_map(|path| file(bench, Path::new(&path)))
}

/// Why a file that the hook did not find may be there for its users.
fn file(bench: &Bench, path: &Path) -> Option<Lack> {
    let path = Path::new(PROJECT).join(path);
    let places =
        [(HOME, env::home_dir()?), (PROJECT, bench.site.root.clone()), ("/tmp", "/tmp".into())];
    let real: Option<PathBuf> =
        places.iter().find_map(|(scratch, real)| Some(real.join(path.strip_prefix(scratch).ok()?)));
    if bench.has(&path) {
        return None;
    }
    if let Some(real) = real
        .filter(|real| real.is_file() && !(bench.site.plugin && real.starts_with(&bench.site.root)))
    {
        return Some(Lack::File(real.display().to_string()));
    }
    let is_unbuilt = path
        .ancestors()
        .any(|folder| BUILT.iter().any(|name| folder.ends_with(name)) && !bench.has(folder));
    let is_program = path.iter().any(|part| part == "bin") || !path.starts_with(HOME);
    let is_uninstalled =
        is_program && INSTALLED.iter().any(|folder| path.starts_with(folder)) && !path.exists();
    let name = path
        .to_string_lossy()
        .replace(HOME, "~")
        .replace("/scratch/project/", "")
        .replace("/scratch/plugin/", "");
    (is_unbuilt || is_uninstalled).then_some(Lack::Unbuilt(name))
}
