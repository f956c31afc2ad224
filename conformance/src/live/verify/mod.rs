//! Holds the verdict model and the schemas to a real agent.

mod answer;
pub(crate) mod declared;
mod facts;
mod hooks;
mod layouts;
mod payloads;
mod report;
mod rows;
mod stage;

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use regex_lite::Regex;

pub use answer::{Answer, answers};
pub use facts::{Fact, Facts};
pub use layouts::{Layout, layouts};
pub use report::{Disagreement, Report, RowResult};
pub use rows::{Row, Scene, scenes};

use super::rig::Rig;
use super::{Agent, Lab, Step};
use crate::agents;
use crate::parallel;
use payloads::Payloads;

/// With more disagreements than this, a slow machine is not the explanation.
const MAX_RETRIES: usize = 20;
const MAX_WORKERS: usize = 4;

/// Plays the rows whose name holds `filter` in the real agent. `progress` gets the rows done and the total.
///
/// An error means that the agent could not be driven at all.
pub fn verify(
    agent: &Agent,
    filter: Option<&str>,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Report> {
    let is_wanted = |name: &str| filter.is_none_or(|filter| name.contains(filter));
    let mut scenes = scenes(agent.host())?;
    for scene in &mut scenes {
        scene.rows.retain(|row| is_wanted(&row.name));
    }
    scenes.retain(|scene| !scene.rows.is_empty());
    let mut layouts = layouts(agent.host())?;
    for session in &mut layouts {
        session.retain(|layout| is_wanted(&layout.name));
    }
    layouts.retain(|session| !session.is_empty());
    ensure!(
        !scenes.is_empty() || !layouts.is_empty(),
        "no row's name holds `{}`",
        filter.unwrap_or_default()
    );
    let lab = Lab::new()?;
    let rig = Rig::new(lab.session(agent))?;
    let version = version(&rig).map_err(|error| rig.explain(error))?;
    control(agent, &lab)?;

    let payloads = Mutex::new(Payloads::default());
    let mut results = play_all(agent, &scenes, &payloads, progress)?;
    let retried = retry(agent, &scenes, &payloads, &mut results)?;
    let width = parallel::width(MAX_WORKERS);
    results.extend(parallel::map(width, &layouts, |rows| layouts::play(agent, rows))?.concat());
    let payloads = payloads.into_inner()?;
    Ok(Report::new(
        agent.host(),
        version,
        results,
        retried,
        payloads,
        declared::unknown_events(agent, &lab),
    ))
}

/// Also tells one agent from another, which would take the other's arguments for a prompt.
fn version(rig: &Rig) -> Result<String> {
    let agent = rig.setup.agent;
    let pattern = agents::of(agent.host()).driving.version_pattern;
    let process =
        rig.start(&[("XDG_CACHE_HOME", &agent.cache().to_string_lossy())], &["--version"])?;
    process.finish_within(Duration::from_secs(40))?;
    let stdout = rig.log("stdout");
    let found = Regex::new(pattern)?
        .captures(&stdout)
        .context("`--version` does not answer as this agent does")?;
    Ok(found[1].to_owned())
}

/// With no hook at all, the agent must call the model and run its command.
fn control(agent: &Agent, lab: &Lab) -> Result<()> {
    let record =
        lab.session(agent).run("Say hello.", [Step::shell("echo CONTROL-RAN | tr A-Z a-z")])?;
    ensure!(
        record.model_saw("control-ran"),
        "{} does not behave as {}: it made {} model requests and did not run a scripted command\n{:.800}",
        agent.cli().display(),
        agent.host().title(),
        record.requests.len(),
        record.stderr.trim(),
    );
    Ok(())
}

fn play_all(
    agent: &Agent,
    scenes: &[Scene],
    payloads: &Mutex<Payloads>,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Vec<RowResult>> {
    let total = scenes.iter().map(|scene| scene.rows.len()).sum();
    let done = AtomicUsize::new(0);
    let played = parallel::map(parallel::width(MAX_WORKERS), scenes, |scene| {
        let results = stage::play(agent, scene, payloads);
        progress(done.fetch_add(results.len(), Relaxed) + results.len(), total);
        Ok(results)
    })?;
    Ok(played.concat())
}

/// Plays each row that disagreed once more, alone, since a loaded machine can trip a short timeout.
fn retry(
    agent: &Agent,
    scenes: &[Scene],
    payloads: &Mutex<Payloads>,
    results: &mut Vec<RowResult>,
) -> Result<Vec<String>> {
    let failed: Vec<usize> =
        results.iter().filter(|result| !result.agrees()).map(|result| result.id).collect();
    if failed.len() > MAX_RETRIES {
        return Ok(Vec::new());
    }
    let rows = scenes.iter().flat_map(|scene| scene.rows.iter().map(move |row| (scene, row)));
    let alone = rows
        .filter(|(_, row)| failed.contains(&row.id))
        .map(|(scene, row)| Scene { rows: vec![row.clone()], ..scene.clone() });
    let again = play_all(agent, &alone.collect::<Vec<_>>(), payloads, &|_, _| {})?;
    let names = again.iter().map(|result| result.row.clone()).collect();
    results.retain(RowResult::agrees);
    results.extend(again);
    results.sort_by_key(|result| result.id);
    Ok(names)
}
