//! Reads the process table of Linux. On other systems it is empty.

use std::fs;
use std::path::{Path, PathBuf};

use rustix::process::Pid;

pub struct Process {
    pub pid: Pid,
    pub session: i32,
    /// It is computing, or waiting for a core or a disk. Otherwise it waits for something to happen.
    pub is_working: bool,
    folder: PathBuf,
}

impl Process {
    pub fn command_line(&self) -> String {
        let line = fs::read(self.folder.join("cmdline")).unwrap_or_default();
        String::from_utf8_lossy(&line).replace('\0', " ").trim().to_owned()
    }

    pub fn works_in(&self, folder: &Path) -> bool {
        fs::read_link(self.folder.join("cwd")).is_ok_and(|cwd| cwd.starts_with(folder))
    }

    fn read(folder: PathBuf, pid: Pid) -> Option<Self> {
        let stat = fs::read_to_string(folder.join("stat")).ok()?;
        // The program's name comes first, in parentheses, and may hold anything.
        let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
        let (state, session) = (fields.next()?, fields.nth(2)?.parse().ok()?);
        (state != "Z").then_some(Self {
            pid,
            session,
            is_working: matches!(state, "R" | "D"),
            folder,
        })
    }
}

/// The living processes in `table`, a mount of procfs, whose id is `wanted`.
pub fn list(table: &Path, wanted: impl Fn(i32) -> bool) -> Vec<Process> {
    let mut found = Vec::new();
    for entry in fs::read_dir(table).into_iter().flatten().flatten() {
        let number = entry.file_name().to_str().and_then(|name| name.parse().ok());
        if let Some(pid) = number.filter(|number| wanted(*number)).and_then(Pid::from_raw) {
            found.extend(Process::read(entry.path(), pid));
        }
    }
    found
}
