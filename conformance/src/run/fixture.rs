//! The built-in project, and the transcripts and files that payloads refer to.

use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use anyhow::Result;
use fs_err as fs;
use hookwright_schemas::Event;
use serde_json::Value;
use walkdir::WalkDir;

use super::{PROJECT, Trial};
use crate::agents;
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

/// What the person asked for, in every transcript.
pub const PROMPT: &str = "Change the salutation.";

/// What the copy's own git config says, beyond what `git init` writes. With it, git takes a copied file
/// whose size and time are the same for unchanged.
const GIT_CONFIG: &str = "[core]\ncheckStat = minimal\ntrustctime = false\n[user]\nname = Demo\nemail = demo@example.com\n";

/// Adds the built-in files that `root` lacks, and makes it a repository with one commit and no remote.
pub fn complete_project(root: &Path, stamp: SystemTime) -> Result<()> {
    let [committed, uncommitted] = [&COMMITTED[..], &UNCOMMITTED].map(|files| {
        files.iter().filter(|(name, _)| is_free(&root.join(name), root)).collect::<Vec<_>>()
    });
    write_all(root, &committed)?;
    for entry in
        WalkDir::new(root).into_iter().flatten().filter(|entry| entry.file_type().is_file())
    {
        fs::File::open(entry.path())?.file().set_modified(stamp)?;
    }
    // A machine without git gets a project that is no repository.
    if git(root, &["init", "--template=", "-b", "main"]) {
        let config = root.join(".git/config");
        fs::write(&config, fs::read_to_string(&config)? + GIT_CONFIG)?;
        // Every file goes into one pack, which is quicker to copy than an object for each.
        git(
            root,
            &[
                "-c",
                "core.bigFileThreshold=1",
                "-c",
                "core.compression=0",
                "add",
                "--ignore-errors",
                ".",
            ],
        );
        git(
            root,
            &["-c", "maintenance.auto=false", "-c", "gc.auto=0", "commit", "-m", "Add the demo"],
        );
    }
    write_all(root, &uncommitted)
}

/// Whether a new file at `path` would replace nothing, and lie in no linked folder.
fn is_free(path: &Path, root: &Path) -> bool {
    let mut below_root = path.ancestors().take_while(|part| *part != root);
    !path.exists() && below_root.all(|part| !part.is_symlink() && !part.is_file())
}

fn git(root: &Path, args: &[&str]) -> bool {
    Command::new("git")
        .args(args)
        .current_dir(root)
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .envs(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, "2026-01-01T12:00:00Z")))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status()
        .is_ok_and(|status| status.success())
}

fn write_all(root: &Path, files: &[&(&str, &str)]) -> Result<()> {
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

pub fn files_needed(event: &Event, trial: &Trial) -> Vec<Needed> {
    let (sample, payload) = (&trial.sample, &trial.sample.payload);
    let mut files = Vec::new();
    let is_new = !(agents::of(event.host).payloads.has_transcript)(event, payload);
    for key in ["transcript_path", "transcriptPath", "agent_transcript_path"] {
        if let Some(path) = payload[key].as_str().filter(|_| !is_new) {
            files.push(Needed {
                path: path.into(),
                content: transcript(event, trial),
                replaces: false,
            });
        }
    }
    let done = verdict::abilities(event.host, event.name).role == Role::AfterTool;
    let input = sample.tool_input().unwrap_or(payload);
    let text = |keys: &[&str]| keys.iter().find_map(|key| input[key].as_str());
    let whole = text(&["content", "file_text"]);
    if let Some(path) = text(&["file_path", "filePath", "notebook_path", "path"])
        .filter(|_| done || whole.is_none())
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

/// A payload may spell a path with `..`, and the file must still be where that leads.
fn in_project(path: &str) -> String {
    let mut tidy = PathBuf::new();
    for part in Path::new(PROJECT).join(path).components() {
        if part == Component::ParentDir {
            tidy.pop();
        } else {
            tidy.push(part);
        }
    }
    tidy.to_string_lossy().into_owned()
}

/// What the model last said, in the payload and in its transcript.
pub fn reply_of(payload: &Value) -> &str {
    let said =
        ["last_assistant_message", "prompt_response"].iter().find_map(|key| payload[key].as_str());
    said.unwrap_or("I changed the greeting.")
}

/// One exchange with one edit, in the agent's own format unless the trial has another.
fn transcript(event: &Event, trial: &Trial) -> String {
    let write = trial.setting.transcript.unwrap_or(agents::of(event.host).payloads.transcript);
    write(PROMPT, reply_of(&trial.sample.payload)).iter().map(|line| format!("{line}\n")).collect()
}
