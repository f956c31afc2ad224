//! What a tool call would do, worked out without running it: the programs that it starts, the
//! files that it reads, writes and destroys, and the rules that it breaks.
//!
//! Working it out looks at the disk, and runs a program only to look up a git alias. All else that
//! needs git waits for [`Effects::losses`].

mod archive;
mod checkouts;
mod destruction;
mod find;
mod grep;
mod losses;
pub mod mcp;
pub mod names;
mod read_only;
mod recipes;
pub mod rules;
mod selection;
pub mod shell;
pub mod stops;
mod stores;
mod survey;
mod wildcards;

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
pub use stores::Language;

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
    pub destructions: Vec<Destruction>,
    pub hazards: Vec<(Hazard, Cause)>,
    pub statements: Vec<Statement>,
    /// The scripts and recipes that have been read.
    pub scripts: Vec<Script>,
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
    /// The variables that the command itself puts in its environment.
    pub env: Vec<(String, String)>,
    /// From a heredoc, a pipe or `< file`.
    pub stdin: Option<String>,
    /// Whether it runs on another machine or in a container, where `cwd` means nothing.
    pub remote: bool,
    /// The index of the invocation that runs this one.
    pub wrapper: Option<usize>,
    /// Whether it is named by a path outside the system's folders, and so may be anything.
    pub is_file: bool,
    /// Whether it has no model here and no text that was read, so that only its words tell what it does.
    pub is_opaque: bool,
    pub cause: Cause,
}

/// Where in a call something comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cause {
    /// An index in [`Effects::invocations`]. A redirection of the command itself has none.
    pub invocation: Option<usize>,
    /// An index in [`Effects::scripts`].
    pub script: Option<usize>,
    /// The line of that script, counted from 1.
    pub line: usize,
}

/// What a database or a service is told to do, by a client, a library or an MCP tool.
#[derive(Debug)]
pub struct Statement {
    pub language: Language,
    /// What rules are matched against.
    pub words: Vec<String>,
    /// As a message quotes it.
    pub shown: String,
    pub by: Cause,
}

#[derive(Clone, Debug)]
pub struct Script {
    pub file: PathBuf,
    /// That of a package script, a target or a task. A whole file has none.
    pub name: Option<String>,
    /// Whether the agent has written it in this session.
    pub is_own: bool,
    /// What runs it.
    pub by: Cause,
    digest: String,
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

    /// Stands for the script that something comes from: for the words that start it, and for the
    /// text of every script on the way.
    pub fn script_digest(&self, cause: Cause) -> Option<String> {
        let scripts = std::iter::successors(cause.script, |index| self.scripts[*index].by.script);
        let mut parts = Vec::new();
        for script in scripts.map(|index| &self.scripts[index]) {
            let words = script.by.invocation.map(|index| self.invocations[index].args.join(" "));
            parts.push(format!(
                "{} {} {}",
                script.file.display(),
                script.digest,
                words.unwrap_or_default()
            ));
        }
        // A variable from outside can point the same text at something else.
        let own = cause.invocation.map(|index| self.invocations[index].args.join(" "));
        (!parts.is_empty()).then(|| text::digest(parts.join("\n") + &own.unwrap_or_default()))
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
