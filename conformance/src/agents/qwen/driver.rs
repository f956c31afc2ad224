//! Qwen Code, as one process that speaks stream-json.

use anyhow::{Context, Result};
use regex_lite::Regex;
use serde_json::json;

use crate::agents::driving::Driving;
use crate::live::rig::{DUMMY_KEY, Rig};
use crate::live::stream_json::StreamJson;
use crate::live::wire::chat::Completions;
use crate::live::wire::{SUBTASK, Tools};
use crate::live::{Agent, Lab, Mode, Person, Step, http};

pub static DRIVING: Driving = Driving {
    npm_path: ".bin/qwen",
    native_build: None,
    version_pattern: r"(?m)^(\d+\.\d+\.\S+)$",
    wire: &WIRE,
    start: |rig| Ok(Box::new(start(rig)?)),
    is_one_shot: false,
    ends_turn_on_ask: false,
    declared_events,
};

static WIRE: Completions = Completions {
    tools: Tools {
        shell: "run_shell_command",
        read: "read_file",
        write: ["write_file", "content"],
        edit: ["edit", "old_string", "new_string"],
        path: "file_path",
        edit_purpose: None,
        mcp_prefix: "mcp__demo__",
    },
    compaction_words: "summarizes a conversation",
    delegate: || {
        let input = json!({ "description": "Subtask", "prompt": SUBTASK, "subagent_type": "general-purpose", "run_in_background": false });
        Step::tool("agent", input)
    },
};

fn start(rig: &Rig) -> Result<StreamJson> {
    let (setup, lab) = (&rig.setup, rig.setup.lab);
    let defaults = json!({
        "security": { "auth": { "selectedType": "openai" } },
        "privacy": { "usageStatisticsEnabled": false },
        "general": { "enableAutoUpdate": false },
        "memory": { "enableManagedAutoMemory": false },
        "model": { "skipLoopDetection": true },
        "mcpServers": rig.mcp_servers(json!({}))?,
    });
    lab.configure(".qwen/settings.json", defaults, &setup.settings)?;
    rig.copy_plugins_to(".qwen/extensions")?;
    let (url, cache) = (http::url("/v1"), setup.agent.cache().to_string_lossy());
    let env = [
        ("OPENAI_API_KEY", DUMMY_KEY),
        ("OPENAI_BASE_URL", &url),
        ("OPENAI_MODEL", "scripted"),
        ("NODE_COMPILE_CACHE", &cache),
    ];
    let mode = if setup.mode == Mode::Ask { "default" } else { "yolo" };
    let mut args =
        vec!["--input-format=stream-json", "--output-format=stream-json", "--approval-mode", mode];
    if setup.resume {
        args.push("--continue");
    }
    let mut driver = StreamJson { process: rig.start(&env, &args)?, compact_command: "/compress" };
    if setup.person != Person::Absent {
        // Only a client that has introduced itself is asked for permission.
        driver.control(json!({ "subtype": "initialize" }))?;
    }
    Ok(driver)
}

/// From the table of events in the manual that comes with the program.
fn declared_events(agent: &Agent, _lab: &Lab) -> Result<Vec<String>> {
    let manual = agent.cli().with_file_name("bundled/qc-helper/docs/features/hooks.md");
    let manual = fs_err::read_to_string(manual)?;
    let (_, section) = manual.split_once("\n## Hook Events").context("no list of events")?;
    let table = section.split("\n#").next().unwrap_or_default();
    let row = Regex::new(r"(?m)^\| `(\w+)`")?;
    Ok(row.captures_iter(table).map(|name| name[1].to_owned()).collect())
}
