//! Package managers, and which one a folder belongs to.

use super::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    JavaScript,
    Python,
}

pub struct Manager {
    pub name: &'static str,
    pub language: Language,
    pub locks: &'static [&'static str],
    /// Its subcommand that adds a dependency.
    pub add: &'static str,
    /// Its subcommand that installs what the lock file lists.
    pub install: &'static str,
}

const fn manager(
    name: &'static str,
    language: Language,
    locks: &'static [&'static str],
    add: &'static str,
    install: &'static str,
) -> Manager {
    Manager { name, language, locks, add, install }
}

pub const MANAGERS: &[Manager] = &[
    manager("pnpm", Language::JavaScript, &["pnpm-lock.yaml"], "add", "install"),
    manager("yarn", Language::JavaScript, &["yarn.lock"], "add", "install"),
    manager("bun", Language::JavaScript, &["bun.lock", "bun.lockb"], "add", "install"),
    manager(
        "npm",
        Language::JavaScript,
        &["package-lock.json", "npm-shrinkwrap.json"],
        "install",
        "install",
    ),
    manager("deno", Language::JavaScript, &["deno.lock"], "add", "install"),
    manager("uv", Language::Python, &["uv.lock"], "add", "sync"),
    manager("poetry", Language::Python, &["poetry.lock"], "add", "install"),
    manager("pdm", Language::Python, &["pdm.lock"], "add", "install"),
    manager("pipenv", Language::Python, &["Pipfile.lock"], "install", "sync"),
    manager("pixi", Language::Python, &["pixi.lock"], "add", "install"),
    // No project is known by pip's files, since every other manager can write them too.
    manager("pip", Language::Python, &[], "install", "install"),
];

/// The lock files of languages that have one manager, each with the command that rewrites it.
const OTHER_LOCKS: &[(&str, &str)] = &[
    ("Cargo.lock", "cargo check"),
    ("go.sum", "go mod tidy"),
    ("Gemfile.lock", "bundle install"),
    ("composer.lock", "composer update"),
    ("mix.lock", "mix deps.get"),
    ("pubspec.lock", "dart pub get"),
    ("flake.lock", "nix flake lock"),
];

/// The command that rewrites a file of this name, if it is a lock file.
pub fn writer_of(lock: &str) -> Option<String> {
    if let Some(manager) = MANAGERS.iter().find(|manager| manager.locks.contains(&lock)) {
        let verb = if manager.language == Language::Python { "lock" } else { manager.install };
        return Some(format!("{} {verb}", manager.name));
    }
    OTHER_LOCKS.iter().find(|(name, _)| *name == lock).map(|(_, command)| (*command).to_owned())
}

/// Those that a folder has chosen: the one that package.json names, or else each with a lock file.
pub fn chosen_in(place: &Place, language: Language) -> Vec<&'static Manager> {
    let of_language = MANAGERS.iter().filter(|manager| manager.language == language);
    if language == Language::JavaScript {
        let package = place.package_json();
        let named = package["packageManager"].as_str().and_then(|text| text.split('@').next());
        let named = named.or(place.has("pnpm-workspace.yaml").then_some("pnpm"));
        if let Some(manager) = of_language.clone().find(|manager| Some(manager.name) == named) {
            return vec![manager];
        }
    }
    of_language.filter(|manager| manager.locks.iter().any(|lock| place.has(lock))).collect()
}
