//! The command that starts a hook in a slot, and the shell lines that start it again from within a run.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use fs_err as fs;
use serde_json::Value;

use super::{DEEPEST, Slot};
use crate::run::spelling::Spelling;
use crate::run::{Bench, HOME, Hook, PROJECT, SESSION, Trial, stand_ins};
use crate::verdict::{self, Launch, Places};

const PLUGIN: &str = "/scratch/plugin";

impl Slot {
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
    pub(super) fn allow_reentry(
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

    pub(super) fn command(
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
}
