//! A scratch machine, and ways to look at what `install` did to it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Output;

use serde_json::{Value, json};

use crate::support::World;

pub const INSTALLED: &str = ".local/share/hookwright/bin/hookwright";
/// The system's programs, without any agent or Hookwright that the developer has.
pub const BARE_PATH: &str = "/usr/bin:/bin";

pub struct Agent {
    pub name: &'static str,
    pub user_file: &'static str,
    pub project_file: &'static str,
    pub before_tool: &'static str,
    pub shell_tool: &'static str,
}

const fn agent(name: &'static str, user_file: &'static str, project_file: &'static str) -> Agent {
    Agent { name, user_file, project_file, before_tool: "PreToolUse", shell_tool: "Bash" }
}

pub const CLAUDE: Agent = agent("claude-code", ".claude/settings.json", ".claude/settings.json");
pub const CODEX: Agent = agent("codex", ".codex/hooks.json", ".codex/hooks.json");
pub const GEMINI: Agent = Agent {
    before_tool: "BeforeTool",
    shell_tool: "run_shell_command",
    ..agent("gemini", ".gemini/settings.json", ".gemini/settings.json")
};
pub const COPILOT: Agent =
    agent("copilot", ".copilot/hooks/hookwright.json", ".github/hooks/hookwright.json");
pub const OPENCODE: Agent = Agent {
    before_tool: "tool.execute.before",
    shell_tool: "bash",
    ..agent("opencode", ".config/opencode/plugins/hookwright.js", ".opencode/plugins/hookwright.js")
};
pub const QWEN: Agent = Agent {
    shell_tool: "run_shell_command",
    ..agent("qwen", ".qwen/settings.json", ".qwen/settings.json")
};
pub const AGENTS: [Agent; 6] = [CLAUDE, CODEX, GEMINI, COPILOT, OPENCODE, QWEN];
pub const EVERY_HOST: &str =
    "--host claude-code --host codex --host gemini --host copilot --host opencode --host qwen";

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

pub fn json_in(file: &Path) -> Value {
    serde_json::from_str(hookwright_schemas::bridge::json_of(
        &std::fs::read_to_string(file).unwrap(),
    ))
    .unwrap()
}

/// The last entry under an event.
pub fn entry<'a>(settings: &'a Value, event: &str) -> &'a Value {
    let item = settings["hooks"][event].as_array().unwrap().last().unwrap();
    item.pointer("/hooks/0").unwrap_or(item)
}

impl World {
    /// A command line whose words hold no spaces.
    pub fn line(&self, line: &str) -> assert_cmd::Command {
        self.cli(&line.split(' ').collect::<Vec<_>>())
    }

    pub fn succeeds(&self, line: &str) -> String {
        text(&self.line(line).assert().success().get_output().stdout)
    }

    /// Both streams of a command that exits 1.
    pub fn fails(&self, line: &str) -> String {
        let output = self.line(line).assert().code(1).get_output().clone();
        text(&output.stdout) + &text(&output.stderr)
    }

    /// Every path below the home folder, with a file's content.
    pub fn snapshot(&self) -> BTreeMap<PathBuf, Option<String>> {
        let all =
            walkdir::WalkDir::new(&self.home).into_iter().map(|entry| entry.unwrap().into_path());
        all.map(|path| (path.clone(), std::fs::read_to_string(path).ok())).collect()
    }

    pub fn edit_json(&self, file: &Path, change: impl FnOnce(&mut Value)) {
        let mut settings = json_in(file);
        change(&mut settings);
        self.write(file, format!("{settings:#}"));
    }

    /// Runs an event's entry as the agent would, about a command that is never run.
    pub fn fire(&self, agent: &Agent, settings: &Value, event: &str) -> Output {
        let call =
            json!({ "tool_name": agent.shell_tool, "tool_input": { "command": "rm -rf ~" } });
        let mut shell = assert_cmd::Command::from_std(self.command("/bin/sh"));
        shell
            .env("PATH", BARE_PATH)
            .args(["-c", entry(settings, event)["command"].as_str().unwrap()]);
        shell.write_stdin(self.payload(event, call).to_string()).output().unwrap()
    }
}
