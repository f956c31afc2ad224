//! Which files changed this turn.
//!
//! A baseline holds HEAD and a stamp of each file that already differed from it, so shell edits and
//! commits count and older uncommitted work does not. Tool calls add what git cannot see.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use hookwright_base::globs;
use hookwright_base::project::Project;
use hookwright_base::{any_path, git};
use serde::{Deserialize, Serialize};

use super::stamp::{DIGEST_SIZE_LIMIT, Stamp};
use super::turn::{self, TurnEvent};
use crate::hook::Hook;

const BASELINE: &str = "baseline.json";
/// How many files, and how many of their bytes, one baseline reads. The next one goes on from there.
const DIGEST_FILES: usize = 300;
const DIGEST_BYTES: u64 = 8 << 20;

#[derive(Clone, Debug)]
pub struct Changed {
    /// Absolute, with symlinks resolved. A deleted file is listed too.
    pub path: PathBuf,
    pub created: bool,
}

/// The files that differ from when the person last sent a prompt, sorted.
pub fn changes(hook: &Hook) -> Result<&[Changed]> {
    let found = hook.workflow.changes.get_or_init(|| compare(hook).map_err(|it| format!("{it:#}")));
    found.as_deref().map_err(|cause| anyhow!("cannot tell which files changed: {cause}"))
}

#[derive(Default, Serialize, Deserialize)]
struct Baseline {
    head: Option<String>,
    #[serde(default)]
    submodules: Heads,
    /// By [`name_of`]. `None` is a deleted file.
    files: BTreeMap<String, Option<Stamp>>,
}

/// The HEAD of each submodule, by [`name_of`].
type Heads = BTreeMap<String, Option<String>>;

/// HEAD, and the files that differ from it, each with whether HEAD lacks it.
#[derive(Default)]
struct Survey {
    head: Option<String>,
    submodules: Heads,
    files: Vec<(PathBuf, bool)>,
}

/// A path from the root as a JSON key.
fn name_of(root: &Path, path: &Path) -> String {
    any_path::encode(path.strip_prefix(root).unwrap_or(path))
}

fn path_of(root: &Path, name: &str) -> PathBuf {
    root.join(any_path::decode(name))
}

fn join(folder: &Path, name: &[u8]) -> PathBuf {
    folder.join(OsStr::from_bytes(name))
}

/// A file as the turn found it.
enum Before {
    Missing,
    Stamped(Stamp),
    /// There, and known to differ now.
    Different,
}

impl Before {
    fn stamped(stamp: Option<Stamp>) -> Self {
        stamp.map_or(Self::Missing, Self::Stamped)
    }

    fn by_git(is_new: bool) -> Self {
        if is_new { Self::Missing } else { Self::Different }
    }
}

pub(super) fn take_baseline(hook: &Hook) -> Result<()> {
    let session = hook.session()?;
    let earlier = session.load::<Option<Baseline>>(BASELINE).ok().flatten().unwrap_or_default();
    let survey = survey(&hook.project);
    let baseline = survey.as_ref().ok().and_then(Option::as_ref);
    // Saved even if git failed, or an older turn's baseline would blame this one.
    session
        .save(BASELINE, &baseline.map(|survey| stamp_all(&hook.project.root, survey, earlier)))?;
    survey.map(drop)
}

fn stamp_all(root: &Path, survey: &Survey, mut earlier: Baseline) -> Baseline {
    let (mut files_left, mut bytes_left) = (DIGEST_FILES, DIGEST_BYTES);
    let mut stamp = |path: &Path| {
        let now = Stamp::of(path)?;
        let known = earlier.files.remove(&name_of(root, path)).flatten();
        match known.filter(|known| known.digest.is_some() && known.is_untouched(&now)) {
            None if files_left > 0 && now.size <= bytes_left.min(DIGEST_SIZE_LIMIT) => {
                (files_left, bytes_left) = (files_left - 1, bytes_left - now.size);
                Stamp::with_digest(path)
            }
            known => known.or(Some(now)),
        }
    };
    let files = survey.files.iter().map(|(path, _)| (name_of(root, path), stamp(path))).collect();
    Baseline { head: survey.head.clone(), submodules: survey.submodules.clone(), files }
}

fn compare(hook: &Hook) -> Result<Vec<Changed>> {
    let root = &hook.project.root;
    let baseline = hook.session()?.load::<Option<Baseline>>(BASELINE)?;
    let now = survey(&hook.project)?;
    // The first source to name a file knows it best.
    let mut before = BTreeMap::new();
    if let (Some(baseline), Some(now)) = (baseline, &now) {
        let mut differing = committed(root, baseline.head.as_deref(), now.head.as_deref())?;
        for (name, old) in &baseline.submodules {
            let new = now.submodules.get(name).and_then(Option::as_deref);
            differing.extend(committed(&path_of(root, name), old.as_deref(), new)?);
        }
        for (name, stamp) in baseline.files {
            before.insert(path_of(root, &name).into_os_string(), Before::stamped(stamp));
        }
        for (path, is_new) in differing.into_iter().chain(now.files.iter().cloned()) {
            before.entry(path.into()).or_insert(Before::by_git(is_new));
        }
    }
    let listed = now.iter().flat_map(|now| &now.files);
    let new: HashSet<&PathBuf> =
        listed.filter(|(_, is_new)| *is_new).map(|(path, _)| path).collect();
    for step in turn::steps(hook)? {
        match step {
            TurnEvent::Before(path, stamp) => {
                before.entry(path.into()).or_insert(Before::stamped(stamp));
            }
            TurnEvent::Edited(path) => {
                before.entry(path.clone().into()).or_insert(Before::by_git(new.contains(&path)));
            }
            TurnEvent::Used(..) => {}
        }
    }
    Ok(before.into_iter().filter_map(|(path, was)| change(path.into(), &was)).collect())
}

fn change(path: PathBuf, before: &Before) -> Option<Changed> {
    let differs = match before {
        Before::Missing => Stamp::of(&path).is_some(),
        Before::Stamped(stamp) => !stamp.still_fits(&path),
        Before::Different => true,
    };
    differs.then_some(Changed { path, created: matches!(before, Before::Missing) })
}

/// `None` for a folder outside git that is too large to walk at every turn.
fn survey(project: &Project) -> Result<Option<Survey>> {
    let root = &project.root;
    if project.repository.is_none() {
        let files = globs::all_files(root).map(|all| all.into_iter().map(|path| (path, true)));
        return Ok(files.map(|files| Survey { files: files.collect(), ..Survey::default() }));
    }
    let (mut survey, mut folders) = (status(root)?, git::submodules(root));
    while let Some(folder) = folders.pop() {
        let inner = status(&folder)?;
        survey.files.extend(inner.files);
        survey.submodules.insert(name_of(root, &folder), inner.head);
        folders.extend(git::submodules(&folder));
    }
    Ok(Some(survey))
}

/// One checkout, without its submodules.
fn status(top: &Path) -> Result<Survey> {
    let options = "status --porcelain=v2 -z --branch --no-ahead-behind --no-renames --untracked-files=all --ignore-submodules";
    let status = git::output(top, options.split(' '))?;
    let records = || status.split(|byte| *byte == 0);
    let head =
        records().find_map(|record| str::from_utf8(record.strip_prefix(b"# branch.oid ")?).ok());
    Ok(Survey {
        head: head.filter(|head| *head != "(initial)").map(str::to_owned),
        files: records().filter_map(|record| status_entry(top, record)).collect(),
        ..Survey::default()
    })
}

fn status_entry(top: &Path, record: &[u8]) -> Option<(PathBuf, bool)> {
    let (fields, is_new) = match record {
        [b'?', ..] => (1, true),
        [b'1', b' ', index, tree, ..] => (8, [index, tree].contains(&&b'A')),
        [b'u', ..] => (10, false),
        _ => return None,
    };
    Some((join(top, record.splitn(fields + 1, |byte| *byte == b' ').nth(fields)?), is_new))
}

/// The files that differ between two commits, each with whether the older one lacks it.
fn committed(top: &Path, old: Option<&str>, new: Option<&str>) -> Result<Vec<(PathBuf, bool)>> {
    let records = |args: &[&str]| -> Result<Vec<Vec<u8>>> {
        let listing = git::output(top, args)?;
        Ok(listing.split(|byte| *byte == 0).filter(|it| !it.is_empty()).map(Vec::from).collect())
    };
    Ok(match (old, new) {
        (None, Some(new)) => {
            let all = records(&["ls-tree", "-r", "-z", "--name-only", new])?;
            all.iter().map(|name| (join(top, name), true)).collect()
        }
        (Some(old), Some(new)) if old != new => {
            let pairs = records(&["diff-tree", "-r", "-z", "--name-status", old, new])?;
            pairs.as_chunks().0.iter().map(|[how, name]| (join(top, name), how == b"A")).collect()
        }
        _ => Vec::new(),
    })
}
