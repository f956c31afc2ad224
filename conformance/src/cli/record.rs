use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fs_err as fs;
use hookwright_schemas::{Event, Host};
use serde_json::{Map, Value, json};

use super::{Status, print, remark};
use crate::agents;
use crate::case::Case;
use crate::inputs::{Origin, Sample, recordings};
use crate::json::edit_strings;
use crate::run::{HOME, PROJECT};
use crate::verdict::{self, Role};
use crate::{names, schema};

/// Saves the payloads of your own agent runs as golden cases.
///
/// As a hook, it writes the payload on standard input to a file and answers nothing. Run from a terminal, it prints
/// the config that registers it. A payload holds what the session held, so git ignores each file until you
/// rename it.
#[derive(clap::Args)]
pub struct Args {
    /// The agent that sends the payloads.
    #[arg(long, default_value = "claude-code", value_parser = super::host_parser())]
    host: Host,

    /// The event, for a payload that does not name it.
    #[arg(long, value_name = "NAME")]
    event: Option<String>,

    /// Where the cases go, from the project's root.
    #[arg(long, default_value = "hook-cases")]
    dir: PathBuf,

    /// Prints the config that registers this command as a hook.
    #[arg(long)]
    print_config: bool,
}

pub(super) fn run(args: Args) -> Result<Status> {
    let named = args.event.as_deref().map(|name| names::event(args.host, name)).transpose()?;
    let mut text = String::new();
    if !args.print_config && !io::stdin().is_terminal() {
        io::stdin().read_to_string(&mut text).context("cannot read the payload")?;
    }
    if text.trim().is_empty() {
        let agent = args.host.title();
        remark(format_args!("Add this to the hooks of {agent}, and use the agent as usual:\n"));
        print(format!("{:#}\n", config(&args)?))?;
        return Ok(Status::Passed);
    }
    let mut payload: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .context("the payload is not JSON")?;
    let event = if named.is_some() { named } else { schema::event_of(args.host, &payload)? };
    let event = event.with_context(|| {
        format!("the payload is of no event of {}: pass --host or --event", args.host.title())
    })?;
    let here = std::env::current_dir()?;
    let project = here.ancestors().find(|folder| is_repository(folder)).unwrap_or(&here);
    relocate(event, &mut payload, project);
    let folder = project.join(&args.dir);
    let name = save(&folder, &Case::new(event, payload))?;
    if folder.ancestors().any(is_repository) {
        hide_from_git(&folder, &name)?;
    }
    Ok(Status::Passed)
}

/// Moves the payload into the scratch project, so that the case holds no path of this machine.
fn relocate(event: &Event, payload: &mut Value, project: &Path) {
    let cwd = payload["cwd"].as_str().map(PathBuf::from).filter(|cwd| !cwd.starts_with(project));
    let places = [(Some(cwd.unwrap_or(project.to_owned())), PROJECT), (std::env::home_dir(), HOME)];
    for (real, scratch) in places {
        let real = real
            .filter(|real| real.parent().is_some())
            .map(|real| regex_lite::escape(&real.to_string_lossy()));
        if let Some(Ok(pattern)) =
            real.map(|real| regex_lite::Regex::new(&format!(r"(^|[^\w/.-]){real}($|[^\w.-])")))
        {
            edit_strings(payload, &|text| {
                pattern.replace_all(text, format!("${{1}}{scratch}${{2}}")).into_owned()
            });
        }
    }
    recordings::rehouse(event.host, payload);
}

/// Hooks run side by side, so a name is taken by linking a finished file to it. Only the owner can read it.
fn save(folder: &Path, case: &Case) -> Result<String> {
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(case.to_text()?.as_bytes())?;
    let sample = Sample::new(case.payload.clone(), Origin::Author);
    let tool: String =
        sample.tool().chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').take(60).collect();
    let stem = format!("{}-{}-{tool}", case.host, case.event);
    let mut number = 1;
    loop {
        let name = format!("{}-{number}.json", stem.trim_end_matches('-'));
        match file.persist_noclobber(folder.join(&name)) {
            Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => file = taken.file,
            result => return Ok(result.map(|_| name)?),
        }
        number += 1;
    }
}

fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// A payload may hold a secret, and the very session that is recorded may run `git add -A`.
fn hide_from_git(folder: &Path, name: &str) -> Result<()> {
    let mut list =
        fs::OpenOptions::new().create(true).append(true).open(folder.join(".gitignore"))?;
    // The line end comes first, since a file that somebody wrote may lack its last one.
    Ok(list.write_all(format!("\n/{name}").as_bytes())?)
}

fn config(args: &Args) -> Result<Value> {
    let (program, dir) = (std::env::current_exe()?, std::path::absolute(&args.dir)?);
    let is_wanted = |event: &&Event| match &args.event {
        Some(name) => event.name == name,
        None => !event.is_camel() && verdict::abilities(event.host, event.name).role != Role::Other,
    };
    let mut hooks = Map::new();
    for event in args.host.events().iter().filter(is_wanted) {
        let words = [
            &*program.to_string_lossy(),
            "record",
            "--host",
            args.host.name(),
            "--event",
            event.name,
            "--dir",
            &dir.to_string_lossy(),
        ]
        .map(String::from);
        // Some agents take any failure for a block, and a recorder must never block.
        let command = format!("{} || true", shlex::try_join(words.iter().map(String::as_str))?);
        hooks.insert(
            event.name.into(),
            json!([{"hooks": [{"type": "command", "command": command}]}]),
        );
    }
    Ok(match agents::of(args.host).config.version {
        Some(version) => json!({"version": version, "hooks": hooks}),
        None => json!({"hooks": hooks}),
    })
}
