//! One running agent process, with the scripted model on its network.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use fs_err::{File, OpenOptions};
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;

use super::http::Server;
use super::isolation;
use super::model::Model;

/// How long an agent may go without a word, or take over one prompt where it says nothing until the end.
const PATIENCE: Duration = Duration::from_mins(2);
const POLL: Duration = Duration::from_millis(4);

pub enum Heard {
    Message(Value),
    /// The model has reached an interruption.
    Stall,
}

/// Its output goes to files, which a hook's surviving child cannot hold open against us as it could a pipe.
pub struct Process {
    child: Child,
    stdout: BufReader<File>,
    model: Arc<Model>,
    _server: Server,
}

impl Process {
    pub fn start(mut command: Command, logs: &Path, model: &Arc<Model>) -> Result<Self> {
        let append = |name| {
            OpenOptions::new().create(true).append(true).open(logs.join(name)).map(File::into_file)
        };
        command
            .stdout(append("stdout")?)
            .stderr(append("stderr")?)
            .stdin(Stdio::piped())
            .process_group(0);
        let mut stdout = BufReader::new(File::open(logs.join("stdout"))?);
        std::io::copy(&mut stdout, &mut std::io::sink())?;
        let program = command.get_program().display().to_string();
        let (child, listener) = isolation::spawn_with_listener(command)
            .with_context(|| format!("cannot start {program}"))?;
        Ok(Self {
            child,
            stdout,
            model: Arc::clone(model),
            _server: Server::start(listener, Arc::clone(model)),
        })
    }

    pub fn send(&mut self, message: &Value) -> Result<()> {
        let sent = self
            .child
            .stdin
            .as_mut()
            .is_some_and(|stdin| stdin.write_all(format!("{message}\n").as_bytes()).is_ok());
        if !sent {
            bail!("the agent stopped reading its input");
        }
        Ok(())
    }

    /// The next line of JSON that the agent prints.
    pub fn hear(&mut self) -> Result<Heard> {
        let (start, mut line) = (Instant::now(), Vec::new());
        while start.elapsed() < PATIENCE {
            let status = self.child.try_wait()?;
            self.stdout.read_until(b'\n', &mut line)?;
            if line.ends_with(b"\n") {
                match serde_json::from_slice(&std::mem::take(&mut line)) {
                    Ok(message) => return Ok(Heard::Message(message)),
                    Err(_) => continue,
                }
            }
            if let Some(status) = status {
                bail!("the agent ended early ({status})");
            }
            if self.model.take_stall() {
                return Ok(Heard::Stall);
            }
            sleep(POLL);
        }
        bail!("the agent did not answer within {} seconds", PATIENCE.as_secs())
    }

    /// Closes the agent's input and waits for it to exit.
    pub fn finish(self) -> Result<ExitStatus> {
        self.finish_within(PATIENCE)
    }

    pub fn finish_within(mut self, limit: Duration) -> Result<ExitStatus> {
        drop(self.child.stdin.take());
        let start = Instant::now();
        while start.elapsed() < limit {
            if let Some(status) = self.child.try_wait()? {
                return Ok(status);
            }
            sleep(POLL);
        }
        bail!("the agent did not exit within {} seconds", limit.as_secs())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
            let _ = self.child.wait();
        }
    }
}
