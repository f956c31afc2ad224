//! One scratch world, and a run of a hook in it.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use fs_err as fs;
use rustix::process::{Pid, Signal, kill_process_group};

use super::process::{self, Limits, Output};
use super::tree::Tree;
use super::{Bench, HOME, Hook, OUTPUT_CAP, PROJECT, SESSION, Seen, Trial, fixture, http};
use crate::sandbox::SCRATCH;
use crate::sandbox::Sandbox;
use crate::verdict::{self, End, Kind, Places, Run};

const PLUGIN: &str = "/scratch/plugin";
const SPACED: [(&str, &str); 2] = [("project", "my project"), ("plugin", "my plugin")];
const GLANCE: Duration = Duration::from_millis(40);
const LINGER: Duration = Duration::from_millis(1500);

pub struct Slot {
    pub sandbox: Option<Sandbox>,
    tree: Tree,
    /// Without a sandbox `/tmp` is shared, so each fresh start needs a session id of its own.
    session_ending: String,
}

/// Pairs of how payloads spell a thing and how this run does.
struct Spelling(Vec<(String, String)>);

impl Spelling {
    fn actual(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, (usual, actual)| text.replace(usual, actual))
    }

    fn usual(&self, text: &str) -> String {
        self.0
            .iter()
            .rev()
            .fold(text.to_owned(), |text, (usual, actual)| text.replace(actual, usual))
    }
}

impl Slot {
    pub fn new(original: &Path, root: PathBuf) -> Result<Self> {
        Ok(Self {
            sandbox: None,
            tree: Tree::copy_of(original, root)?,
            session_ending: String::new(),
        })
    }

    pub fn root(&self) -> &Path {
        &self.tree.root
    }

    pub fn reset(&mut self) -> Result<()> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        self.session_ending = format!("{:012x}", now.as_nanos() & 0xffff_ffff_ffff);
        // A daemon that escaped its process group may still be writing, so one failure is not final.
        self.tree
            .restore()
            .or_else(|_| self.tree.restore())
            .context("cannot reset the scratch folder")
    }

    pub fn run(&mut self, bench: &Bench, hook: &Hook, trial: Trial) -> Result<Seen> {
        let spelling = self.spelling(trial.setting.spaced);
        let cwd = trial.sample.payload["cwd"]
            .as_str()
            .filter(|cwd| self.within(cwd).is_some())
            .unwrap_or(PROJECT);
        self.prepare(hook, &trial, cwd)?;
        let input = spelling.actual(&format!("{}\n", trial.sample.payload));
        let failed_connections = self.failed_connections(bench);
        let (mut run, holders) = if hook.entry.kind == Kind::Http {
            let headers = verdict::http_headers(&hook.entry, &bench.env);
            let url = hook.entry.url.as_deref().unwrap_or_default();
            (http::post(url, &headers, &input, hook.timeout().min(hook.patience)), None)
        } else {
            let renamed = if trial.setting.spaced { &SPACED[..] } else { &[] };
            renamed.iter().try_for_each(|(plain, spaced)| self.rename(plain, spaced))?;
            let (command, cwd) = self.command(bench, hook, &trial, cwd, &spelling);
            let result = self.execute(command, &cwd, hook, &trial, &input);
            renamed.iter().try_for_each(|(plain, spaced)| self.rename(spaced, plain))?;
            result?
        };
        let stranded =
            run.end == End::Timeout && self.failed_connections(bench) > failed_connections;
        let flooded = run.stdout.len().max(run.stderr.len()) >= OUTPUT_CAP;
        (run.stdout, run.stderr) = (spelling.usual(&run.stdout), spelling.usual(&run.stderr));
        let mut written = self.tree.written();
        for file in &mut written {
            (file.path, file.content) = (spelling.usual(&file.path), spelling.usual(&file.content));
        }
        let outcome =
            verdict::judge(hook.host(), hook.event.name, &hook.entry, &trial.sample.payload, &run);
        Ok(Seen { trial, run, outcome, written, holders, flooded, stranded })
    }

    fn failed_connections(&self, bench: &Bench) -> u64 {
        self.sandbox
            .as_ref()
            .filter(|_| !bench.isolation.network)
            .map_or(0, Sandbox::failed_connections)
    }

    fn spelling(&self, spaced: bool) -> Spelling {
        let renamed = SPACED.iter().filter(|_| spaced);
        let mut pairs: Vec<_> = renamed
            .map(|(plain, spaced)| (format!("{SCRATCH}/{plain}"), format!("{SCRATCH}/{spaced}")))
            .collect();
        if self.sandbox.is_none() {
            pairs.push((format!("{SCRATCH}/"), format!("{}/", self.root().display())));
            pairs.push((SESSION[24..].to_owned(), self.session_ending.clone()));
        }
        Spelling(pairs)
    }

    /// The place in the scratch folder of a path from a payload, if it has one.
    fn within<'a>(&self, path: &'a str) -> Option<&'a Path> {
        let inside = Path::new(path).strip_prefix(SCRATCH).ok()?;
        let plain = inside.components().all(|part| matches!(part, Component::Normal(_)));
        (plain && !self.tree.is_linked(inside)).then_some(inside)
    }

    fn prepare(&mut self, hook: &Hook, trial: &Trial, cwd: &str) -> Result<()> {
        if let Some(folder) = self.within(cwd) {
            fs::create_dir_all(self.root().join(folder))?;
        }
        let ending =
            if self.sandbox.is_some() { &SESSION[24..] } else { &self.session_ending }.to_owned();
        for file in fixture::needed(hook.event, &trial.sample) {
            let path = file.path.replace(&SESSION[24..], &ending);
            let Some(path) = self.within(&path) else { continue };
            if file.replaces || !self.root().join(path).exists() {
                // A payload may name what cannot be a file, such as a path under another file.
                let _ = self.tree.place(path, &file.content);
            }
        }
        Ok(())
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        let [from, to] = [from, to].map(|name| self.root().join(name));
        if from.exists() && !to.exists() { fs::rename(from, to) } else { Ok(()) }
    }

    fn command(
        &self,
        bench: &Bench,
        hook: &Hook,
        trial: &Trial,
        cwd: &str,
        spelling: &Spelling,
    ) -> (Command, PathBuf) {
        let place = |path: &str| PathBuf::from(spelling.actual(path));
        let places = Places {
            project: place(PROJECT),
            cwd: place(cwd),
            session_id: spelling.actual(trial.sample.session()),
            plugin_root: bench.site.plugin.then(|| place(PLUGIN)),
            plugin_data: bench.site.plugin.then(|| place("/scratch/plugin-data")),
            env_file: Some(place(&format!("{HOME}/session-env.sh"))),
        };
        let launch = verdict::launch(hook.host(), hook.event.name, &hook.entry, &places);
        let mut command = Command::new(&launch.program);
        command.args(&launch.args).env_clear().env(
            "TMPDIR",
            if self.sandbox.is_some() { "/tmp".into() } else { place("/scratch/tmp") },
        );
        command.envs(bench.env.iter().map(|(name, value)| (name, spelling.actual(value))));
        command.envs(&launch.env).env("PWD", &launch.cwd);
        command.envs(trial.setting.env.iter().map(|(name, value)| (name, spelling.actual(value))));
        (command, launch.cwd)
    }

    fn execute(
        &mut self,
        mut command: Command,
        cwd: &Path,
        hook: &Hook,
        trial: &Trial,
        input: &str,
    ) -> Result<(Run, Option<Vec<String>>)> {
        match &self.sandbox {
            Some(sandbox) => sandbox.confine(&mut command, cwd)?,
            None => _ = command.current_dir(cwd).process_group(0),
        }
        let mut running = match process::start(command, trial.setting.stdin) {
            Ok(running) => running,
            Err(error) => {
                return Ok((
                    Run { end: End::NotStarted(error.to_string()), ..Run::default() },
                    None,
                ));
            }
        };
        let linger = if trial.setting.lingers { LINGER } else { GLANCE };
        let output = running
            .watch(input.as_bytes(), Limits { run: hook.timeout().min(hook.patience), linger });
        let held_open = output.as_ref().is_ok_and(|output| output.held_open);
        let holders =
            held_open.then(|| self.sandbox.as_ref().map(Sandbox::processes).unwrap_or_default());
        match &mut self.sandbox {
            Some(sandbox) => sandbox.sweep().context("the sandbox has gone")?,
            None => _ = kill_process_group(Pid::from_child(&running.child), Signal::KILL),
        }
        running.child.wait()?;
        Ok((finished(output?), holders))
    }
}

fn finished(output: Output) -> Run {
    let end = match output.status.map(|status| (status.code(), status.signal())) {
        Some((Some(code), _)) => End::Exit(code),
        Some((None, signal)) => End::Signal(signal.unwrap_or_default()),
        None => End::Timeout,
    };
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Run { end, stdout: text(&output.stdout), stderr: text(&output.stderr), elapsed: output.elapsed }
}
