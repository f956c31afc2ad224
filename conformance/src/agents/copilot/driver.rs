//! Copilot CLI, which runs one prompt per process.

use anyhow::{Context, Result};
use serde_json::json;
use walkdir::WalkDir;

use crate::agents::driving::Driving;
use crate::live::one_shot::OneShot;
use crate::live::rig::{DUMMY_KEY, Rig};
use crate::live::verify::declared::enum_of;
use crate::live::wire::chat::Completions;
use crate::live::wire::{SUBTASK, Tools};
use crate::live::{Agent, Lab, Mode, Step, http};

pub static DRIVING: Driving = Driving {
    npm_path: ".bin/copilot",
    native_build: Some(("copilot/npm-loader.js", "@github/copilot-linux-ARCH/copilot")),
    version_pattern: r"Copilot CLI (\d\S*\w)",
    wire: &WIRE,
    start: |rig| Ok(Box::new(start(rig)?)),
    is_one_shot: true,
    ends_turn_on_ask: false,
    declared_events,
};

static WIRE: Completions = Completions {
    tools: Tools {
        shell: "bash",
        read: "view",
        write: ["create", "file_text"],
        edit: ["edit", "old_str", "new_str"],
        path: "path",
        edit_purpose: None,
        mcp_prefix: "demo-",
    },
    compaction_words: "detailed summary",
    delegate: || {
        let input = json!({ "agent_type": "task", "name": "subtask", "description": "Subtask", "prompt": SUBTASK, "mode": "sync" });
        Step::tool("task", input)
    },
};

fn start(rig: &Rig) -> Result<OneShot> {
    let setup = &rig.setup;
    let mcp = rig.mcp_servers(json!({ "type": "local", "tools": ["*"] }))?;
    setup.lab.configure(".copilot/mcp-config.json", json!({ "mcpServers": mcp }), &json!({}))?;
    setup.lab.configure(".copilot/settings.json", json!({}), &setup.settings)?;
    // `--trust-folder` cannot be combined with `--continue`.
    setup.lab.configure(
        ".copilot/config.json",
        json!({}),
        &json!({ "trustedFolders": [rig.project()] }),
    )?;
    let mut args = Vec::new();
    args.extend(match setup.mode {
        Mode::Allow => Some("--allow-all-tools".into()),
        Mode::Ask => None,
        Mode::Bypass | Mode::Sandboxed => Some("--allow-all".into()),
    });
    args.extend(setup.plugins.iter().map(|folder| format!("--plugin-dir={}", folder.display())));
    Ok(OneShot {
        env: vec![
            ("COPILOT_OFFLINE", "true".into()),
            ("COPILOT_AUTO_UPDATE", "false".into()),
            ("COPILOT_MODEL", "scripted".into()),
            ("COPILOT_PROVIDER_BASE_URL", http::url("/v1")),
            ("COPILOT_PROVIDER_API_KEY", DUMMY_KEY.into()),
            (
                "XDG_CACHE_HOME",
                setup
                    .agent
                    .cache()
                    .to_str()
                    .context("the temporary folder's name is not UTF-8")?
                    .into(),
            ),
        ],
        args,
        prompt_prefix: "--prompt=",
        compact_command: Some("/compact"),
        ..OneShot::new(rig)
    })
}

fn declared_events(agent: &Agent, _lab: &Lab) -> Result<Vec<String>> {
    let mut files = WalkDir::new(agent.cache()).into_iter().flatten();
    let schema = files.find(|entry| entry.file_name() == "api.schema.json");
    enum_of(schema.context("no API schema")?.path(), "HookType")
}
