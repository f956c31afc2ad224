//! One scratch world, and a run of a hook in it.

use std::collections::BTreeSet;
use std::os::unix::process::ExitStatusExt;
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result};
use fs_err as fs;
use rustix::process::Pid;
use serde_json::Value;

use super::process::{self, Limits, Output};
use super::spelling::{SPACED, Spelling};
use super::tree::Tree;
use super::{
    Bench, HOME, Hook, OUTPUT_CAP, PROJECT, Repository, SESSION, Seen, Traces, Trial, fixture,
    http, lack, lease, load, stand_ins,
};
use crate::sandbox::{Process, SCRATCH, Sandbox};
use crate::text::pattern;
use crate::verdict::{self, End, Kind, Launch, Places, Run};

const PLUGIN: &str = "/scratch/plugin";

/// How long children are waited for after the hook has exited: usually, and when a trial asks.
const GLANCE: Duration = Duration::from_millis(40);
const LINGER: Duration = Duration::from_millis(1500);

/// How long a hook may take to fill an empty build cache.
const FIRST_BUILD: Duration = Duration::from_mins(1);

/// How many sessions deep a hook may start agents before that counts as endless.
pub const DEEPEST: usize = 2;

pattern!(builds_itself = r"\b(go|cargo|deno|dotnet|uv)\s+run\b");

pub struct Slot {
    sandbox: Box<dyn Sandbox>,
    tree: Tree,
    /// Whether a hook sees the scratch folder as [`SCRATCH`], and has a `/tmp` of its own.
    has_own_root: bool,
    /// Where `/tmp` is shared, each fresh start needs a session id of its own.
    session_ending: String,
    /// The labels of the hooks that have had their first build here.
    built: BTreeSet<String>,
}

impl Slot {
    pub fn new(tree: Tree, sandbox: Box<dyn Sandbox>, has_own_root: bool) -> Self {
        Self { sandbox, tree, has_own_root, session_ending: String::new(), built: BTreeSet::new() }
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
        for mut file in fixture::needed(hook.event, trial) {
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

    fn launch(&self, bench: &Bench, hook: &Hook, trial: &Trial, spelling: &Spelling) -> Launch {
        let places = Places {
            project: spelling.path(PROJECT),
            cwd: spelling.path(self.cwd(trial)),
            session_id: spelling.actual(trial.sample.session()),
            plugin_root: bench.site.plugin.then(|| spelling.path(PLUGIN)),
            plugin_data: bench.site.plugin.then(|| spelling.path("/scratch/plugin-data")),
            env_file: Some(spelling.path(&format!("{HOME}/session-env.sh"))),
        };
        verdict::launch(hook.host(), hook.event.name, &hook.entry, &places)
    }

    /// A shell line that runs the hook on another payload, from within a run.
    fn line_for(
        &self,
        bench: &Bench,
        hook: &Hook,
        trial: &Trial,
        spelling: &Spelling,
    ) -> Result<String> {
        let launch = self.launch(bench, hook, trial, spelling);
        let mut words = vec!["env".to_owned()];
        words.extend(launch.env.iter().map(|(name, value)| format!("{name}={value}")));
        words.push(launch.program);
        words.extend(launch.args);
        let payload = spelling.actual(&trial.sample.payload.to_string());
        Ok(format!(
            "printf '%s\\n' {} | {}",
            shlex::try_quote(&payload)?,
            shlex::try_join(words.iter().map(String::as_str))?
        ))
    }

    /// Leaves a script for each depth, with which a stand-in agent runs the hook in a new session.
    fn allow_reentry(
        &self,
        bench: &Bench,
        hook: &Hook,
        trial: &Trial,
        spelling: &Spelling,
    ) -> Result<()> {
        for depth in 0..DEEPEST {
            let child = trial.sample.edited(|payload| {
                for key in ["session_id", "sessionId"] {
                    if let Some(id) = payload.get_mut(key) {
                        *id = Value::from(format!("{depth}{}", &SESSION[1..]));
                    }
                }
            });
            let line = self.line_for(bench, hook, &trial.with_sample(child), spelling)?;
            // Claude Code tells a hook in this way that nobody is at the terminal.
            let line = line.replace("CLAUDE_CODE_ENTRYPOINT=cli", "CLAUDE_CODE_ENTRYPOINT=sdk-cli");
            fs::write(self.tree.root.join(stand_ins::SESSIONS).join(depth.to_string()), line)?;
        }
        Ok(())
    }

    fn command(
        &self,
        bench: &Bench,
        hook: &Hook,
        trial: &Trial,
        spelling: &Spelling,
    ) -> Result<Command> {
        let setting = &trial.setting;
        let mut launch = self.launch(bench, hook, trial, spelling);
        if let Some(rival) = &setting.rival {
            let theirs = trial
                .with_sample(trial.sample.edited(|payload| payload.clone_from(&rival.payload)));
            let (theirs, ours) = (
                self.line_for(bench, hook, &theirs, spelling)?,
                self.line_for(bench, hook, trial, spelling)?,
            );
            launch.program = String::from("/bin/sh");
            launch.args = vec![
                "-c".to_owned(),
                format!("{theirs} >/dev/null & {ours}; ours=$?; wait $! && exit $ours"),
            ];
        }
        let mut command = self.sandbox.command(&launch.program, &launch.cwd)?;
        command.args(&launch.args).env_clear();
        command.env(
            "TMPDIR",
            if self.has_own_root { PathBuf::from("/tmp") } else { spelling.path("/scratch/tmp") },
        );
        command.envs(bench.env.iter().map(|(name, value)| (name, spelling.variable(value))));
        if let Some(program) = setting.without {
            let path = stand_ins::path_without(program, &bench.env["PATH"], &self.tree.root)?;
            command.env("PATH", spelling.variable(&path));
        }
        command.envs(&launch.env).env("PWD", &launch.cwd);
        command.envs(setting.env.iter().map(|(name, value)| (name, spelling.actual(value))));
        Ok(command)
    }

    fn run_command(
        &mut self,
        bench: &Bench,
        hook: &Hook,
        trial: &Trial,
        spelling: &Spelling,
    ) -> Result<(Run, Traces)> {
        let setting = &trial.setting;
        if setting.reenters {
            self.allow_reentry(bench, hook, trial, spelling)?;
        }
        let is_first_build = builds_itself(&hook.source) && self.built.insert(hook.label.clone());
        let limit = if is_first_build {
            FIRST_BUILD
        } else if setting.reenters || setting.rival.is_some() {
            bench.patience(hook)
        } else {
            hook.timeout().min(bench.patience(hook))
        };
        let command = self.command(bench, hook, trial, spelling)?;
        let input = spelling.actual(&format!("{}\n", trial.sample.payload));
        let (mut run, mut traces) = thread::scope(|scope| {
            if let Some(rival) = &setting.rival {
                let leases: Vec<_> = rival
                    .held
                    .iter()
                    .map(|path| lease::hold(&self.tree.root.join(spelling.actual(path))))
                    .collect();
                scope.spawn(move || {
                    thread::sleep(rival.delay);
                    drop(leases);
                });
            }
            self.execute(command, trial, &input, limit)
        })?;
        if is_first_build {
            // A person's machine has the build cached, so this time says nothing about the hook.
            (run.elapsed, traces.uncrowded) = (Duration::ZERO, Duration::ZERO);
        }
        // A run that ended in time is not late because we looked late.
        run.elapsed = run.elapsed.min(hook.timeout());
        Ok((run, traces))
    }

    fn execute(
        &mut self,
        command: Command,
        trial: &Trial,
        input: &str,
        limit: Duration,
    ) -> Result<(Run, Traces)> {
        let mut running = match process::start(command, trial.setting.stdin) {
            Ok(running) => running,
            Err(error) => {
                return Ok((
                    Run { end: End::NotStarted(error.to_string()), ..Run::default() },
                    Traces::default(),
                ));
            }
        };
        let leader = Pid::from_child(&running.child);
        let linger = if trial.setting.lingers { LINGER } else { GLANCE };
        let output = running.watch(input.as_bytes(), Limits { run: limit, linger });
        let has_exited = output.as_ref().is_ok_and(|output| output.status.is_some());
        let has_waited = output.as_ref().is_ok_and(|output| output.held_open);
        let survivors =
            self.survivors(leader, if has_exited && !has_waited { linger } else { Duration::ZERO });
        let was_working = !has_exited && self.is_working(leader);
        self.sandbox.sweep(leader).context("the sandbox has gone")?;
        if !has_exited {
            running.child.wait()?;
        }
        let output = output?;
        let traces = Traces {
            limit,
            uncrowded: if was_working {
                output.elapsed.div_f64(load::crowding())
            } else {
                load::uncrowded(output.elapsed, output.computing)
            },
            read_input: output.read_input,
            held_open: output.held_open,
            survivors,
            was_working,
            ..Traces::default()
        };
        Ok((finished(&output), traces))
    }

    /// The command lines of what is still running after `wait`.
    fn survivors(&self, leader: Pid, wait: Duration) -> Vec<String> {
        let started = Instant::now();
        loop {
            let alive = self.sandbox.processes(leader);
            if alive.is_empty() || started.elapsed() >= wait {
                return alive.iter().map(Process::command_line).collect();
            }
            thread::sleep(Duration::from_millis(5));
        }
    }

    /// Looks several times, since a loop that mostly sleeps is awake now and then.
    fn is_working(&self, leader: Pid) -> bool {
        let mut awake = 0;
        for _ in 0..5 {
            awake += usize::from(
                self.sandbox.processes(leader).iter().any(|process| process.is_working),
            );
            thread::sleep(Duration::from_millis(10));
        }
        awake >= 3
    }
}

fn post(bench: &Bench, hook: &Hook, body: &str) -> (Run, Traces) {
    let headers = verdict::http_headers(&hook.entry, &bench.env);
    let limit = hook.timeout().min(bench.patience(hook));
    let run = http::post(hook.entry.url.as_deref().unwrap_or_default(), &headers, body, limit);
    let traces = Traces { limit, uncrowded: run.elapsed, read_input: true, ..Traces::default() };
    (run, traces)
}

fn finished(output: &Output) -> Run {
    let end = match output.status.map(|status| (status.code(), status.signal())) {
        Some((Some(code), _)) => End::Exit(code),
        Some((None, signal)) => End::Signal(signal.unwrap_or_default()),
        None => End::Timeout,
    };
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    Run { end, stdout, stderr, elapsed: output.elapsed }
}
