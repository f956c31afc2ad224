//! Checkpoints against shadow git, the method of Gemini CLI, Cline and OpenCode: a second
//! repository to which the whole work tree is added before each call.

use anyhow::Result;
use serde_json::json;

use crate::measure::{Case, Step};
use crate::text;
use crate::world::{World, Worlds};

pub const SIZES: [usize; 3] = [1000, 10_000, 100_000];
const MODIFIED: usize = 20;
const FILES_IN_A_FOLDER: usize = 20;
/// No guard can read what this does.
const OPAQUE: &str = "./vendor-tool sync";
const SHADOW: [&str; 3] = ["git", "--git-dir=../shadow", "--work-tree=."];

fn path(number: usize) -> String {
    let folder = number / FILES_IN_A_FOLDER;
    format!("packages/p{}/m{}/f{number}.ts", folder / 50, folder % 50)
}

/// Commits and packs the files, and takes the shadow repository's first snapshot.
pub fn fill(world: &World, files: usize) -> Result<()> {
    for number in 0..files {
        world.write(path(number), text::prose(number, 60))?;
    }
    world.shell(
        "git add -A
        git -c user.name=Bench -c user.email=bench@example.com -c gc.auto=0 commit -qm Packages
        git repack -adq
        git clone -q --bare . ../shadow",
    )?;
    // Git reads a file again at each run while it is as new as the index.
    world.shell(&format!("sleep 1; {} add -A", SHADOW.join(" "))).map(drop)
}

/// Adds a line to each of the modified files, which are spread over the tree.
fn edits(world: &World, files: usize, count: usize, line: String) -> Vec<Step> {
    let edit = |place| Step::Append {
        file: world.project.join(path(place * files / MODIFIED)),
        text: line.clone(),
    };
    (0..count).map(edit).collect()
}

fn shadow_snapshot() -> [Step; 2] {
    [
        Step::run(SHADOW.iter().chain(&["add", "-A"]), ""),
        Step::run(SHADOW.iter().chain(&["write-tree"]), ""),
    ]
}

fn around(world: &World, command: &str, effect: Vec<Step>, told: &str) -> Vec<Step> {
    let call =
        json!({ "tool_name": "Bash", "tool_input": { "command": command }, "tool_response": {} });
    let mut steps = vec![world.hook("PreToolUse", call.clone()).expecting("")];
    steps.extend(effect);
    steps.push(world.hook("PostToolUse", call).expecting(told));
    steps
}

/// Not timed, and long enough for the files' times to be trusted again.
fn rest() -> Step {
    Step::Script("sleep 0.03".into())
}

/// Brings both methods up to date, so that no case pays for another's edits.
fn catch_up(world: &World) -> Result<()> {
    world.play(&[rest(), world.hook("UserPromptSubmit", json!({ "prompt": "Go on." }))])?;
    world.play(&shadow_snapshot())
}

pub fn cases(worlds: &Worlds, size: usize) -> Result<Vec<Case<'_>>> {
    let (world, files) = (worlds.committed(size)?, SIZES[size]);
    world.play(&edits(world, files, MODIFIED, "// modified\n".into()))?;
    let case = move |name: &str, saved: usize, steps: fn(&World, usize) -> Vec<Step>| {
        let label = name.to_owned();
        Case::prepared(name, world, move |round| {
            catch_up(world)?;
            let mut all = edits(world, files, saved, format!("// {label} {round}\n"));
            all.push(rest());
            all.extend(steps(world, files));
            Ok(all)
        })
    };
    let shadow = |_: &World, _| shadow_snapshot().into();
    let unreadable = |world: &World, _| around(world, OPAQUE, Vec::new(), "");
    Ok(vec![
        case("Shadow git, one snapshot, nothing newly saved", 0, shadow),
        case("Before and after an unreadable command", 0, unreadable),
        case("Shadow git, one snapshot, 20 files newly saved", MODIFIED, shadow),
        case("Before and after an unreadable command, 20 files newly saved", MODIFIED, unreadable),
        case("Before and after a read-only command", 0, |world, _| {
            around(world, "git status", Vec::new(), "")
        }),
        case("Before and after a file tool", 0, |world, _| {
            let file = world.project.join(path(0));
            let call = json!({ "tool_name": "Edit", "tool_input": { "file_path": file, "old_string": "a", "new_string": "b" }, "tool_response": {} });
            let edit = Step::Append { file, text: "// edited\n".into() };
            vec![world.hook("PreToolUse", call.clone()), edit, world.hook("PostToolUse", call)]
        }),
        case("A command that deletes 20 modified files, and `undo turn`", 0, |world, files| {
            let paths: Vec<String> =
                (0..MODIFIED).map(|place| path(place * files / MODIFIED)).collect();
            let mut steps = around(
                world,
                OPAQUE,
                vec![Step::Script(format!("rm {}", paths.join(" ")))],
                "deleted",
            );
            steps.push(Step::run([&world.hookwright, "undo", "turn"], "").expecting("Restored"));
            steps
        }),
        case("A session's first checkpoint", 0, |world, _| {
            let forget =
                Step::Script("rm -rf ../.local/state/hookwright/worktrees/*/checkpoints".into());
            vec![forget, world.hook("SessionStart", json!({ "source": "startup" }))]
        }),
    ])
}
