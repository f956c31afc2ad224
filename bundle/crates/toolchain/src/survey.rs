//! Finds the tools of a project, and of each package in it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use hookwright_base::project::Project;
use hookwright_base::{files, git, globs};

use crate::git_call::checked_out;
use crate::packages::{self, Language, Manager};
use crate::slow_checks::{self, SlowCheck};
use crate::{Job, Place, Sign, locate_program};

const MANIFESTS: &[&str] =
    &["package.json", "deno.json", "pyproject.toml", "setup.py", "Pipfile", "Cargo.toml", "go.mod"];
/// How far below the root a package is looked for.
const DEPTH: usize = 3;
/// A manifest below one of these is an example or somebody else's, and says nothing of the project.
const NOT_OURS: &[&str] = &[
    "vendor",
    "third_party",
    "node_modules",
    "fixtures",
    "testdata",
    "test",
    "tests",
    "examples",
    "templates",
];
const HOOK_MANAGERS: &[(&str, &[Sign])] = &[
    ("Husky", &[(".husky", "")]),
    ("Lefthook", &[("*lefthook.*", "")]),
    ("pre-commit", &[(".pre-commit-config.y*ml", ""), ("prek.toml", "")]),
    ("simple-git-hooks", &[("package.json", "\"simple-git-hooks\"")]),
    (".githooks", &[(".githooks", "")]),
];

#[derive(Default)]
pub struct Survey {
    pub formatters: BTreeSet<String>,
    pub linters: BTreeSet<String>,
    /// The programs of those that are not installed, each with the command that would do it.
    pub missing: BTreeMap<&'static str, Option<String>>,
    pub managers: BTreeSet<&'static str>,
    /// The names of the lock files, each with the command that rewrites it.
    pub locks: BTreeMap<String, String>,
    /// Each with its folder, from the root.
    pub slow_checks: Vec<(String, SlowCheck)>,
    /// `None` outside git.
    pub hook_managers: Option<Vec<&'static str>>,
    pub main_branch: Option<String>,
}

pub fn of(project: &Project) -> Result<Survey> {
    let (root, mut survey) = (&project.root, Survey::default());
    let mut folders = BTreeSet::from([PathBuf::new()]);
    for file in own_files(project)? {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        if MANIFESTS.contains(&&*name) {
            folders.extend(file.parent().map(Path::to_owned));
        }
        if let Some(writer) = packages::writer_of(&name) {
            survey.locks.insert(name.into_owned(), writer);
        }
    }
    for folder in folders {
        let place = Place::at(&files::tidy(&root.join(&folder)));
        survey.add_tools(&place, root);
        survey.add_slow_checks(&folder, &place, root);
    }
    if project.repository.is_some() {
        let top = Place::at(root);
        let used = HOOK_MANAGERS.iter().filter(|(_, signs)| top.shows(signs));
        survey.hook_managers = Some(used.map(|(name, _)| *name).collect());
        let usual =
            ["main", "master", "trunk"].into_iter().find(|name| git::has_branch(root, name));
        survey.main_branch = usual.map(str::to_owned).or_else(|| checked_out(root));
    }
    Ok(survey)
}

/// The files near the root that git does not ignore, each from the root.
fn own_files(project: &Project) -> Result<Vec<PathBuf>> {
    let mut found: Vec<PathBuf> = if project.repository.is_some() {
        let listing = git::output(
            &project.root,
            ["ls-files", "-z", "--cached", "--others", "--exclude-standard"],
        )?;
        String::from_utf8_lossy(&listing).split('\0').map(PathBuf::from).collect()
    } else {
        let all = globs::walk(&project.root, DEPTH + 1);
        all.map(|entry| project.relative(entry.path()).to_owned()).collect()
    };
    found.retain(|file| {
        file.iter().count() <= DEPTH + 1
            && !file.iter().any(|part| NOT_OURS.iter().any(|name| part == *name))
    });
    Ok(found)
}

impl Survey {
    fn add_tools(&mut self, place: &Place, root: &Path) {
        let folders: Vec<&Path> =
            place.path.ancestors().take_while(|up| up.starts_with(root)).collect();
        for language in [Language::JavaScript, Language::Python] {
            self.managers
                .extend(packages::chosen_in(place, language).iter().map(|manager| manager.name));
        }
        for (job, names) in [(Job::Format, &mut self.formatters), (Job::Lint, &mut self.linters)] {
            for tool in crate::chosen_in(place, job) {
                names.insert(tool.title());
                if locate_program(Path::new(tool.program()), &folders).is_none() {
                    let installer = tool.language().and_then(|language| installer(place, language));
                    self.missing.entry(tool.program()).or_insert(installer);
                }
            }
        }
    }

    /// A check at a workspace's top covers its packages.
    fn add_slow_checks(&mut self, folder: &Path, place: &Place, root: &Path) {
        // The name goes into a glob and a command, so one that needs quoting is passed over.
        let is_plain = |name: &&str| {
            name.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c))
                && !name.starts_with('-')
        };
        let Some(name) = folder.to_str().filter(is_plain) else { return };
        for check in slow_checks::found_in(place, root) {
            let is_covered = self.slow_checks.iter().any(|(above, earlier)| {
                folder.starts_with(above)
                    && (earlier.kind, earlier.files) == (check.kind, check.files)
            });
            if !is_covered {
                self.slow_checks.push((name.to_owned(), check));
            }
        }
    }
}

fn installer(place: &Place, language: Language) -> Option<String> {
    let Manager { name, install, .. } = packages::chosen_in(place, language).first()?;
    locate_program(Path::new(name), &[])?;
    Some(format!("{name} {install}"))
}
