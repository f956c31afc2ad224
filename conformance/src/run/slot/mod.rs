//! One scratch world, and a run of a hook in it.

mod command;
mod execute;

use std::collections::BTreeSet;
use std::path::{Component, Path};
use std::time::SystemTime;

use anyhow::{Context, Result};
use fs_err as fs;

use super::spelling::{SPACED, Spelling};
use super::tree::Tree;
use super::{
    Bench, Hook, OUTPUT_CAP, PROJECT, Repository, SESSION, Seen, Traces, Trial, fixture, http,
    lack, stand_ins,
};
use crate::sandbox::{SCRATCH, Sandbox};
use crate::verdict::{self, Kind, Run};

/// How many sessions deep a hook may start agents before that counts as endless.
pub const DEEPEST: usize = 2;

pub struct Slot {
    sandbox: Box<dyn Sandbox>,
    tree: Tree,
    /// Whether a hook sees the scratch folder as [`SCRATCH`], and has a `/tmp` of its own.
    has_own_root: bool,
    /// Where `/tmp` is shared, each fresh start needs a session id of its own.
    session_ending: String,
    /// The labels of the hooks that have had their first run here.
    begun: BTreeSet<String>,
}

impl Slot {
    pub fn new(tree: Tree, sandbox: Box<dyn Sandbox>, has_own_root: bool) -> Self {
        Self { sandbox, tree, has_own_root, session_ending: String::new(), begun: BTreeSet::new() }
    }

    pub fn reset(&mut self) -> Result<()> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        self.session_ending = format!("{:012x}", now.as_nanos() & 0xffff_ffff_ffff);
        // A daemon that escaped its session may still be writing, so one failure is not final.
        self.tree
            .restore()
            .or_else(|_| self.tree.restore())
            .context("cannot reset the scratch folder")
    }

    pub fn run(&mut self, bench: &Bench, hook: &Hook, trial: Trial) -> Result<Seen> {
        let mut spelling = Spelling::new(trial.setting.spaced);
        if !self.has_own_root {
            spelling.move_to(&self.tree.root, &self.session_ending);
        }
        let lacked_file = !self.prepare(hook, &trial)?;
        let failed_connections = self.sandbox.failed_connections();
        let (mut run, mut traces) = if hook.entry.kind == Kind::Http {
            post(bench, hook, &spelling.actual(&trial.sample.payload.to_string()))
        } else {
            let renamed = if trial.setting.spaced { &SPACED[..] } else { &[] };
            for (plain, spaced) in renamed {
                self.tree.rename(plain, spaced)?;
            }
            let result = self.run_command(bench, hook, &trial, &spelling);
            for (plain, spaced) in renamed {
                self.tree.rename(spaced, plain)?;
            }
            result?
        };
        traces.lacked_file = lacked_file;
        traces.tried_network =
            !bench.isolation.network && self.sandbox.failed_connections() > failed_connections;
        traces.flooded = run.stdout.len().max(run.stderr.len()) >= OUTPUT_CAP;
        (run.stdout, run.stderr) = (spelling.usual(&run.stdout), spelling.usual(&run.stderr));
        traces.named_folder =
            run.stdout.trim().lines().last().is_some_and(|line| self.is_folder(line.trim()));
        traces.calls = stand_ins::take_calls(&self.tree.root);
        for call in &mut traces.calls {
            call.cwd = spelling.usual(&call.cwd);
        }
        let mut written = self.tree.written();
        for file in &mut written {
            (file.path, file.content) = (spelling.usual(&file.path), spelling.usual(&file.content));
        }
        let outcome =
            verdict::judge(hook.host(), hook.event.name, &hook.entry, &trial.sample.payload, &run);
        let mut seen = Seen { trial, run, outcome, written, traces, lack: None };
        seen.lack = lack::of(bench, hook, &seen);
        Ok(seen)
    }

    /// Whether a path that a hook printed, from the project, is a folder.
    fn is_folder(&self, path: &str) -> bool {
        let path = Path::new(PROJECT).join(path);
        let real = match (path.strip_prefix(SCRATCH), path.strip_prefix("/tmp")) {
            (Ok(rest), _) => self.tree.root.join(rest),
            (_, Ok(rest)) if self.has_own_root => self.tree.root.join("tmp").join(rest),
            _ => path,
        };
        real.is_dir()
    }

    /// The place in the scratch folder of a path from a payload, if it has one.
    fn within<'a>(&self, path: &'a str) -> Option<&'a Path> {
        let inside = Path::new(path).strip_prefix(SCRATCH).ok()?;
        let plain = inside.components().all(|part| matches!(part, Component::Normal(_)));
        (plain && !self.tree.is_linked(inside)).then_some(inside)
    }

    /// The folder that the hook starts in.
    fn cwd<'a>(&self, trial: &'a Trial) -> &'a str {
        trial.sample.payload["cwd"]
            .as_str()
            .filter(|cwd| self.within(cwd).is_some())
            .unwrap_or(PROJECT)
    }

    /// Makes what the payload refers to. False if a file could not be made.
    fn prepare(&mut self, hook: &Hook, trial: &Trial) -> Result<bool> {
        if let Some(folder) = self.within(self.cwd(trial)) {
            fs::create_dir_all(self.tree.root.join(folder))?;
        }
        self.change_repository(trial.setting.repository)?;
        let mut is_complete = true;
        for mut file in fixture::files_needed(hook.event, trial) {
            if !self.has_own_root {
                file.path = file.path.replace(&SESSION[24..], &self.session_ending);
            }
            match self.within(&file.path) {
                Some(path) if !file.replaces && self.tree.root.join(path).exists() => {}
                // A payload may name what cannot be a file, such as a path under another file.
                Some(path) => is_complete &= self.tree.place(path, &file.content).is_ok(),
                None => is_complete = false,
            }
        }
        Ok(is_complete)
    }

    fn change_repository(&mut self, repository: Repository) -> Result<()> {
        let git = Path::new("project/.git");
        let main = git.join("refs/heads/main");
        if repository == Repository::Usual
            || self.tree.is_linked(&main)
            || !self.tree.root.join(&main).is_file()
        {
            return Ok(());
        }
        match repository {
            Repository::OnTopicBranch => {
                let commit = fs::read_to_string(self.tree.root.join(main))?;
                self.tree.place(&git.join("refs/heads/feature/greeting"), &commit)?;
                self.tree.place(&git.join("HEAD"), "ref: refs/heads/feature/greeting\n")?;
            }
            Repository::NoCommits => fs::remove_file(self.tree.root.join(main))?,
            Repository::Absent => fs::remove_dir_all(self.tree.root.join(git))?,
            Repository::Usual => {}
        }
        Ok(())
    }
}

fn post(bench: &Bench, hook: &Hook, body: &str) -> (Run, Traces) {
    let headers = verdict::http_headers(&hook.entry, &bench.env);
    let limit = hook.timeout().min(bench.patience(hook));
    let run = http::post(hook.entry.url.as_deref().unwrap_or_default(), &headers, body, limit);
    let traces = Traces { limit, uncrowded: run.elapsed, read_input: true, ..Traces::default() };
    (run, traces)
}
