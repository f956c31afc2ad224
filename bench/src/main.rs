//! Times whole processes, interleaved, and prints Markdown tables. `bench/run` is the way in.

mod checkpoints;
mod commands;
mod events;
mod masks;
mod measure;
mod memory;
mod real;
mod scripts;
mod stand_ins;
mod text;
mod world;

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::{Parser, ValueEnum};

use world::Worlds;

#[derive(Parser)]
pub struct Args {
    /// The folder that holds both release binaries
    #[arg(long)]
    programs: PathBuf,
    /// The folder in which the rivals are installed
    #[arg(long)]
    rivals: PathBuf,
    /// The folder in which Claude Code is installed with npm, for `verify-host`
    #[arg(long)]
    agents: PathBuf,
    /// Where to build the scratch homes; not a temp folder, which guards treat as disposable
    #[arg(long)]
    scratch: PathBuf,
    /// Runs of each quick case; slow ones get fewer
    #[arg(long, default_value_t = 200)]
    rounds: usize,
    /// Only the cases whose name holds this text
    #[arg(long, default_value = "", hide_default_value = true)]
    only: String,
    #[command(flatten)]
    material: real::Material,
    /// The tables to print [default: all that need no material]
    tables: Vec<Table>,
}

/// In the order they run. Subcommands come last, since they change the state that the others use.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Table {
    Rivals,
    Turns,
    Events,
    Sizes,
    Scripts,
    /// Searching results for secrets
    Masks,
    /// On a repository, transcripts and a plugin of your choosing
    Real,
    /// Against shadow git, at 1,000 files
    CheckpointsSmall,
    /// At 10,000 files
    CheckpointsMedium,
    /// At 100,000 files
    CheckpointsLarge,
    /// Transcript readers, and a store of a million messages
    Memory,
    Commands,
}

impl Args {
    fn wants(&self, table: Table) -> bool {
        if self.tables.is_empty() {
            return table != Table::Real || self.material.repository.is_some();
        }
        self.tables.contains(&table)
    }
}

fn main() -> Result<()> {
    let args = Args::parse();
    measure::adopt_workers()?;
    let worlds = Worlds::new(&args)?;
    for table in Table::value_variants().iter().filter(|table| args.wants(**table)) {
        let (title, mut cases) = match table {
            Table::Rivals => {
                ("One call, against the rivals", events::rivals(&worlds, &args.rivals)?)
            }
            Table::Turns => ("A turn of 22 events", events::turns(&worlds)?),
            Table::Events => ("Each event", events::each(&worlds)?),
            Table::Sizes => ("Large inputs", events::sizes(&worlds)?),
            Table::CheckpointsSmall => {
                ("Checkpoints of 1,000 files", checkpoints::cases(&worlds, 0)?)
            }
            Table::CheckpointsMedium => {
                ("Checkpoints of 10,000 files", checkpoints::cases(&worlds, 1)?)
            }
            Table::CheckpointsLarge => {
                ("Checkpoints of 100,000 files", checkpoints::cases(&worlds, 2)?)
            }
            Table::Masks => ("Masking results", masks::cases(&worlds)?),
            Table::Scripts => ("Reading scripts", scripts::cases(&worlds)?),
            Table::Real => ("Real material", real::cases(&worlds, &args.material)?),
            Table::Memory => ("Memory", memory::cases(&worlds)?),
            Table::Commands => ("Subcommands", commands::all(&worlds, &args.agents)?),
        };
        cases.extract_if(1.., |case| !case.name.contains(&args.only)).for_each(drop);
        let seconds = if *table == Table::Commands { 0.5 } else { 4.0 };
        let rows = measure::table(&cases, args.rounds, Duration::from_secs_f64(seconds))?;
        writeln!(std::io::stdout(), "### {title}\n\n{rows}")?;
    }
    Ok(())
}
