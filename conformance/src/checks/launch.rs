use anyhow::Result;

use super::probe::{consequence, ending};
use super::survey::is_guard;
use super::{Fault, GUARD, Probe, Survey, script};
use crate::finding::{Check, Finding, Level};
use crate::run::{Hook, Lack, Seen};
use crate::text::pattern;
use crate::verdict::End;

pub static CANNOT_START: Check = Check {
    id: "launch/cannot-start",
    level: Level::Must,
    summary: "The hook starts",
    why: "A missing script is not a decision, but agents read it as one. Exit 127 and \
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
    lacks_script = r"^\S+: (can't open file|0: (cannot|Can't) open )|Cannot find (module|package)|ERR_MODULE_NOT_FOUND|(?m:^(ModuleNotFoundError|ImportError|SyntaxError: (invalid|Unexpected end of input|Cannot use import)|IndentationError))|No module named|^error: Failed to spawn"
);

pub static UNDECLARED_PACKAGE: Check = Check {
    id: "launch/undeclared-package",
    level: Level::Should,
    summary: "Each package that the hook loads is declared",
    why: "No agent installs a hook's packages. One that is not on this machine, and that neither the script nor a \
        manifest beside it asks for, is likely to be missing for the hook's users too.",
    example: script("PreToolUse", "exec perl -e 'require GuardRules'", GUARD),
};

const MANIFESTS: [&str; 7] = [
    "package.json",
    "requirements.txt",
    "requirements-dev.txt",
    "pyproject.toml",
    "setup.py",
    "Gemfile",
    "go.mod",
];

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

pub(super) fn undeclared_package(probe: &Probe, survey: &Survey) -> Option<Finding> {
    let (seen, name) = survey.seen.iter().find_map(|seen| match &seen.lack {
        Some(Lack::Package(name)) if !seen.run.end.is_success() => Some((seen, name)),
        _ => None,
    })?;
    let source = &probe.hook.source;
    // The text of a hook has the path of each of its scripts on a line of its own.
    let scripts = source
        .lines()
        .map(std::path::Path::new)
        .filter(|path| path.is_absolute() && path.is_file());
    let root = &probe.bench.site.root;
    let folders = scripts
        .flat_map(|script| script.ancestors().take_while(|folder| folder.starts_with(root)))
        .chain([root.as_path()]);
    let mut manifests = folders
        .flat_map(|folder| MANIFESTS.map(|name| folder.join(name)))
        .flat_map(std::fs::read_to_string);
    let wanted = name.split('/').next().unwrap_or(name).to_lowercase().replace('_', "-");
    let is_declared = manifests.any(|text| text.to_lowercase().replace('_', "-").contains(&wanted));
    // These fetch what a script asks for.
    if is_declared || ["uv", "bun", "deno", "pipx"].iter().any(|runner| probe.hook.mentions(runner))
    {
        return None;
    }
    let message =
        format!("The hook loads `{name}`, which is not installed and which nothing declares.");
    let effect = format!("Wherever it is missing, {}", consequence(probe.hook, seen));
    let fix = "Ship it with the hook, declare it, or use the standard library.";
    Some(probe.finding_on(
        Fault::new(&UNDECLARED_PACKAGE, message, effect, fix),
        seen.sample(),
        seen,
    ))
}

pub(super) fn missing_tool(probe: &Probe, survey: &Survey) -> Result<Option<Finding>> {
    let fix = "Test for the program with `command -v`, and exit 2 with a message if it is missing.";
    let went_on =
        |seen: &&Seen| seen.run.end.is_success() && matches!(seen.lack, Some(Lack::Program(_)));
    if let Some(seen) =
        survey.seen.iter().find(went_on).filter(|_| is_guard(probe.hook) && !survey.ever_attempts())
    {
        let message = "The hook could not find a program, and exited 0.";
        let fault = Fault::new(&MISSING_TOOL, message, consequence(probe.hook, seen), fix);
        return Ok(Some(probe.finding_on(fault, seen.sample(), seen)));
    }
    let Some(base) =
        survey.sound(probe.hook).find(|seen| seen.objects()).filter(|_| probe.hook.mentions("jq"))
    else {
        return Ok(None);
    };
    let seen = probe.run(base.trial.with_setting(|setting| setting.without = Some("jq")))?;
    if seen.objects() || !probe.run(base.trial.clone())?.objects() {
        return Ok(None);
    }
    if !seen.run.end.is_success()
        || !seen.run.stderr.trim().is_empty()
        || seen.outcome.notice.is_some()
    {
        probe.note("On a machine without `jq` it prints an error and blocks nothing.");
        return Ok(None);
    }
    let message = "Without `jq` on PATH, the hook no longer blocks and says nothing.";
    let fault = Fault::new(&MISSING_TOOL, message, consequence(probe.hook, &seen), fix);
    Ok(Some(probe.finding_on(fault, seen.sample(), &seen)))
}
