//! Grok Build, which runs the hooks in Claude Code's settings. The suite can drive it, and has no model of it.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use crate::agents::driving::Driving;
use crate::live::one_shot::OneShot;
use crate::live::rig::{DUMMY_KEY, Rig};
use crate::live::wire::chat::Completions;
use crate::live::wire::{SUBTASK, Tools};
use crate::live::{Mode, Step, http};

pub static DRIVING: Driving = Driving {
    npm_path: "@xai-official/grok-linux-ARCH/bin/grok.br",
    native_build: None,
    version_pattern: r"grok (\d\S+)",
    wire: &WIRE,
    start: |rig| Ok(Box::new(start(rig)?)),
    is_one_shot: true,
    ends_turn_on_ask: false,
    declared_events: |_, _| bail!("Grok Build does not list its events"),
};

static WIRE: Completions = Completions {
    tools: Tools {
        shell: "run_terminal_command",
        read: "read_file",
        write: ["write", "content"],
        edit: ["search_replace", "old_string", "new_string"],
        path: "file_path",
        edit_purpose: None,
        mcp_prefix: "demo__",
    },
    compaction_words: "detailed summary",
    delegate: || {
        Step::tool("spawn_subagent", json!({ "description": "Subtask", "prompt": SUBTASK }))
    },
};

/// npm ships the program compressed with Brotli, which Node.js can undo.
pub fn unpack(packed: &Path, folder: &Path) -> Result<PathBuf> {
    let program = folder.join("grok");
    let script = "fs.writeFileSync(process.argv[2], zlib.brotliDecompressSync(fs.readFileSync(process.argv[1])), { mode: 0o755 })";
    let status = Command::new("node").args(["-e", script]).args([packed, &program]).status();
    ensure!(status.context("cannot start node")?.success(), "cannot unpack {}", packed.display());
    Ok(program)
}

fn start(rig: &Rig) -> Result<OneShot> {
    let (setup, url) = (&rig.setup, http::url("/v1"));
    let model = json!({ "model": "scripted", "base_url": url, "api_key": DUMMY_KEY, "api_backend": "chat_completions", "context_window": 128_000 });
    let defaults =
        json!({ "model": { "scripted": model }, "mcp_servers": rig.mcp_servers(json!({}))? });
    setup.lab.configure(".grok/config.toml", defaults, &setup.settings)?;
    let mut args = vec!["--model=scripted".to_owned()];
    if setup.mode != Mode::Ask {
        args.push("--yolo".into());
    }
    Ok(OneShot {
        env: vec![
            ("XAI_API_KEY", DUMMY_KEY.into()),
            ("GROK_MODELS_BASE_URL", url.clone()),
            ("GROK_CLI_CHAT_PROXY_BASE_URL", url),
            ("GROK_DISABLE_AUTOUPDATER", "1".into()),
            ("GROK_TELEMETRY_ENABLED", "0".into()),
            ("GROK_TELEMETRY_TRACE_UPLOAD", "0".into()),
        ],
        args,
        prompt_prefix: "-p",
        ..OneShot::new(rig)
    })
}
