//! `hookwright init`.

mod setup;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use hookwright_base::{files, places};
use hookwright_toolchain::survey;

use super::style;
use crate::config::trust;
use setup::Setup;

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
            ($($name:literal),+) => { [$(include_str!(concat!("../../../presets/", $name, ".toml"))),+].join("\n") };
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
    let setup = match args.preset {
        Some(preset) => Setup { config: preset.config(), ..Setup::default() },
        None => Setup::of(&survey::of(&project)?),
    };
    if args.print {
        out.write_all(setup.config.as_bytes())?;
        return Ok(ExitCode::SUCCESS);
    }
    let file = project.root.join(places::PROJECT_FILE);
    create(&file, &setup.config)?;
    trust::grant(&project, &setup.config)
        .with_context(|| format!("wrote {}, but cannot trust it", file.display()))?;
    writeln!(out, "Wrote and trusted {}.", file.display())?;
    list(out, &style::good("On now:"), &setup.on)?;
    list(out, &style::caution("Not working yet:"), &setup.missing)?;
    list(out, &style::strong("Ready in that file, once you set `enabled = true`:"), &setup.ready)?;
    let program = places::own_command();
    writeln!(out, "\nAfter you edit the file, run `{program} trust`.")?;
    writeln!(out, "If the hooks are not registered yet, run `{program} install`.")?;
    Ok(ExitCode::SUCCESS)
}

fn list(out: &mut dyn Write, heading: &str, lines: &[String]) -> Result<()> {
    if !lines.is_empty() {
        writeln!(out, "\n{heading}\n  {}", lines.join("\n  "))?;
    }
    Ok(())
}

fn create(file: &Path, config: &str) -> Result<()> {
    ensure!(
        file.symlink_metadata().is_err(),
        "{} exists already and was left alone; add --print to see what init would write",
        file.display()
    );
    files::create(file, config, files::USUAL_MODE)
}
