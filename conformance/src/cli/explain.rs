use anyhow::{Result, ensure};

use super::{Status, print};
use crate::finding::Check;
use crate::registry;

/// Says what a check looks for and why, with a hook that fails it and one that passes.
#[derive(clap::Args)]
pub struct Args {
    /// A check's id, or a kind such as `exit`. Without one, lists every check.
    check: Option<String>,
}

pub(super) fn run(args: Args) -> Result<Status> {
    let checks = registry::all().into_iter();
    let text = match args.check.map(|name| name.to_lowercase()) {
        None => checks.map(line).collect(),
        Some(name) => {
            let named = checks.filter(|check| check.id == name || check.kind() == name);
            let pages: Vec<_> = named.map(registry::page).collect();
            ensure!(!pages.is_empty(), registry::no_such_check(&name));
            pages.join("\n")
        }
    };
    print(text)?;
    Ok(Status::Passed)
}

fn line(check: &Check) -> String {
    format!("{:<31}{:<8}{}\n", check.id, check.level.to_string(), check.summary)
}
