//! Opens a URL once its server is up. A detached copy of this program does the waiting.

use std::fmt;
use std::net::{TcpStream, ToSocketAddrs};
use std::process::{Command, ExitCode};
use std::str::FromStr;
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result, ensure};
use hookwright_base::process;
use schemars::JsonSchema;
use serde::Deserialize;
use ureq::http::Uri;

use crate::config::Period;

const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
const PAUSE: Duration = Duration::from_millis(200);

/// An http or https URL.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", inline)]
pub struct Url {
    written: String,
    /// Host and port.
    server: String,
}

impl FromStr for Url {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let server = |uri: Uri| {
            let usual_port = match uri.scheme_str()? {
                "http" => 80,
                "https" => 443,
                _ => return None,
            };
            Some(format!("{}:{}", uri.host()?, uri.port_u16().unwrap_or(usual_port)))
        };
        let server = text
            .parse()
            .ok()
            .and_then(server)
            .with_context(|| format!("`{text}` is no http or https URL"))?;
        Ok(Self { written: text.to_owned(), server })
    }
}

impl TryFrom<String> for Url {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl fmt::Display for Url {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.written)
    }
}

#[derive(clap::Args)]
pub struct Args {
    url: Url,
    patience: Period,
}

pub(super) fn when_ready(url: &Url, patience: Period) -> Result<()> {
    which::which(OPENER).with_context(|| format!("cannot open {url} without `{OPENER}`"))?;
    let mut waiter = Command::new(hookwright_base::places::own_program()?);
    process::detach(waiter.args(["open", &url.written, &String::from(patience)]))
}

/// The hidden `open` subcommand.
pub fn wait_and_open(Args { url, patience }: &Args) -> Result<ExitCode> {
    let started = Instant::now();
    let addresses = || url.server.to_socket_addrs().into_iter().flatten();
    while !addresses().any(|address| TcpStream::connect_timeout(&address, 5 * PAUSE).is_ok()) {
        ensure!(started.elapsed() < patience.0, "{url} did not answer");
        std::thread::sleep(PAUSE);
    }
    process::detach(Command::new(OPENER).arg(&url.written))?;
    Ok(ExitCode::SUCCESS)
}
