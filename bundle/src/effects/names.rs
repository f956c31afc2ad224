//! What a path's name says about its worth.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// Nobody's work is kept under these names, wherever they stand.
const CACHES: &str = "node_modules bower_components __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis \
    .ipynb_checkpoints .tox .nox .venv venv *.egg-info .eggs htmlcov .coverage .nyc_output .cache Caches .npm \
    .pnpm-store .next .nuxt .turbo .vite .parcel-cache .svelte-kit .angular .eslintcache .sass-cache .dart_tool \
    .terraform DerivedData CMakeFiles CMakeCache.txt .DS_Store Thumbs.db *.pyc *.pyo *.o *.class *.tsbuildinfo";
/// Caches below the home folder whose own names do not say so.
const HOME_CACHES: &str = ".cargo/registry .cargo/git .m2/repository .gradle/caches .gradle/daemon go/pkg \
    .yarn/cache .bun/install/cache .nuget/packages .ivy2/cache .pub-cache .local/share/pnpm/store .node-gyp";
/// What builds make. A project may keep sources under such a name, so git has the last word.
const BUILD_OUTPUT: &str = "dist build target out obj _build _site .build .output .gradle cmake-build-* \
    coverage Pods test-results playwright-report storybook-static cache logs";
const LEFTOVERS: &str = "tmp temp .tmp *.tmp *.temp *.log *.log.* *.pid *.sock \
    *.lock lock lock-* *.orig *.rej *.bak *.swp *.swo *~ nohup.out";
/// Ignored by git because they are private or large, not because they can be made again.
const PRECIOUS: &str = ".env .env.* *.env .envrc .dev.vars .npmrc .netrc *.pem *.key *.p12 *.pfx *.jks *.keystore \
    id_* *secret* *credential* *.local *.local.* local.* local_* *.tfstate *.tfstate.* *.tfvars *.db *.sqlite \
    *.sqlite3 *.duckdb *.rdb *.dump *.ipynb *.ckpt *.safetensors *.pt data datasets db pgdata *-data *_data \
    uploads media storage backup backups notes private checkpoints";
/// An ignored file with such a name was written by hand, unless a build made its whole folder.
const HANDWRITTEN: &str = "*.md *.org *.yml *.yaml *.toml *.ini *.conf *.cfg *.sql *.csv *.xlsx *.docx config.* \
    settings.* notes.* todo.* TODO*";
const TEMP_FOLDERS: &str = "/tmp /var/tmp /dev/shm /run/user /var/folders /private/tmp /private/var/tmp \
    /private/var/folders /var/cache /var/lib/apt/lists";
const SYSTEM_FOLDERS: &str = "/bin /boot /dev /etc /home /lib /lib32 /lib64 /media /mnt /nix /opt /proc /root /sbin \
    /srv /sys /usr /var /data /Applications /Library /System /Users /Volumes /private";
const DISKS: &str = "/dev/{sd,hd,vd,xvd,nvme,mmcblk,disk,rdisk,md,dm-}* /dev/{mapper,disk}/**";
/// What git leaves in its folder during an operation.
const GIT_LEFTOVERS: &str =
    "*.lock *.sample *_HEAD *_EDITMSG MERGE_* rebase-merge rebase-apply sequencer gc.log hooks";

fn matches(name: &[u8], patterns: &str) -> bool {
    let is_match = |pattern: &str| match pattern.contains(['*', '{']) {
        true => fast_glob::glob_match(pattern, name),
        false => pattern.as_bytes() == name,
    };
    patterns.split(' ').any(is_match)
}

fn has_part(path: &Path, patterns: &str) -> bool {
    path.iter().any(|name| matches(name.as_bytes(), patterns))
}

fn is_below(path: &Path, folders: &str) -> bool {
    folders.split(' ').any(|folder| path.starts_with(folder))
}

/// This and the next four take a path from the top of its project or home folder.
pub fn is_cache(path: &Path) -> bool {
    has_part(path, CACHES) || is_below(path, HOME_CACHES)
}

pub fn is_build_output(path: &Path) -> bool {
    has_part(path, BUILD_OUTPUT)
}

pub fn is_leftover(path: &Path) -> bool {
    has_part(path, LEFTOVERS)
}

pub fn is_precious(path: &Path) -> bool {
    has_part(path, PRECIOUS)
}

pub fn is_handwritten(path: &Path) -> bool {
    path.file_name().is_some_and(|name| matches(name.as_bytes(), HANDWRITTEN))
}

/// Takes a path from a `.git` folder.
pub fn is_git_leftover(path: &Path) -> bool {
    has_part(path, GIT_LEFTOVERS)
}

/// The folders are fixed, since a repository can set a hook's `TMPDIR`.
pub fn is_temp(path: &Path) -> bool {
    is_below(path, TEMP_FOLDERS)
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
    path.starts_with("/dev") && matches(path.as_os_str().as_bytes(), DISKS)
}

/// A device or pipe: writing to it changes no file.
pub fn is_stream(path: &Path) -> bool {
    (path.starts_with("/dev") && !path.starts_with("/dev/shm")) || path.starts_with("/proc/self/fd")
}

/// Whether a path on a machine that we cannot see may go, judged by name alone.
pub fn is_expendable_unseen(path: &Path, many: bool) -> bool {
    let is_waste = is_temp(path) || is_cache(path) || is_build_output(path) || is_leftover(path);
    is_waste || !(many || is_precious(path) || is_below(path, "/etc /var/lib /boot"))
}
