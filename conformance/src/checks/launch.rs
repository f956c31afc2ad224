use std::env;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use fs_err as fs;

use super::probe::{consequence, ending};
use super::{Fault, GUARD, Probe, Survey, script};
use crate::finding::{Check, Finding, Level};
use crate::run::{Bench, HOME, Hook, PROJECT, Seen, Setting, Trial};
use crate::text::{captured, excerpt, pattern, regex};
use crate::verdict::End;

pub static CANNOT_START: Check = Check {
    id: "launch/cannot-start",
    level: Level::Must,
    summary: "The hook starts",
    why: "A missing script, interpreter or module is not a decision, but agents read it as one. Exit 127 and \
          Node's exit 1 let every call through; Python exits 2 for a missing script, which blocks every call.",
    example: script("PreToolUse", "exec /opt/guards/no-such-guard", GUARD),
};

pub static MISSING_TOOL: Check = Check {
    id: "launch/missing-tool",
    level: Level::Should,
    summary: "A guard does not turn into a silent allow when a program that it needs is missing",
    why: "`jq` is not installed everywhere. A guard that hides the error and exits 0 guards nothing on such a \
          machine, and nobody is told.",
    example: script(
        "PreToolUse",
        "command -v jq >/dev/null || exit 0\nif grep -q 'rm -rf'; then\n  echo 'Use the trash.' >&2\n  exit 2\nfi",
        GUARD,
    ),
};

pattern!(
    lacks_script = r"^\S+: (can't open file|\d+: (cannot|Can't) open )|Cannot find (module|package)|ERR_MODULE_NOT_FOUND|(?m:^(ModuleNotFoundError|ImportError|SyntaxError: (invalid|Unexpected end of input|Cannot use import)|IndentationError))|No module named|^error: Failed to spawn"
);
pattern!(lacks_program = r"(?m)^\S+: (line )?\d+: \S+: (command )?not found$");
pattern!(was_read_only = r"Read-only file system|EROFS");
pattern!(
    was_offline = r"Network is unreachable|ENETUNREACH|EAI_AGAIN|ENOTFOUND|failure in name resolution|Could not resolve host|dns error|Name or service not known|Connection refused|ECONNREFUSED|Failed to connect"
);
pattern!(
    needs_namespaces = r"(?i)(podman|docker|bwrap|unshare|namespace|cgroup)[^\n]*(not permitted|denied|cannot|read-only|failed)|cannot clone|cannot re-exec"
);
pattern!(lacks_variable = r"(?i)KeyError|not set|unset|unbound|required|missing|undefined");

pub(super) fn cannot_start(hook: &Hook, seen: &Seen) -> Option<Fault> {
    let failed = match &seen.run.end {
        End::NotStarted(_) | End::Exit(126 | 127) => true,
        End::Exit(1) => lacks_script(&seen.run.stderr),
        // A gate may quote such an error from the tests that it ran, but not as its first words.
        End::Exit(2) => lacks_script(seen.run.stderr.lines().next().unwrap_or_default()),
        _ => false,
    };
    let fix = "Check the path or URL, the execute bit, the first line and its line end, and that all it needs is installed.";
    failed.then(|| {
        Fault::new(
            &CANNOT_START,
            format!("The hook did not start: it {}.", ending(&seen.run.end)),
            consequence(hook, seen),
            fix,
        )
    })
}

/// Fails when a run failed for want of something that the suite took away, and names the flag that gives it back.
pub(crate) fn blame_isolation(bench: &Bench, seen: &Seen) -> Result<()> {
    if seen.stranded {
        bail!(
            "the hook tried to use the network, which it does not have here, and then did not finish: allow it with --network"
        );
    }
    let stderr = seen.run.stderr.trim();
    if seen.run.end.is_success() || stderr.is_empty() {
        return Ok(());
    }
    // A hook that quotes its payload may say anything.
    let echoes =
        seen.sample().texts().iter().any(|text| {
            text.of(seen.sample()).len() > 8 && stderr.contains(text.of(seen.sample()))
        });
    let advice = if echoes {
        None
    } else if bench.isolation.read_only && needs_namespaces(stderr) {
        Some("It seems to start a container: run with --no-isolation".to_owned())
    } else if bench.isolation.read_only && was_read_only(stderr) {
        Some(
            "It writes outside its scratch home and project: allow that with --writable DIR"
                .to_owned(),
        )
    } else if !bench.isolation.network && was_offline(stderr) {
        Some("It needs the network: allow that with --network".to_owned())
    } else {
        withheld_variable(bench, stderr).or_else(|| withheld_file(bench, stderr))
    };
    let Some(advice) = advice else { return Ok(()) };
    let lines: Vec<_> = stderr.lines().collect();
    let tail = lines[lines.len().saturating_sub(6)..].join("\n");
    bail!(
        "the hook failed because of the suite's isolation. {advice}. It said:\n{}",
        excerpt(&tail)
    )
}

fn withheld_variable(bench: &Bench, stderr: &str) -> Option<String> {
    let named =
        captured(regex!(r"\b([A-Z][A-Z0-9_]{3,})\b"), lacks_variable(stderr).then_some(stderr)?);
    let withheld = |name: &&String| {
        env::var_os(name).is_some() && !bench.env.contains_key(*name) && !name.starts_with("CLAUDE")
    };
    named
        .iter()
        .find(withheld)
        .map(|name| format!("It needs a variable that was cleared: pass it with --env {name}"))
}

fn withheld_file(bench: &Bench, stderr: &str) -> Option<String> {
    let lines = stderr.lines().filter(|line| {
        ["No such file", "ENOENT", "not found", "Cannot find", "annot open"]
            .iter()
            .any(|sign| line.contains(sign))
    });
    let places =
        [(HOME, env::home_dir()?), (PROJECT, bench.site.root.clone()), ("/tmp", "/tmp".into())];
    let real = |path: &String| {
        let (place, rest) = places.iter().find_map(|(scratch, real)| {
            Some((real, Path::new(path).strip_prefix(scratch).ok()?))
        })?;
        Some(place.join(rest)).filter(|real| real.is_file() && !bench.has(path))
    };
    let file = lines
        .flat_map(|line| captured(regex!(r#"(/[^\s'":]+)"#), line))
        .find_map(|path| real(&path))?;
    Some(format!(
        "It needs a file that the scratch folders lack: add it with --file {}, or copy the project with --project DIR",
        file.display()
    ))
}

pub(super) fn missing_tool(
    probe: &Probe,
    survey: &Survey,
    notes: &mut Vec<String>,
) -> Result<Option<Finding>> {
    let fix = "Test for the program with `command -v`, and exit 2 with a message if it is missing.";
    if let Some(seen) = survey.seen.iter().find(|seen| {
        !survey.ever_attempts() && seen.run.end.is_success() && lacks_program(&seen.run.stderr)
    }) {
        let fault = Fault::new(
            &MISSING_TOOL,
            "The hook could not find a program, and exited 0.",
            consequence(probe.hook, seen),
            fix,
        );
        return Ok(Some(probe.finding_on(fault, seen.sample(), seen)));
    }
    let uses_jq = probe.hook.source.split(|c: char| !c.is_alphanumeric()).any(|word| word == "jq");
    let Some(base) = survey.seen.iter().find(|seen| uses_jq && seen.objects()) else {
        return Ok(None);
    };
    let setting =
        Setting { env: vec![("PATH".into(), path_without_jq(probe.bench)?)], ..Setting::default() };
    let seen = probe.run(Trial { sample: base.sample().clone(), setting })?;
    if seen.objects() || !probe.run(base.trial.clone())?.objects() {
        return Ok(None);
    }
    if !seen.run.end.is_success()
        || !seen.run.stderr.trim().is_empty()
        || seen.outcome.notice.is_some()
    {
        notes.push("On a machine without `jq` it prints an error and blocks nothing.".into());
        return Ok(None);
    }
    let fault = Fault::new(
        &MISSING_TOOL,
        "Without `jq` on PATH, the hook no longer blocks and says nothing.",
        consequence(probe.hook, &seen),
        fix,
    );
    Ok(Some(probe.finding_on(fault, seen.sample(), &seen)))
}

/// Each folder that holds `jq` is replaced by links to all else in it.
fn path_without_jq(bench: &Bench) -> Result<String> {
    let folders =
        bench.env.get("PATH").into_iter().flat_map(|path| path.split(':')).map(PathBuf::from);
    let mut path = Vec::new();
    for folder in folders {
        let Some(real) = fs::canonicalize(&folder).ok().filter(|real| real.join("jq").exists())
        else {
            path.push(folder.to_string_lossy().into_owned());
            continue;
        };
        let name = real.to_string_lossy().replace('/', "-");
        for shadow in
            bench.caches().iter().map(|cache| cache.join(&name)).filter(|shadow| !shadow.exists())
        {
            fs::create_dir(&shadow)?;
            for program in
                fs::read_dir(&real)?.flatten().filter(|program| program.file_name() != "jq")
            {
                symlink(program.path(), shadow.join(program.file_name()))?;
            }
        }
        path.push(format!("/scratch/cache/{name}"));
    }
    Ok(path.join(":"))
}
