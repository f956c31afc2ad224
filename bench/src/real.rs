//! The cases on material that the caller brings: a repository, its transcripts and a plugin.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::events;
use crate::measure::{Case, Step};
use crate::world::{World, Worlds};

const MODIFIED: usize = 20;
const SHADOW: &str = "git --git-dir=../shadow --work-tree=.";

#[derive(clap::Args)]
pub struct Material {
    /// For the `real` table: a git repository, of which HEAD is copied
    #[arg(long, requires = "transcripts")]
    pub repository: Option<PathBuf>,
    /// For the `real` table: a folder of transcripts
    #[arg(long)]
    transcripts: Option<PathBuf>,
    /// For the `real` table: a plugin for the suite to check
    #[arg(long)]
    plugin: Option<PathBuf>,
}

fn absolute(path: &Path) -> Result<String> {
    Ok(fs_err::canonicalize(path)?.display().to_string())
}

fn fill(world: &World, repository: &str, transcripts: &str) -> Result<()> {
    let (repository, transcripts) = (shlex::try_quote(repository)?, shlex::try_quote(transcripts)?);
    let script = format!(
        "git -C {repository} archive HEAD | tar -x
        git add -A
        git -c user.name=Bench -c user.email=bench@example.com -c gc.auto=0 commit -qm Copy
        git repack -adq
        git clone -q --bare . ../shadow
        git ls-files | shuf -n {MODIFIED} --random-source=README.md | while read -r file; do
            [ ! -f \"$file\" ] || echo >>\"$file\"
        done
        sleep 1; {SHADOW} add -A
        hookwright memory import --here {transcripts}"
    );
    world.shell(&script).map(drop)
}

/// What people typed in those transcripts.
fn prompts(world: &World) -> Result<Vec<Value>> {
    let mut prompts = Vec::new();
    for line in world.shell("hookwright memory export")?.lines() {
        let mut item: Value = serde_json::from_str(line)?;
        if item["kind"] == "user" {
            prompts.push(item["text"].take());
        }
    }
    Ok(prompts)
}

pub fn cases<'a>(worlds: &'a Worlds, material: &Material) -> Result<Vec<Case<'a>>> {
    let missing = "this table needs --repository and --transcripts";
    let repository = absolute(material.repository.as_deref().context(missing)?)?;
    let transcripts = absolute(material.transcripts.as_deref().context(missing)?)?;
    let world = worlds.real(|world| fill(world, &repository, &transcripts))?;
    let prompts = prompts(world)?;
    let around = move |name: &str, command: &'static str| {
        Case::new(name, world, move |_| {
            ["PreToolUse", "PostToolUse"]
                .map(|event| world.hook(event, events::shell(command)))
                .into()
        })
    };
    let mut cases = vec![
        Case::new("Shadow git, one snapshot", world, |_| {
            let git = |args: &str| Step::run(format!("{SHADOW} {args}").split(' '), "");
            vec![git("add -A"), git("write-tree")]
        }),
        around("Before and after an unreadable command", "./vendor-tool sync"),
        around("Before and after `npm test`", "npm test"),
        around("Before and after a read-only command", "git status"),
        Case::new("`git reset --hard`, stopped", world, move |_| {
            vec![world.hook("PreToolUse", events::shell("git reset --hard")).expecting("ask")]
        }),
        Case::new("A prompt from the transcripts", world, move |round| {
            let prompt = &prompts[round * 7 % prompts.len()];
            vec![world.hook("UserPromptSubmit", json!({ "prompt": prompt }))]
        }),
        Case::new("A turn of 22 events", world, move |round| events::turn(world, round)),
        Case::new("Import of the transcripts", world, move |_| {
            let state = format!("XDG_STATE_HOME={}", world.home.join("empty").display());
            let import =
                ["env", &state, &world.hookwright, "memory", "import", "--here", &transcripts];
            vec![
                Step::run(import, "").expecting("new messages"),
                Step::Script("rm -r ../empty".into()),
            ]
        }),
    ];
    if let Some(plugin) = &material.plugin {
        let (plugin, suite) =
            (absolute(plugin)?, absolute(&worlds.programs.join("hookwright-conformance"))?);
        // Exit code 1 means that the suite found a fault, which is no failure of the benchmark.
        let check = r#""$0" check "$1"; [ $? -le 1 ]"#;
        cases.push(Case::new("The suite, on the whole plugin", world, move |_| {
            vec![Step::run(["sh", "-c", check, &suite, &plugin], "").expecting(" runs in ")]
        }));
    }
    cases.push(Case::empty_processes(1, world));
    Ok(cases)
}
