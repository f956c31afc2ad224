//! The subcommands that people run.

use anyhow::Result;

use crate::measure::{Case, Step};
use crate::text;
use crate::world::{World, Worlds};

/// Commands joined by ` && ` are timed together, the later undoing the earlier. `WORDS` is new each round.
const ON_ANY_STATE: &[&str] = &[
    "doctor",
    "log",
    "log --check",
    "stats",
    "undo",
    "inbox",
    "memory search WORDS",
    "memory remember WORDS",
    "memory facts",
    "memory injections",
    "memory forget --session none",
    "memory export",
];
const STATELESS: &[&str] = &[
    "install --host claude-code && uninstall --host claude-code",
    "manifest --host codex",
    "init --print",
    "explain ls",
    "allow none",
    "schema",
    "completions bash",
    "man",
];
const ON_NOTES: &[&str] = &[
    "trust",
    "notes check",
    "notes index",
    "notes flatten",
    "notes stages",
    "notes graph",
    "notes broken",
    "notes orphans",
    "notes stale",
    "notes related room/section-1/note-1.md",
    "notes clusters",
];
const OF_THE_SUITE: &[&str] = &[
    "validate --host claude-code ../payload.json",
    "explain",
    "export ../exported",
    "check --host claude-code --event PreToolUse -- HOOKWRIGHT hook --host claude-code",
    "check --host claude-code --event PreToolUse -- /usr/bin/python3 ../guard.py",
];
const PYTHON_GUARD: &str = "import json, sys
if 'rm -rf' in str(json.load(sys.stdin).get('tool_input')):
    print('No recursive deletes.', file=sys.stderr)
    sys.exit(2)
";

pub fn all(worlds: &Worlds) -> Result<Vec<Case<'_>>> {
    let (fresh, year, many_notes) = (worlds.fresh()?, worlds.year()?, worlds.many_notes()?);
    fs_err::write(fresh.home.join("guard.py"), PYTHON_GUARD)?;
    let payload = fresh.payload("SessionEnd", serde_json::json!({ "reason": "other" }));
    fs_err::write(fresh.home.join("payload.json"), payload.to_string())?;

    let groups = [
        ("hookwright", STATELESS, fresh, ""),
        ("hookwright", ON_ANY_STATE, fresh, ""),
        ("hookwright", ON_ANY_STATE, year, ", after a year"),
        ("hookwright", &["memory import ../history"], year, ", 100,000 known messages"),
        ("hookwright", ON_NOTES, many_notes, ", 5,000 notes"),
        ("hookwright-conformance", OF_THE_SUITE, fresh, " (the suite)"),
    ];
    let mut cases = vec![Case::empty_processes(1, fresh)];
    for (program, lines, world, state) in groups {
        for line in lines {
            let program = worlds.programs.join(program).display().to_string();
            cases.push(Case::new(format!("`{line}`{state}"), world, move |round| {
                line.split(" && ").map(|command| step(&program, command, world, round)).collect()
            }));
        }
    }
    Ok(cases)
}

fn step(program: &str, command: &str, world: &World, round: usize) -> Step {
    let args = command.split(' ').map(|word| match word {
        "WORDS" => text::prose(round + 3_000_000, 9),
        "HOOKWRIGHT" => world.hookwright.clone(),
        _ => word.to_owned(),
    });
    Step::run(std::iter::once(program.to_owned()).chain(args), "")
}
