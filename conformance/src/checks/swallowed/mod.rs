//! Looks behind the catch-all of a hook that never does anything.

use anyhow::Result;

use super::probe::consequence;
use super::{Fault, Probe, Survey, exit};
use crate::finding::Finding;
use crate::run::{Seen, Trial};

/// Where the tracers are put. Each writes its log beside itself.
const FOLDER: &str = "/scratch/tracers";

pub(super) fn defect(probe: &Probe, survey: &Survey) -> Result<Option<Finding>> {
    let hook = probe.hook;
    let is_idle = |seen: &Seen| {
        seen.lack.is_none()
            && seen.run.end.is_success()
            && !seen.has_effect()
            && seen.run.stderr.trim().is_empty()
    };
    if !hook.contains_any(&["except", "catch"]) || !survey.seen.iter().all(is_idle) {
        return Ok(None);
    }
    let mut bases: Vec<_> = survey.seen.iter().collect();
    bases.sort_by_key(|seen| !seen.sample().is_pointed());
    let mut errors = Vec::new();
    for base in bases.iter().take(2) {
        let Some(error) = first_error(&probe.run(traced(probe, &base.trial))?) else {
            return Ok(None);
        };
        errors.push(error);
    }
    let Some(error) = errors.first() else { return Ok(None) };
    let fault = Fault::new(
        &exit::HIDDEN_CRASH,
        format!("The hook does nothing on any input, and catches its own error: {error}."),
        consequence(hook, bases[0]),
        "Mend the error. Catch only what is expected to fail, and print the rest on stderr.",
    );
    Ok(Some(probe.finding_on(fault, bases[0].sample(), bases[0])))
}

fn traced(probe: &Probe, trial: &Trial) -> Trial {
    let mut trial = trial.clone();
    let tracers = [
        ("sitecustomize.py", include_str!("sitecustomize.py")),
        ("preload.cjs", include_str!("preload.cjs")),
    ];
    for (name, code) in tracers {
        trial.sample.files.insert(format!("{FOLDER}/{name}"), code.to_owned());
    }
    let modules = match probe.bench.env.get("PYTHONPATH") {
        Some(others) => format!("{FOLDER}:{others}"),
        None => FOLDER.to_owned(),
    };
    trial.setting.env.extend([
        ("PYTHONPATH".to_owned(), modules),
        ("NODE_OPTIONS".to_owned(), format!("--require \"{FOLDER}/preload.cjs\"")),
    ]);
    trial
}

fn first_error(seen: &Seen) -> Option<String> {
    let log = seen.written.iter().find(|file| file.path.starts_with("tracers/"))?;
    log.content.lines().next().map(str::to_owned)
}
