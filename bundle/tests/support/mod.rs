//! A scratch home and project, in which tests drive the executable as an agent or a person would.
#![allow(dead_code, clippy::unwrap_used, reason = "each test crate uses a part of this")]

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use assert_cmd::assert::OutputAssertExt;
use assert_fs::fixture::{ChildPath, FileWriteBin};
use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_hookwright");

/// Waits for what a detached process does.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_mins(1), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// `install` and `doctor` run the agents that they find, and a test must not run the developer's own.
static PATH_WITHOUT_AGENTS: std::sync::LazyLock<std::ffi::OsString> =
    std::sync::LazyLock::new(|| {
        let path = std::env::var_os("PATH").unwrap();
        std::env::join_paths(std::env::split_paths(&path).map(without_agents)).unwrap()
    });

/// A folder that holds an agent is replaced by one of links to its other programs.
fn without_agents(folder: PathBuf) -> PathBuf {
    let agents: Vec<_> =
        hookwright_agents::settings::layouts().map(|layout| layout.program).collect();
    if !agents.iter().any(|agent| folder.join(agent).exists()) {
        return folder;
    }
    let links = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap().keep();
    for program in std::fs::read_dir(folder).unwrap().flatten() {
        if !agents.iter().any(|agent| program.file_name() == *agent) {
            std::os::unix::fs::symlink(program.path(), links.join(program.file_name())).unwrap();
        }
    }
    links
}

pub struct World {
    _scratch: assert_fs::TempDir,
    pub home: PathBuf,
    /// A git repository on `main` with one commit, below the home folder.
    pub project: PathBuf,
}

impl World {
    pub fn new() -> Self {
        let world = Self::without_git();
        world.write("README.md", "A project.\n");
        world.git(&["init", "-q", "-b", "main"]);
        world.commit();
        world
    }

    pub fn without_git() -> Self {
        let scratch = assert_fs::TempDir::new().unwrap();
        let home = scratch.path().canonicalize().unwrap().join("home");
        let project = home.join("project");
        std::fs::create_dir_all(&project).unwrap();
        Self { _scratch: scratch, home, project }
    }

    /// Renames the project to a name that JSON cannot spell.
    pub fn into_latin1(mut self) -> Self {
        let moved = self.home.join(std::ffi::OsStr::from_bytes(b"caf\xe9"));
        std::fs::rename(&self.project, &moved).unwrap();
        self.project = moved;
        self
    }

    /// Writes a file, from the project's root, and the folders it needs.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.project.join(path);
        ChildPath::new(&path).write_binary(content.as_ref()).unwrap();
        path
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.project.join(path)).unwrap()
    }

    pub fn state(&self) -> PathBuf {
        self.home.join(".local/state/hookwright")
    }

    /// Every file and folder of our state.
    pub fn state_paths(&self) -> impl Iterator<Item = PathBuf> {
        let entries = walkdir::WalkDir::new(self.state()).into_iter().flatten();
        entries.map(walkdir::DirEntry::into_path).filter(|path| !path.is_symlink())
    }

    pub fn state_files(&self) -> impl Iterator<Item = PathBuf> {
        self.state_paths().filter(|path| path.is_file())
    }

    pub fn user_config(&self, config: &str) {
        self.write(self.home.join(".config/hookwright/config.toml"), config);
    }

    /// Writes the project's config and trusts it.
    pub fn project_config(&self, config: &str) {
        self.write(".hookwright.toml", config);
        self.cli(&["trust"]).assert().success().stderr("");
    }

    /// Any program, in the project, with only HOME and PATH set.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("HOME", &self.home).env("PATH", &*PATH_WITHOUT_AGENTS);
        command.current_dir(&self.project);
        command
    }

    pub fn git(&self, args: &[&str]) -> String {
        let mut git = self.command("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]).args(args);
        String::from_utf8_lossy(&git.assert().success().get_output().stdout).into_owned()
    }

    pub fn commit(&self) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "Work"]);
    }

    pub fn cli(&self, args: &[&str]) -> assert_cmd::Command {
        let mut command = assert_cmd::Command::from_std(self.command(BINARY));
        command.args(args);
        command
    }

    /// What a successful subcommand prints.
    pub fn output(&self, args: &[&str]) -> String {
        String::from_utf8_lossy(&self.cli(args).assert().success().get_output().stdout).into_owned()
    }

    /// A payload in Claude Code's and Codex's shape. `fields` may override the common ones.
    pub fn payload(&self, event: &str, fields: Value) -> Value {
        let mut payload = json!({
            "session_id": "session-1",
            "transcript_path": self.home.join("transcript.jsonl"),
            "cwd": self.project.to_string_lossy(),
            "hook_event_name": event,
        });
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        payload
    }

    pub fn send_as(&self, host: &str, event: &str, fields: Value) -> Answer {
        let mut hook = self.cli(&["hook", "--host", host, "--event", event]);
        Answer::of(hook.write_stdin(self.payload(event, fields).to_string()))
    }

    pub fn send(&self, event: &str, fields: Value) -> Answer {
        self.send_as("claude-code", event, fields)
    }

    pub fn start(&self, source: &str) -> Answer {
        self.send("SessionStart", json!({ "source": source }))
    }

    pub fn prompt(&self, text: &str) -> Answer {
        self.send("UserPromptSubmit", json!({ "prompt": text }))
    }

    pub fn before(&self, tool: &str, input: Value) -> Answer {
        self.send("PreToolUse", json!({ "tool_name": tool, "tool_input": input }))
    }

    pub fn after(&self, tool: &str, input: Value, response: Value) -> Answer {
        self.send(
            "PostToolUse",
            json!({ "tool_name": tool, "tool_input": input, "tool_response": response }),
        )
    }

    /// Asks about a shell command. It is never run.
    pub fn shell(&self, command: &str) -> Answer {
        self.before("Bash", json!({ "command": command }))
    }

    /// The agent writes a file: the event before, the write, and the answer to the event after.
    pub fn agent_writes(&self, path: &str, content: &str) -> Answer {
        let input =
            json!({ "file_path": self.project.join(path).to_string_lossy(), "content": content });
        self.before("Write", input.clone());
        self.write(path, content);
        self.after("Write", input, json!({}))
    }

    pub fn stop(&self, reply: &str) -> Answer {
        self.send("Stop", json!({ "last_assistant_message": reply, "stop_hook_active": false }))
    }
}

/// What the hook printed; `Null` if nothing.
#[derive(Debug)]
pub struct Answer(pub Value);

impl Answer {
    /// Runs a hook call, which must exit 0 with nothing on stderr.
    pub fn of(hook: &mut assert_cmd::Command) -> Self {
        let finished = hook.assert().success().stderr("");
        let stdout = &finished.get_output().stdout;
        Self(if stdout.is_empty() { Value::Null } else { serde_json::from_slice(stdout).unwrap() })
    }

    fn text(&self, keys: &[&str]) -> &str {
        let places = [&self.0["hookSpecificOutput"], &self.0];
        let mut found = places.iter().flat_map(|place| keys.iter().map(|key| place[key].as_str()));
        found.find_map(|text| text).unwrap_or_default()
    }

    /// "ask", "deny", "block" or "".
    pub fn verdict(&self) -> &str {
        self.text(&["permissionDecision", "decision"])
    }

    pub fn reason(&self) -> &str {
        self.text(&["permissionDecisionReason", "reason"])
    }

    pub fn context(&self) -> &str {
        self.text(&["additionalContext"])
    }

    pub fn notice(&self) -> &str {
        self.text(&["systemMessage"])
    }

    /// The notice, without the lines that tell of a recall, or how to let a stopped call through.
    pub fn warning(&self) -> String {
        let lines = self
            .notice()
            .lines()
            .filter(|line| !line.contains(" allow ") && !line.contains("Recalled "));
        lines.collect::<Vec<_>>().join("\n")
    }
}
