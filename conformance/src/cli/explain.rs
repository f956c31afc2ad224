use std::io::{self, Write};

use anyhow::{Result, bail};

use super::Status;
use crate::registry;

/// Says what a check looks for and why, with a hook that fails it and one that passes.
#[derive(clap::Args)]
pub struct Args {
    /// A check's id, or a kind such as `exit`. Without one, lists every check.
    check: Option<String>,
}

pub(super) fn run(args: Args) -> Result<Status> {
    let (checks, mut out) = (registry::all(), io::stdout().lock());
    let Some(name) = args.check.map(|name| name.to_lowercase()) else {
        for check in checks {
            writeln!(out, "{:<31}{:<8}{}", check.id, check.level.to_string(), check.summary)?;
        }
        return Ok(Status::Passed);
    };
    let pages: Vec<_> = checks
        .iter()
        .filter(|check| check.id == name || check.kind() == name)
        .map(|check| registry::page(check))
        .collect();
    if pages.is_empty() {
        let nearest = checks
            .iter()
            .map(|check| check.id)
            .min_by_key(|id| strsim::levenshtein(id, &name))
            .unwrap_or_default();
        bail!("`{name}` is not a check. The nearest is {nearest}; `explain` alone lists them all");
    }
    write!(out, "{}", pages.join("\n"))?;
    Ok(Status::Passed)
}
