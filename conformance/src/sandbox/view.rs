//! What a hook sees from inside the sandbox: the machine read-only, and its scratch folders.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

use std::ffi::CString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use fs_err as fs;

/// Where the scratch folders appear. It is not under `/tmp`, where guards let anything be deleted.
pub const SCRATCH: &str = "/scratch";

pub const DEVICES: [&str; 6] = ["null", "zero", "full", "random", "urandom", "tty"];
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("fd", "/proc/self/fd"),
    ("stdin", "/proc/self/fd/0"),
    ("stdout", "/proc/self/fd/1"),
    ("stderr", "/proc/self/fd/2"),
    ("shm", "/tmp"),
];

pub struct View<'a> {
    /// A path that the sandbox may make a folder of, for its own use.
    pub spare: &'a Path,
    /// The folder shown as [`SCRATCH`]. Its `tmp` is shown as `/tmp`.
    pub scratch: &'a Path,
    /// Entries of the real `/tmp` to show there, read-only.
    pub shown_in_tmp: &'a [PathBuf],
    pub writable: &'a [PathBuf],
    pub network: bool,
    /// Real folders that appear in the scratch folder. What a hook writes there does not reach them.
    pub layers: &'a [Layer],
    /// Real files that another is shown in place of.
    pub covers: &'a [Layer],
}

/// A real path, and the path in the scratch folder that goes with it.
pub struct Layer {
    pub real: PathBuf,
    pub in_scratch: PathBuf,
}

pub enum Step {
    Bind {
        source: CString,
        target: CString,
    },
    /// Hides a file behind another, if it is still there.
    Cover {
        target: CString,
        with: CString,
    },
    /// Mounts an overlay, if the file system allows it.
    Overlay {
        target: CString,
        options: CString,
    },
    Proc(CString),
    ReadOnly(CString),
    Enter(CString),
}

impl View<'_> {
    /// Makes the mount points, and lists the mounts in order.
    pub fn steps(&self) -> io::Result<Vec<Step>> {
        let own = ["/dev", "/proc", "/tmp", SCRATCH].map(Path::new);
        if self.spare.exists() {
            fs::remove_dir_all(self.spare)?;
        }
        let root = self.root();
        for folder in own {
            fs::create_dir_all(self.inside(folder))?;
        }
        let mut steps = vec![self.bind(&root, Path::new("/"))?];
        let top =
            fs::read_dir("/")?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        let devices = DEVICES.map(|name| Path::new("/dev").join(name));
        for path in top.iter().chain(&devices).filter(|path| !own.contains(&path.as_path())) {
            steps.extend(self.mirror(path)?);
        }
        for (name, target) in DEVICE_LINKS {
            symlink(target, root.join("dev").join(name))?;
        }
        steps.push(Step::Proc(c_path(&root.join("proc"))?));
        steps.push(Step::ReadOnly(c_path(&root)?));
        steps.push(self.bind(self.scratch, Path::new(SCRATCH))?);
        steps.push(self.bind(&self.scratch.join("tmp"), Path::new("/tmp"))?);
        for path in self.shown_in_tmp {
            steps.extend([self.bind(path, path)?, Step::ReadOnly(c_path(&self.inside(path))?)]);
        }
        for path in self.writable {
            steps.push(self.bind(path, path)?);
        }
        for (number, layer) in self.layers.iter().enumerate() {
            steps.push(self.overlay(number, layer)?);
        }
        for Layer { real, in_scratch } in self.covers {
            steps.push(self.cover(real, &self.scratch.join(in_scratch))?);
        }
        // A read-only mount does not stop connections.
        for socket in if self.network { Vec::new() } else { listening_sockets() } {
            steps.push(self.cover(&socket, Path::new("/dev/null"))?);
        }
        steps.push(Step::Enter(c_path(&root)?));
        Ok(steps)
    }

    fn root(&self) -> PathBuf {
        self.spare.join("root")
    }

    fn cover(&self, real: &Path, with: &Path) -> io::Result<Step> {
        Ok(Step::Cover { target: c_path(&self.inside(real))?, with: c_path(with)? })
    }

    fn overlay(&self, number: usize, layer: &Layer) -> io::Result<Step> {
        let [upper, work] =
            ["upper", "work"].map(|name| self.spare.join(format!("{name}-{number}")));
        for folder in [&upper, &work, &self.scratch.join(&layer.in_scratch)] {
            fs::create_dir_all(folder)?;
        }
        let [lower, upper, work] = [&layer.real, &upper, &work].map(|path| path.display());
        Ok(Step::Overlay {
            target: c_path(&self.inside(Path::new(SCRATCH)).join(&layer.in_scratch))?,
            options: CString::new(format!(
                "lowerdir={lower},upperdir={upper},workdir={work},userxattr"
            ))?,
        })
    }

    fn mirror(&self, path: &Path) -> io::Result<Option<Step>> {
        let target = self.inside(path);
        if path.is_symlink() {
            return symlink(fs::read_link(path)?, target).map(|()| None);
        } else if path.is_dir() {
            fs::create_dir(target)?;
        } else if path.exists() {
            fs::write(target, "")?;
        } else {
            return Ok(None);
        }
        self.bind(path, path).map(Some)
    }

    fn bind(&self, source: &Path, seen_at: &Path) -> io::Result<Step> {
        Ok(Step::Bind { source: c_path(source)?, target: c_path(&self.inside(seen_at))? })
    }

    fn inside(&self, path: &Path) -> PathBuf {
        self.root().join(path.strip_prefix("/").unwrap_or(path))
    }
}

fn listening_sockets() -> Vec<PathBuf> {
    let table = fs::read_to_string("/proc/net/unix").unwrap_or_default();
    let paths = table.lines().filter_map(|line| line.find(" /").map(|at| &line[at + 1..]));
    let mut sockets: Vec<_> = paths.filter_map(|path| fs::canonicalize(path).ok()).collect();
    sockets.sort();
    sockets.dedup();
    sockets
}

fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}
