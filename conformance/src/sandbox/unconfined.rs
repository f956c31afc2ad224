//! A run with only a session of its own. The sandboxes that have no process namespace build on it.
#![allow(unsafe_code)]

use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process, kill_process_group, setsid};

use super::{Process, Sandbox, processes};

pub struct Unconfined {
    pub scratch: PathBuf,
}

impl Sandbox for Unconfined {
    fn command(&self, program: &str, cwd: &Path) -> io::Result<Command> {
        let mut command = Command::new(program);
        // SAFETY: the closure makes one system call.
        unsafe { command.current_dir(cwd).pre_exec(|| Ok(setsid().map(drop)?)) };
        Ok(command)
    }

    /// A daemon that has left the hook's session is still known by its working folder.
    fn processes(&self, leader: Pid) -> Vec<Process> {
        let leader = leader.as_raw_pid();
        let mut found = processes::list(Path::new("/proc"), |pid| pid >= leader);
        found.retain(|process| process.session == leader || process.works_in(&self.scratch));
        found
    }

    fn sweep(&mut self, leader: Pid) -> io::Result<()> {
        // A failure means that they have ended by themselves.
        let _ = kill_process_group(leader, Signal::KILL);
        for process in self.processes(leader) {
            let _ = kill_process(process.pid, Signal::KILL);
        }
        Ok(())
    }
}
