//! `hookwright memory model`.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use hookwright_base::files;
use hookwright_memory::model::{Model, convert, fetch};
use hookwright_memory::store::{Caller, Store};
use hookwright_memory::{catch_up, global_folder};

use crate::cli::warn;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Convert a model and use it, in place of any other
    Add {
        /// A name on Hugging Face, such as sentence-transformers/all-MiniLM-L6-v2, or a folder
        #[arg(value_name = "NAME_OR_FOLDER")]
        source: String,
    },
    /// Say which model is in use
    Show,
    /// Go back to ordering by words alone
    Remove,
}

pub fn run(command: &Command, out: &mut dyn Write) -> Result<()> {
    match command {
        Command::Add { source } => add(source, out)?,
        Command::Show => match Model::installed()? {
            Some(model) => writeln!(out, "{}, in {}", model.name(), Model::path()?.display())?,
            None => writeln!(out, "No model is in use.")?,
        },
        Command::Remove => {
            files::if_present(fs_err::remove_file(Model::path()?))?;
            writeln!(out, "No model is in use.")?;
        }
    }
    Ok(())
}

fn add(source: &str, out: &mut dyn Write) -> Result<()> {
    let pieces = if Path::new(source).is_dir() {
        convert::install(source, Path::new(source))?
    } else {
        let download = tempfile::tempdir()?;
        warn(format!("Downloading {source}"));
        fetch::download(source, download.path())?;
        convert::install(source, download.path())?
    };
    // Other projects get their vectors after their next turn.
    catch_up(&crate::cli::current_project()?)?;
    Store::if_any(&global_folder()?, Caller::Command, Store::tidy)?;
    Ok(writeln!(out, "Using {source}: {pieces} word pieces, in {}.", Model::path()?.display())?)
}
