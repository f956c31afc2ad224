//! The subcommands of both programs, as `commands.toml` lists them.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::json;

use crate::measure::{Case, Step};
use crate::world::{World, Worlds};
use crate::{events, stand_ins, text};

const PYTHON_GUARD: &str = "import json, sys
if 'rm -rf' in str(json.load(sys.stdin).get('tool_input')):
    print('No recursive deletes.', file=sys.stderr)
    sys.exit(2)
";
/// A turn in which a program deletes the person's file. Its argument makes the file new.
const LOSE_A_FILE: &str = r#"
send() {
    printf '{"session_id":"losing","cwd":"%s","hook_event_name":"%s",%s}' "$PWD" "$1" "$2" |
        hookwright hook --host claude-code >/dev/null
}
call='"tool_name":"Bash","tool_input":{"command":"./vendor-tool sync"}'
echo "$1" >lost.txt
send UserPromptSubmit '"prompt":"Go on."'
send PreToolUse "$call"
rm lost.txt
send PostToolUse "$call"
send Stop '"stop_hook_active":false'
"#;
/// What the `rooms` preset lacks for `notes graduate` and `notes flatten`.
const NOTES_CONFIG: &str = "[notes]\nskills = 'skills'\nflatten = { key = 'metadata' }\n";

/// By the state that a command reads.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Commands {
    stateless: Vec<Timed>,
    history: Vec<Timed>,
    notes: Vec<Timed>,
    suite: Vec<Timed>,
}

/// The head of `commands.toml` explains the fields.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Timed {
    run: String,
    with: Option<String>,
    before: Option<String>,
    prints: Option<String>,
    after: Option<String>,
}

impl Commands {
    fn load() -> Result<Self> {
        Ok(toml::from_str(include_str!("commands.toml"))?)
    }
}

pub fn all<'a>(worlds: &'a Worlds, agents: &Path) -> Result<Vec<Case<'a>>> {
    let (first_day, year) = (worlds.first_day()?, worlds.year()?);
    let (few_notes, many_notes) = (worlds.few_notes()?, worlds.many_notes()?);
    let service = stand_ins::memory_service()?;
    furnish_history(first_day, &service)?;
    furnish_history(year, &service)?;
    furnish_notes(few_notes, 5)?;
    furnish_notes(many_notes, 500)?;
    furnish_suite(first_day, agents)?;

    let Commands { stateless, history, notes, suite } = Commands::load()?;
    let groups = [
        ("hookwright", stateless, vec![(first_day, "")]),
        ("hookwright", history, vec![(first_day, ""), (year, ", after a year")]),
        ("hookwright", notes, vec![(few_notes, ", 50 notes"), (many_notes, ", 5,000 notes")]),
        ("hookwright-conformance", suite, vec![(first_day, " (the suite)")]),
    ];
    let mut cases = vec![Case::empty_processes(1, first_day)];
    for (program, commands, states) in groups {
        for command in commands {
            for &(world, state) in &states {
                let with = command.with.iter().flat_map(|input| [", ", input]).collect::<String>();
                let name = format!("`{}`{with}{state}", command.run);
                let (command, program) = (command.clone(), worlds.programs.join(program));
                let steps = move |round| command.steps(&program, world, round);
                cases.push(Case::prepared(name, world, steps));
            }
        }
    }
    Ok(cases)
}

impl Timed {
    fn steps(&self, program: &Path, world: &World, round: usize) -> Result<Vec<Step>> {
        let fill = |text: &str| {
            // The start of a message that both histories hold.
            text.replace("$WORDS", &text::prose(round % 20, 9)).replace("$N", &round.to_string())
        };
        let before = self.before.as_deref().map(|script| world.shell(&fill(script))).transpose()?;
        let line = fill(&self.run).replace("$IT", before.unwrap_or_default().trim());
        let args = shlex::split(&line).context("a quote is not closed")?;
        let argv = std::iter::once(program.display().to_string()).chain(args);
        let mut run = Step::run(argv, world.payload("PreToolUse", events::shell("git status")));
        if let Some(prints) = &self.prints {
            run = run.expecting(&fill(prints));
        }
        let after = self.after.as_deref().map(|script| Step::Script(fill(script)));
        Ok(std::iter::once(run).chain(after).collect())
    }
}

fn furnish_history(world: &World, service: &str) -> Result<()> {
    let remote = format!(
        "[memory.remote]\nurl = '{service}/v1'\nprojects = ['example.com/app']\nmessages = true\n"
    );
    let stopped = world.payload("PreToolUse", events::shell("terraform destroy"));
    world.write("../lose-a-file", LOSE_A_FILE)?;
    world.write("../remote.toml", remote)?;
    world.write("../stopped.json", stopped.to_string())?;
    stand_ins::write_model(&world.home.join("model"))?;
    world.shell("mkdir -p ~/.config/hookwright; git remote add origin https://example.com/app")?;
    let recalling = world.hook("UserPromptSubmit", json!({ "prompt": text::prose(1, 40) }));
    world.play(&[recalling.expecting("Excerpts")])
}

fn furnish_notes(world: &World, drafts: usize) -> Result<()> {
    world.write("../.config/hookwright/config.toml", NOTES_CONFIG)?;
    for number in 0..drafts {
        world.write(format!("room/drafts/waiting-{number}.md"), text::prose(number, 100))?;
    }
    world.shell("hookwright notes index").map(drop)
}

fn furnish_suite(world: &World, agents: &Path) -> Result<()> {
    world.write("../guard.py", PYTHON_GUARD)?;
    fs_err::os::unix::fs::symlink(&world.hookwright, world.home.join("hookwright"))?;
    Ok(fs_err::os::unix::fs::symlink(fs_err::canonicalize(agents)?, world.home.join("agents"))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The references are generated from the programs, and have a heading for each subcommand.
    fn untimed<'a>(reference: &'a str, heading: &str, timed: &[Timed]) -> Vec<&'a str> {
        let names: Vec<&str> =
            reference.lines().filter_map(|line| line.strip_prefix(heading)).collect();
        assert!(names.contains(&"man"), "the reference's headings have changed");
        let is_timed = |name: &&str| {
            timed.iter().any(|command| format!("{} ", command.run).starts_with(&format!("{name} ")))
        };
        names.into_iter().filter(|name| !is_timed(name)).collect()
    }

    #[test]
    fn every_subcommand_is_timed() -> Result<()> {
        let Commands { stateless, history, notes, suite } = Commands::load()?;
        let bundle = [stateless, history, notes].concat();
        let missing = [
            untimed(include_str!("../../docs/reference/cli.md"), "## hookwright ", &bundle),
            untimed(include_str!("../../docs/reference/conformance-cli.md"), "## ", &suite),
        ];
        assert!(missing.concat().is_empty(), "add {missing:?} to bench/src/commands.toml");
        Ok(())
    }

    #[test]
    fn every_command_has_its_result_checked() -> Result<()> {
        let Commands { stateless, history, notes, suite } = Commands::load()?;
        for command in [stateless, history, notes, suite].concat() {
            assert!(command.prints.or(command.after).is_some(), "`{}` is unchecked", command.run);
        }
        Ok(())
    }
}
