//! Starts a process in new user, mount and network namespaces.
//!
//! What runs between fork and exec is only system calls on prepared values, since another thread may have held
//! the allocator's lock.
#![allow(unsafe_code)]

use std::ffi::CString;
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::net::TcpListener;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixDatagram;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};

use rustix::net::{
    self, RecvAncillaryBuffer, RecvAncillaryMessage, SendAncillaryBuffer, SendAncillaryMessage,
};
use rustix::thread::UnshareFlags;

use super::http::ADDRESS;
use super::lab::USER_ID;
use crate::sandbox::enter::Namespaces;

/// Makes `command` run as an ordinary user, with `etc` as `/etc` and loopback as its only network.
pub fn confine(command: &mut Command, etc: &Path) {
    let etc = CString::new(etc.as_os_str().as_bytes()).unwrap_or_default();
    let namespaces =
        Namespaces::new(UnshareFlags::NEWUSER | UnshareFlags::NEWNET, USER_ID, USER_ID);
    let enter = move || {
        namespaces.enter()?;
        Ok(rustix::mount::mount_bind(etc.as_c_str(), c"/etc")?)
    };
    // SAFETY: the closure makes only system calls.
    unsafe { command.pre_exec(enter) };
}

/// Starts a confined command, and returns a socket that listens on [`ADDRESS`] inside its network.
///
/// A program with threads cannot enter a user namespace, so the child opens the socket and hands it over.
pub fn spawn_with_listener(mut command: Command) -> io::Result<(Child, TcpListener)> {
    let (ours, theirs) = UnixDatagram::pair()?;
    let hand_over = move || {
        // The agent has a process group of its own, so Ctrl-C would otherwise leave it running.
        rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
        let listener = TcpListener::bind(ADDRESS)?;
        let descriptors = [listener.as_fd()];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&descriptors));
        net::sendmsg(&theirs, &[IoSlice::new(&[0])], &mut control, net::SendFlags::empty())?;
        Ok(())
    };
    // SAFETY: the closure makes only system calls.
    let child = unsafe { command.pre_exec(hand_over) }.spawn()?;
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    net::recvmsg(
        &ours,
        &mut [IoSliceMut::new(&mut [0])],
        &mut control,
        net::RecvFlags::CMSG_CLOEXEC,
    )?;
    let listener = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    Ok((
        child,
        listener.ok_or_else(|| io::Error::other("the agent's process sent no socket"))?.into(),
    ))
}
