//! What every driver works with: the session's options, its model and its logs.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value, json};

use super::model::Model;
use super::process::Process;
use super::{Mode, Setup};
use crate::json::merge;

pub const DUMMY_KEY: &str = "dummy-key-for-the-scripted-model";

pub struct Rig<'a> {
    pub setup: Setup<'a>,
    pub model: Arc<Model>,
    logs: PathBuf,
}

impl<'a> Rig<'a> {
    pub fn new(setup: Setup<'a>) -> Result<Self> {
        let logs =
            tempfile::TempDir::with_prefix_in("session-", setup.lab.root().join("logs"))?.keep();
        let model =
            Model::new(setup.agent.driving().wire, setup.project.clone(), setup.mode == Mode::Ask);
        Ok(Self { setup, model: Arc::new(model), logs })
    }

    /// Starts the agent. The session's own variables and arguments come after the driver's.
    pub fn start(&self, env: &[(&str, &str)], args: &[&str]) -> Result<Process> {
        let mut command = self.setup.lab.command(self.setup.agent.cli());
        command.envs(env.iter().copied()).envs(self.setup.env.iter().cloned());
        command.args(args).args(&self.setup.args).current_dir(&self.setup.project);
        Process::start(command, &self.logs, &self.model)
    }

    pub fn project(&self) -> String {
        self.setup.project.to_string_lossy().into_owned()
    }

    /// Installs the session's plugins in an agent that loads whatever lies in this folder of its home.
    pub fn copy_plugins_to(&self, folder: &str) -> Result<()> {
        let folder = self.setup.lab.home().join(folder);
        for plugin in &self.setup.plugins {
            fs_err::create_dir_all(&folder)?;
            self.setup.lab.run("cp", ["-R".as_ref(), plugin.as_path(), &folder])?;
        }
        Ok(())
    }

    /// The config of the MCP server `demo`, if the session has one.
    pub fn mcp_servers(&self, extra: Value) -> Result<Value> {
        if self.setup.mcp_tools.is_empty() {
            return Ok(json!({}));
        }
        let root = self.setup.lab.root();
        let script = self.setup.lab.write(root.join("mcp.sh"), include_str!("mcp.sh"))?;
        let schema = json!({ "type": "object", "properties": {}, "additionalProperties": true });
        let tools = self
            .setup
            .mcp_tools
            .iter()
            .map(|name| json!({ "name": name, "description": name, "inputSchema": schema }));
        self.setup.lab.write(
            root.join("mcp-tools.json"),
            json!({ "tools": tools.collect::<Vec<_>>() }).to_string(),
        )?;
        let mut server = json!({ "command": "sh", "args": [script, root.join("mcp-tools.json"), self.logs.join("mcp")] });
        merge(&mut server, extra);
        Ok(json!({ "demo": server }))
    }

    /// `stdout`, `stderr` or `mcp`.
    pub fn log(&self, name: &str) -> String {
        String::from_utf8_lossy(&std::fs::read(self.logs.join(name)).unwrap_or_default())
            .into_owned()
    }

    /// Adds what the agent last said to an error.
    pub fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        let tails = ["stdout", "stderr"].map(|name| {
            let log = self.log(name);
            let tail = log[log.ceil_char_boundary(log.len().saturating_sub(800))..].trim();
            if tail.is_empty() {
                String::new()
            } else {
                format!("\nend of its {name}: {}", tail.replace('\x1b', ""))
            }
        });
        anyhow::anyhow!(
            "{} as {}: {error:#}{}",
            self.setup.agent.cli().display(),
            self.setup.agent.host().title(),
            tails.concat()
        )
    }
}
