//! The few variables a hook starts with: enough for toolchains to work, and nothing of the user's secrets.

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::HOME;
use super::stand_ins::PROGRAMS;
use crate::sandbox::{Layer, SCRATCH};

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

const FIXED: [(&str, &str); 4] =
    [("HOME", HOME), ("LANG", "C.UTF-8"), ("SHELL", "/bin/bash"), ("TERM", "xterm-256color")];

/// Package caches outlast a run, or each run would fill them again. Here is the variable that names each, and
/// its usual place under the home folder.
const CACHES: [(&str, &str); 6] = [
    ("UV_CACHE_DIR", ".cache/uv"),
    ("npm_config_cache", ".npm"),
    ("BUN_INSTALL_CACHE_DIR", ".bun/install/cache"),
    ("DENO_DIR", ".cache/deno"),
    ("GOCACHE", ".cache/go-build"),
    ("GOMODCACHE", "go/pkg/mod"),
];

/// With no network, package managers use what is cached and otherwise give up at once.
const OFFLINE: [(&str, &str); 5] = [
    ("UV_OFFLINE", "1"),
    ("npm_config_prefer_offline", "true"),
    ("npm_config_fetch_retries", "0"),
    ("PIP_RETRIES", "0"),
    ("CARGO_NET_RETRY", "0"),
];

pub fn base(has_network: bool) -> BTreeMap<String, String> {
    let mut variables = BTreeMap::new();
    for name in PASSED {
        if let Ok(value) = env::var(name) {
            variables.insert(name, value);
        }
    }
    for (name, usual) in TOOLCHAINS {
        if let Some(folder) = real_folder(name, usual) {
            variables.insert(name, folder.to_string_lossy().into_owned());
        }
    }
    for (name, _) in CACHES {
        variables.insert(name, format!("{SCRATCH}/cache/{name}"));
    }
    for (name, value) in FIXED.iter().chain(if has_network { &[][..] } else { &OFFLINE }) {
        variables.insert(name, (*value).to_owned());
    }
    variables.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

/// Puts the stand-ins first on `PATH`, whoever set it.
pub fn add_stand_ins(variables: &mut BTreeMap<String, String>) {
    let path = variables.get("PATH").map_or("/usr/local/bin:/usr/bin:/bin", String::as_str);
    variables.insert("PATH".to_owned(), format!("{SCRATCH}/{PROGRAMS}:{path}"));
}

/// The package caches that this machine has.
pub fn warm_caches() -> Vec<Layer> {
    let mut layers = Vec::new();
    for (name, usual) in CACHES {
        if let Some(real) = real_folder(name, usual) {
            layers.push(Layer { real, in_scratch: format!("cache/{name}").into() });
        }
    }
    layers
}

fn real_folder(variable: &str, usual: &str) -> Option<PathBuf> {
    let folder =
        env::var_os(variable).map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(usual)));
    folder.filter(|folder| folder.is_dir())
}

/// One `--env` argument.
pub fn requested(text: &str) -> Result<(String, String)> {
    match text.split_once('=') {
        Some((name, value)) => Ok((name.to_owned(), value.to_owned())),
        None => Ok((text.to_owned(), env::var(text).with_context(|| format!("--env {text}"))?)),
    }
}
