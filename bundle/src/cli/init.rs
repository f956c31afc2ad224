//! `hookwright init`.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use hookwright_base::{files, places};

use crate::config::trust;
use crate::handlers::actions::format;

#[derive(clap::Args)]
pub struct Args {
    /// Start from a ready-made set of rules
    #[arg(long)]
    preset: Option<Preset>,
    /// Print the config instead of writing it, to merge it into one you have
    #[arg(long)]
    print: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Preset {
    /// Folders of notes, each a project of its own, with modes, goals and a private MCP service
    Rooms,
    /// A web project: formatting, a dev server, health checks, and records kept in step with code
    Engine,
    /// Lessons drawn from each session, staged as drafts and groomed into notes
    Learnings,
    /// Every turn remembered, and recalled at each start and prompt
    Recall,
    /// A knowledge base that an investigation must add to, with an index and a public page
    Research,
}

impl Preset {
    fn config(self) -> String {
        macro_rules! files {
            ($($name:literal),+) => { [$(include_str!(concat!("../../presets/", $name, ".toml"))),+].join("\n") };
        }
        match self {
            Self::Rooms => files!("rooms", "rooms-notes"),
            Self::Engine => files!("engine"),
            Self::Learnings => files!("learnings", "learnings-notes"),
            Self::Recall => files!("recall"),
            Self::Research => files!("research"),
        }
    }
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<ExitCode> {
    let project = super::current_project()?;
    let formatters: Vec<String> =
        format::chosen_in(&project.root).iter().map(ToString::to_string).collect();
    let formatters = formatters.join(", ");
    let config = args.preset.map_or_else(|| starter(&formatters), Preset::config);
    if args.print {
        out.write_all(config.as_bytes())?;
        return Ok(ExitCode::SUCCESS);
    }
    let file = project.root.join(places::PROJECT_FILE);
    create(&file, &config)?;
    let program = places::own_command();
    trust::grant(&project, &config)
        .with_context(|| format!("wrote {}, but cannot trust it", file.display()))?;
    writeln!(
        out,
        "Wrote and trusted {}. After you edit it, run `{program} trust`.",
        file.display()
    )?;
    if args.preset.is_none() && !formatters.is_empty() {
        writeln!(
            out,
            "This project uses {formatters}. To format each file the agent edits, uncomment the first [[action]]."
        )?;
    }
    writeln!(out, "If the hooks are not registered yet, run `{program} install`.")?;
    Ok(ExitCode::SUCCESS)
}

fn starter(formatters: &str) -> String {
    let found = if formatters.is_empty() { "none found yet" } else { formatters };
    include_str!("../../presets/starter.toml").replace("FORMATTERS", found)
}

fn create(file: &Path, config: &str) -> Result<()> {
    ensure!(
        file.symlink_metadata().is_err(),
        "{} exists already and was left alone; add --print to see what init would write",
        file.display()
    );
    files::create(file, config, files::USUAL_MODE)
}
