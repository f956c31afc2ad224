//! What a tool call would do, worked out without running it: the programs that it starts, the
//! files that it reads, writes and destroys, and the rules that it breaks.
//!
//! Working it out looks at the disk, and runs a program only to look up a git alias. All else that
//! needs git waits for [`Effects::losses`].

mod archive;
mod destruction;
mod find;
mod grep;
mod losses;
pub mod names;
mod read_only;
pub mod rules;
mod selection;
pub mod shell;
mod survey;

use std::cell::OnceCell;
use std::io::Read;
use std::path::{Path, PathBuf};

use hookwright_base::project::Project;
use hookwright_base::text;

pub use archive::Archive;
pub use destruction::{Destruction, Harm, Hazard, RefChange, Spared};
pub use find::{Find, Test};
pub use grep::LinePattern;
pub use losses::{Loss, Losses, Stake};
pub use selection::{Filter, Selection};

/// Stands, in any text or path here, for a part that only running the command would tell.
pub const UNKNOWN: char = char::REPLACEMENT_CHARACTER;

/// How much of a file is read to see what a command is fed.
pub const TEXT_LIMIT: u64 = 1 << 20;

/// Paths are local and absolute, but may still hold `..` and symlinks.
#[derive(Debug, Default)]
pub struct Effects {
    /// Files and folders that are removed or moved away.
    pub deletes: Vec<PathBuf>,
    pub writes: Vec<Write>,
    /// Files whose content is printed, copied or sent.
    pub reads: Vec<PathBuf>,
    /// Files that leave the machine.
    pub sends: Vec<PathBuf>,
    /// Every program run, in order. A wrapper such as `sudo` is followed by what it runs.
    pub invocations: Vec<Invocation>,
    /// Each file or folder that is moved, and where to.
    pub moves: Vec<(PathBuf, PathBuf)>,
    /// Each file that is copied or moved over another, and that other.
    pub replacements: Vec<(PathBuf, PathBuf)>,
    /// Paths that a program may make, such as the value of `--output`.
    pub products: Vec<PathBuf>,
    pub destructions: Vec<Destruction>,
    /// Each with the index of the invocation that causes it.
    pub hazards: Vec<(Hazard, Option<usize>)>,
    /// Why the rest is incomplete. The shell guard asks about such a command.
    pub unevaluated: Option<String>,
    losses: OnceCell<Losses>,
}

#[derive(Debug)]
pub struct Write {
    pub path: PathBuf,
    pub mode: WriteMode,
    /// The text that is put in, where any of it is known.
    pub content: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteMode {
    /// Nothing of the old content stays.
    Overwrite,
    Append,
    /// A change in place, as by `sed -i`, `chmod` or an edit tool.
    Edit,
    /// Makes the file or folder if it is missing, as `touch` and `mkdir` do.
    Create,
}

#[derive(Clone, Debug, Default)]
pub struct Invocation {
    /// The program's name, without its folder or a package's `@version`.
    pub program: String,
    /// Expanded and unquoted.
    pub args: Vec<String>,
    pub cwd: PathBuf,
    /// For git, whose hooks obey them: the variables that the command line has set so far.
    pub env: Vec<(String, String)>,
    /// From a heredoc, a pipe or `< file`.
    pub stdin: Option<String>,
    /// Whether it runs on another machine or in a container, where `cwd` means nothing.
    pub remote: bool,
    /// The index of the invocation that runs this one.
    pub wrapper: Option<usize>,
}

impl Effects {
    /// The paths that the call writes or deletes.
    pub fn changed_paths(&self) -> impl Iterator<Item = &Path> {
        let written = self.writes.iter().map(|write| &write.path);
        written.chain(&self.deletes).map(PathBuf::as_path)
    }

    /// The local files that the call destroys and git cannot restore. Git is asked once, and only
    /// if the call destroys something.
    /// `adjust` may then lower the stakes, by what it knows of who made each file.
    pub fn losses(&self, project: &Project, adjust: impl FnOnce(&mut Losses)) -> &Losses {
        self.losses.get_or_init(|| {
            let mut losses = losses::of(self, project);
            adjust(&mut losses);
            losses
        })
    }

    /// The text of a file that an invocation names: as the call writes it, or else from the disk.
    pub fn file_text(&self, invocation: &Invocation, name: &str) -> Option<String> {
        let path = (!invocation.remote).then(|| invocation.cwd.join(name))?;
        let written = self.writes.iter().rfind(|write| write.path == path);
        let on_disk = || text_at(&path, TEXT_LIMIT);
        written.and_then(|write| write.content.clone()).or_else(on_disk)
    }
}

/// A path as a message names it.
pub fn shown(path: &Path, project: &Project) -> String {
    let name =
        text::one_line(&project.relative(&hookwright_base::files::tidy(path)).to_string_lossy());
    if name.is_empty() { ".".into() } else { name.replace(UNKNOWN, "…") }
}

/// The start of a regular file, ending in [`UNKNOWN`] if there is more. A stray byte or a great size
/// must not hide the rest from a guard.
pub fn text_at(path: &Path, limit: u64) -> Option<String> {
    let file = path.is_file().then(|| std::fs::File::open(path).ok())??;
    let mut bytes = Vec::new();
    file.take(limit).read_to_end(&mut bytes).ok()?;
    let mut text = match &bytes[..] {
        // As Windows PowerShell and SQL Server's tools save text.
        [0xff, 0xfe, rest @ ..] => String::from_utf16_lossy(
            &rest.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect::<Vec<_>>(),
        ),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest).into_owned(),
    };
    if bytes.len() as u64 == limit {
        text.truncate(text.rfind('\n').map_or(text.len(), |end| end + 1));
        text.push(UNKNOWN);
    }
    Some(text)
}
