//! What Mercurial holds. It is slow to start, so every file of its is copied, and it is only asked
//! whether a change has destroyed anything.

use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use hookwright_base::process;
use subprocess::Exec;

use crate::version::Id;

const PATIENCE: Duration = Duration::from_secs(3);

/// The revision that the files are based on, which opens both formats of `.hg/dirstate`.
pub fn parent(top: &Path) -> Option<Id> {
    let mut start = [0; 32];
    std::fs::File::open(top.join(".hg/dirstate")).ok()?.read_exact(&mut start).ok()?;
    let node = start.strip_prefix(b"dirstate-v2\n").unwrap_or(&start);
    Some(Id(*node.first_chunk()?))
}

/// What a revision holds at each of the paths, which start at `top`.
pub fn committed(top: &Path, revision: Id, paths: &[&Path]) -> Result<Vec<Option<Id>>> {
    let copies = tempfile::tempdir()?;
    let patterns = paths.iter().map(|path| {
        OsStr::from_bytes(&[b"path:", path.as_os_str().as_bytes()].concat()).to_owned()
    });
    // No settings are read, since they can name programs to run.
    let hg = Exec::cmd(process::program_outside("hg", top)?)
        .env("HGPLAIN", "1")
        .env("HGRCPATH", "")
        .env("HGRCSKIPREPO", "1")
        .cwd(top)
        .args(["cat", "--rev", &revision.to_string(), "--output"])
        .arg(copies.path().join("%p"))
        .args(patterns);
    let finished = process::run(hg, PATIENCE)?;
    // It exits with 1 if the revision has none of the files.
    ensure!(matches!(finished.status.code(), Some(0 | 1)), "hg has failed");
    Ok(paths.iter().map(|path| Id::of_file(&copies.path().join(path)).ok()).collect())
}
