//! The commands that a hook runs on behalf of a sandbox. See `services::relay`.

use std::io::{IsTerminal, Read, Write};

use anyhow::{Result, ensure};
use clap::ArgMatches;
use hookwright_base::{files, places};

use crate::services::relay::{self, Request};

const RELAYED: [(&str, &str); 5] = [
    ("undo", "turn"),
    ("undo", "redo"),
    ("undo", "restore"),
    ("memory", "remember"),
    ("notes", "stage"),
];
const STDIN_LIMIT: u64 = 4 << 20;

/// Leaves the command to the hook where a sandbox would make it fail, and says whether it has.
pub fn hand_over(matches: &ArgMatches, out: &mut dyn Write) -> Result<bool> {
    let action =
        matches.subcommand().and_then(|(group, options)| Some((group, options.subcommand()?)));
    let action = action.filter(|(group, (name, _))| RELAYED.contains(&(group, name)));
    if let Some(root) = relay::confinement() {
        ensure!(action.is_some(), "that command is not run on behalf of a sandbox");
        let folders = matches
            .subcommand_matches("notes")
            .and_then(|options| options.try_get_raw("folder").ok().flatten());
        for folder in folders.into_iter().flatten() {
            let path = files::resolve(&places::expand(folder, &super::current_folder()?));
            ensure!(path.starts_with(&root), "{} is outside the project", path.display());
        }
        return Ok(false);
    }
    let (Some((_, (name, options))), Ok(cwd)) = (action, super::current_folder()) else {
        return Ok(false);
    };
    let Some(folder) = relay::open_invitation(&cwd) else { return Ok(false) };
    let mut stdin = String::new();
    if name == "stage" && !options.contains_id("text") && !std::io::stdin().is_terminal() {
        std::io::stdin().take(STDIN_LIMIT).read_to_string(&mut stdin)?;
    }
    let args = std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).collect();
    relay::leave(&folder, &Request { args, cwd, stdin })?;
    writeln!(
        out,
        "The sandbox keeps this from running here. Hookwright's hook runs it when this call ends, and reports the result."
    )?;
    Ok(true)
}
