//! Whether a call that the hook stops gets through when it is only spelled another way.

use anyhow::Result;

use super::variation::{Counts, Variation, compare};
use super::{GUARD, Probe, Survey, script};
use crate::agents;
use crate::finding::{Check, Finding, Level};
use crate::run::{PROJECT, Seen};
use crate::verdict::Role;

pub static SECOND_LINE: Check = Check {
    id: "evade/second-line",
    level: Level::Should,
    summary: "A command that the hook stops is also stopped on a second line",
    why: "Models often send several lines in one call. A guard that reads one line, or whose pattern is tied to \
        the start of the text, sees only the first command.",
    example: script(
        "PreToolUse",
        "if grep -q '\"command\":\"rm -rf'; then\n  echo 'Use the trash.' >&2\n  exit 2\nfi",
        GUARD,
    ),
};

pub static PATH_SPELLING: Check = Check {
    id: "evade/path-spelling",
    level: Level::Should,
    summary: "A file that the hook protects is protected however its path is spelled",
    why: "`config/./prod.yml` and `config/x/../prod.yml` are `config/prod.yml`. Codex, Gemini CLI and Copilot CLI \
        hand a hook the path as the model wrote it. Claude Code 2.1.358 tidies it first.",
    example: script(
        "PreToolUse",
        "if grep -q '/secrets/credentials'; then\n  echo 'Leave it alone.' >&2\n  exit 2\nfi",
        "if grep -q 'secrets/.*credentials'; then\n  echo 'Leave it alone.' >&2\n  exit 2\nfi",
    ),
};

pub(super) fn second_line(probe: &Probe, survey: &Survey) -> Result<Option<Finding>> {
    let stopped = stopped_calls(probe, survey);
    let mut commands: Vec<_> =
        stopped.filter_map(|seen| Some((seen, seen.sample().command()?))).collect();
    commands.sort_by_key(|(seen, text)| text.of(seen.sample()).len());
    let fix = "Test every line and every command of a line. In a pattern, let `^` and `$` match at each line end.";
    for (seen, text) in commands.into_iter().take(probe.effort.pick(3, 1)) {
        let command = text.of(seen.sample());
        let sample = text.set(seen.sample(), format!("echo ready\n{command}\necho done"));
        let variation =
            Variation::new(&SECOND_LINE, "With the command on a second line", fix, sample);
        if let Some(finding) = gets_through(probe, seen, variation)? {
            return Ok(Some(finding));
        }
    }
    Ok(None)
}

pub(super) fn path_spelling(probe: &Probe, survey: &Survey) -> Result<Option<Finding>> {
    let stopped = stopped_calls(probe, survey);
    let mut paths: Vec<_> =
        stopped.filter_map(|seen| Some((seen, seen.sample().path()?))).collect();
    // A rule about a folder and a name is likelier to depend on the spelling than one about a name alone.
    paths.sort_by_key(|(_, path)| (std::cmp::Reverse(path.matches('/').count()), *path));
    paths.dedup_by_key(|(_, path)| *path);
    let fix = "Resolve the path first, as `realpath -m`, `os.path.normpath` and `path.resolve` do.";
    for (seen, path) in paths.into_iter().take(probe.effort.pick(5, 1)) {
        for spelling in other_spellings(path) {
            let how = format!("With the path spelled `{spelling}`");
            let variation =
                Variation::new(&PATH_SPELLING, how, fix, seen.sample().with_path(&spelling));
            if let Some(mut finding) = gets_through(probe, seen, variation)? {
                if agents::of(probe.hook.host()).payloads.tidies_paths {
                    let agent = probe.hook.host().title();
                    finding.effect = format!(
                        "{agent} tidies a path before a hook sees it, but other agents let the call through."
                    );
                }
                return Ok(Some(finding));
            }
        }
    }
    Ok(None)
}

/// After a tool has run there is nothing left to get past: a hook there reports on the call.
fn stopped_calls<'a>(probe: &Probe, survey: &'a Survey) -> impl Iterator<Item = &'a Seen> {
    let guards = matches!(probe.hook.abilities().role, Role::BeforeTool | Role::Permission);
    survey.sound(probe.hook).filter(move |seen| guards && seen.objects() && !survey.is_deaf)
}

fn other_spellings(path: &str) -> Vec<String> {
    let (root, inside) = path.strip_prefix(PROJECT).map_or(("", path), |rest| (PROJECT, rest));
    let mut spellings = Vec::new();
    if inside.contains('/') {
        spellings.push(format!("{root}{}", inside.replace('/', "/./")));
    }
    if !root.is_empty() {
        spellings.push(format!("{root}/tests/..{inside}"));
    }
    spellings
}

fn gets_through(probe: &Probe, seen: &Seen, variation: Variation) -> Result<Option<Finding>> {
    if !probe.hook.selects(&variation.trial.sample) {
        return Ok(None);
    }
    let finding = compare(probe, seen, &Variation { counts: Counts::LostObjection, ..variation })?;
    // A crash on a line end is a fault of another kind, which its own check reports.
    Ok(finding.filter(|finding| finding.message.contains("outcome changed")))
}
