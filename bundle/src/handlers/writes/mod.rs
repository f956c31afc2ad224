//! The write guard: keeps writes inside the project, and away from protected files and our own.

mod outside;
mod own;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;
use hookwright_agents::event::{Kind, Moment};
use hookwright_agents::reply::{Reply, Verdict};
use hookwright_base::files;
use hookwright_effects::{WriteMode, names, shown};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use super::{Handler, InExplain, Phase};
use crate::config::Glob;
use crate::hook::Hook;
use crate::services::approvals::{self, Grant};

pub const HANDLER: Handler = Handler {
    name: "writes",
    about: "Keeps writes inside the project, and away from protected files and Hookwright's own.",
    phase: Phase::Judge,
    in_explain: InExplain::Runs,
    moments: &[Moment::BeforeTool, Moment::DirectoryAdded],
    enabled: |config| config.writes.enabled,
    run,
    ..Handler::DEFAULTS
};

/// How much of a deleted folder is searched for protected files.
const SEARCH_LIMIT: usize = 20_000;
/// More than these come from a glob, which spells each name as the disk does.
const FEW_FILES: usize = 250;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Writes")]
pub struct Settings {
    /// Whether writes are checked.
    pub enabled: bool,
    /// More folders that the agent may write in, such as `"~/notes"`.
    pub roots: Vec<PathBuf>,
    /// Whether a write anywhere else is asked about or denied.
    pub outside: Verdict,
    /// Files that the agent must not change, each with a hint at what to do instead.
    pub protect: BTreeMap<Glob, String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { enabled: true, roots: Vec::new(), outside: Verdict::Ask, protect: BTreeMap::new() }
    }
}

/// A path that the call changes.
struct Target<'a> {
    named: &'a Path,
    /// Where the change lands, once `..` and links are followed.
    real: PathBuf,
    /// `None` for a deletion.
    mode: Option<WriteMode>,
    content: Option<&'a str>,
}

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    let remembered = match &hook.event.kind {
        Kind::BeforeTool(call) => {
            let mut targets = targets(hook);
            own::check_commands(hook, reply);
            own::check_files(hook, &mut targets, reply);
            check_protected(hook, &targets, reply);
            outside::check(hook, call, &targets, reply)
        }
        Kind::DirectoryAdded(folder) => {
            approvals::grant(hook, Grant::Folder(files::resolve(folder).to_string_lossy().into()))
        }
        _ => Ok(()),
    };
    // The guard has done its work even if the state cannot be written.
    if let Err(error) = remembered {
        reply.failed(&error);
    }
    Ok(())
}

fn targets<'a>(hook: &'a Hook) -> Vec<Target<'a>> {
    let effects = hook.effects();
    let written = effects.writes.iter().filter(|write| {
        !names::is_stream(&write.path) || write.path.iter().any(|part| part == "..")
    });
    let written = written.map(|write| Target {
        named: &write.path,
        real: files::resolve(&write.path),
        mode: Some(write.mode),
        content: write.content.as_deref(),
    });
    // A glob can name very many files, in few folders.
    let mut folders: HashMap<&Path, PathBuf> = HashMap::new();
    let mut in_real_folder = |path: &'a Path| match path.parent().zip(path.file_name()) {
        Some(_) if effects.deletes.len() <= FEW_FILES => files::resolve_parent(path),
        Some((folder, name)) => {
            folders.entry(folder).or_insert_with(|| files::resolve(folder)).join(name)
        }
        None => files::resolve(path),
    };
    let deleted = effects.deletes.iter().map(|path| Target {
        named: path,
        real: in_real_folder(path),
        mode: None,
        content: None,
    });
    let changes = |target: &Target| target.mode != Some(WriteMode::Create) || !target.real.exists();
    written.filter(changes).chain(deleted).collect()
}

fn check_protected(hook: &Hook, targets: &[Target], reply: &mut Reply) {
    let protect = &hook.config.writes.protect;
    if protect.is_empty() {
        return;
    }
    let hit = |path: PathBuf| {
        // A pattern that names a folder protects what is in it.
        let covers =
            |glob: &Glob| path.ancestors().any(|folder| glob.matches(folder, &hook.project.root));
        let (glob, hint) = protect.iter().find(|(glob, _)| covers(glob))?;
        Some(format!("{} is protected by `{}`. {hint}", shown(&path, &hook.project), glob.as_str()))
    };
    let reason = targets.iter().find_map(|target| {
        let within = target.mode.is_none().then(|| contents(&target.real)).into_iter().flatten();
        let as_named =
            (!target.named.iter().any(|part| part == "..")).then(|| target.named.to_owned());
        [target.real.clone()].into_iter().chain(as_named).chain(within).find_map(hit)
    });
    if let Some(reason) = reason {
        reply.object(Verdict::Deny, reason.trim_end());
    }
}

/// A cache is not looked into, since it could use up the limit before a protected file is reached.
fn contents(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let is_in_cache = |found: &DirEntry| {
        let parent = found.path().parent().and_then(Path::file_name);
        found.depth() > 1 && parent.is_some_and(|name| names::is_cache(name.as_ref()))
    };
    let walk = WalkDir::new(folder).follow_root_links(false).into_iter();
    walk.filter_entry(move |entry| !is_in_cache(entry))
        .flatten()
        .take(SEARCH_LIMIT)
        .map(DirEntry::into_path)
}
