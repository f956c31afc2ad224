//! Running other programs, bounded in time and output, with nothing left behind.

use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use subprocess::{Exec, ExitStatus, Job, Redirection};
use subprocess::{ExecExt, JobExt};

use crate::deadline;

const OUTPUT_LIMIT: usize = 64 << 20;
/// Kept back from the hook's deadline, to end the program and say that it hung.
const WRAP_UP: Duration = Duration::from_millis(500);

#[derive(Debug)]
pub struct Finished {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// Runs a program to its end. A failing exit status is a result; a hang is an error.
///
/// The hook's deadline shortens `timeout`; see [`deadline::paused`].
pub fn run(program: Exec, timeout: Duration) -> Result<Finished> {
    let left = deadline::remaining().map(|left| left.saturating_sub(WRAP_UP));
    let timeout = left.map_or(timeout, |left| left.min(timeout));
    let line = program.to_cmdline_lossy();
    let name = || crate::text::cut(&line, 120).into_owned();
    let piped = program.stdout(Redirection::Pipe).stderr(Redirection::Pipe).setpgid();
    let mut job = piped.start().with_context(|| format!("cannot start `{}`", name()))?;
    let finished = collect(&mut job, timeout);
    if finished.is_err() {
        // It may have ended by itself in the meantime.
        let _ = job.send_signal_group(libc::SIGKILL);
    }
    finished.with_context(|| format!("`{}`", name()))
}

fn collect(job: &mut Job, timeout: Duration) -> Result<Finished> {
    let started = Instant::now();
    let late = || format!("did not finish in {:.1} s", timeout.as_secs_f32());
    let (stdout, stderr) =
        match job.communicate()?.limit_time(timeout).limit_size(OUTPUT_LIMIT).read() {
            Err(error) if error.kind() == ErrorKind::TimedOut => bail!(late()),
            other => other?,
        };
    ensure!(stdout.len() + stderr.len() < OUTPUT_LIMIT, "printed more than 64 MiB");
    let status = job.wait_timeout(timeout.saturating_sub(started.elapsed()))?.with_context(late)?;
    Ok(Finished { status, stdout, stderr })
}

/// Starts a program that outlives this hook and holds none of its streams.
///
/// It is forked twice, because Claude Code ends a timed-out hook's direct children.
#[allow(unsafe_code)]
pub fn detach(command: &mut Command) -> Result<()> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // SAFETY: `setsid`, `fork` and `_exit` are async-signal-safe.
    unsafe {
        command.pre_exec(|| {
            libc::setsid();
            match libc::fork() {
                -1 => Err(std::io::Error::last_os_error()),
                0 => Ok(()),
                _ => libc::_exit(0),
            }
        });
    }
    let started = command.status();
    started.with_context(|| format!("cannot start {}", command.get_program().display()))?;
    Ok(())
}
