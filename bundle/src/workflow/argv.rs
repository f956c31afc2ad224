//! Runs a user's command, and words its failure.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use hookwright_base::process::Finished;
use hookwright_base::{deadline, process, text};
use subprocess::{Exec, Redirection};

use crate::config::Period;
use crate::hook::Hook;

/// For all the commands of one event together. Agents are told to wait 600 s.
const EVENT_LIMIT: Duration = Duration::from_secs(570);
/// Bytes of a failed command's output that are passed on.
const TAIL_LIMIT: usize = 2000;

/// A command with its placeholders filled.
#[derive(Debug, Default, PartialEq)]
pub struct Argv {
    pub words: Vec<OsString>,
    pub variables: Vec<(String, OsString)>,
    /// Where the first word was found.
    pub program: Option<PathBuf>,
}

pub struct Outcome {
    pub stdout: String,
    /// The command, what went wrong, and the end of what it printed, with secrets masked.
    pub failure: Option<String>,
    /// False if it could not start, or was ended for its time or output.
    pub finished: bool,
}

impl Argv {
    pub fn new<W: Into<OsString>>(words: impl IntoIterator<Item = W>) -> Self {
        let words = words.into_iter().map(Into::into).collect();
        Self { words, ..Self::default() }
    }

    /// The program, as it was written.
    pub fn name(&self) -> &Path {
        self.words.first().map_or(Path::new(""), Path::new)
    }

    pub fn mentions(&self, file: &Path) -> bool {
        self.words.iter().any(|word| Path::new(word) == file)
    }

    fn program(&self) -> &Path {
        self.program.as_deref().unwrap_or(self.name())
    }

    /// Equal for equal commands.
    pub fn digest(&self) -> String {
        let values = self.words.iter().chain(self.variables.iter().map(|(_, value)| value));
        text::digest(values.map(|value| value.as_encoded_bytes()).collect::<Vec<_>>().join(&0))
    }

    fn exec(&self, folder: &Path) -> Exec {
        let exec = Exec::cmd(self.program()).args(self.words.iter().skip(1)).cwd(folder);
        exec.env_extend(self.variables.clone())
    }

    /// Runs it for a hook. It is an error only in a dry run.
    pub fn run_for(&self, hook: &Hook, folder: &Path, timeout: Period) -> Result<Outcome> {
        self.off_the_clock(hook, timeout, |timeout| self.run(folder, timeout))
    }

    /// Runs it for a hook, in the project's root, with `input` on stdin.
    pub fn feed(&self, hook: &Hook, input: &[u8], timeout: Period) -> Result<Finished> {
        let exec = self.exec(&hook.project.root);
        self.off_the_clock(hook, timeout, |timeout| process::run_to_exit(exec, input, timeout))?
    }

    /// The hook's own clock stops meanwhile, and that of the event's commands runs.
    fn off_the_clock<T>(
        &self,
        hook: &Hook,
        timeout: Period,
        work: impl FnOnce(Duration) -> T,
    ) -> Result<T> {
        if hook.workflow.is_dry() {
            bail!("it would run `{self}`");
        }
        let (spent, started) = (hook.workflow.time_spent.get(), Instant::now());
        let timeout = timeout.0.min(EVENT_LIMIT.saturating_sub(spent));
        let outcome = deadline::paused(|| work(timeout));
        hook.workflow.time_spent.set(spent + started.elapsed());
        Ok(outcome)
    }

    pub fn run(&self, folder: &Path, timeout: Duration) -> Outcome {
        let finished = match process::run(self.exec(folder).stdin(Redirection::Null), timeout) {
            Ok(finished) => finished,
            Err(error) => {
                let failure = Some(format!("`{self}` failed: {}", error.root_cause()));
                return Outcome { stdout: String::new(), failure, finished: false };
            }
        };
        let stdout = String::from_utf8_lossy(&finished.stdout).into_owned();
        let failure = (!finished.status.success()).then(|| {
            let printed = [tail(&stdout), tail(&String::from_utf8_lossy(&finished.stderr))];
            let printed = printed.join("\n");
            let colon = if printed.trim().is_empty() { "" } else { ":\n" };
            format!("`{self}` failed ({}){colon}{}", finished.status, printed.trim())
        });
        Outcome { stdout, failure, finished: true }
    }

    /// Starts it and does not wait.
    pub fn detach(&self, folder: &Path) -> Result<()> {
        let mut command = std::process::Command::new(self.program());
        command.args(self.words.iter().skip(1)).envs(self.variables.clone()).current_dir(folder);
        process::detach(&mut command)
    }
}

/// Scrubs more than it keeps, so that the cut cannot leave half a secret.
pub fn tail(output: &str) -> String {
    let last = |text: &str, bytes| text.ceil_char_boundary(text.len().saturating_sub(bytes));
    let scrubbed = hookwright_secrets::scrub(output[last(output, 16 * TAIL_LIMIT)..].trim_end());
    let start = last(&scrubbed, TAIL_LIMIT);
    format!("{}{}", if start > 0 { "…" } else { "" }, &scrubbed[start..])
}

impl fmt::Display for Argv {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let words: Vec<_> = self.words.iter().map(|word| word.to_string_lossy()).collect();
        let line = shlex::try_join(words.iter().map(AsRef::as_ref)).unwrap_or_default();
        out.write_str(&text::one_line(&hookwright_secrets::excerpt(&line, 300)))
    }
}
