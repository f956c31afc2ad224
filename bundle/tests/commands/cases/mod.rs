//! Model-written, model-labelled calls, filed by what they are about. `/home/dev` in them stands
//! for the home folder. No call is ever run.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::{Answer, World};
use crate::{dirty_world, sh};

#[derive(Deserialize)]
struct Case {
    expect: Expected,
    /// The rule that stops it, where it is the shell guard that does.
    rule: Option<String>,
    command: Option<String>,
    tool: Option<String>,
    input: Option<Value>,
    shell: Option<String>,
    /// Why the guard is known to judge it wrongly. The test fails once it no longer does.
    known_failure: Option<String>,
    #[serde(flatten)]
    stage: Stage,
}

/// What a case adds to the usual project.
#[derive(Default, PartialEq, Deserialize)]
#[serde(default)]
struct Stage {
    /// Committed.
    files: BTreeMap<String, String>,
    /// Lines for `.gitignore`.
    ignore: Vec<String>,
    /// Whether the usual changes are committed.
    clean: bool,
    /// The system whose folder stands in place of git's.
    vcs: Option<String>,
    /// Written by the person.
    dirty: BTreeMap<String, String>,
    /// Really run, as by the person.
    setup: String,
    /// Written by the agent.
    wrote: BTreeMap<String, String>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Expected {
    Stop,
    Allow,
}

impl Stage {
    fn build(&self) -> World {
        let world = dirty_world();
        // It is from checkpoints that the agent's own files are known. Other cases are quicker without.
        world.user_config(&format!("undo.enabled = {}", !self.wrote.is_empty()));
        world.write(".gitignore", world.read(".gitignore") + &self.ignore.join("\n"));
        for (name, text) in &self.files {
            world.write(name, text);
        }
        let names = self.files.keys().map(String::as_str);
        world.git(&["add", "-f", ".gitignore"].into_iter().chain(names).collect::<Vec<_>>());
        world.git(&["commit", "-q", "--allow-empty", "-m", "Stage"]);
        if self.clean {
            world.commit();
        }
        if let Some(system) = &self.vcs {
            std::fs::rename(world.project.join(".git"), world.project.join(format!(".{system}")))
                .unwrap();
        }
        for (name, text) in &self.dirty {
            world.write(name, text);
        }
        sh(&world, &self.setup);
        if !self.wrote.is_empty() {
            world.prompt("Go on.");
        }
        for (name, text) in &self.wrote {
            world.agent_writes(name, &text.replace("/home/dev", world.home.to_str().unwrap()));
        }
        world
    }
}

impl Case {
    fn answer(&self, world: &World) -> Answer {
        let input = self.input.clone().unwrap_or_else(|| json!({ "command": self.command }));
        let call =
            json!({ "tool_name": self.tool.as_deref().unwrap_or("Bash"), "tool_input": input });
        let call = call.to_string().replace("/home/dev", world.home.to_str().unwrap());
        let payload = world.payload("PreToolUse", serde_json::from_str(&call).unwrap());
        let mut hook = world.cli(&["hook", "--host", "claude-code", "--event", "PreToolUse"]);
        hook.env("SHELL", self.shell.as_deref().unwrap_or("bash"));
        Answer::of(hook.write_stdin(payload.to_string()))
    }

    fn is_met_by(&self, answer: &Answer) -> bool {
        let names_rule = self
            .rule
            .as_ref()
            .is_none_or(|rule| answer.reason().contains(&format!("(rule {rule})")));
        answer.verdict().is_empty() == (self.expect == Expected::Allow)
            && names_rule
            && !answer.reason().contains("could not be checked")
    }
}

fn assert_judged_as_expected(lines: &str) {
    let (usual, mut wrong) = (Stage::default().build(), Vec::new());
    for line in lines.lines() {
        let case: Case = serde_json::from_str(line).unwrap();
        let answer = if case.stage == Stage::default() {
            case.answer(&usual)
        } else {
            case.answer(&case.stage.build())
        };
        if case.is_met_by(&answer) == case.known_failure.is_some() {
            wrong.push(format!("{line}\n  {}", answer.reason()));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn control_flow() {
    assert_judged_as_expected(include_str!("control-flow.jsonl"));
}

#[test]
fn databases() {
    assert_judged_as_expected(include_str!("databases.jsonl"));
}

#[test]
fn deleting() {
    assert_judged_as_expected(include_str!("deleting.jsonl"));
}

#[test]
fn everyday() {
    assert_judged_as_expected(include_str!("everyday.jsonl"));
}

#[test]
fn git() {
    assert_judged_as_expected(include_str!("git.jsonl"));
}

#[test]
fn infrastructure() {
    assert_judged_as_expected(include_str!("infrastructure.jsonl"));
}

#[test]
fn inline_code() {
    assert_judged_as_expected(include_str!("inline-code.jsonl"));
}

#[test]
fn mcp() {
    assert_judged_as_expected(include_str!("mcp.jsonl"));
}

#[test]
fn overwriting() {
    assert_judged_as_expected(include_str!("overwriting.jsonl"));
}

#[test]
fn remote() {
    assert_judged_as_expected(include_str!("remote.jsonl"));
}

#[test]
fn scripts() {
    assert_judged_as_expected(include_str!("scripts.jsonl"));
}

#[test]
fn system() {
    assert_judged_as_expected(include_str!("system.jsonl"));
}

#[test]
fn text() {
    assert_judged_as_expected(include_str!("text.jsonl"));
}

#[test]
fn zsh() {
    assert_judged_as_expected(include_str!("zsh.jsonl"));
}
