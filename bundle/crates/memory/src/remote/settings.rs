//! The `[memory.remote]` settings.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, bail, ensure};
use hookwright_base::values::{Glob, Period};
use hookwright_base::{files, places};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const NO_CREDENTIAL: &str =
    "the URL must hold no password or token; take it out, and use `secret_env` or `secret_file`";
const SECRET_LIMIT: u64 = 1 << 16;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "RemoteMemory")]
pub struct Settings {
    /// `postgres://USER@HOST/DATABASE` or `https://HOST/PATH`, without a password. Unset, nothing leaves the machine.
    pub url: Option<Url>,
    /// The projects that are shared, by their git remote, such as "github.com/acme/shop" or "github.com/acme/*".
    pub projects: Vec<Glob>,
    /// Whether prompts and replies are sent and received too, and not facts alone.
    pub messages: bool,
    /// Whether this machine only receives.
    pub read_only: bool,
    /// The name that others see beside what you share. By default, git's `user.name`.
    pub author: Option<String>,
    /// The environment variable that holds the password or bearer token.
    secret_env: String,
    /// A file that holds it instead, and that only you can read.
    secret_file: Option<PathBuf>,
    /// A PEM file of certificate authorities to trust besides the system's.
    pub ca_file: Option<PathBuf>,
    /// Whether an `https` remote is asked at each prompt, which sends it the scrubbed prompt.
    pub recall: bool,
    /// How long a prompt waits for that answer, up to 3s.
    pub recall_deadline: Period,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            url: None,
            projects: Vec::new(),
            messages: false,
            read_only: false,
            author: None,
            secret_env: "HOOKWRIGHT_MEMORY_SECRET".into(),
            secret_file: None,
            ca_file: None,
            recall: false,
            recall_deadline: Period(std::time::Duration::from_millis(300)),
        }
    }
}

impl Settings {
    pub fn secret(&self, root: &Path) -> Result<Option<String>> {
        let secret = match &self.secret_file {
            Some(file) => Some(private_text(&places::expand(file, root))?),
            None => std::env::var(&self.secret_env).ok(),
        };
        Ok(secret.map(|secret| secret.trim().to_owned()).filter(|secret| !secret.is_empty()))
    }
}

fn private_text(file: &Path) -> Result<String> {
    let text = files::read_text(file, SECRET_LIMIT)?;
    let text = text.with_context(|| format!("there is no {}", file.display()))?;
    let rights_of_others = fs_err::metadata(file)?.permissions().mode() & 0o077;
    ensure!(rights_of_others == 0, "others can read {}; give it mode 600", file.display());
    Ok(text)
}

/// The address of a PostgreSQL database or an HTTPS service.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline)]
pub struct Url(String);

// No error repeats the URL, which may hold a password.
impl TryFrom<String> for Url {
    type Error = Error;

    fn try_from(url: String) -> Result<Self> {
        let url = Self(url);
        if url.is_postgres() {
            super::address::parse(&url.0)?;
            return Ok(url);
        }
        let uri: ureq::http::Uri = url.0.parse().ok().context("the URL cannot be read")?;
        match (uri.scheme_str(), uri.host()) {
            (Some("https"), Some(_)) => {}
            (Some("http"), Some(host)) if is_loopback(host) => {}
            _ => bail!("the URL must start with postgres:// or https://"),
        }
        ensure!(!url.0.contains(['@', '?']), NO_CREDENTIAL);
        Ok(url)
    }
}

impl Url {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_postgres(&self) -> bool {
        self.0.starts_with("postgres://") || self.0.starts_with("postgresql://")
    }
}

pub fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
    host == "localhost" || address.is_ok_and(|address| address.is_loopback())
}
