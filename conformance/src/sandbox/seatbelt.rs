//! Confines a hook with `sandbox-exec`, on macOS.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use rustix::process::Pid;

use super::{Process, Sandbox, Unconfined, View};

/// Later rules win. Apple events and `open` would have a program outside the sandbox act for the hook.
const PROFILE: &str = r#"(version 1)
(allow default)
(deny appleevent-send)
(deny lsopen)
(deny signal)
(allow signal (target same-sandbox))
(deny file-write*)
(allow file-write* (regex #"^/dev/(null|zero|tty|dtracehelper|stdout|stderr|fd/[0-9]+)$"))
"#;

pub struct Seatbelt {
    session: Unconfined,
    args: Vec<OsString>,
}

impl Seatbelt {
    pub fn build(view: &View) -> io::Result<Self> {
        let session = Unconfined { scratch: view.scratch.to_owned() };
        let sandbox = Self { session, args: arguments(view) };
        // The program is deprecated, so it is trusted only once it has allowed one write and refused another.
        let [inside, outside] =
            [view.scratch.join("tmp/probe"), view.spare.with_extension("probe")];
        let mut probe = sandbox.command("/usr/bin/touch", view.scratch)?;
        probe.args([&inside, &outside]).stderr(Stdio::null()).status()?;
        if !inside.exists() || outside.exists() {
            return Err(io::Error::other("it does not confine writes as it should"));
        }
        Ok(sandbox)
    }
}

/// Paths go in as parameters, so that none needs quoting in the profile.
fn arguments(view: &View) -> Vec<OsString> {
    let (mut profile, mut args) = (PROFILE.to_owned(), Vec::new());
    let folders = view.writable.iter().map(AsRef::as_ref).chain([view.scratch]);
    for (number, folder) in folders.enumerate() {
        profile.push_str(&format!("(allow file-write* (subpath (param \"FOLDER{number}\")))\n"));
        let mut parameter = OsString::from(format!("FOLDER{number}="));
        parameter.push(folder);
        args.extend(["-D".into(), parameter]);
    }
    if !view.network {
        profile.push_str("(deny network*)\n");
    }
    args.extend(["-p".into(), profile.into()]);
    args
}

impl Sandbox for Seatbelt {
    fn command(&self, program: &str, cwd: &Path) -> io::Result<Command> {
        let mut command = self.session.command("/usr/bin/sandbox-exec", cwd)?;
        command.args(&self.args).arg(program);
        Ok(command)
    }

    fn processes(&self, leader: Pid) -> Vec<Process> {
        self.session.processes(leader)
    }

    fn sweep(&mut self, leader: Pid) -> io::Result<()> {
        self.session.sweep(leader)
    }
}
