//! A Linux sandbox that is built once and entered for each run.
//!
//! Its first process builds the mounts and then only waits: to end every other process when asked, and to exit,
//! which ends them too, when the suite does. All that runs after a fork is system calls on prepared values,
//! since another thread may have held the allocator's lock.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString};
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use libc::c_long;
use rustix::mount::{self, MountFlags, UnmountFlags};
use rustix::process::{Pid, chdir, getegid, geteuid, pivot_root};
use rustix::thread::{self, CapabilitySet, UnshareFlags};

use super::enter::Namespaces;
use super::view::{Step, View};
use super::{Process, Sandbox, processes};

pub(super) const FILE_RIGHTS: CapabilitySet =
    CapabilitySet::CHOWN.union(CapabilitySet::DAC_OVERRIDE).union(CapabilitySet::FOWNER);

pub struct Namespaced {
    keeper: Child,
    namespaces: Arc<[File]>,
}

impl Namespaced {
    /// Root needs no user namespace, and without one it can still read every user's files.
    pub fn build(view: &View) -> io::Result<Self> {
        Self::build_in(view, UnshareFlags::empty())
            .or_else(|_| Self::build_in(view, UnshareFlags::NEWUSER))
    }

    fn build_in(view: &View, mut flags: UnshareFlags) -> io::Result<Self> {
        flags |= UnshareFlags::NEWPID;
        flags.set(UnshareFlags::NEWNET, !view.network);
        let steps = view.steps()?;
        let namespaces = Namespaces::new(flags, geteuid().as_raw(), getegid().as_raw());
        let keep = move || {
            namespaces.enter()?;
            continue_in_child()?;
            steps.iter().try_for_each(perform)?;
            sweep_on_request()
        };
        // The closure never returns success, so no program is run.
        let mut command = Command::new("/");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        // SAFETY: the closure makes only system calls.
        let keeper = unsafe { command.pre_exec(keep) }.spawn()?;
        let mut sandbox = Self { keeper, namespaces: Arc::default() };
        let kinds = [
            ("user", flags.contains(UnshareFlags::NEWUSER)),
            ("net", !view.network),
            ("pid_for_children", true),
            ("mnt", true),
        ];
        sandbox.namespaces = (kinds.into_iter().filter(|(_, used)| *used))
            .map(|(kind, _)| File::open(format!("/proc/{}/ns/{kind}", sandbox.keeper.id())))
            .collect::<io::Result<_>>()?;
        Ok(sandbox)
    }
}

impl Sandbox for Namespaced {
    fn command(&self, program: &str, cwd: &Path) -> io::Result<Command> {
        let mut command = Command::new(program);
        let namespaces = Arc::clone(&self.namespaces);
        let cwd = CString::new(cwd.as_os_str().as_bytes())?;
        let enter = move || {
            for namespace in namespaces.iter() {
                thread::move_into_link_name_space(namespace.as_fd(), None)?;
            }
            chdir(cwd.as_c_str())?;
            continue_in_child()?;
            drop_privileges()
        };
        // SAFETY: the closure makes only system calls.
        unsafe { command.pre_exec(enter) };
        Ok(command)
    }

    /// Daemons end too, and this waits until they are gone.
    fn sweep(&mut self, _leader: Pid) -> io::Result<()> {
        if let (Some(requests), Some(replies)) = (&mut self.keeper.stdin, &mut self.keeper.stdout) {
            requests.write_all(&[0])?;
            replies.read_exact(&mut [0])?;
        }
        Ok(())
    }

    fn failed_connections(&self) -> u64 {
        let table = std::fs::read_to_string(format!("/proc/{}/net/snmp", self.keeper.id()))
            .unwrap_or_default();
        // A line of names is followed by a line of their values.
        let lines = table.lines().zip(table.lines().skip(1));
        let counters = lines.flat_map(|(names, values)| names.split(' ').zip(values.split(' ')));
        let failures =
            counters.filter(|(name, _)| ["OutNoRoutes", "NoPorts", "AttemptFails"].contains(name));
        failures.filter_map(|(_, value)| value.parse::<u64>().ok()).sum()
    }

    fn processes(&self, _leader: Pid) -> Vec<Process> {
        processes::list(format!("/proc/{}/root/proc", self.keeper.id()).as_ref(), |pid| pid > 1)
    }
}

impl Drop for Namespaced {
    fn drop(&mut self) {
        // `wait` closes the keeper's stdin, which is its signal to exit.
        let _ = self.keeper.wait();
    }
}

fn check(result: impl Into<c_long>) -> io::Result<()> {
    if result.into() < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Only a child can be in the new process namespace. The parent stays behind to end as the child does.
fn continue_in_child() -> io::Result<()> {
    // SAFETY: this process has one thread, and the parent only waits and exits.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        libc::setsid();
        let child = libc::fork();
        check(child)?;
        if child == 0 {
            return check(libc::setsid());
        }
        close_from(0);
        let mut status = 0;
        libc::waitpid(child, &raw mut status, 0);
        if libc::WIFSIGNALED(status) {
            libc::signal(libc::WTERMSIG(status), libc::SIG_DFL);
            libc::kill(libc::getpid(), libc::WTERMSIG(status));
        }
        libc::_exit(libc::WEXITSTATUS(status))
    }
}

fn close_from(first: u32) {
    // SAFETY: the callers never return to code that owns these descriptors.
    unsafe { libc::syscall(libc::SYS_close_range, first, u32::MAX, 0) };
}

fn sweep_on_request() -> ! {
    // SAFETY: `byte` outlives each call that is given its address.
    unsafe {
        // Signalling "every process" is confined to the namespace only for its first process and its kin.
        if libc::getpid() != 1 {
            libc::_exit(1);
        }
        libc::signal(libc::SIGCHLD, libc::SIG_IGN);
        close_from(3);
        let mut byte = 0u8;
        while libc::read(0, (&raw mut byte).cast(), 1) == 1 {
            libc::kill(-1, libc::SIGKILL);
            while libc::wait(std::ptr::null_mut()) > 0 {}
            libc::write(1, (&raw const byte).cast(), 1);
        }
        libc::_exit(0)
    }
}

/// Root keeps its rights over files and loses the rest, such as mounting.
fn drop_privileges() -> io::Result<()> {
    for capability in (0..64).map(|bit| CapabilitySet::from_bits_retain(1 << bit)) {
        // The first failure is the first number that this kernel does not have.
        if !FILE_RIGHTS.contains(capability)
            && thread::remove_capability_from_bounding_set(capability).is_err()
        {
            break;
        }
    }
    Ok(thread::set_no_new_privs(true)?)
}

fn perform(step: &Step) -> io::Result<()> {
    match step {
        Step::Bind { source, target } => {
            mount::mount_bind_recursive(source.as_c_str(), target.as_c_str())?;
        }
        Step::Cover { target, with } => _ = mount::mount_bind(with.as_c_str(), target.as_c_str()),
        Step::Overlay { target, options } => {
            _ = mount::mount(
                c"overlay",
                target.as_c_str(),
                c"overlay",
                MountFlags::empty(),
                options.as_c_str(),
            );
        }
        Step::Proc(target) => {
            let flags = MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC;
            mount::mount(c"proc", target.as_c_str(), c"proc", flags, None)?;
        }
        Step::ReadOnly(target) => make_read_only(target)?,
        Step::Enter(root) => {
            chdir(root.as_c_str())?;
            pivot_root(c".", c".")?;
            mount::unmount(c".", UnmountFlags::DETACH)?;
        }
    }
    Ok(())
}

/// Applies to every mount under `target`, which takes `mount_setattr`. rustix does not have that call.
fn make_read_only(target: &CStr) -> io::Result<()> {
    // This is `struct mount_attr`, whose first field is the attributes to set. 1 is read-only.
    let attributes = [1u64, 0, 0, 0];
    // SAFETY: `target` is a C string, and the size is that of `attributes`.
    check(unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            target.as_ptr(),
            libc::AT_RECURSIVE,
            attributes.as_ptr(),
            size_of_val(&attributes),
        )
    })
}
