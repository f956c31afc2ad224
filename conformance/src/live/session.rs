use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::driver::{self, Driver};
use super::http::{self, Response};
use super::model::HOOK_PATH;
use super::rig::Rig;
use super::{Agent, Lab, Request, Step, Turn};
use crate::json::merge;

/// What the agent may do without asking.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// The usual tools are approved beforehand.
    #[default]
    Allow,
    /// Commands and edits need approval.
    Ask,
    /// `bypassPermissions`, or the agent's nearest equivalent.
    Bypass,
    /// Nothing is asked, and in Codex commands run in its own sandbox. In other agents it is `Bypass`.
    Sandboxed,
}

/// Who answers permission prompts. Gemini CLI and Copilot CLI have nobody to ask when headless.
///
/// Claude Code asks the person while PermissionRequest hooks run and takes the first answer, so test those hooks
/// with nobody there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Person {
    /// Nobody, as in CI: whatever would be asked is refused.
    #[default]
    Absent,
    Declines,
    Approves,
}

/// How Codex comes to run hooks, each of which needs approval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HookTrust {
    /// Records approval of every hook before the session, as the review screen does.
    #[default]
    Approve,
    /// As `--dangerously-bypass-hook-trust`. A plugin's hooks need this, since only the review screen pins its files.
    Bypass,
    /// Only hooks that were approved earlier run.
    Leave,
}

/// A session that has not started yet.
#[must_use]
pub struct Setup<'a> {
    pub(crate) lab: &'a Lab,
    pub(crate) agent: &'a Agent,
    pub(crate) project: PathBuf,
    pub(crate) mode: Mode,
    pub(crate) person: Person,
    pub(crate) hook_trust: HookTrust,
    pub(crate) resume: bool,
    pub(crate) plugins: Vec<PathBuf>,
    pub(crate) mcp_tools: Vec<String>,
    pub(crate) env: Vec<(OsString, OsString)>,
    pub(crate) args: Vec<OsString>,
    pub(crate) settings: Value,
}

impl<'a> Setup<'a> {
    pub(crate) fn new(lab: &'a Lab, agent: &'a Agent) -> Self {
        Self {
            lab,
            agent,
            project: lab.project(),
            mode: Mode::default(),
            person: Person::default(),
            hook_trust: HookTrust::default(),
            resume: false,
            plugins: Vec::new(),
            mcp_tools: Vec::new(),
            env: Vec::new(),
            args: Vec::new(),
            settings: json!({}),
        }
    }

    pub fn mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    pub fn person(self, person: Person) -> Self {
        Self { person, ..self }
    }

    pub fn hook_trust(self, hook_trust: HookTrust) -> Self {
        Self { hook_trust, ..self }
    }

    /// Continues this agent's latest conversation in the lab.
    pub fn resume(self) -> Self {
        Self { resume: true, ..self }
    }

    /// Starts in another folder, which the agent is told to trust. A relative path is in the project.
    pub fn folder(self, path: impl AsRef<Path>) -> Self {
        Self { project: self.lab.project().join(path), ..self }
    }

    /// Loads a plugin, or for Gemini CLI an extension. On Codex this implies [`HookTrust::Bypass`].
    pub fn plugin(mut self, folder: impl Into<PathBuf>) -> Self {
        self.plugins.push(folder.into());
        self.hook_trust(HookTrust::Bypass)
    }

    /// Attaches an MCP server, `demo`, with these tools. Each takes any input and answers `demo-result`.
    pub fn mcp(mut self, tools: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.mcp_tools.extend(tools.into_iter().map(Into::into));
        self
    }

    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// More arguments for the CLI. Codex is run as `codex app-server`.
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    /// Merges settings into the agent's user settings file, which for Codex is `config.toml`.
    pub fn settings(mut self, settings: Value) -> Self {
        merge(&mut self.settings, settings);
        self
    }

    pub fn start(self) -> Result<Session<'a>> {
        let rig = Rig::new(self)?;
        let driver = driver::start(&rig).map_err(|error| rig.explain(error))?;
        Ok(Session { rig, driver, requests: Vec::new() })
    }

    /// A whole session of one prompt.
    pub fn run(self, prompt: &str, steps: impl IntoIterator<Item = Step>) -> Result<Record> {
        let mut session = self.start()?;
        session.prompt(prompt, steps)?;
        session.finish()
    }
}

/// A running agent. Dropping it kills the agent; [`Session::finish`] lets it end in good order.
///
/// Gemini CLI and Copilot CLI take one prompt per process, so each later prompt resumes the conversation.
pub struct Session<'a> {
    rig: Rig<'a>,
    driver: Box<dyn Driver>,
    requests: Vec<Request>,
}

impl Session<'_> {
    /// Sends a prompt, has the model play `steps` and then say `Done.`, and waits for the turn to end.
    pub fn prompt(&mut self, text: &str, steps: impl IntoIterator<Item = Step>) -> Result<Turn> {
        self.rig.model.load(steps.into_iter().collect());
        self.turn(|driver, rig| driver.prompt(rig, text))
    }

    /// `/compact`.
    pub fn compact(&mut self) -> Result<Turn> {
        self.turn(|driver, rig| driver.compact(rig))
    }

    /// `/clear`: the next prompt begins a new conversation.
    pub fn clear(&mut self) -> Result<Turn> {
        self.turn(|driver, rig| driver.clear(rig))
    }

    /// `/add-dir`, in Claude Code only. A relative path is in the project.
    pub fn add_directory(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = self.rig.setup.project.join(path);
        self.turn(|driver, _| driver.add_directory(&path)).map(drop)
    }

    /// Answers http hooks that post to [`Session::hook_url`] of `name`.
    pub fn serve_hook(&self, name: &str, status: u16, body: &str) {
        self.rig.model.serve(format!("{HOOK_PATH}{name}"), Response::json(status, body));
    }

    /// A URL that an http hook can reach from the agent's network.
    pub fn hook_url(name: &str) -> String {
        http::url(&format!("{HOOK_PATH}{name}"))
    }

    pub fn finish(mut self) -> Result<Record> {
        let status = self.driver.finish().map_err(|error| self.rig.explain(error))?;
        self.requests.extend(self.rig.model.end_turn().requests);
        Ok(Record {
            requests: self.requests,
            stdout: self.rig.log("stdout"),
            stderr: self.rig.log("stderr"),
            mcp_calls: self.rig.log("mcp").lines().map(str::to_owned).collect(),
            status,
        })
    }

    fn turn(&mut self, act: impl FnOnce(&mut dyn Driver, &Rig) -> Result<()>) -> Result<Turn> {
        act(&mut *self.driver, &self.rig).map_err(|error| self.rig.explain(error))?;
        let turn = self.rig.model.end_turn();
        self.requests.extend(turn.requests.iter().cloned());
        Ok(turn)
    }
}

/// All that happened in a session.
#[derive(Clone, Debug)]
pub struct Record {
    pub requests: Vec<Request>,
    /// For Claude Code and Codex this is JSON lines, with each hook's result and notices among them.
    pub stdout: String,
    pub stderr: String,
    /// The calls that reached the MCP server, as JSON.
    pub mcp_calls: Vec<String>,
    /// Of the last process.
    pub status: ExitStatus,
}

impl Record {
    pub fn model_saw(&self, text: &str) -> bool {
        self.requests.iter().any(|request| request.text.contains(text))
    }
}
