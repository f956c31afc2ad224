//! What a path's name says about its worth.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::OnceLock;

use hookwright_base::{files, places};

/// Nobody's work is kept under these names, wherever they stand.
static CACHES: Names = Names::new(
    "node_modules bower_components __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis \
    .ipynb_checkpoints .tox .nox .venv venv *.egg-info .eggs htmlcov .coverage .nyc_output .cache Caches .npm \
    .pnpm-store .next .nuxt .turbo .vite .parcel-cache .svelte-kit .angular .eslintcache .sass-cache .dart_tool \
    .terraform DerivedData CMakeFiles CMakeCache.txt .DS_Store Thumbs.db *.pyc *.pyo *.o *.class *.tsbuildinfo",
);
/// Caches below the home folder whose own names do not say so.
const HOME_CACHES: &str = ".cargo/registry .cargo/git .m2/repository .gradle/caches .gradle/daemon go/pkg \
    .yarn/cache .bun/install/cache .nuget/packages .ivy2/cache .pub-cache .local/share/pnpm/store .node-gyp";
/// What builds make. A project may keep sources under such a name, so git has the last word.
static BUILD_OUTPUT: Names = Names::new(
    "dist build target out obj _build _site .build .output .gradle cmake-build-* \
    coverage Pods test-results playwright-report storybook-static cache logs",
);
static LEFTOVERS: Names = Names::new(
    "tmp temp .tmp *.tmp *.temp *.log *.log.* *.pid *.sock \
    *.lock lock lock-* *.orig *.rej *.bak *.swp *.swo *~ nohup.out",
);
/// Ignored by git because they are private or large, not because they can be made again.
static PRECIOUS: Names = Names::new(
    ".env .env.* *.env .envrc .dev.vars .npmrc .netrc *.pem *.key *.p12 *.pfx *.jks *.keystore \
    id_* *secret* *credential* *.local *.local.* local.* local_* *.tfstate *.tfstate.* *.tfvars *.db *.sqlite \
    *.sqlite3 *.duckdb *.rdb *.dump *.ipynb *.ckpt *.safetensors *.pt data datasets db pgdata *-data *_data \
    uploads media storage backup backups notes private checkpoints",
);
/// An ignored file with such a name was written by hand, unless a build made its whole folder.
static HANDWRITTEN: Names = Names::new(
    "*.md *.org *.yml *.yaml *.toml *.ini *.conf *.cfg *.sql *.csv *.xlsx *.docx config.* \
    settings.* notes.* todo.* TODO*",
);
const TEMP_FOLDERS: &str = "/tmp /var/tmp /dev/shm /run/user /var/folders /private/tmp /private/var/tmp \
    /private/var/folders /var/cache /var/lib/apt/lists";
const SYSTEM_FOLDERS: &str = "/bin /boot /dev /etc /home /lib /lib32 /lib64 /media /mnt /nix /opt /proc /root /sbin \
    /srv /sys /usr /var /data /Applications /Library /System /Users /Volumes /private";
static DISKS: Names =
    Names::new("/dev/{sd,hd,vd,xvd,nvme,mmcblk,disk,rdisk,md,dm-}* /dev/{mapper,disk}/**");
/// What git leaves in its folder during an operation.
static GIT_LEFTOVERS: Names = Names::new(
    "*.lock *.sample *_HEAD *_EDITMSG MERGE_* rebase-merge rebase-apply sequencer gc.log hooks",
);

/// Space-separated patterns. They are sorted on first use, since a survey tests many names.
struct Names {
    patterns: &'static str,
    sorted: OnceLock<Sorted>,
}

#[derive(Default)]
struct Sorted {
    exact: Vec<&'static [u8]>,
    endings: Vec<&'static [u8]>,
    globs: Vec<&'static str>,
}

impl Names {
    const fn new(patterns: &'static str) -> Self {
        Self { patterns, sorted: OnceLock::new() }
    }

    fn sort(&self) -> Sorted {
        let mut sorted = Sorted::default();
        for pattern in self.patterns.split(' ') {
            match pattern.rfind('*') {
                None => sorted.exact.push(pattern.as_bytes()),
                Some(0) => sorted.endings.push(&pattern.as_bytes()[1..]),
                Some(_) => sorted.globs.push(pattern),
            }
        }
        sorted
    }

    fn matches(&self, name: &OsStr) -> bool {
        let (Sorted { exact, endings, globs }, name) =
            (self.sorted.get_or_init(|| self.sort()), name.as_bytes());
        exact.contains(&name)
            || endings.iter().any(|ending| name.ends_with(ending))
            || globs.iter().any(|glob| fast_glob::glob_match(glob, name))
    }

    fn matches_part(&self, path: &Path) -> bool {
        path.iter().any(|name| self.matches(name))
    }
}

fn is_below(path: &Path, folders: &str) -> bool {
    let below = |folder: &[u8]| path.as_os_str().as_bytes().strip_prefix(folder);
    folders
        .as_bytes()
        .split(|byte| *byte == b' ')
        .filter_map(below)
        .any(|rest| matches!(rest, [] | [b'/', ..]))
}

/// This and the next few take a path from the top of its project or home folder.
pub fn is_cache(path: &Path) -> bool {
    CACHES.matches_part(path) || is_below(path, HOME_CACHES)
}

pub fn is_build_output(path: &Path) -> bool {
    BUILD_OUTPUT.matches_part(path)
}

pub fn is_leftover(path: &Path) -> bool {
    LEFTOVERS.matches_part(path)
}

/// A name or pattern that only caches and leftovers have.
pub fn is_waste(name: &str) -> bool {
    is_cache(Path::new(name)) || is_leftover(Path::new(name))
}

pub fn is_precious(path: &Path) -> bool {
    PRECIOUS.matches_part(path)
}

pub fn is_handwritten(path: &Path) -> bool {
    path.file_name().is_some_and(|name| HANDWRITTEN.matches(name))
}

/// Takes a path from a `.git` folder.
pub fn is_git_leftover(path: &Path) -> bool {
    GIT_LEFTOVERS.matches_part(path)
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
    path.strip_prefix(&home).ok().filter(|_| home.parent().is_some() && !is_temp_root(&home))
}

pub fn is_temp_root(path: &Path) -> bool {
    TEMP_FOLDERS.split(' ').any(|folder| path == Path::new(folder))
}

pub fn is_system(path: &Path) -> bool {
    is_below(path, SYSTEM_FOLDERS)
}

pub fn is_system_root(path: &Path) -> bool {
    SYSTEM_FOLDERS.split(' ').any(|folder| Path::new(folder).starts_with(path))
}

pub fn is_disk(path: &Path) -> bool {
    path.starts_with("/dev") && DISKS.matches(path.as_os_str())
}

/// A device or pipe: writing to it changes no file.
pub fn is_stream(path: &Path) -> bool {
    (path.starts_with("/dev") && !path.starts_with("/dev/shm")) || path.starts_with("/proc/self/fd")
}

/// Whether a path on a machine that we cannot see may go, judged by name alone.
pub fn is_expendable_unseen(path: &Path, many: bool) -> bool {
    let is_waste = is_temp(path) || is_cache(path) || is_build_output(path) || is_leftover(path);
    let is_vital = is_below(path, "/etc /var/lib /boot") || path.iter().any(|name| name == ".ssh");
    is_waste || !(many || is_precious(path) || is_vital)
}
