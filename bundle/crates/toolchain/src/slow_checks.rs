//! The checks that take too long to run after each edit: types, whole-project lints and tests.

use std::path::Path;

use super::packages::{self, Language};
use super::{Place, Sign};
use crate::locate_program;

pub struct SlowCheck {
    /// "types", "lints" or "tests".
    pub kind: &'static str,
    /// A glob of the files whose change calls for it, from its folder.
    pub files: &'static str,
    pub words: Vec<String>,
}

const SCRIPTS: &str = "**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,vue,svelte}";
/// The names that a package.json gives each kind of script.
const SCRIPT_NAMES: &[(&str, &[&str])] = &[
    (
        "types",
        &["typecheck", "type-check", "check-types", "check:types", "test:types", "types", "tsc"],
    ),
    ("tests", &["test"]),
];

/// A kind, its files, its command, and the signs of a project that uses it. The first of a kind wins.
const CHECKS: &[(&str, &str, &[&str], &[Sign])] = &[
    ("types", SCRIPTS, &["tsc", "--noEmit"], &[("tsconfig.json", "")]),
    (
        "types",
        "**/*.py",
        &["mypy", "."],
        &[("*mypy.ini", ""), ("pyproject.toml", "[tool.mypy"), ("setup.cfg", "[mypy")],
    ),
    (
        "types",
        "**/*.py",
        &["pyright"],
        &[("pyrightconfig.json", ""), ("pyproject.toml", "[tool.pyright")],
    ),
    (
        "types",
        "**/*.py",
        &["ty", "check"],
        &[("ty.toml", ""), ("pyproject.toml", "[tool.ty]"), ("pyproject.toml", "[tool.ty.")],
    ),
    (
        "tests",
        "**/*.py",
        &["pytest", "-q"],
        &[
            ("pytest.ini", ""),
            ("conftest.py", ""),
            ("pyproject.toml", "pytest"),
            ("setup.cfg", "pytest"),
            ("tox.ini", "pytest"),
            ("requirements*.txt", "pytest"),
        ],
    ),
    (
        "lints",
        "**/*.rs",
        &["cargo", "clippy", "--quiet", "--all-targets", "--", "-D", "warnings"],
        &[("Cargo.toml", "")],
    ),
    ("types", "**/*.rs", &["cargo", "check", "--quiet", "--all-targets"], &[("Cargo.toml", "")]),
    ("tests", "**/*.rs", &["cargo", "test", "--quiet"], &[("Cargo.toml", "")]),
    ("lints", "**/*.go", &["golangci-lint", "run"], &[(".golangci.*", "")]),
    ("tests", "**/*.go", &["go", "test", "./..."], &[("go.mod", "")]),
];
/// For a project whose tests are not found otherwise.
const TASK_RUNNERS: &[(&str, &str)] = &[("make", "Makefile"), ("just", "justfile")];

/// The checks that a folder has configured, and whose programs are installed.
pub fn found_in(place: &Place, root: &Path) -> Vec<SlowCheck> {
    let mut found = scripts(place, root);
    for (kind, files, words, signs) in CHECKS {
        if found.iter().any(|check| (check.kind, check.files) == (*kind, *files))
            || !place.shows(signs)
        {
            continue;
        }
        let mut words: Vec<String> = words.iter().map(|word| (*word).to_owned()).collect();
        // Told of its files, mypy must not be given the whole folder.
        if words[0] == "mypy"
            && place.shows(&[("pyproject.toml", "\nfiles ="), ("*mypy.ini", "\nfiles")])
        {
            words.truncate(1);
        }
        found.extend(installed(SlowCheck { kind, files, words }, place, root));
    }
    for (runner, file) in TASK_RUNNERS {
        let has_target = place.text_of(file).lines().any(|line| line.starts_with("test:"));
        if has_target && found.iter().all(|check| check.kind != "tests") {
            let words = vec![(*runner).to_owned(), "test".to_owned()];
            found.extend(installed(SlowCheck { kind: "tests", files: "**", words }, place, root));
        }
    }
    found
}

fn scripts(place: &Place, root: &Path) -> Vec<SlowCheck> {
    let package = place.package_json();
    let manager = packages::chosen_in(place, Language::JavaScript)
        .first()
        .map_or("npm", |manager| manager.name);
    let verb = if manager == "deno" { "task" } else { "run" };
    // `npm init` writes a test script that only fails.
    let exists = |name: &&&str| {
        package["scripts"][**name]
            .as_str()
            .is_some_and(|script| !script.contains("no test specified"))
    };
    let mut found = Vec::new();
    for (kind, names) in SCRIPT_NAMES {
        if let Some(name) = names.iter().find(exists) {
            let words = [manager, verb, name].map(str::to_owned).into();
            found.extend(installed(SlowCheck { kind, files: SCRIPTS, words }, place, root));
        }
    }
    found
}

/// Below the root, a program of the project's own is named by its path from that folder.
fn installed(mut check: SlowCheck, place: &Place, root: &Path) -> Option<SlowCheck> {
    let program = locate_program(Path::new(&check.words[0]), &[&place.path])?;
    if check.words.starts_with(&["cargo".into(), "clippy".into()]) {
        locate_program(Path::new("cargo-clippy"), &[])?;
    }
    if place.path != root
        && let Ok(own) = program.strip_prefix(&place.path)
    {
        own.to_str()?.clone_into(&mut check.words[0]);
    }
    Some(check)
}
