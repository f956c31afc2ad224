//! Claude Code, as one process that speaks stream-json.

use std::path::Path;
use std::process::ExitStatus;

use anyhow::{Context, Result};
use regex_lite::Regex;
use serde_json::{Value, json};

use crate::agents::driving::Driving;
use crate::live::driver::Driver;
use crate::live::process::{Heard, Process};
use crate::live::rig::{DUMMY_KEY, Rig};
use crate::live::{Agent, Lab, Mode, Person, http, wire};

pub static DRIVING: Driving = Driving {
    program: "claude",
    native_build: Some((
        "claude-code/bin/claude.exe",
        "@anthropic-ai/claude-code-linux-ARCH/claude",
    )),
    version_pattern: r"(?m)^(\d\S+) \(Claude Code\)",
    wire: &wire::anthropic::Messages,
    start: |rig| Ok(Box::new(start(rig)?)),
    is_one_shot: false,
    declared_events,
};

struct ClaudeCode(Process);

fn start(rig: &Rig) -> Result<ClaudeCode> {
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
        Mode::Bypass => &["--permission-mode=bypassPermissions"],
    });
    args.extend((setup.person != Person::Absent).then_some("--permission-prompt-tool=stdio"));
    args.extend(setup.resume.then_some("--continue"));
    let mut owned =
        vec![format!("--mcp-config={}", json!({ "mcpServers": rig.mcp_servers(json!({}))? }))];
    owned.extend(setup.plugins.iter().map(|folder| format!("--plugin-dir={}", folder.display())));
    args.extend(owned.iter().map(String::as_str));
    Ok(ClaudeCode(rig.start(&env, &args)?))
}

impl ClaudeCode {
    fn control(&mut self, request: Value) -> Result<()> {
        self.0.send(&json!({ "type": "control_request", "request_id": request["subtype"], "request": request }))
    }

    fn answer(&mut self, rig: &Rig, message: &Value) -> Result<()> {
        let request = &message["request"];
        let response = if request["subtype"] == "can_use_tool" {
            rig.model.note_question(request);
            match rig.setup.person {
                Person::Approves => {
                    json!({ "behavior": "allow", "updatedInput": request["input"] })
                }
                Person::Declines | Person::Absent => {
                    json!({ "behavior": "deny", "message": "The person declined." })
                }
            }
        } else {
            json!({ "action": "accept", "content": {} })
        };
        let response = json!({ "subtype": "success", "request_id": message["request_id"], "response": response });
        self.0.send(&json!({ "type": "control_response", "response": response }))
    }
}

impl Driver for ClaudeCode {
    fn prompt(&mut self, rig: &Rig, text: &str) -> Result<()> {
        self.0.send(&json!({ "type": "user", "message": { "role": "user", "content": text } }))?;
        loop {
            match self.0.hear()? {
                Heard::Message(message) if message["type"] == "result" => return Ok(()),
                Heard::Message(message) if message["type"] == "control_request" => {
                    self.answer(rig, &message)?
                }
                Heard::Message(_) => {}
                Heard::Stall => self.control(json!({ "subtype": "interrupt" }))?,
            }
        }
    }

    fn compact(&mut self, rig: &Rig) -> Result<()> {
        self.prompt(rig, "/compact")
    }

    fn clear(&mut self, rig: &Rig) -> Result<()> {
        self.prompt(rig, "/clear")
    }

    fn add_directory(&mut self, path: &Path) -> Result<()> {
        self.control(json!({ "subtype": "register_repo_root", "directory": path }))?;
        while !matches!(self.0.hear()?, Heard::Message(message) if message["type"] == "control_response")
        {
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<ExitStatus> {
        self.0.finish()
    }
}

/// Claude Code answers an unknown event with the list of valid ones.
fn declared_events(agent: &Agent, lab: &Lab) -> Result<Vec<String>> {
    lab.write(lab.home().join(".claude/settings.json"), r#"{"hooks":{"NoSuchEvent":[]}}"#)?;
    let output = lab.command(agent.cli()).arg("doctor").output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let list = Regex::new(r"Valid events: ([\w, ]+)")?.captures(&text).context("no list")?;
    Ok(list[1].split(',').map(|name| name.trim().to_owned()).collect())
}
