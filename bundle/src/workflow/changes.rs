//! Which files changed this turn.
//!
//! A baseline holds HEAD and a stamp of each file that already differed from it, so shell edits and
//! commits count and older uncommitted work does not. Tool calls add what git cannot see.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};

use super::paths;
use super::stamp::{DIGEST_SIZE_LIMIT, Stamp};
use super::turn::{self, Step};
use crate::git;
use crate::hook::Hook;
use crate::project::Project;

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
    /// From the root. `None` is a deleted file.
    files: BTreeMap<String, Option<Stamp>>,
}

/// HEAD, and the files that differ from it, each with whether HEAD lacks it.
struct Survey {
    head: Option<String>,
    files: Vec<(String, bool)>,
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
    let mut stamp = |name: &String| {
        let path = root.join(name);
        let now = Stamp::of(&path)?;
        let known = earlier.files.remove(name).flatten();
        match known.filter(|known| known.digest.is_some() && known.is_untouched(&now)) {
            None if files_left > 0 && now.size <= bytes_left.min(DIGEST_SIZE_LIMIT) => {
                (files_left, bytes_left) = (files_left - 1, bytes_left - now.size);
                Stamp::with_digest(&path)
            }
            known => known.or(Some(now)),
        }
    };
    let files = survey.files.iter().map(|(name, _)| (name.clone(), stamp(name))).collect();
    Baseline { head: survey.head.clone(), files }
}

fn compare(hook: &Hook) -> Result<Vec<Changed>> {
    let root = &hook.project.root;
    let baseline = hook.session()?.load::<Option<Baseline>>(BASELINE)?;
    let now = survey(&hook.project)?;
    // The first source to name a file knows it best.
    let mut before = BTreeMap::new();
    if let (Some(baseline), Some(now)) = (baseline, &now) {
        let committed = committed(root, baseline.head.as_deref(), now.head.as_deref())?;
        let stamped = baseline.files.into_iter().map(|(name, it)| (name, Before::stamped(it)));
        let differing = committed.into_iter().chain(now.files.iter().cloned());
        for (name, was) in stamped.chain(differing.map(|(name, new)| (name, Before::by_git(new)))) {
            before.entry(root.join(name).into_os_string()).or_insert(was);
        }
    }
    let is_new = |path: &Path| {
        let mut files = now.iter().flat_map(|now| &now.files);
        files.any(|(name, is_new)| *is_new && hook.project.relative(path) == Path::new(name))
    };
    for step in turn::steps(hook)? {
        match step {
            Step::Before(path, stamp) => {
                before.entry(path.into()).or_insert(Before::stamped(stamp));
            }
            Step::Edited(path) => {
                before.entry(path.clone().into()).or_insert_with(|| Before::by_git(is_new(&path)));
            }
            Step::Used(..) => {}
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
    if project.repository.is_none() {
        let name = |path: PathBuf| (project.relative(&path).to_string_lossy().into_owned(), true);
        let files = paths::all_files(&project.root).map(|all| all.into_iter().map(name).collect());
        return Ok(files.map(|files| Survey { head: None, files }));
    }
    let options = "status --porcelain=v2 -z --branch --no-ahead-behind --no-renames --untracked-files=all --ignore-submodules";
    let status = git::output(&project.root, options.split(' '))?;
    let status = String::from_utf8_lossy(&status);
    let head = status.split('\0').find_map(|record| record.strip_prefix("# branch.oid "));
    Ok(Some(Survey {
        head: head.filter(|head| *head != "(initial)").map(str::to_owned),
        files: status.split('\0').filter_map(status_entry).collect(),
    }))
}

fn status_entry(record: &str) -> Option<(String, bool)> {
    let (kind, rest) = record.split_once(' ')?;
    let field = |count: usize| rest.splitn(count + 1, ' ').nth(count);
    match kind {
        "?" => Some((rest.to_owned(), true)),
        "1" => Some((field(7)?.to_owned(), rest.split(' ').next()?.contains('A'))),
        "u" => Some((field(9)?.to_owned(), false)),
        _ => None,
    }
}

/// The files that differ between two commits, each with whether the older one lacks it.
fn committed(root: &Path, old: Option<&str>, new: Option<&str>) -> Result<Vec<(String, bool)>> {
    let names = |args: &[&str]| -> Result<Vec<String>> {
        let listing = git::output(root, args)?;
        Ok(String::from_utf8_lossy(&listing).split_terminator('\0').map(str::to_owned).collect())
    };
    Ok(match (old, new) {
        (None, Some(new)) => {
            let all = names(&["ls-tree", "-r", "-z", "--name-only", new])?;
            all.into_iter().map(|name| (name, true)).collect()
        }
        (Some(old), Some(new)) if old != new => {
            let pairs = names(&["diff-tree", "-r", "-z", "--name-status", old, new])?;
            pairs.as_chunks().0.iter().map(|[how, name]| (name.clone(), how == "A")).collect()
        }
        _ => Vec::new(),
    })
}
