//! Learns from the kernel which paths of a large folder have changed, so that no run has to walk all of it.

#[cfg(not(target_os = "linux"))]
pub use elsewhere::Watch;
#[cfg(target_os = "linux")]
pub use linux::Watch;

#[cfg(target_os = "linux")]
mod linux {
    use std::collections::HashMap;
    use std::ffi::OsStr;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::os::unix::ffi::OsStrExt;
    use std::path::{Path, PathBuf};

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

    pub struct Watch {
        queue: OwnedFd,
        folders: HashMap<i32, PathBuf>,
    }

    impl Watch {
        pub fn new() -> Option<Self> {
            let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
            Some(Self { queue, folders: HashMap::new() })
        }

        /// Watches the entries of `folder`, a path from `root`. False if the system allows no more.
        pub fn add(&mut self, root: &Path, folder: &Path) -> bool {
            let changes = WatchFlags::CREATE
                | WatchFlags::DELETE
                | WatchFlags::MOVE
                | WatchFlags::MODIFY
                | WatchFlags::ATTRIB;
            let Ok(id) = inotify::add_watch(&self.queue, root.join(folder), changes) else {
                return false;
            };
            self.folders.insert(id, folder.to_owned());
            true
        }

        /// The paths that have changed since this was last asked. The empty path stands for everything.
        pub fn changes(&mut self) -> Vec<PathBuf> {
            let mut buffer = [MaybeUninit::uninit(); 8192];
            let mut reader = inotify::Reader::new(&self.queue, &mut buffer);
            let mut paths = Vec::new();
            while let Ok(event) = reader.next() {
                if event.events().contains(ReadFlags::QUEUE_OVERFLOW) {
                    paths.push(PathBuf::new());
                } else if let (Some(folder), Some(name)) =
                    (self.folders.get(&event.wd()), event.file_name())
                {
                    paths.push(folder.join(OsStr::from_bytes(name.to_bytes())));
                }
            }
            paths
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod elsewhere {
    use std::path::{Path, PathBuf};

    pub enum Watch {}

    impl Watch {
        pub fn new() -> Option<Self> {
            None
        }

        pub fn add(&mut self, _root: &Path, _folder: &Path) -> bool {
            match *self {}
        }

        pub fn changes(&mut self) -> Vec<PathBuf> {
            match *self {}
        }
    }
}
