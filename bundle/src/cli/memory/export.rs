//! `hookwright memory export`, and the reading of what it prints.

use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use hookwright_base::json;
use hookwright_base::project::Project;
use hookwright_memory::store::{Caller, Filter, Store};
use hookwright_memory::{folder, global_folder};
use serde::{Deserialize, Serialize};

use super::Scoped;

const VERSION: u32 = 1;
const HEADER_LIMIT: u64 = 1024;
const BATCH_ITEMS: usize = 2000;

/// The first line.
#[derive(Serialize, Deserialize)]
struct Header {
    hookwright_memory: u32,
}

pub fn run(project: &Project, out: &mut dyn Write) -> Result<()> {
    super::catch_up(project);
    let mut out = BufWriter::new(out);
    writeln!(out, "{}", serde_json::to_string(&Header { hookwright_memory: VERSION })?)?;
    for (folder, global) in [(folder(project)?, false), (global_folder()?, true)] {
        Store::if_any(&folder, Caller::Command, |store| {
            store.visit(Filter::After(0), |stored| {
                writeln!(out, "{}", serde_json::to_string(&Scoped { item: stored.item, global })?)?;
                Ok(ControlFlow::Continue(()))
            })
        })?;
    }
    Ok(out.flush()?)
}

pub fn is_export(file: &Path) -> Result<bool> {
    let mut start = Vec::new();
    fs_err::File::open(file)?.take(HEADER_LIMIT).read_to_end(&mut start)?;
    let start = String::from_utf8_lossy(&start);
    let first = start.lines().map(bare).find(|line| !line.is_empty());
    let Some(first) =
        first.filter(|line| line.starts_with('{') && line.contains("\"hookwright_memory\":"))
    else {
        return Ok(false);
    };
    let Header { hookwright_memory: version } =
        serde_json::from_str(first).context("the export's first line is damaged")?;
    ensure!(version <= VERSION, "it was exported by a newer Hookwright");
    Ok(true)
}

/// Stores an export's items, and says how many were new. The lines before a bad one are kept.
pub fn load(file: &Path, project: &Project) -> Result<usize> {
    let lines = BufReader::new(fs_err::File::open(file)?).lines().zip(1..);
    let lines = lines.filter(|(line, _)| !line.as_ref().is_ok_and(|line| bare(line).is_empty()));
    let (mut batch, mut added) = (Vec::new(), 0);
    for (line, number) in lines.skip(1) {
        match parse(line).with_context(|| format!("line {number}")) {
            Ok(scoped) => batch.push(scoped),
            Err(error) => return add(batch, project).and(Err(error)),
        }
        if batch.len() == BATCH_ITEMS {
            added += add(std::mem::take(&mut batch), project)?;
        }
    }
    Ok(added + add(batch, project)?)
}

fn parse(line: std::io::Result<String>) -> Result<Scoped> {
    // The parser saw one line only, so its own line number is always 1.
    let placed =
        |error: serde_json::Error| anyhow!(error.to_string().replace(" at line 1 ", " at "));
    json::parse(bare(&line?).as_bytes()).map_err(placed)
}

fn add(batch: Vec<Scoped>, project: &Project) -> Result<usize> {
    let (global, own): (Vec<_>, Vec<_>) = batch.into_iter().partition(|scoped| scoped.global);
    let mut added = 0;
    for (folder, items) in [(folder(project)?, own), (global_folder()?, global)] {
        Store::with(&folder, Caller::Command, |store| {
            store.write(|| {
                for Scoped { item, .. } in items {
                    added += usize::from(store.add_if_new(&item.cleaned())?);
                }
                Ok(())
            })?;
            store.keep_up()
        })?;
    }
    Ok(added)
}

fn bare(line: &str) -> &str {
    line.trim_start_matches('\u{feff}').trim()
}
