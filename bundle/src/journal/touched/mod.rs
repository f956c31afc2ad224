//! The files a call writes or deletes, as the journal keeps them.
//!
//! Each is recorded before and after the call. The pairs are the evidence that the agent, and
//! nobody else, has made or changed a file.

mod authorship;

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use hookwright_agents::event::{Kind, ToolCall};
use hookwright_base::files::resolve_parent;
use hookwright_base::state::Folder;
use hookwright_base::text;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Activity, FILE, Reader, sign};
use crate::effects::{Effects, WriteMode};
use crate::hook::Hook;

pub use authorship::{Authorship, Origin};

const PATH_LIMIT: usize = 200;
/// A larger file is known by its size and time, not by its content.
const DIGEST_LIMIT: u64 = 256 << 10;
/// A larger folder gets no fingerprint.
const TREE_LIMIT: usize = 5000;
/// How far back in the journal a result looks for its call.
const TAIL: u64 = 64 << 10;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Touched {
    /// Absolute, with its folders resolved.
    pub path: String,
    /// Whether it was there at this event: before the call for a `call`, after it for a `result`.
    pub exists: bool,
    /// Equal for equal content. A folder has one only when the call has made it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fingerprint: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    modified: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    moved_from: Option<String>,
    /// Whether it holds exactly the text that the call spells out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    as_written: bool,
}

pub fn by_call(hook: &Hook) -> Vec<Touched> {
    let effects = hook.effects();
    let mut paths: BTreeSet<PathBuf> =
        effects.changed_paths().take(PATH_LIMIT).map(resolve_parent).collect();
    let Kind::AfterTool(call, _) = &hook.event.kind else {
        let new = effects.products.iter().filter(|path| !path.exists());
        paths.extend(new.take(PATH_LIMIT).map(|path| resolve_parent(path)));
        return paths.iter().map(|path| Touched::now(path, false)).collect();
    };
    if paths.is_empty() && effects.products.is_empty() {
        return Vec::new();
    }
    // The call has changed the disk, so its patterns and tests may now name other files.
    let before =
        hook.session().ok().and_then(|session| recorded_before(&session, call)).unwrap_or_default();
    paths.extend(before.iter().map(|touched| PathBuf::from(&touched.path)));
    let was_missing =
        |path: &Path| before.iter().any(|it| !it.exists && Path::new(&it.path) == path);
    mark_scripts(hook, effects);
    paths.iter().map(|path| Touched::now(path, was_missing(path)).explained(effects)).collect()
}

/// Whether the agent has written the whole of this shell script in this session.
pub fn is_own_script(session: &Folder, path: &Path) -> bool {
    session.is_marked(&script_mark(path))
}

fn mark_scripts(hook: &Hook, effects: &Effects) {
    for write in effects.writes.iter().filter(|write| write.mode == WriteMode::Overwrite) {
        let shebang =
            write.content.as_deref().and_then(|code| code.strip_prefix("#!")?.lines().next());
        if write.path.extension().is_some_and(|it| it == "sh")
            || shebang.is_some_and(|line| line.contains("sh"))
        {
            // The journal's own append reports a state folder that cannot be written.
            let _ =
                hook.session().and_then(|session| session.first_time(&script_mark(&write.path)));
        }
    }
}

fn script_mark(path: &Path) -> String {
    format!("script {}", resolve_parent(path).display())
}

fn recorded_before(session: &Folder, call: &ToolCall) -> Option<Vec<Touched>> {
    let length = session.path().join(FILE).metadata().ok()?.len();
    let needle = call.id.as_deref().unwrap_or(sign::CALL);
    let entries = Reader::open(session, length.saturating_sub(TAIL)).ok()?.containing(&[needle]);
    let calls = entries.filter_map(|entry| match entry.activity {
        Activity::Call { call: recorded } if recorded.id == call.id => Some(recorded.files),
        _ => None,
    });
    calls.last()
}

impl Touched {
    fn now(path: &Path, with_tree: bool) -> Self {
        let metadata = path.symlink_metadata().ok();
        Self {
            path: stored(path),
            exists: metadata.is_some(),
            fingerprint: metadata
                .as_ref()
                .filter(|it| with_tree || it.is_file())
                .and_then(|it| fingerprint(path, it)),
            modified: metadata.as_ref().and_then(modified),
            ..Self::default()
        }
    }

    fn explained(self, effects: &Effects) -> Self {
        let is_this = |path: &Path| {
            path.file_name() == Path::new(&self.path).file_name()
                && resolve_parent(path) == Path::new(&self.path)
        };
        let moved = effects.moves.iter().rfind(|(_, to)| is_this(to));
        let write = effects.writes.iter().rfind(|it| it.content.is_some() && is_this(&it.path));
        let text = write
            .and_then(|it| it.content.as_ref())
            .filter(|text| text.len() as u64 <= DIGEST_LIMIT);
        Self {
            moved_from: moved.map(|(from, _)| stored(&resolve_parent(from))),
            as_written: text.is_some_and(|text| Some(text::digest(text)) == self.fingerprint),
            ..self
        }
    }
}

fn fingerprint(path: &Path, metadata: &Metadata) -> Option<String> {
    let stamp =
        |it: &Metadata| format!("{} {} {}.{}", it.ino(), it.len(), it.mtime(), it.mtime_nsec());
    if metadata.is_dir() {
        let entries = walkdir::WalkDir::new(path).into_iter().take(TREE_LIMIT + 1);
        let stamps: Vec<String> = entries
            .map(|it| Some(stamp(&it.ok()?.path().symlink_metadata().ok()?)))
            .collect::<Option<_>>()?;
        return (stamps.len() <= TREE_LIMIT).then(|| text::digest(stamps.join("\n")));
    }
    let is_small = metadata.is_file() && metadata.len() <= DIGEST_LIMIT;
    Some(if is_small { text::digest(std::fs::read(path).ok()?) } else { stamp(metadata) })
}

fn stored(path: &Path) -> String {
    hookwright_secrets::scrub(&path.to_string_lossy()).into_owned()
}

fn modified(metadata: &Metadata) -> Option<Timestamp> {
    metadata.modified().ok()?.try_into().ok()
}
