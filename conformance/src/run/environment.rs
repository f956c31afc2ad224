//! The few variables a hook starts with: enough for toolchains to work, and nothing of the user's secrets.

use std::collections::BTreeMap;
use std::env;

use anyhow::{Context, Result};

use super::HOME;

const PASSED: [&str; 16] = [
    "PATH",
    "USER",
    "LOGNAME",
    "LD_LIBRARY_PATH",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "PYENV_VERSION",
    "PYTHONPATH",
    "NODE_PATH",
    "RUSTUP_TOOLCHAIN",
    "JAVA_HOME",
    "GOROOT",
    "GEM_HOME",
    "GEM_PATH",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
];

/// Toolchains that look under the home folder, and the variable that points each at the real one.
const TOOLCHAINS: [(&str, &str); 11] = [
    ("PYENV_ROOT", ".pyenv"),
    ("PYTHONUSERBASE", ".local"),
    ("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python"),
    ("RUSTUP_HOME", ".rustup"),
    ("RBENV_ROOT", ".rbenv"),
    ("NVM_DIR", ".nvm"),
    ("VOLTA_HOME", ".volta"),
    ("ASDF_DATA_DIR", ".asdf"),
    ("MISE_DATA_DIR", ".local/share/mise"),
    ("MISE_CONFIG_DIR", ".config/mise"),
    ("BUN_INSTALL", ".bun"),
];

/// Package caches outlast a run, or each run would fill them again.
const FIXED: [(&str, &str); 5] = [
    ("HOME", HOME),
    ("LANG", "C.UTF-8"),
    ("SHELL", "/bin/bash"),
    ("UV_CACHE_DIR", "/scratch/cache/uv"),
    ("npm_config_cache", "/scratch/cache/npm"),
];

pub fn base() -> BTreeMap<String, String> {
    let passed = PASSED.into_iter().filter_map(|name| Some((name, env::var(name).ok()?)));
    let toolchains = TOOLCHAINS.into_iter().filter_map(|(name, folder)| {
        let usual = || Some(env::home_dir()?.join(folder)).filter(|path| path.is_dir());
        Some((name, env::var(name).ok().or_else(|| Some(usual()?.to_str()?.to_owned()))?))
    });
    let fixed = FIXED.map(|(name, value)| (name, value.to_owned()));
    passed.chain(toolchains).chain(fixed).map(|(name, value)| (name.to_owned(), value)).collect()
}

/// One `--env` argument.
pub fn requested(text: &str) -> Result<(String, String)> {
    match text.split_once('=') {
        Some((name, value)) => Ok((name.to_owned(), value.to_owned())),
        None => Ok((text.to_owned(), env::var(text).with_context(|| format!("--env {text}"))?)),
    }
}
