//! Runs a hook's command to its end, and notes what it leaves behind.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::process::Pid;

use super::Slot;
use crate::run::process::{self, Limits, Output};
use crate::run::spelling::Spelling;
use crate::run::{Bench, Hook, Traces, Trial, lease, load};
use crate::sandbox::Process;
use crate::text::pattern;
use crate::verdict::{End, Run};

/// How long children are waited for after the hook has exited: usually, and when a trial asks.
const GLANCE: Duration = Duration::from_millis(40);
const LINGER: Duration = Duration::from_millis(1500);

/// How long a hook may take to fill an empty build cache.
const FIRST_BUILD: Duration = Duration::from_mins(1);

pattern!(
    /// Commands that build or install before they run.
    builds = r"\b(go( -C \S+)?|cargo|deno|dotnet|uv) (run|build)\b"
);
pattern!(is_compiler = r"^\S*(/pkg/tool/\S+|\brustc) ");

impl Slot {
    pub(super) fn run_command(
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
        let is_first_build =
            self.begun.insert(hook.label.clone()) && hook.source.lines().any(builds);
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
        // A build may also lie in a branch that the first run did not take.
        let is_compiling = traces.survivors.iter().any(|line| is_compiler(line));
        traces.was_building = traces.was_working && (is_first_build || is_compiling);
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
