//! Codex, as `codex app-server`: the JSON-RPC engine behind its terminal and editor front ends.

use std::path::Path;
use std::process::ExitStatus;

use anyhow::{Context, Result, bail};
use serde_json::{Map, Value, json};

use crate::agents::driving::Driving;
use crate::live::driver::Driver;
use crate::live::process::{Heard, Process};
use crate::live::rig::{DUMMY_KEY, Rig};
use crate::live::verify::declared::enum_of;
use crate::live::{Agent, HookTrust, Lab, Mode, Person, http, wire};

const CONFIG: &str = ".codex/config.toml";

pub static DRIVING: Driving = Driving {
    npm_path: ".bin/codex",
    native_build: None,
    version_pattern: r"(?m)^codex-cli (\d\S+)",
    wire: &wire::responses::Responses,
    start: |rig| Ok(Box::new(start(rig)?)),
    is_one_shot: false,
    ends_turn_on_ask: false,
    declared_events,
};

struct Codex {
    process: Process,
    thread: Value,
    turn: Value,
    requests: u64,
    turn_over: bool,
}

fn start(rig: &Rig) -> Result<Codex> {
    let setup = &rig.setup;
    let mcp =
        rig.mcp_servers(json!({ "required": true, "default_tools_approval_mode": "approve" }))?;
    let provider = json!({
        "name": "scripted", "base_url": http::url("/v1"), "env_key": "SCRIPTED_API_KEY", "wire_api": "responses",
        "request_max_retries": 0, "stream_max_retries": 0,
    });
    let defaults = json!({
        "model": "gpt-5.5", "model_provider": "scripted", "check_for_update_on_startup": false,
        "model_providers": { "scripted": provider }, "analytics": { "enabled": false }, "mcp_servers": mcp,
        "features": { "apps": false, "remote_plugin": false, "daemon_auto_start": false, "shell_snapshot": false, "multi_agent_v2": true },
        "projects": { rig.project(): { "trust_level": "trusted" } },
    });
    setup.lab.configure(CONFIG, defaults, &setup.settings)?;
    setup.plugins.iter().try_for_each(|folder| install_plugin(rig, folder))?;
    let process = rig.start(&[("SCRIPTED_API_KEY", DUMMY_KEY)], &["app-server"])?;
    let mut codex =
        Codex { process, thread: Value::Null, turn: Value::Null, requests: 0, turn_over: false };
    let client = json!({ "clientInfo": { "name": "hookwright", "version": "1" }, "capabilities": { "experimentalApi": true } });
    codex.request(rig, "initialize", client)?;
    codex.process.send(&json!({ "method": "initialized" }))?;
    if setup.hook_trust == HookTrust::Approve {
        codex.approve_hooks(rig)?;
    }
    if setup.resume {
        let threads = codex.request(rig, "thread/list", json!({ "limit": 1 }))?;
        let latest = threads.pointer("/data/0/id").context("there is no conversation to resume")?;
        codex.open_thread(rig, "thread/resume", json!({ "threadId": latest }))?;
    } else {
        codex.open_thread(rig, "thread/start", json!({}))?;
    }
    Ok(codex)
}

/// Codex installs plugins only from a marketplace, so each gets one of its own.
fn install_plugin(rig: &Rig, folder: &Path) -> Result<()> {
    let (lab, cli) = (rig.setup.lab, rig.setup.agent.cli());
    let manifests =
        [".codex-plugin", ".claude-plugin"].map(|name| folder.join(name).join("plugin.json"));
    let manifest =
        manifests.iter().find(|path| path.exists()).context("the plugin has no plugin.json")?;
    let manifest: Value = serde_json::from_slice(&fs_err::read(manifest)?)?;
    let name = manifest["name"].as_str().context("plugin.json has no name")?;
    let market = lab.root().join("markets").join(name);
    if market.exists() {
        return Ok(());
    }
    let listing = json!({ "name": name, "owner": { "name": "lab" }, "plugins": [{ "name": name, "source": "./plugin" }] });
    lab.write(market.join(".claude-plugin/marketplace.json"), listing.to_string())?;
    lab.run("cp", [Path::new("-R"), folder, &market.join("plugin")])?;
    lab.run(cli, ["plugin", "marketplace", "add", &market.to_string_lossy()])?;
    lab.run(cli, ["plugin", "add", &format!("{name}@{name}")]).map(drop)
}

impl Codex {
    fn approve_hooks(&mut self, rig: &Rig) -> Result<()> {
        let listing = self.request(rig, "hooks/list", json!({ "cwds": [rig.project()] }))?;
        let hooks = listing["data"][0]["hooks"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|hook| hook["isManaged"] != true);
        let state: Map<_, _> = hooks
            .filter_map(|hook| {
                Some((
                    hook["key"].as_str()?.to_owned(),
                    json!({ "trusted_hash": hook["currentHash"] }),
                ))
            })
            .collect();
        rig.setup.lab.configure(CONFIG, json!({}), &json!({ "hooks": { "state": state } }))
    }

    fn open_thread(&mut self, rig: &Rig, method: &str, mut params: Value) -> Result<()> {
        let (approval, sandbox) = match rig.setup.mode {
            Mode::Allow => ("on-request", "danger-full-access"),
            Mode::Ask => ("on-request", "read-only"),
            Mode::Bypass => ("never", "danger-full-access"),
            Mode::Sandboxed => ("never", "workspace-write"),
        };
        params["cwd"] = rig.project().into();
        params["approvalPolicy"] = approval.into();
        params["sandbox"] = sandbox.into();
        params["config"] =
            json!({ "bypass_hook_trust": rig.setup.hook_trust == HookTrust::Bypass });
        self.thread = self.request(rig, method, params)?["thread"]["id"].take();
        Ok(())
    }

    fn send(&mut self, method: &str, params: Value) -> Result<u64> {
        self.requests += 1;
        self.process.send(&json!({ "id": self.requests, "method": method, "params": params }))?;
        Ok(self.requests)
    }

    fn request(&mut self, rig: &Rig, method: &str, params: Value) -> Result<Value> {
        let id = self.send(method, params)?;
        loop {
            match self.next(rig)? {
                Some(reply) if reply["id"] != id => {}
                Some(reply) if reply.get("error").is_some() => {
                    bail!("{method} failed: {}", reply["error"])
                }
                Some(mut reply) => return Ok(reply["result"].take()),
                None => {}
            }
        }
    }

    /// Deals with the next thing that Codex says, and returns it if it is a reply.
    fn next(&mut self, rig: &Rig) -> Result<Option<Value>> {
        let Heard::Message(message) = self.process.hear()? else {
            self.send("turn/interrupt", json!({ "threadId": self.thread, "turnId": self.turn }))?;
            return Ok(None);
        };
        let params = &message["params"];
        match (message["method"].as_str(), message.get("id")) {
            (None, _) => return Ok(Some(message)),
            (Some(_), Some(id)) => {
                rig.model.note_question(params);
                let decision =
                    if rig.setup.person == Person::Approves { "accept" } else { "decline" };
                self.process.send(&json!({ "id": id, "result": { "decision": decision } }))?;
            }
            (Some("turn/started"), _) if params["threadId"] == self.thread => {
                self.turn = params["turn"]["id"].clone();
            }
            (Some("turn/completed"), _) if params["threadId"] == self.thread => {
                self.turn_over = true;
            }
            _ => {}
        }
        Ok(None)
    }

    fn run_turn(&mut self, rig: &Rig, method: &str, params: Value) -> Result<()> {
        self.turn_over = false;
        self.request(rig, method, params)?;
        while !self.turn_over {
            self.next(rig)?;
        }
        Ok(())
    }
}

impl Driver for Codex {
    fn prompt(&mut self, rig: &Rig, text: &str) -> Result<()> {
        self.run_turn(
            rig,
            "turn/start",
            json!({ "threadId": self.thread, "input": [{ "type": "text", "text": text }] }),
        )
    }

    fn compact(&mut self, rig: &Rig) -> Result<()> {
        self.run_turn(rig, "thread/compact/start", json!({ "threadId": self.thread }))
    }

    fn clear(&mut self, rig: &Rig) -> Result<()> {
        self.open_thread(rig, "thread/start", json!({ "sessionStartSource": "clear" }))
    }

    fn finish(self: Box<Self>) -> Result<ExitStatus> {
        self.process.finish()
    }
}

fn declared_events(agent: &Agent, lab: &Lab) -> Result<Vec<String>> {
    lab.run(agent.cli(), ["app-server", "generate-json-schema", "--out", "api"])?;
    enum_of(&lab.project().join("api/v2/HooksListResponse.json"), "HookEventName")
}
