//! Checkpoints and `hookwright undo`, driven through the executable. The commands here really
//! run, and each touches only its own scratch home.
#![allow(clippy::unwrap_used)]

mod accidents;
mod faults;
mod limits;
mod mercurial;
mod owners;
mod real_agents;
mod snapshots;
mod staging;
#[path = "../support/mod.rs"]
mod support;
mod tour;
mod turns;

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::json;
use support::{Answer, World};

/// A command that no guard can read.
const OPAQUE: &str = "./vendor-tool sync";

impl World {
    /// A checkout with committed, modified, untracked and ignored files, and a session in it.
    fn dirty() -> Self {
        let world = Self::new();
        world.write(
            world.home.join(".gitconfig"),
            "[user]\nname = Test\nemail = test@example.com\n",
        );
        world.sh("mkdir src; for name in a b c; do echo $name > src/$name.txt; done");
        world.write(".gitignore", ".env\ndist/\nnode_modules/\n*.bin\n");
        world.commit();
        world.sh("echo mine > src/a.txt; echo notes > notes.md; echo A=1 > .env");
        world.start("startup");
        world
    }

    /// What the person does, or what the agent's command amounts to.
    #[track_caller]
    fn sh(&self, script: &str) {
        let finished = self.command("sh").args(["-c", script]).output().unwrap();
        assert!(finished.status.success(), "{script}: {finished:?}");
    }

    /// The hook is told of `command`, and `script` runs. Gives the answers before and after.
    #[track_caller]
    fn call(&self, command: &str, script: &str) -> (Answer, Answer) {
        let before = self.shell(command);
        self.sh(script);
        (before, self.after("Bash", json!({ "command": command }), json!({})))
    }

    /// A program does this. Gives the answer after it.
    #[track_caller]
    fn program_runs(&self, script: &str) -> Answer {
        self.call(OPAQUE, script).1
    }

    /// A whole turn in which a program does this.
    #[track_caller]
    fn turn(&self, prompt: &str, script: &str) -> Answer {
        self.prompt(prompt);
        let answer = self.program_runs(script);
        self.stop("Done.");
        answer
    }

    fn has(&self, path: &str) -> bool {
        self.project.join(path).symlink_metadata().is_ok()
    }

    /// Each path's mode and content, outside the repositories' own folders.
    fn disk(&self) -> BTreeMap<PathBuf, String> {
        let walk = walkdir::WalkDir::new(&self.project).min_depth(1).into_iter();
        let paths = walk
            .filter_entry(|entry| entry.file_name() != ".git")
            .map(|entry| entry.unwrap().into_path());
        let state = |path: PathBuf| {
            let content = path
                .read_link()
                .map(|target| target.into_os_string().into_encoded_bytes())
                .or_else(|_| std::fs::read(&path));
            let content = content.unwrap_or_default();
            let shown = if content.len() < 100 {
                String::from_utf8_lossy(&content).into_owned()
            } else {
                hookwright_base::text::digest(content)
            };
            let mode = path.symlink_metadata().unwrap().permissions().mode();
            (path.strip_prefix(&self.project).unwrap().to_owned(), format!("{mode:o} {shown}"))
        };
        paths.map(state).collect()
    }

    /// The files of our state that hold copies, and their sizes.
    fn copies(&self) -> Vec<(PathBuf, u64)> {
        let is_copy = |path: &PathBuf| {
            path.iter().any(|name| name == "large" || name == "contents" || name == "pack-1")
        };
        self.state_files()
            .filter(is_copy)
            .filter_map(|path| Some((path.clone(), path.metadata().ok()?.len())))
            .collect()
    }

    fn copied_bytes(&self) -> u64 {
        self.copies().iter().map(|(_, size)| size).sum()
    }

    /// Waits until the worker has nothing left to do.
    fn settle(&self) {
        let is_queued = |path: PathBuf| {
            path.parent().unwrap().ends_with("queue-checkpoints")
                && path.extension().is_some_and(|ending| ending == "json")
        };
        support::eventually(|| !self.state_files().any(is_queued));
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

/// The first command of ours that a message quotes, as arguments.
fn quoted_command(message: &str) -> Vec<&str> {
    message.split('`').nth(1).unwrap().split(' ').skip(1).collect()
}
