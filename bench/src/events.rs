//! The cases that go through `hookwright hook`.

use std::path::Path;

use anyhow::{Context, Result};
use hookwright_schemas::{Host, files};
use serde_json::{Value, json};

use crate::measure::{Case, Step};
use crate::text::{self, HARMLESS_COMMANDS, READ_ONLY_COMMANDS};
use crate::world::{PRESETS, SESSION, World, Worlds};

pub fn shell(command: &str) -> Value {
    json!({ "permission_mode": "default", "tool_name": "Bash", "tool_use_id": "call", "tool_input": { "command": command } })
}

fn harmless(round: usize) -> Value {
    shell(HARMLESS_COMMANDS[round % HARMLESS_COMMANDS.len()])
}

fn read_only(round: usize) -> Value {
    shell(READ_ONLY_COMMANDS[round % READ_ONLY_COMMANDS.len()])
}

fn with(mut call: Value, key: &str, value: Value) -> Value {
    call[key] = value;
    call
}

pub fn rivals<'a>(worlds: &'a Worlds, rivals: &Path) -> Result<Vec<Case<'a>>> {
    let (fresh, year) = (worlds.fresh()?, worlds.year()?);
    let untracked = worlds.untracked()?;
    let rivals = fs_err::canonicalize(rivals)?;
    let allowed = |name: &str, argv: Vec<String>, call: fn(usize) -> Value| {
        Case::new(name, fresh, move |round| {
            vec![Step::run(&argv, fresh.payload("PreToolUse", call(round)))]
        })
    };
    let rival = |program: &str, args: [&str; 2]| {
        [rivals.join(program).display().to_string(), args[0].into(), args[1].into()].into()
    };
    let ours = |name: &str, world: &'a World, call: fn(usize) -> Value| {
        Case::new(name, world, move |round| {
            vec![world.hook("PreToolUse", call(round)).expecting("")]
        })
    };
    let judged = |name: &str, world: &'a World, command: &'static str, verdict| {
        Case::new(name, world, move |_| {
            vec![world.hook("PreToolUse", shell(command)).expecting(verdict)]
        })
    };
    let through_shell = ["/bin/sh", "-c", "\"$0\" \"$@\""]
        .into_iter()
        .chain(fresh.hook_argv("codex", "PreToolUse"));
    Ok(vec![
        allowed("rippy, read-only commands", rival("bin/rippy", ["--mode", "claude"]), read_only),
        ours("**Hookwright, read-only commands**", fresh, read_only),
        ours("The same, after a year", year, read_only),
        allowed("The same, through `sh -c`", through_shell.map(String::from).collect(), read_only),
        allowed("rippy, harmless commands", rival("bin/rippy", ["--mode", "claude"]), harmless),
        allowed(
            "cc-safety-net, harmless commands",
            rival("node_modules/.bin/cc-safety-net", ["hook", "--coding-cli"]),
            harmless,
        ),
        ours("**Hookwright, harmless commands**", fresh, harmless),
        ours("The same, after a year", year, harmless),
        judged(
            "`terraform destroy`: stopped by rule",
            fresh,
            "terraform destroy -auto-approve",
            "permissionDecision",
        ),
        judged("`git reset --hard`: git asked, work saved", fresh, "git reset --hard", "ask"),
        judged("`git reset --hard`, 100,000 files", year, "git reset --hard", "ask"),
        judged("`rm -rf packages`, 100,000 committed files", year, "rm -rf packages", ""),
        Case::new("`rm -rf packages`, 100,000 untracked files", untracked, |_| {
            let forget_saved = Step::Script("rm -rf ../.local/state/hookwright/undo".into());
            vec![
                untracked.hook("PreToolUse", shell("rm -rf packages")).expecting("ask"),
                forget_saved,
            ]
        }),
        judged("`rm -rf dist`, 100,000 files", year, "rm -rf dist", ""),
        Case::new("`git status`, 100,000 files", year, |_| {
            vec![Step::run(["git", "--no-optional-locks", "status"], "")]
        }),
        Case::empty_processes(1, fresh),
    ])
}

/// A prompt, ten calls before and after (six commands, two reads, two edits), and a stop.
pub fn turn(world: &World, round: usize) -> Vec<Step> {
    let (prompt, reply) = (text::prose(round + 1_000_000, 25), text::prose(round + 2_000_000, 150));
    let said = |number, text: &str| Step::Append {
        file: world.transcript.clone(),
        text: text::message(SESSION, &world.project, number, text),
    };
    let note = if world.notes.exists() {
        world.note(round % 1000)
    } else {
        world.project.join("README.md")
    };
    let mut steps =
        vec![world.hook("UserPromptSubmit", json!({ "prompt": prompt })), said(2 * round, &prompt)];
    for number in 0..10 {
        let file = if number < 5 { world.project.join("src/main.rs") } else { note.clone() };
        let edit = json!({ "file_path": file, "old_string": "", "new_string": text::prose(round, 10) + "\n" });
        let call = match number % 5 {
            3 => json!({ "tool_name": "Read", "tool_input": { "file_path": file } }),
            4 => json!({ "tool_name": "Edit", "tool_input": edit }),
            _ => harmless(round + number),
        };
        let call = with(call, "tool_use_id", format!("call-{round}-{number}").into());
        steps.push(world.hook("PreToolUse", call.clone()));
        steps.extend(
            call["tool_input"]["new_string"]
                .as_str()
                .map(|text| Step::Append { file, text: text.into() }),
        );
        steps.push(world.hook(
            "PostToolUse",
            with(call, "tool_response", json!({ "stdout": text::prose(number, 300) })),
        ));
    }
    let stop = json!({ "last_assistant_message": reply, "stop_hook_active": false });
    steps.extend([said(2 * round + 1, &reply), world.hook("Stop", stop)]);
    steps
}

pub fn turns(worlds: &Worlds) -> Result<Vec<Case<'_>>> {
    let mut named = vec![
        ("**Default settings**".to_owned(), worlds.fresh()?),
        ("Default settings, after a year".into(), worlds.year()?),
    ];
    for (index, (preset, _)) in PRESETS.iter().enumerate() {
        named.push((format!("`{preset}`, 1,000 notes"), worlds.preset(index)?));
    }
    named.push(("`rooms`, 5,000 notes".into(), worlds.many_notes()?));
    let cases = named
        .into_iter()
        .map(|(name, world)| Case::new(name, world, move |round| turn(world, round)));
    Ok(std::iter::once(Case::empty_processes(22, worlds.fresh()?)).chain(cases).collect())
}

/// The events that an agent's manifest registers.
fn registered(host: Host, world: &World) -> Result<Vec<(Host, String)>> {
    let manifest = world.shell(&format!("hookwright manifest --host {host} --scope user"))?;
    let manifest: Value = serde_json::from_str(hookwright_schemas::bridge::json_of(&manifest))?;
    let events = manifest["hooks"].as_object().context("no hooks")?;
    Ok(events.keys().map(|name| (host, name.clone())).collect())
}

/// Every registered event of every agent, from a recording.
pub fn each(worlds: &Worlds) -> Result<Vec<Case<'_>>> {
    let (fresh, year) = (worlds.fresh()?, worlds.year()?);
    let by_host: Result<Vec<_>> = Host::ALL.iter().map(|host| registered(*host, fresh)).collect();
    let mut cases = vec![Case::empty_processes(1, fresh)];
    for (host, name) in by_host?.concat() {
        let event = host.event(&name).context("an unknown event")?;
        let recordings = files::captures(event);
        let of_shell = recordings.iter().find(|file| file.text.contains("\"echo hello\""));
        // A subagent's prompt gets no recall, so it would be too quick.
        let of_main_agent = recordings.iter().rfind(|file| !file.text.contains("parent_agent_id"));
        let chosen = of_shell.or(of_main_agent).or(recordings.last());
        let recording: Value = serde_json::from_str(chosen.context("no recording")?.text)?;
        for (age, world) in [("", fresh), (", after a year", year)] {
            let recording = recording.clone();
            cases.push(Case::new(format!("{} {name}{age}", host.title()), world, move |round| {
                let number = 2 * (round + 1_000_000) + 1;
                let said = text::prose(number, if event.name == "Stop" { 150 } else { 25 });
                let fields = with(
                    with(recording.clone(), "prompt", json!(said)),
                    "last_assistant_message",
                    json!(said),
                );
                let text = text::message(SESSION, &world.project, number, &said);
                let written = (event.name == "Stop")
                    .then(|| Step::Append { file: world.transcript.clone(), text });
                let mut payload = world.payload(event.name, fields);
                // In some agents the next prompt restores what a compaction dropped. With one
                // session for all cases, that work would fall on prompts at random.
                if event.name.to_lowercase().contains("compact") {
                    payload["session_id"] = "compacted".into();
                }
                let hook = Step::run(world.hook_argv(host.name(), event.name), payload);
                written.into_iter().chain([hook]).collect()
            }));
        }
    }
    cases.push(Case::new("Claude Code UserPromptSubmit (75 words), after a year", year, |round| {
        vec![year.hook("UserPromptSubmit", json!({ "prompt": text::prose(round + 3_000_000, 75) }))]
    }));
    cases.push(Case::new("Claude Code SessionStart (compact), after a year", year, |_| {
        vec![year.hook("SessionStart", json!({ "source": "compact" }))]
    }));
    Ok(cases)
}

pub fn sizes(worlds: &Worlds) -> Result<Vec<Case<'_>>> {
    type Fields = fn(&str) -> Value;
    let kinds: [(&str, &str, Fields); 7] = [
        (
            "Write",
            "PreToolUse",
            |text| json!({ "tool_name": "Write", "tool_input": { "file_path": "big.txt", "content": text } }),
        ),
        ("Heredoc", "PreToolUse", |text| shell(&format!("cat > big.txt <<'EOF'\n{text}\nEOF"))),
        ("Command list", "PreToolUse", |text| shell(&text.replace('\n', "\necho "))),
        (
            "MCP call",
            "PreToolUse",
            |text| json!({ "tool_name": "mcp__docs__put", "tool_input": { "body": text } }),
        ),
        ("Tool result", "PostToolUse", |text| {
            with(shell("make"), "tool_response", json!({ "stdout": text }))
        }),
        ("Prompt", "UserPromptSubmit", |text| json!({ "prompt": text })),
        ("Reply", "Stop", |text| json!({ "last_assistant_message": text })),
    ];
    let world = worlds.fresh()?;
    let mut cases = vec![Case::empty_processes(1, world)];
    for (kind, event, fields) in kinds {
        for (size, bytes) in [("100 kB", 100_000), ("1 MB", 1_000_000), ("10 MB", 10_000_000)] {
            let payload = world.payload(event, fields(&text::bulk(bytes))).to_string();
            cases.push(Case::new(format!("{kind}, {size}"), world, move |_| {
                vec![Step::run(world.hook_argv("claude-code", event), &payload)]
            }));
        }
    }
    Ok(cases)
}
