//! Frees a port of the user's own listener in this project, politely first.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use hookwright_base::deadline;
use rustix::process::{Pid, Signal, kill_process};

const GRACE: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(25);

/// One of this user's processes that listens on the port.
struct Listener {
    pid: Pid,
    cwd: PathBuf,
}

/// What the model should know, if the port was taken.
pub fn free(port: u16, root: &Path) -> Result<Option<String>> {
    deadline::paused(|| {
        let own = || -> Result<Vec<Pid>> {
            let inside =
                listeners(port)?.into_iter().filter(|listener| listener.cwd.starts_with(root));
            Ok(inside.map(|listener| listener.pid).collect())
        };
        let first = own()?;
        for signal in [Signal::TERM, Signal::KILL] {
            if first.is_empty() {
                break;
            }
            // One may have ended by itself in the meantime.
            for pid in own()? {
                let _ = kill_process(pid, signal);
            }
            let started = Instant::now();
            while started.elapsed() < GRACE && !own()?.is_empty() {
                std::thread::sleep(PAUSE);
            }
        }
        let pids =
            first.iter().map(|pid| pid.as_raw_nonzero().to_string()).collect::<Vec<_>>().join(", ");
        Ok(if is_taken(port)? {
            Some(format!(
                "Port {port} is held by a process of another project or user, which was left alone."
            ))
        } else {
            (!first.is_empty()).then(|| {
                format!("Stopped this project's earlier server on port {port} (process {pids}).")
            })
        })
    })
}

#[cfg(target_os = "linux")]
use linux::{is_taken, listeners};
#[cfg(not(target_os = "linux"))]
use lsof::{is_taken, listeners};

#[cfg(target_os = "linux")]
mod linux {
    use std::os::unix::fs::MetadataExt;

    use super::{Listener, PathBuf, Pid, Result};

    const LISTEN: &str = "0A";

    /// The listening sockets, as the links in `/proc/PID/fd` name them.
    fn sockets(port: u16) -> Vec<PathBuf> {
        let tables = ["/proc/net/tcp", "/proc/net/tcp6"]
            .map(|table| std::fs::read_to_string(table).unwrap_or_default());
        let socket = |row: &str| match row.split_whitespace().collect::<Vec<_>>()[..] {
            [_, local, _, LISTEN, _, _, _, _, _, inode, ..]
                if local.ends_with(&format!(":{port:04X}")) =>
            {
                Some(format!("socket:[{inode}]").into())
            }
            _ => None,
        };
        tables.iter().flat_map(|table| table.lines()).filter_map(socket).collect()
    }

    pub fn is_taken(port: u16) -> Result<bool> {
        Ok(!sockets(port).is_empty())
    }

    pub fn listeners(port: u16) -> Result<Vec<Listener>> {
        let sockets = sockets(port);
        let listener = |process: std::fs::DirEntry| {
            let pid = Pid::from_raw(process.file_name().to_str()?.parse().ok()?)?;
            if process.metadata().ok()?.uid() != rustix::process::getuid().as_raw() {
                return None;
            }
            let mut open = process.path().join("fd").read_dir().ok()?.flatten();
            open.find(|fd| fd.path().read_link().is_ok_and(|target| sockets.contains(&target)))?;
            Some(Listener { pid, cwd: process.path().join("cwd").read_link().ok()? })
        };
        let processes = std::fs::read_dir("/proc")?.flatten().take_while(|_| !sockets.is_empty());
        Ok(processes.filter_map(listener).collect())
    }
}

#[cfg(not(target_os = "linux"))]
mod lsof {
    use super::{Duration, Listener, Pid, Result};

    /// It exits 1 when it finds nothing.
    fn lsof(args: &[&str]) -> Result<String> {
        let finished = hookwright_base::process::run(
            subprocess::Exec::cmd("lsof").args(args),
            Duration::from_secs(5),
        )?;
        Ok(String::from_utf8_lossy(&finished.stdout).into_owned())
    }

    pub fn is_taken(port: u16) -> Result<bool> {
        Ok(!lsof(&["-t", &format!("-iTCP:{port}"), "-sTCP:LISTEN"])?.is_empty())
    }

    pub fn listeners(port: u16) -> Result<Vec<Listener>> {
        let user = rustix::process::getuid().as_raw().to_string();
        let pids = lsof(&["-t", "-a", "-u", &user, &format!("-iTCP:{port}"), "-sTCP:LISTEN"])?;
        let listener = |pid: &str| {
            let fields = lsof(&["-a", "-p", pid, "-d", "cwd", "-Fn"]).ok()?;
            let cwd = fields.lines().find_map(|field| field.strip_prefix('n'))?;
            Some(Listener { pid: Pid::from_raw(pid.parse().ok()?)?, cwd: cwd.into() })
        };
        Ok(pids.lines().filter_map(listener).collect())
    }
}
