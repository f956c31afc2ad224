use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::{Fault, Probe, Survey, is_sound, script};
use crate::finding::{Check, Finding, Level};
use crate::inputs::Sample;
use crate::run::{Rival, SESSION, Seen, Trial, Written};
use crate::verdict::Kind;

pub static PARALLEL_RUNS: Check = Check {
    id: "state/parallel-runs",
    level: Level::Should,
    summary: "Two runs at once do not spoil a file that the hook rewrites",
    why: "Tool calls, subagents and sessions overlap. When a hook reads a file and writes it back in place, one \
        run reads it half-written or undoes the other's change. The suite starts two runs together, lets both \
        read before either writes, and compares the file with that of two runs in turn.",
    example: script(
        "SessionStart",
        "count=$(cat ~/count 2>/dev/null || echo 0)\necho $((count + 1)) >~/count",
        "echo started >>~/count",
    ),
};

pub(super) fn parallel_runs(probe: &Probe, survey: &Survey) -> Result<Option<Finding>> {
    // Only a file that is no mere log is worth the runs.
    let has_state = |seen: &&Seen| {
        seen.written.iter().any(|file| {
            Path::new(&file.path)
                .extension()
                .is_none_or(|ending| ending != "jsonl" && ending != "log")
                && !file.content.is_empty()
        })
    };
    let Some(base) = survey.sound(probe.hook).find(has_state) else { return Ok(None) };
    if probe.hook.entry.kind != Kind::Command || survey.is_slow() {
        return Ok(None);
    }
    let trials = [0, 1, 2].map(|number| Trial::from(nth(probe, base.sample(), number)));
    let in_turn = probe.session(|run| {
        let (first, second) = (run(trials[0].clone())?, run(trials[1].clone())?);
        let rewritten = rewritten_in_place(&first, &second);
        if rewritten.is_empty() || !is_sound(probe.hook, &second) {
            return Ok(None);
        }
        Ok(Some((rewritten, [first, second, run(trials[2].clone())?])))
    })?;
    let Some((held, in_turn)) = in_turn else { return Ok(None) };
    // By then both runs have read the file, even on a busy machine.
    let delay = in_turn.iter().map(|seen| seen.run.elapsed).max().unwrap_or_default() * 3
        + Duration::from_millis(100);
    let rival = Rival { payload: trials[2].sample.payload.clone(), held: held.clone(), delay };
    let together = trials[1].with_setting(|setting| setting.rival = Some(rival));
    let mut spoiled = None;
    // A time in the file can look like a count once, but not twice.
    for _ in 0..2 {
        let seen =
            probe.session(|run| run(trials[0].clone()).and_then(|_| run(together.clone())))?;
        let path = held.iter().find(|path| is_spoiled(path, &in_turn, &seen));
        let Some(path) = path.filter(|_| seen.lack.is_none()) else { return Ok(None) };
        spoiled = Some((path, seen));
    }
    Ok(spoiled.map(|(path, seen)| {
        let message = format!("The hook rewrites {path} in place. Of two runs at once, one lost its change.");
        let effect = "When calls or sessions overlap, changes are lost and a run may read the file half-written.";
        let fix = "Hold a lock around the read and the write, or append to the file. Replace it by a rename, so that it is always whole.";
        probe.finding_on(Fault::new(&PARALLEL_RUNS, message, effect, fix), base.sample(), &seen)
    }))
}

/// Calls of tools overlap within a session. Other events do only between sessions.
fn nth(probe: &Probe, sample: &Sample, number: usize) -> Sample {
    if !probe.hook.event.is_tool_event() {
        let session = format!("{number}{}", &SESSION[1..]);
        return sample.edited(|payload| {
            crate::json::edit_strings(payload, &|text| text.replace(SESSION, &session));
        });
    }
    match sample.path().and_then(|path| path.rsplit_once('/')) {
        Some((folder, name)) if number > 0 => {
            sample.with_path(&format!("{folder}/{}{name}", ["", "other", "third"][number]))
        }
        _ => sample.clone(),
    }
}

fn file<'a>(seen: &'a Seen, path: &str) -> Option<&'a Written> {
    seen.written.iter().find(|file| file.path == path)
}

/// The text files that the second run changed, without appending to them and without replacing them.
fn rewritten_in_place(first: &Seen, second: &Seen) -> Vec<String> {
    let changed = first.written.iter().filter(|old| {
        file(second, &old.path).is_some_and(|new| {
            new.inode == old.inode
                && !new.content.starts_with(&old.content)
                && !new.content.contains('\0')
        })
    });
    changed.map(|file| file.path.clone()).collect()
}

/// Whether something in the file grows evenly with each run in turn, and grew only once for two runs together.
fn is_spoiled(path: &str, in_turn: &[Seen; 3], together: &Seen) -> bool {
    let [first, second, third] = in_turn.each_ref().map(|seen| measures(seen, path));
    let mut columns = first.iter().zip(&second).zip(&third).zip(measures(together, path));
    columns.any(|(((first, second), third), together)| {
        second > first && third - second == second - first && together == *second
    })
}

/// How many words the file has, and then each small number that stands alone in it.
fn measures(seen: &Seen, path: &str) -> Vec<i64> {
    let content = file(seen, path).map_or("", |file| &file.content);
    let words: Vec<_> = content
        .split(|c: char| c.is_whitespace() || "\"',=[]{}".contains(c))
        .map(|word| word.trim_matches(':'))
        .filter(|word| !word.is_empty())
        .collect();
    let numbers = words
        .iter()
        .filter_map(|word| word.parse().ok())
        .filter(|number| (0..100_000).contains(number));
    [words.len() as i64].into_iter().chain(numbers).collect()
}
