//! Times whole processes, interleaved, and prints Markdown tables. `bench/run` is the way in.

mod commands;
mod events;
mod measure;
mod text;
mod world;

use std::io::Write;
use std::path::PathBuf;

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
    /// Where to build the scratch homes; not a temp folder, which guards treat as disposable
    #[arg(long)]
    scratch: PathBuf,
    /// Runs of each quick case; slow ones get fewer
    #[arg(long, default_value_t = 200)]
    rounds: usize,
    /// The tables to print [default: all]
    tables: Vec<Table>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Table {
    Rivals,
    Turns,
    Events,
    Sizes,
    Commands,
}

fn main() -> Result<()> {
    let args = Args::parse();
    measure::adopt_workers()?;
    let worlds = Worlds::new(&args)?;
    let tables = if args.tables.is_empty() { Table::value_variants() } else { &args.tables };
    for table in tables {
        let (title, cases) = match table {
            Table::Rivals => {
                ("One call, against the rivals", events::rivals(&worlds, &args.rivals)?)
            }
            Table::Turns => ("A turn of 22 events", events::turns(&worlds)?),
            Table::Events => ("Each event", events::each(&worlds)?),
            Table::Sizes => ("Large inputs", events::sizes(&worlds)?),
            Table::Commands => ("Subcommands", commands::all(&worlds)?),
        };
        writeln!(std::io::stdout(), "### {title}\n\n{}", measure::table(&cases, args.rounds)?)?;
    }
    Ok(())
}
