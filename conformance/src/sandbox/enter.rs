//! Moves a process into new namespaces. The sandbox for hooks and the lab for real agents both start here.
//!
//! This runs between fork and exec, where another thread may have held the allocator's lock. It therefore makes
//! only system calls, on values that were prepared before.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::io;
use std::os::fd::AsRawFd;

use rustix::fs::{Mode, OFlags};
use rustix::mount::MountPropagationFlags;
use rustix::net::{AddressFamily, SocketType};
use rustix::process::{getegid, geteuid};
use rustix::thread::UnshareFlags;

/// The namespaces to make. There is always one for mounts.
pub struct Namespaces {
    flags: UnshareFlags,
    /// The files that say who the process is in a new user namespace, and what to write to each.
    id_maps: [(&'static CStr, String); 3],
}

impl Namespaces {
    /// `user` and `group` are who the process will be, if `flags` asks for a user namespace.
    pub fn new(flags: UnshareFlags, user: u32, group: u32) -> Self {
        let id_maps = [
            (c"/proc/self/setgroups", "deny".to_owned()),
            (c"/proc/self/uid_map", format!("{user} {} 1", geteuid().as_raw())),
            (c"/proc/self/gid_map", format!("{group} {} 1", getegid().as_raw())),
        ];
        Self { flags: flags | UnshareFlags::NEWNS, id_maps }
    }

    /// Afterwards no mount reaches the rest of the machine, and a new network has only its loopback.
    pub fn enter(&self) -> io::Result<()> {
        // SAFETY: the descriptor table is not among what is unshared.
        unsafe { rustix::thread::unshare_unsafe(self.flags)? };
        if self.flags.contains(UnshareFlags::NEWUSER) {
            for (path, text) in &self.id_maps {
                let file = rustix::fs::open(*path, OFlags::WRONLY, Mode::empty())?;
                rustix::io::write(file, text.as_bytes())?;
            }
        }
        rustix::mount::mount_change(
            c"/",
            MountPropagationFlags::PRIVATE | MountPropagationFlags::REC,
        )?;
        if self.flags.contains(UnshareFlags::NEWNET) {
            raise_loopback()?;
        }
        Ok(())
    }
}

fn raise_loopback() -> io::Result<()> {
    let socket = rustix::net::socket(AddressFamily::INET, SocketType::DGRAM, None)?;
    // SAFETY: an all-zero `ifreq` is valid, and it outlives the call.
    let result = unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&b"lo".map(|letter| letter as _));
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &raw const request)
    };
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
