//! Claude Code, as one process that speaks stream-json.

use anyhow::{Context, Result};
use regex_lite::Regex;
use serde_json::json;

use crate::agents::driving::Driving;
use crate::live::rig::{DUMMY_KEY, Rig};
use crate::live::stream_json::StreamJson;
use crate::live::{Agent, Lab, Mode, Person, http, wire};

pub static DRIVING: Driving = Driving {
    npm_path: ".bin/claude",
    native_build: Some((
        "claude-code/bin/claude.exe",
        "@anthropic-ai/claude-code-linux-ARCH/claude",
    )),
    version_pattern: r"(?m)^(\d\S+) \(Claude Code\)",
    wire: &wire::anthropic::Messages,
    start: |rig| Ok(Box::new(start(rig)?)),
    is_one_shot: false,
    ends_turn_on_ask: false,
    declared_events,
};

fn start(rig: &Rig) -> Result<StreamJson> {
    let setup = &rig.setup;
    let state = json!({ "hasCompletedOnboarding": true, "projects": { rig.project(): { "hasTrustDialogAccepted": true } } });
    setup.lab.configure(".claude.json", state, &json!({}))?;
    if setup.settings != json!({}) {
        setup.lab.configure(".claude/settings.json", json!({}), &setup.settings)?;
    }
    let url = http::url("");
    let env = [
        ("ANTHROPIC_API_KEY", DUMMY_KEY),
        ("ANTHROPIC_BASE_URL", &url),
        ("CLAUDE_CODE_MAX_RETRIES", "0"),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("DISABLE_AUTOUPDATER", "1"),
    ];
    let mut args = vec![
        "-p",
        "--input-format=stream-json",
        "--output-format=stream-json",
        "--verbose",
        "--include-hook-events",
    ];
    args.extend(match setup.mode {
        Mode::Allow => &[
            "--permission-mode=default",
            "--allowedTools=Bash,Read,Write,Edit,Skill,Monitor,mcp__demo",
        ][..],
        Mode::Ask => &["--permission-mode=default"],
        Mode::Bypass | Mode::Sandboxed => &["--permission-mode=bypassPermissions"],
    });
    if setup.person != Person::Absent {
        args.push("--permission-prompt-tool=stdio");
    }
    if setup.resume {
        args.push("--continue");
    }
    let mut owned =
        vec![format!("--mcp-config={}", json!({ "mcpServers": rig.mcp_servers(json!({}))? }))];
    owned.extend(setup.plugins.iter().map(|folder| format!("--plugin-dir={}", folder.display())));
    args.extend(owned.iter().map(String::as_str));
    Ok(StreamJson { process: rig.start(&env, &args)?, compact_command: "/compact" })
}

/// Claude Code answers an unknown event with the list of valid ones.
fn declared_events(agent: &Agent, lab: &Lab) -> Result<Vec<String>> {
    lab.write(lab.home().join(".claude/settings.json"), r#"{"hooks":{"NoSuchEvent":[]}}"#)?;
    let output = lab.command(agent.cli()).arg("doctor").output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let list = Regex::new(r"Valid events: ([\w, ]+)")?.captures(&text).context("no list")?;
    Ok(list[1].split(',').map(|name| name.trim().to_owned()).collect())
}
