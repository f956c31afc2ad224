//! The built-in project, and the transcripts and files that payloads refer to.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::Result;
use fs_err as fs;
use hookwright_schemas::{Event, Host};
use serde_json::Value;

use super::PROJECT;
use crate::agents;
use crate::inputs::Sample;
use crate::verdict::{self, Role};

const COMMITTED: [(&str, &str); 5] = [
    ("README.md", "# Demo\n\nA \"small\" project for trying hooks.\n"),
    (".gitignore", ".env\nnode_modules/\n"),
    ("src/app.py", "def greet():\n    return \"hello\"\n"),
    ("src/index.ts", "export const answer = 42;\n"),
    ("tests/test_app.py", "def test_greet():\n    assert True\n"),
];

/// Work in progress, for guards that only protect uncommitted work and gates that look for it.
const UNCOMMITTED: [(&str, &str); 3] = [
    ("src/app.py", "def greet():\n    # TODO: take a name\n    return \"hello there\"\n"),
    ("notes.txt", "one\ntwo\n"),
    (".env", "API_TOKEN=not-a-real-token\n"),
];

pub fn create_project(root: &Path) -> Result<()> {
    write_all(root, &COMMITTED)?;
    let commit = [
        "-c",
        "user.name=Demo",
        "-c",
        "user.email=demo@example.com",
        "commit",
        "-m",
        "Add the demo",
    ];
    for args in [&["init", "--template=", "-b", "main"][..], &["add", "."], &commit] {
        // A machine without git gets a project that is no repository.
        let _ = Command::new("git")
            .args(args)
            .current_dir(root)
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .envs(
                ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"]
                    .map(|name| (name, "2026-01-01T12:00:00Z")),
            )
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status();
    }
    write_all(root, &UNCOMMITTED)
}

fn write_all(root: &Path, files: &[(&str, &str)]) -> Result<()> {
    for (name, content) in files {
        let path = root.join(name);
        fs::create_dir_all(path.parent().unwrap_or(root))?;
        fs::write(path, content)?;
    }
    Ok(())
}

/// A file that must exist for a run.
pub struct Needed {
    pub path: String,
    pub content: String,
    /// Whether it replaces a file that is there.
    pub replaces: bool,
}

pub fn needed(event: &Event, sample: &Sample) -> Vec<Needed> {
    let payload = &sample.payload;
    let mut files = Vec::new();
    let is_new = !(agents::of(event.host).payloads.has_transcript)(event, payload);
    for key in ["transcript_path", "transcriptPath", "agent_transcript_path"] {
        if let Some(path) = payload[key].as_str().filter(|_| !is_new) {
            files.push(Needed {
                path: path.into(),
                content: transcript(event.host, payload),
                replaces: false,
            });
        }
    }
    let done = verdict::abilities(event.host, event.name).role == Role::AfterTool;
    let input = sample.tool_input().unwrap_or(payload);
    let text = |keys: &[&str]| keys.iter().find_map(|key| input[key].as_str());
    let whole = text(&["content", "file_text"]);
    if let Some(path) =
        text(&["file_path", "notebook_path", "path"]).filter(|_| done || whole.is_none())
    {
        let part =
            if done { text(&["new_string", "new_str"]) } else { text(&["old_string", "old_str"]) };
        let content = whole.or(part).unwrap_or("{}\n").into();
        files.push(Needed { path: in_project(path), content, replaces: whole.is_some() });
    }
    for (path, content) in &sample.files {
        files.push(Needed { path: in_project(path), content: content.clone(), replaces: true });
    }
    files
}

fn in_project(path: &str) -> String {
    Path::new(PROJECT).join(path).to_string_lossy().into_owned()
}

/// One exchange with one edit, in the agent's own format.
fn transcript(host: Host, payload: &Value) -> String {
    let prompt = "Change the greeting.";
    let reply =
        ["last_assistant_message", "prompt_response"].iter().find_map(|key| payload[key].as_str());
    let reply = reply.unwrap_or("I changed the greeting.");
    let lines = (agents::of(host).payloads.transcript)(prompt, reply);
    lines.iter().map(|line| format!("{line}\n")).collect()
}
