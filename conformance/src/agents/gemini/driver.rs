//! Gemini CLI, which runs one prompt per process.

use anyhow::{Context, Result};
use regex_lite::Regex;
use serde_json::json;

use crate::agents::driving::Driving;
use crate::live::one_shot::OneShot;
use crate::live::rig::{DUMMY_KEY, Rig};
use crate::live::{Agent, Lab, Mode, http, wire};

pub static DRIVING: Driving = Driving {
    npm_path: ".bin/gemini",
    native_build: None,
    version_pattern: r"(?m)^(\d+\.\d+\.\S+)$",
    wire: &wire::gemini::GenerateContent,
    start: |rig| Ok(Box::new(start(rig)?)),
    is_one_shot: true,
    ends_turn_on_ask: true,
    declared_events,
};

fn start(rig: &Rig) -> Result<OneShot> {
    let (setup, lab) = (&rig.setup, rig.setup.lab);
    let defaults = json!({
        "security": { "auth": { "selectedType": "gemini-api-key" } },
        "privacy": { "usageStatisticsEnabled": false },
        "general": { "enableAutoUpdate": false, "enableAutoUpdateNotification": false },
        "model": { "name": "gemini-2.5-pro", "disableLoopDetection": true },
        "tools": { "useRipgrep": false },
        "mcpServers": rig.mcp_servers(json!({}))?,
    });
    lab.configure(".gemini/settings.json", defaults, &setup.settings)?;
    lab.configure(
        ".gemini/trustedFolders.json",
        json!({ rig.project(): "TRUST_FOLDER" }),
        &json!({}),
    )?;
    rig.copy_plugins_to(".gemini/extensions")?;
    Ok(OneShot {
        env: vec![
            ("GEMINI_API_KEY", DUMMY_KEY.into()),
            ("GOOGLE_GEMINI_BASE_URL", http::url("")),
            // Otherwise a second process does the work, and an `ask` hangs it.
            ("GEMINI_CLI_NO_RELAUNCH", "true".into()),
        ],
        args: (setup.mode != Mode::Ask).then(|| "--yolo".into()).into_iter().collect(),
        prompt_prefix: "--prompt=",
        resume_flag: "--resume=latest",
        compact_command: Some("/compress"),
        ..OneShot::new(rig)
    })
}

fn declared_events(agent: &Agent, _lab: &Lab) -> Result<Vec<String>> {
    for file in fs_err::read_dir(agent.cli().parent().context("no folder")?)? {
        let source = fs_err::read_to_string(file?.path()).unwrap_or_default();
        let Some((_, rest)) = source.split_once("var HookEventName;") else { continue };
        let members = rest.split("})(").next().unwrap_or_default();
        return Ok(Regex::new(r#"= "(\w+)""#)?
            .captures_iter(members)
            .map(|name| name[1].to_owned())
            .collect());
    }
    Ok(Vec::new())
}
