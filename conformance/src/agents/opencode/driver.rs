//! OpenCode, as one `opencode run` for each prompt.

use anyhow::{Result, bail};
use serde_json::{Value, json};

use crate::agents::driving::Driving;
use crate::live::one_shot::OneShot;
use crate::live::rig::{DUMMY_KEY, Rig};
use crate::live::wire::chat::Completions;
use crate::live::wire::{SUBTASK, Tools};
use crate::live::{Mode, Step, http};

const FOLDER: &str = ".config/opencode";

pub static DRIVING: Driving = Driving {
    npm_path: "opencode-linux-ARCH/bin/opencode",
    native_build: None,
    version_pattern: r"(?m)^(\d+\.\d+\.\S+)$",
    wire: &WIRE,
    start: |rig| Ok(Box::new(start(rig)?)),
    is_one_shot: true,
    ends_turn_on_ask: false,
    declared_events: |_, _| bail!("the bridge has no other events"),
};

static WIRE: Completions = Completions {
    tools: Tools {
        shell: "bash",
        read: "read",
        write: ["write", "content"],
        edit: ["edit", "oldString", "newString"],
        path: "filePath",
        edit_purpose: None,
        mcp_prefix: "demo_",
    },
    compaction_words: "context summarization agent",
    delegate: || {
        let input =
            json!({ "description": "Subtask", "prompt": SUBTASK, "subagent_type": "general" });
        Step::tool("task", input)
    },
};

fn start(rig: &Rig) -> Result<OneShot> {
    let (setup, lab) = (&rig.setup, rig.setup.lab);
    let provider = json!({
        "npm": "@ai-sdk/openai-compatible",
        "options": { "baseURL": http::url("/v1"), "apiKey": DUMMY_KEY },
        "models": { "scripted": { "limit": { "context": 200_000, "output": 1000 } } },
    });
    let defaults =
        json!({ "model": "lab/scripted", "share": "disabled", "provider": { "lab": provider } });
    lab.configure(&format!("{FOLDER}/opencode.json"), defaults, &setup.settings)?;
    // OpenCode would otherwise try to download its plugin library before it loads any plugin.
    let installed = json!({ "dependencies": { "@opencode-ai/plugin": "*" } });
    for folder in [lab.home().join(FOLDER), setup.project.join(".opencode")] {
        if folder.exists() {
            lab.write(folder.join("package.json"), installed.to_string())?;
            lab.write(
                folder.join("package-lock.json"),
                json!({ "packages": { "": installed } }).to_string(),
            )?;
            fs_err::create_dir_all(folder.join("node_modules"))?;
        }
    }
    let permission = if setup.mode == Mode::Ask { "ask" } else { "allow" };
    let plugins: Vec<_> = setup.plugins.iter().map(|folder| folder.join("hookwright.js")).collect();
    let this_session =
        json!({ "permission": permission, "plugin": plugins, "mcp": mcp_servers(rig)? });
    Ok(OneShot {
        env: vec![
            ("OPENCODE_CONFIG_CONTENT", this_session.to_string()),
            ("OPENCODE_DISABLE_AUTOUPDATE", "1".into()),
            ("OPENCODE_DISABLE_MODELS_FETCH", "1".into()),
            ("OPENCODE_DISABLE_LSP_DOWNLOAD", "1".into()),
            ("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1".into()),
        ],
        args: vec!["run".into(), "--title=Scripted".into()],
        ..OneShot::new(rig)
    })
}

/// OpenCode takes a server's program and arguments as one list.
fn mcp_servers(rig: &Rig) -> Result<Value> {
    let mut servers = rig.mcp_servers(json!({}))?;
    if let Some(demo) = servers.get_mut("demo") {
        let mut command = vec![demo["command"].take()];
        command.extend(demo["args"].as_array().into_iter().flatten().cloned());
        *demo = json!({ "type": "local", "command": command });
    }
    Ok(servers)
}
