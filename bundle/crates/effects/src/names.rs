//! What a path's name says about its worth.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use hookwright_base::{files, places};

/// Nobody's work is kept under these names, wherever they stand.
#[rustfmt::skip]
const CACHES: &[&str] = &[
    "node_modules", "bower_components", "__pycache__", ".pytest_cache", ".mypy_cache",
    ".ruff_cache", ".hypothesis", ".ipynb_checkpoints", ".tox", ".nox", ".venv", "venv",
    "*.egg-info", ".eggs", "htmlcov", ".coverage", ".nyc_output", ".cache", "Caches", ".npm",
    ".pnpm-store", ".next", ".nuxt", ".turbo", ".vite", ".parcel-cache", ".svelte-kit", ".angular",
    ".eslintcache", ".sass-cache", ".dart_tool", ".terraform", ".terragrunt-cache", ".expo",
    ".metro", ".angular", ".astro", ".docusaurus", ".serverless", ".stack-work", "dist-newstyle",
    "zig-cache", ".zig-cache", ".cxx", "CachedData", "GPUCache", "DerivedData", "CMakeFiles",
    "CMakeCache.txt", ".DS_Store", "Thumbs.db", "*.pyc", "*.pyo", "*.o", "*.class", "*.tsbuildinfo",
];
/// Below the home folder, the caches and downloaded tools whose own names do not say so.
#[rustfmt::skip]
const HOME_CACHES: &[&str] = &[
    ".cargo/registry", ".cargo/git", ".m2/repository", ".gradle/caches", ".gradle/daemon", "go/pkg",
    ".yarn/cache", ".bun/install/cache", ".nuget/packages", ".ivy2/cache", ".pub-cache",
    ".local/share/pnpm/store", ".node-gyp", ".gradle/wrapper", ".gradle/native", ".gradle/.tmp",
    ".yarn/berry/cache", "Library/pnpm/store", ".conda/pkgs", ".sbt/boot", ".hex/packages",
    ".cabal/packages", ".stack/pantry", ".julia/compiled", ".konan", ".cocoapods/repos",
    ".electron-gyp", ".terraform.d/plugin-cache", ".kube/http-cache", ".rustup/downloads",
    ".local/share/virtualenvs", ".local/share/NuGet", ".dartServer", ".deno/deps", ".deno/gen",
    ".m2/wrapper", ".gem/specs", ".gem/ruby", ".rustup/toolchains", ".nvm/versions",
    ".pyenv/versions", ".rbenv/versions", ".asdf/installs", ".sdkman/candidates", ".volta/tools",
    ".local/share/mise/installs", ".local/share/uv", ".local/share/nvim/lazy",
    ".local/share/nvim/mason", ".local/pipx/venvs", ".vscode/extensions", ".vscode-server/bin",
    "miniconda3/pkgs", "anaconda3/pkgs", ".platformio/packages", ".ghcup/ghc",
    "Library/Developer/Xcode/iOS DeviceSupport", "Library/Developer/Xcode/watchOS DeviceSupport",
];
/// What builds make. A project may keep sources under such a name, so git has the last word.
#[rustfmt::skip]
const BUILD_OUTPUT: &[&str] = &[
    "dist", "build", "target", "out", "obj", "_build", "_site", ".build", ".output", ".gradle",
    "cmake-build-*", "coverage", "Pods", "test-results", "playwright-report", "storybook-static",
    "cache", "logs",
];
#[rustfmt::skip]
const LEFTOVERS: &[&str] = &[
    "tmp", "temp", ".tmp", "*.tmp", "*.temp", "*.log", "*.log.*", "*.pid", "*.sock", "*.lock",
    "lock", "lock-*", "*.orig", "*.rej", "*.bak", "*.swp", "*.swo", "*~", "nohup.out",
    ".zcompdump*",
];
/// Ignored by git because they are private or large, not because they can be made again.
#[rustfmt::skip]
const PRECIOUS: &[&str] = &[
    ".env", ".env.*", "*.env", ".envrc", ".dev.vars", ".npmrc", ".netrc", "*.pem", "*.key", "*.p8",
    "*.p12", "*.pfx", "*.mobileprovision", "*.jks", "*.keystore", "id_*", "*secret*",
    "*credential*", "*.local", "*.local.*", "local.*", "local_*", "*.tfstate.*",
    "*.tfvars", "*.dump", "*.ipynb", "*.ckpt", "PG_VERSION",
    "*.safetensors", "*.pt", "*.pth", "*.gguf", "*.h5", "data", "datasets", "db", "pgdata",
    "*-data", "*_data", "uploads", "media", "storage", "backup", "backups", "notes", "private",
    "checkpoints", "mlruns", "recordings", "saves", "volumes", "*.pkl", "*.joblib", "*.keras",
];
/// Public certificates, which have the name of a key.
#[rustfmt::skip]
const CERTIFICATE_BUNDLES: &[&str] = &[
    "cacert.pem", "cacerts.pem", "ca-bundle.pem", "ca-certificates.pem", "cert.pem", "roots.pem",
    "ca.pem", "*-bundle.pem",
];
/// Where package managers put other people's code. It can be fetched again, whatever its files are called.
#[rustfmt::skip]
const DEPENDENCIES: &[&str] = &[
    "site-packages", "vendor", "third_party", "deps", "_deps", "Carthage", "jspm_packages",
    ".bundle",
];
#[rustfmt::skip]
const DATABASE_FILES: &[&str] = &[
    "*.db", "*.sqlite", "*.sqlite3", "*.duckdb", "*.rdb", "*.aof", "*.mdf", "*.ibd", "*.realm",
    "*.fdb", "*.tfstate", "*.wt",
];
#[rustfmt::skip]
const DATABASE_FOLDERS: &[&str] = &[
    "/var/lib/postgresql", "/var/lib/pgsql", "/var/lib/mysql", "/var/lib/mongodb", "/var/lib/redis",
    "/var/lib/clickhouse",
];
/// A database with such a name, or in such a folder, is a copy that nothing runs on.
#[rustfmt::skip]
const COPIES: &[&str] = &[
    "*backup*", "*.bak*", "*dump*", "*snapshot*", "*copy*", "*import*", "*incoming*", "*archive*",
    "*seed*", "*.new", "*.old", "fixtures",
];
/// Build wrappers, which are the same in every project.
const WRAPPERS: &[&str] = &["gradlew", "mvnw", "configure"];
/// An ignored file with such a name was written by hand, unless a build made its whole folder.
#[rustfmt::skip]
const HANDWRITTEN: &[&str] = &[
    "*.md", "*.org", "*.yml", "*.yaml", "*.toml", "*.ini", "*.conf", "*.cfg", "*.sql", "*.csv",
    "*.xlsx", "*.docx", "config.*", "settings.*", "notes.*", "todo.*", "TODO*",
];
/// What people keep and builds hardly make.
const DOCUMENTS: &[&str] =
    &["*.pdf", "*.docx", "*.xlsx", "*.pptx", "*.odt", "*.ods", "*.pages", "*.psd", "*.heic"];
#[rustfmt::skip]
const TEMP_FOLDERS: &[&str] = &[
    "/tmp", "/var/tmp", "/dev/shm", "/run/user", "/var/folders", "/private/tmp", "/private/var/tmp",
    "/private/var/folders", "/var/cache", "/var/lib/apt/lists",
];
#[rustfmt::skip]
const SYSTEM_FOLDERS: &[&str] = &[
    "/bin", "/boot", "/dev", "/etc", "/home", "/lib", "/lib32", "/lib64", "/media", "/mnt", "/nix",
    "/opt", "/proc", "/root", "/sbin", "/srv", "/sys", "/usr", "/var", "/data", "/Applications",
    "/Library", "/System", "/Users", "/Volumes", "/private", "/private/etc", "/private/var",
    "/System/Volumes/Data",
];
const DISKS: &[&str] =
    &["/dev/{sd,hd,vd,xvd,nvme,mmcblk,disk,rdisk,md,dm-}*", "/dev/{mapper,disk}/**"];
/// What git leaves in its folder during an operation.
#[rustfmt::skip]
const GIT_LEFTOVERS: &[&str] = &[
    "*.lock", "*.sample", "*_HEAD", "*_EDITMSG", "MERGE_*", "rebase-merge", "rebase-apply",
    "sequencer", "gc.log", "hooks",
];

/// A pattern may have a `*` at its start, its end or both.
fn is_named(name: &OsStr, patterns: &[&str]) -> bool {
    let name = name.as_bytes();
    patterns.iter().map(|pattern| pattern.as_bytes()).any(|pattern| match pattern {
        [b'*', middle @ .., b'*'] => name.windows(middle.len()).any(|part| part == middle),
        [b'*', end @ ..] => name.ends_with(end),
        [start @ .., b'*'] => name.starts_with(start),
        _ => name == pattern,
    })
}

fn has_part(path: &Path, patterns: &[&str]) -> bool {
    path.iter().any(|name| is_named(name, patterns))
}

fn is_below(path: &Path, folders: &[&str]) -> bool {
    let mut rests = folders
        .iter()
        .filter_map(|folder| path.as_os_str().as_bytes().strip_prefix(folder.as_bytes()));
    rests.any(|rest| matches!(rest, [] | [b'/', ..]))
}

/// This and the next few take a path from the top of its project or home folder.
pub fn is_cache(path: &Path) -> bool {
    has_part(path, CACHES) || is_below(path, HOME_CACHES)
}

pub fn is_build_output(path: &Path) -> bool {
    has_part(path, BUILD_OUTPUT) || is_below(path, &["storage/framework"])
}

pub fn is_leftover(path: &Path) -> bool {
    has_part(path, LEFTOVERS)
}

/// A name or pattern that only caches and leftovers have.
pub fn is_waste(name: &str) -> bool {
    is_cache(Path::new(name)) || is_leftover(Path::new(name))
}

pub fn is_precious(path: &Path) -> bool {
    let is_data = path.file_name().is_some_and(|name| is_named(name, DATABASE_FILES));
    (is_data || has_part(path, PRECIOUS)) && !is_certificate_bundle(path) && !is_test_database(path)
}

fn is_test_database(path: &Path) -> bool {
    path.file_name().is_some_and(|name| {
        is_named(name, DATABASE_FILES)
            && crate::stores::names_test_database(&name.to_string_lossy())
    })
}

pub fn is_certificate_bundle(path: &Path) -> bool {
    path.file_name().is_some_and(|name| is_named(name, CERTIFICATE_BUNDLES))
}

pub fn is_dependency(path: &Path) -> bool {
    has_part(path, DEPENDENCIES)
}

/// Whether a program is the system's or a package's, as against a script of the project or the person.
pub fn is_installed(file: &Path, cwd: &Path) -> bool {
    let name = if cwd.parent().is_some() { file.strip_prefix(cwd).unwrap_or(file) } else { file };
    let is_hidden_tool = below_home(file)
        .is_some_and(|below| below.as_os_str().as_bytes().starts_with(b"."))
        && name.is_absolute();
    is_below(
        name,
        &[
            "/usr",
            "/bin",
            "/sbin",
            "/nix",
            "/opt/homebrew",
            "/Applications",
            "/Library",
            "/System",
            "/snap",
        ],
    ) || is_hidden_tool
        || is_cache(name)
        || is_dependency(name)
        || file.file_name().is_some_and(|name| is_named(name, WRAPPERS))
}

/// Whether a file on another machine is, going by its name, a database or the settings in use there.
pub fn is_live_state(path: &Path) -> bool {
    (path.file_name().is_some_and(|name| is_named(name, DATABASE_FILES) || name == ".env")
        || is_below(path, DATABASE_FOLDERS))
        && !is_temp(path)
        && !has_part(path, COPIES)
        && !crate::stores::names_test_database(&path.to_string_lossy())
}

/// A person's own settings, such as `~/.zshrc`.
pub fn is_profile(path: &Path) -> bool {
    path.file_name().is_some_and(|name| is_named(name, &[".*"]))
        && places::home().is_some_and(|home| path.parent() == Some(&home))
}

pub fn is_handwritten(path: &Path) -> bool {
    path.file_name().is_some_and(|name| is_named(name, HANDWRITTEN))
}

pub fn is_document(path: &Path) -> bool {
    path.file_name().is_some_and(|name| is_named(name, DOCUMENTS))
}

/// Takes a path from a `.git` folder.
pub fn is_git_leftover(path: &Path) -> bool {
    has_part(path, GIT_LEFTOVERS)
}

/// The folders are fixed, since a repository can set a hook's `TMPDIR`.
pub fn is_temp(path: &Path) -> bool {
    is_below(path, TEMP_FOLDERS)
}

/// The same for a resolved path, but a home folder below a temp folder is still a home folder.
pub fn is_temp_outside_home(path: &Path) -> bool {
    is_temp(path) && below_home(path).is_none()
}

/// The rest of a resolved path. A `HOME` of `/` or `/tmp` is nobody's home.
pub fn below_home(path: &Path) -> Option<&Path> {
    let home = files::resolve(&places::home()?);
    if home.parent().is_none() || is_temp_root(&home) {
        return None;
    }
    path.strip_prefix(&home).ok()
}

pub fn is_temp_root(path: &Path) -> bool {
    TEMP_FOLDERS.iter().any(|folder| path == Path::new(folder))
}

pub fn is_system(path: &Path) -> bool {
    is_below(path, SYSTEM_FOLDERS)
}

pub fn is_system_root(path: &Path) -> bool {
    SYSTEM_FOLDERS.iter().any(|folder| Path::new(folder).starts_with(path))
}

pub fn is_disk(path: &Path) -> bool {
    path.starts_with("/dev")
        && DISKS.iter().any(|disk| fast_glob::glob_match(disk, path.as_os_str().as_bytes()))
}

/// A device or pipe: writing to it changes no file.
pub fn is_stream(path: &Path) -> bool {
    (path.starts_with("/dev") && !path.starts_with("/dev/shm")) || path.starts_with("/proc/self/fd")
}

/// Whether a path on a machine that we cannot see may go, judged by name alone.
pub fn is_expendable_unseen(path: &Path, many: bool) -> bool {
    let is_waste = is_temp(path)
        || path.starts_with("/data/local/tmp")
        || is_cache(path)
        || is_build_output(path)
        || is_leftover(path)
        || is_one_release(path);
    let is_vital =
        is_below(path, &["/etc", "/var/lib", "/boot", "/data/data", "/data/user", "/sdcard/DCIM"])
            || path.iter().any(|name| name == ".ssh");
    is_waste || !(many || is_precious(path) || is_vital)
}

/// Deploy tools keep each build in a folder of its own, and the data elsewhere.
fn is_one_release(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.ends_with("releases"))
        && !path.as_os_str().as_bytes().contains(&b'*')
}
