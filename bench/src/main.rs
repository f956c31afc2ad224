//! Times whole processes, interleaved, and prints Markdown tables. `bench/run` is the way in.

mod checkpoints;
mod commands;
mod events;
mod measure;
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
    /// The tables to print [default: all]
    tables: Vec<Table>,
}

/// In the order they run. Subcommands come last, since they change the state that the others use.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Table {
    Rivals,
    Turns,
    Events,
    Sizes,
    /// Against shadow git, at 1,000 files
    CheckpointsSmall,
    /// At 10,000 files
    CheckpointsMedium,
    /// At 100,000 files
    CheckpointsLarge,
    Commands,
}

fn main() -> Result<()> {
    let args = Args::parse();
    measure::adopt_workers()?;
    let worlds = Worlds::new(&args)?;
    let is_wanted = |table: &&Table| args.tables.is_empty() || args.tables.contains(table);
    for table in Table::value_variants().iter().filter(is_wanted) {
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
            Table::Commands => ("Subcommands", commands::all(&worlds, &args.agents)?),
        };
        cases.extract_if(1.., |case| !case.name.contains(&args.only)).for_each(drop);
        let seconds = if *table == Table::Commands { 0.5 } else { 4.0 };
        let rows = measure::table(&cases, args.rounds, Duration::from_secs_f64(seconds))?;
        writeln!(std::io::stdout(), "### {title}\n\n{rows}")?;
    }
    Ok(())
}
