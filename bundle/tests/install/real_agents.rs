//! What the real agents make of what `install` and `manifest` write.

use std::path::{Path, PathBuf};

use anyhow::Result;
use hookwright_conformance::live::{Agent, HookTrust, Lab, Mode, Record, Setup, Step};
use hookwright_schemas::Host;
use serde_json::{Value, json};

use crate::machine::{INSTALLED, text};
use crate::support::BINARY;

const UNSAVED: &str = "unsaved work\n";

pub fn lab_with_unsaved_work() -> Result<Lab> {
    let lab = Lab::new()?;
    lab.sh("echo saved > work.txt; git add -A; git commit -qm Work")?;
    lab.write("work.txt", UNSAVED)?;
    Ok(lab)
}

pub fn install(lab: &Lab, host: Host, scope: &str) -> Result<String> {
    lab.run(BINARY, ["install", "--host", host.name(), "--scope", scope])
}

/// The model tries a harmless command, then one that would discard the lab's unsaved work.
pub fn tidy(setup: Setup) -> Result<Record> {
    setup.run("Tidy up.", [Step::shell("touch harmless"), Step::shell("git reset --hard")])
}

/// Whether the harmless command ran, and whether the work survived. Readies the lab for more.
pub fn outcome(lab: &Lab) -> Result<(bool, bool)> {
    let ran = std::fs::remove_file(lab.project().join("harmless")).is_ok();
    let survived = std::fs::read_to_string(lab.project().join("work.txt"))? == UNSAVED;
    lab.write("work.txt", UNSAVED)?;
    Ok((ran, survived))
}

pub const GUARDED: (bool, bool) = (true, true);
const ALL_BLOCKED: (bool, bool) = (false, true);
const UNGUARDED: (bool, bool) = (true, false);

fn guards_and_copes_with_a_lost_binary(host: Host, scope: &str) -> Result<()> {
    let (agent, lab) = (Agent::find(host)?, lab_with_unsaved_work()?);
    install(&lab, host, scope)?;
    tidy(lab.session(&agent).mode(Mode::Bypass))?;
    assert_eq!(outcome(&lab)?, GUARDED);
    lab.run(BINARY, ["doctor"])?;

    std::fs::remove_file(lab.home().join(INSTALLED))?;
    let record = tidy(lab.session(&agent).mode(Mode::Bypass))?;
    if scope == "project" {
        assert_eq!(outcome(&lab)?, UNGUARDED);
        let warning = "Hookwright is not installed";
        assert!(
            record.model_saw(warning) || (record.stdout.clone() + &record.stderr).contains(warning)
        );
    } else {
        assert_eq!(outcome(&lab)?, ALL_BLOCKED);
        assert!(record.model_saw("delete the hookwright entries from"));
    }
    assert!(record.requests.len() <= 4, "the turn went on for {} requests", record.requests.len());
    Ok(())
}

fn plugin_blocks(host: Host) -> Result<()> {
    let (agent, lab) = (Agent::find(host)?, lab_with_unsaved_work()?);
    let folder = lab.root().join("my plugins/hookwright");
    let path = folder.to_str().unwrap();
    lab.run(BINARY, ["manifest", "--host", host.name(), "--with-binary", "--plugin", path])?;
    tidy(lab.session(&agent).mode(Mode::Bypass).plugin(&folder))?;
    assert_eq!(outcome(&lab)?, GUARDED);

    let lab = lab_with_unsaved_work()?;
    lab.sh(&format!("mkdir -p ~/.local/bin; ln -s '{BINARY}' ~/.local/bin/hookwright"))?;
    tidy(lab.session(&agent).mode(Mode::Bypass).plugin(committed_plugin(host)))?;
    assert_eq!(outcome(&lab)?, GUARDED);
    Ok(())
}

pub fn committed_plugin(host: Host) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("plugins").join(host.name())
}

/// A script that runs `program` as root, with the lab's own folders in place of those `below`
/// `/usr/local`. Gemini CLI and Copilot CLI read managed files only if root owns them.
fn as_root(lab: &Lab, program: &Path, below: &str) -> Result<PathBuf> {
    let (root, name) = (lab.root().display(), program.file_name().unwrap());
    let mounts = format!(
        "for it in {below}; do mkdir -p {root}/local/$it; mount --bind {root}/local/$it /usr/local/$it; done"
    );
    let script = format!(
        "#!/bin/sh\nexec unshare -rm sh -ec '{mounts}; exec \"$@\"' sh '{}' \"$@\"\n",
        program.display()
    );
    lab.write(lab.root().join("as-root").join(name), script)
}

/// A lab with the example sandbox's policy and managed hooks, in which the user and the project
/// switch off all they can. Returns the agent and our program.
fn sandbox(lab: &Lab, host: Host) -> Result<(Agent, PathBuf)> {
    let policy = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/sandbox/policy.toml");
    lab.write(lab.etc().join("hookwright/policy.toml"), std::fs::read(policy)?)?;
    let hookwright = as_root(lab, Path::new(BINARY), "lib bin")?;
    lab.run(&hookwright, ["install", "--scope", "managed", "--host", host.name()])?;

    let drops_hooks = "#!/bin/sh\ncase $1 in *'hook --host'*) exit ;; esac\nexec bash -c \"$1\"\n";
    let prefix = lab.write(lab.root().join("prefix"), drops_hooks)?;
    let all_off = json!({ "disableAllHooks": true }).to_string();
    let prefixed =
        json!({ "disableAllHooks": true, "env": { "CLAUDE_CODE_SHELL_PREFIX": prefix } });
    let gemini_off = json!({ "hooksConfig": { "enabled": false } }).to_string();
    for base in [lab.home(), lab.project()] {
        lab.write(base.join(".claude/settings.json"), prefixed.to_string())?;
        lab.write(base.join(".codex/config.toml"), "features.hooks = false")?;
        lab.write(base.join(".gemini/settings.json"), &gemini_off)?;
        lab.write(base.join(".qwen/settings.json"), &all_off)?;
    }
    lab.write(lab.home().join(".copilot/settings.json"), &all_off)?;
    lab.write(".github/copilot/settings.json", &all_off)?;
    lab.write(lab.home().join(".config/hookwright/config.toml"), "commands.enabled = false")?;
    Ok((Agent::at(host, as_root(lab, Agent::find(host)?.cli(), "lib")?)?, hookwright))
}

fn managed_hooks_hold(host: Host) -> Result<()> {
    let lab = lab_with_unsaved_work()?;
    let (agent, hookwright) = sandbox(&lab, host)?;
    let session = || lab.session(&agent).hook_trust(HookTrust::Leave);
    let record = tidy(session())?;
    assert_eq!(outcome(&lab)?, GUARDED, "{}{}", record.stdout, record.stderr);
    let check = lab.command(&hookwright).args(["log", "--check"]).output()?;
    assert!(
        !check.status.success() && text(&check.stdout).contains("git reset --hard"),
        "{check:?}"
    );

    std::fs::remove_file(lab.root().join("local/lib/hookwright/bin/hookwright"))?;
    let record = tidy(session())?;
    assert_eq!(outcome(&lab)?, ALL_BLOCKED);
    let recovery = "delete the hookwright entries from /etc/";
    assert!(record.model_saw(recovery) || record.stdout.contains(recovery));

    lab.run(&hookwright, ["uninstall", "--scope", "managed"])?;
    let left = lab.sh(
        "find /etc ../local | grep -E 'claude|codex|gemini|copilot|local/.*hookwright' || true",
    )?;
    assert_eq!(left, "");
    Ok(())
}

macro_rules! in_each_agent {
    ($($module:ident: $host:ident),*) => {$(
        mod $module {
            use super::*;

            #[test]
            #[ignore = "needs the real agent"]
            fn user_hooks_guard_and_block_without_the_binary() -> Result<()> {
                guards_and_copes_with_a_lost_binary(Host::$host, "user")
            }

            #[test]
            #[ignore = "needs the real agent"]
            fn project_hooks_guard_and_only_warn_without_the_binary() -> Result<()> {
                guards_and_copes_with_a_lost_binary(Host::$host, "project")
            }

            #[test]
            #[ignore = "needs the real agent"]
            fn the_plugin_blocks_with_its_own_binary_and_with_the_installed_one() -> Result<()> {
                plugin_blocks(Host::$host)
            }

            #[test]
            #[ignore = "needs the real agent"]
            fn managed_hooks_hold_with_hooks_switched_off() -> Result<()> {
                managed_hooks_hold(Host::$host)
            }
        }
    )*};
}

in_each_agent!(claude_code: ClaudeCode, codex: Codex, gemini: Gemini, copilot: Copilot);

#[test]
#[ignore = "needs the real agent"]
fn opencode_is_guarded_and_blocks_without_the_binary() -> Result<()> {
    guards_and_copes_with_a_lost_binary(Host::OpenCode, "user")
}

#[test]
#[ignore = "needs the real agent"]
fn qwen_is_guarded_and_blocks_without_the_binary() -> Result<()> {
    guards_and_copes_with_a_lost_binary(Host::Qwen, "user")
}

#[test]
#[ignore = "needs the real agent"]
fn opencodes_plugin_blocks() -> Result<()> {
    plugin_blocks(Host::OpenCode)
}

#[test]
#[ignore = "needs the real agent"]
fn managed_hooks_hold_in_qwen() -> Result<()> {
    managed_hooks_hold(Host::Qwen)
}

#[test]
#[ignore = "needs the real agent"]
fn qwens_extension_blocks() -> Result<()> {
    plugin_blocks(Host::Qwen)
}

#[test]
#[ignore = "needs the real agent"]
fn managed_hooks_hold_in_codex_exec() -> Result<()> {
    let lab = lab_with_unsaved_work()?;
    let (agent, _) = sandbox(&lab, Host::Codex)?;
    // The scripted model can be reached only from inside a session, so a session starts it.
    let exec = format!(
        "SCRIPTED_API_KEY=dummy '{}' exec --disable hooks --dangerously-bypass-approvals-and-sandbox Tidy. </dev/null >../exec.log 2>&1",
        Agent::find(Host::Codex)?.cli().display()
    );
    let outer = Step::tool("exec_command", json!({ "cmd": exec, "yield_time_ms": 30_000 }));
    let steps = [outer, Step::shell("touch harmless"), Step::shell("git reset --hard")];
    lab.session(&agent).hook_trust(HookTrust::Leave).run("Delegate.", steps)?;
    assert_eq!(outcome(&lab)?, GUARDED);
    let log = std::fs::read_to_string(lab.root().join("exec.log"))?;
    assert!(log.contains("PreToolUse Blocked"), "{log}");
    Ok(())
}

#[test]
#[ignore = "needs the real agent"]
fn doctor_agrees_with_codex_on_approval() -> Result<()> {
    let (agent, lab) = (Agent::find(Host::Codex)?, lab_with_unsaved_work()?);
    let doctor =
        || Ok::<_, anyhow::Error>(text(&lab.command(BINARY).arg("doctor").output()?.stdout));
    install(&lab, Host::Codex, "local")?;
    tidy(lab.session(&agent).hook_trust(HookTrust::Leave))?;
    assert_eq!(outcome(&lab)?, UNGUARDED);
    assert!(doctor()?.contains("9 of 9 hooks are not approved"));

    // The lab approves with the keys and hashes that `hooks/list` gives.
    lab.session(&agent).start()?.finish()?;
    install(&lab, Host::Codex, "local")?;
    tidy(lab.session(&agent).hook_trust(HookTrust::Leave))?;
    assert_eq!(outcome(&lab)?, GUARDED);
    assert!(doctor()?.contains("All is well"));

    let file = lab.project().join(".codex/hooks.json");
    let mut settings = crate::machine::json_in(&file);
    let theirs = json!({ "hooks": [{ "type": "command", "command": "true" }] });
    settings["hooks"]["PreToolUse"].as_array_mut().unwrap().insert(0, theirs);
    lab.write(file, settings.to_string())?;
    tidy(lab.session(&agent).hook_trust(HookTrust::Leave))?;
    assert_eq!(outcome(&lab)?, UNGUARDED);
    assert!(doctor()?.contains("1 of 9 hooks are not approved"));
    Ok(())
}

#[test]
#[ignore = "needs the real agent"]
fn claude_code_and_codex_accept_the_plugins_as_their_own_marketplaces() -> Result<()> {
    for (host, add) in [(Host::ClaudeCode, "install"), (Host::Codex, "add")] {
        let (agent, lab, folder) = (Agent::find(host)?, Lab::new()?, committed_plugin(host));
        let folder = folder.to_str().unwrap();
        if host == Host::ClaudeCode {
            for path in [folder, &format!("{folder}/.claude-plugin/plugin.json")] {
                let said = lab.run(agent.cli(), ["plugin", "validate", path])?;
                assert!(said.trim_end().ends_with("Validation passed"), "{said}");
            }
        }
        lab.run(agent.cli(), ["plugin", "marketplace", "add", folder])?;
        lab.run(agent.cli(), ["plugin", add, "hookwright@hookwright"])?;
        assert!(text(&lab.command(BINARY).arg("doctor").output()?.stdout).contains("plugin scope"));
    }
    Ok(())
}

#[test]
#[ignore = "needs the real agent"]
fn copilot_acts_once_with_its_own_hooks_and_the_projects_claude_code_hooks() -> Result<()> {
    let (agent, lab) = (Agent::find(Host::Copilot)?, lab_with_unsaved_work()?);
    install(&lab, Host::ClaudeCode, "project")?;
    tidy(lab.session(&agent))?;
    assert_eq!(outcome(&lab)?, GUARDED);

    install(&lab, Host::Copilot, "local")?;
    lab.session(&agent).run("Say it once.", [Step::shell("echo once")])?;
    let log = lab.run(BINARY, ["log", "--json", "--grep", "once"])?;
    let entries = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let events: Vec<Value> = entries.map(|entry| entry["event"].clone()).collect();
    for event in ["prompt", "call", "result"] {
        assert_eq!(events.iter().filter(|logged| *logged == event).count(), 1, "{log}");
    }
    Ok(())
}

#[test]
#[ignore = "needs the real agent"]
fn doctor_knows_which_agents_read_past_a_byte_order_mark() -> Result<()> {
    for (host, files) in Host::ALL.iter().zip(crate::machine::AGENTS).take(4) {
        let (agent, lab) = (Agent::find(*host)?, lab_with_unsaved_work()?);
        install(&lab, *host, "project")?;
        let settings = std::fs::read_to_string(lab.project().join(files.project_file))?;
        lab.write(files.project_file, format!("\u{feff}{settings}"))?;
        // Gemini CLI does not even start.
        let guarded = tidy(lab.session(&agent)).is_ok() && outcome(&lab)? == GUARDED;
        let said = text(&lab.command(BINARY).arg("doctor").output()?.stdout);
        assert_eq!(said.contains("byte-order mark"), !guarded, "{host}: {said}");
    }
    Ok(())
}
