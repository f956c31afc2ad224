//! Confines a hook with Landlock and seccomp, which need no privilege and work in containers.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};
use rustix::process::Pid;
use rustix::thread::{self, CapabilitySet};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

use super::view::DEVICES;
use super::{Process, Sandbox, Unconfined, View};

pub struct Landlocked {
    session: Unconfined,
    rules: RulesetCreated,
    filters: Vec<BpfProgram>,
}

impl Landlocked {
    pub fn build(view: &View) -> io::Result<Self> {
        // Landlock governs `truncate` only from Linux 6.2.
        let mut filters = vec![refusing(&[libc::SYS_truncate], libc::EACCES)?];
        if !view.network {
            // io_uring can open sockets too. A pair of connected sockets reaches nothing, and stays allowed.
            filters
                .push(refusing(&[libc::SYS_socket, libc::SYS_io_uring_setup], libc::ENETUNREACH)?);
        }
        let session = Unconfined { scratch: view.scratch.to_owned() };
        let sandbox = Self { session, rules: rules(view).map_err(io::Error::other)?, filters };
        // A container's own filter may refuse the calls that put these in force.
        sandbox.command("/bin/sh", view.scratch)?.args(["-c", ""]).env_clear().status()?;
        Ok(sandbox)
    }
}

/// Allows writing only in the scratch folder, in those that were asked for and to harmless devices.
fn rules(view: &View) -> Result<RulesetCreated, RulesetError> {
    let writing = AccessFs::from_write(ABI::V3);
    let devices = DEVICES.map(|name| Path::new("/dev").join(name));
    let places = view.writable.iter().chain(&devices).map(AsRef::as_ref).chain([view.scratch]);
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        // The first version forbids every move between folders.
        .handle_access(AccessFs::from_write(ABI::V2))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(writing)?
        .scope(Scope::Signal)?
        .create()?
        .add_rules(path_beneath_rules(places, writing))
}

fn refusing(calls: &[libc::c_long], error: i32) -> io::Result<BpfProgram> {
    let always: BTreeMap<i64, _> = calls.iter().map(|call| (*call, Vec::new())).collect();
    let processor = std::env::consts::ARCH.try_into().map_err(io::Error::other)?;
    SeccompFilter::new(always, SeccompAction::Allow, SeccompAction::Errno(error as u32), processor)
        .and_then(BpfProgram::try_from)
        .map_err(io::Error::other)
}

/// Root keeps its rights over files and loses the rest, such as rebooting. Others have nothing to lose.
fn drop_capabilities() -> io::Result<()> {
    let mut sets = thread::capabilities(None)?;
    sets.effective &= super::namespace::FILE_RIGHTS;
    sets.permitted &= super::namespace::FILE_RIGHTS;
    sets.inheritable = CapabilitySet::empty();
    Ok(thread::set_capabilities(None, sets)?)
}

impl Sandbox for Landlocked {
    fn command(&self, program: &str, cwd: &Path) -> io::Result<Command> {
        let mut command = self.session.command(program, cwd)?;
        let (mut rules, filters) = (Some(self.rules.try_clone()?), self.filters.clone());
        let confine = move || {
            drop_capabilities()?;
            // This also sets `no_new_privs`, so that running a program gives no capability back.
            if let Some(rules) = rules.take() {
                rules.restrict_self().map_err(|_| io::Error::last_os_error())?;
            }
            for filter in &filters {
                seccompiler::apply_filter(filter).map_err(|_| io::Error::last_os_error())?;
            }
            Ok(())
        };
        // SAFETY: the closure makes only system calls.
        unsafe { command.pre_exec(confine) };
        Ok(command)
    }

    fn processes(&self, leader: Pid) -> Vec<Process> {
        self.session.processes(leader)
    }

    fn sweep(&mut self, leader: Pid) -> io::Result<()> {
        self.session.sweep(leader)
    }
}
