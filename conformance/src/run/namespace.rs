//! A Linux sandbox that is built once and entered for each run.
//!
//! Its first process builds the mounts and then only waits: to end every other process when asked, and to exit,
//! which ends them too, when the suite does. All that runs after a fork is system calls on prepared values,
//! since another thread may have held the allocator's lock.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString};
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::ptr::null;

use libc::{c_int, c_long, c_ulong};
use rustix::fs::{Mode, OFlags};
use rustix::process::{getegid, geteuid};

use super::view::{Step, View};

pub struct Sandbox {
    keeper: Child,
    namespaces: Vec<File>,
}

impl Sandbox {
    /// Root needs no user namespace, and without one it can still read every user's files.
    pub fn build(view: &View) -> io::Result<Self> {
        Self::build_in(view, 0).or_else(|_| Self::build_in(view, libc::CLONE_NEWUSER))
    }

    fn build_in(view: &View, user: c_int) -> io::Result<Self> {
        let network = if view.network { 0 } else { libc::CLONE_NEWNET };
        let flags = user | network | libc::CLONE_NEWNS | libc::CLONE_NEWPID;
        let steps = view.steps()?;
        let ids = IdMaps::new(geteuid().as_raw(), getegid().as_raw());
        let keep = move || {
            // SAFETY: `unshare` takes no pointer.
            check(unsafe { libc::unshare(flags) })?;
            if user != 0 {
                ids.write()?;
            }
            continue_in_child()?;
            steps.iter().try_for_each(perform)?;
            if network != 0 {
                raise_loopback()?;
            }
            sweep_on_request()
        };
        // The closure never returns success, so no program is run.
        let mut command = Command::new("/");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        // SAFETY: the closure makes only system calls.
        let keeper = unsafe { command.pre_exec(keep) }.spawn()?;
        let mut sandbox = Self { keeper, namespaces: Vec::new() };
        let kinds =
            [("user", user != 0), ("net", network != 0), ("pid_for_children", true), ("mnt", true)];
        for (kind, _) in kinds.into_iter().filter(|(_, used)| *used) {
            sandbox
                .namespaces
                .push(File::open(format!("/proc/{}/ns/{kind}", sandbox.keeper.id()))?);
        }
        Ok(sandbox)
    }

    /// Makes `command` start inside, in a session of its own, in the folder `cwd`.
    pub fn confine(&self, command: &mut Command, cwd: &Path) -> io::Result<()> {
        let namespaces: Vec<RawFd> = self.namespaces.iter().map(File::as_raw_fd).collect();
        let cwd = CString::new(cwd.as_os_str().as_bytes())?;
        let enter = move || {
            // SAFETY: the descriptors are open while the sandbox lives, and `cwd` is a C string.
            unsafe {
                for namespace in &namespaces {
                    check(libc::setns(*namespace, 0))?;
                }
                check(libc::chdir(cwd.as_ptr()))?;
            }
            continue_in_child()?;
            drop_privileges();
            Ok(())
        };
        // SAFETY: the closure makes only system calls.
        unsafe { command.pre_exec(enter) };
        Ok(())
    }

    /// Ends every process inside, daemons included, and waits until they are gone.
    pub fn sweep(&mut self) -> io::Result<()> {
        if let (Some(requests), Some(replies)) = (&mut self.keeper.stdin, &mut self.keeper.stdout) {
            requests.write_all(&[0])?;
            replies.read_exact(&mut [0])?;
        }
        Ok(())
    }

    /// How many packets and connections inside have found no way out, or nobody listening.
    pub fn failed_connections(&self) -> u64 {
        let table = std::fs::read_to_string(format!("/proc/{}/net/snmp", self.keeper.id()))
            .unwrap_or_default();
        // A line of names is followed by a line of their values.
        let lines = table.lines().zip(table.lines().skip(1));
        let counters = lines.flat_map(|(names, values)| names.split(' ').zip(values.split(' ')));
        let failures =
            counters.filter(|(name, _)| ["OutNoRoutes", "NoPorts", "AttemptFails"].contains(name));
        failures.filter_map(|(_, value)| value.parse::<u64>().ok()).sum()
    }

    /// The command lines of the processes that are running inside.
    pub fn processes(&self) -> Vec<String> {
        let entries = std::fs::read_dir(format!("/proc/{}/root/proc", self.keeper.id()));
        let is_guest = |name: &str| name.parse::<u32>().is_ok_and(|pid| pid > 1);
        (entries.into_iter().flatten().flatten())
            .filter(|entry| entry.file_name().to_str().is_some_and(is_guest))
            .filter_map(|entry| std::fs::read(entry.path().join("cmdline")).ok())
            .map(|line| String::from_utf8_lossy(&line).replace('\0', " ").trim().to_owned())
            .filter(|line| !line.is_empty())
            .collect()
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // `wait` closes the keeper's stdin, which is its signal to exit.
        let _ = self.keeper.wait();
    }
}

fn check(result: impl Into<c_long>) -> io::Result<()> {
    if result.into() < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Who this process will be in a new user namespace. It is prepared before the fork.
pub(crate) struct IdMaps([(&'static CStr, String); 3]);

impl IdMaps {
    pub fn new(user: u32, group: u32) -> Self {
        Self([
            (c"/proc/self/setgroups", "deny".to_owned()),
            (c"/proc/self/uid_map", format!("{user} {} 1", geteuid().as_raw())),
            (c"/proc/self/gid_map", format!("{group} {} 1", getegid().as_raw())),
        ])
    }

    pub fn write(&self) -> io::Result<()> {
        for (path, text) in &self.0 {
            let file = rustix::fs::open(*path, OFlags::WRONLY, Mode::empty())?;
            rustix::io::write(file, text.as_bytes())?;
        }
        Ok(())
    }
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
        libc::waitpid(child, &mut status, 0);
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
fn drop_privileges() {
    const FILE_RIGHTS: [c_ulong; 3] = [0, 1, 3];
    const NONE: c_ulong = 0;
    // SAFETY: `prctl` takes no pointer here.
    unsafe {
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1 as c_ulong, NONE, NONE, NONE);
        for capability in (0..64).filter(|number| !FILE_RIGHTS.contains(number)) {
            if libc::prctl(libc::PR_CAPBSET_DROP, capability, NONE, NONE, NONE) < 0 {
                break;
            }
        }
    }
}

pub(crate) fn raise_loopback() -> io::Result<()> {
    // SAFETY: an all-zero `ifreq` is valid, and it outlives the call.
    unsafe {
        let socket = libc::socket(libc::AF_INET, libc::SOCK_DGRAM, 0);
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        check(libc::ioctl(socket, libc::SIOCSIFFLAGS as _, &request))
    }
}

fn perform(step: &Step) -> io::Result<()> {
    let mount = |source: &CStr, target: &CStr, kind: &CStr, flags| {
        // SAFETY: each pointer is a C string or null.
        check(unsafe {
            libc::mount(source.as_ptr(), target.as_ptr(), kind.as_ptr(), flags, null())
        })
    };
    match step {
        Step::Detach => mount(c"", c"/", c"", libc::MS_REC | libc::MS_PRIVATE),
        Step::Bind { source, target } => mount(source, target, c"", libc::MS_BIND | libc::MS_REC),
        Step::Cover(socket) => mount(c"/dev/null", socket, c"", libc::MS_BIND).or(Ok(())),
        Step::Proc(target) => {
            mount(c"proc", target, c"proc", libc::MS_NOSUID | libc::MS_NODEV | libc::MS_NOEXEC)
        }
        Step::ReadOnly(target) => {
            // `struct mount_attr`, whose first field is the attributes to set. 1 is read-only.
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
        // SAFETY: each pointer is a C string.
        Step::Enter(root) => unsafe {
            check(libc::chdir(root.as_ptr()))?;
            check(libc::syscall(libc::SYS_pivot_root, c".".as_ptr(), c".".as_ptr()))?;
            check(libc::umount2(c".".as_ptr(), libc::MNT_DETACH))
        },
    }
}
