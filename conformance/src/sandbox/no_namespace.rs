//! Stands in for the Linux sandbox on other systems, where none can be built.

use std::io;
use std::path::Path;
use std::process::Command;

use super::view::View;

pub enum Sandbox {}

impl Sandbox {
    pub fn build(_view: &View) -> io::Result<Self> {
        Err(io::Error::other("namespaces exist only on Linux"))
    }

    pub fn confine(&self, _command: &mut Command, _cwd: &Path) -> io::Result<()> {
        match *self {}
    }

    pub fn sweep(&mut self) -> io::Result<()> {
        match *self {}
    }

    pub fn failed_connections(&self) -> u64 {
        match *self {}
    }

    pub fn processes(&self) -> Vec<String> {
        match *self {}
    }
}
