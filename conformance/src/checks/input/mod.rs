mod alias;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::Value;

use super::probe::consequence;
use super::shrink::halve;
use super::survey::is_guard;
use super::variation::{Counts, Variation};
use super::{Fault, GUARD, Probe, Survey, is_sound, script};
use crate::agents;
use crate::finding::{Check, Finding, Level};
use crate::inputs::{Origin, Sample};
use crate::run::{Hook, Seen, Stdin, Trial};
use crate::verdict::{Decision, Kind, Role};
use alias::Alias;
pub(super) use alias::may_read_variables;

pub static WRONG_FIELD: Check = Check {
    id: "input/wrong-field",
    level: Level::Must,
    summary: "The hook reads only fields and variables that the agent sends",
    why: "Names such as `tool_output`, `user_prompt` and `$TOOL_INPUT` are in many write-ups and in no payload. A \
          hook that reads one sees nothing and never acts. The suite sends the real payload, then the same with such \
          names added, and fails the hook if only those wake it.",
    example: script(
        "PreToolUse",
        "case $TOOL_INPUT in *'rm -rf'*)\n  echo 'Use the trash.' >&2\n  exit 2\nesac",
        GUARD,
    ),
};

pub static KEY_ORDER: Check = Check {
    id: "input/key-order",
    level: Level::Must,
    summary: "The order of the payload's keys does not matter",
    why: "JSON objects have no order, and agents differ in it between releases. A hook that matches the payload as \
          text depends on an accident.",
    example: script(
        "PreToolUse",
        "if grep -q '\"Bash\".*rm -rf'; then\n  echo 'Use the trash.' >&2\n  exit 2\nfi",
        GUARD,
    ),
};

pub static DEV_STDIN: Check = Check {
    id: "input/dev-stdin",
    level: Level::Must,
    summary: "The hook reads descriptor 0, and does not open `/dev/stdin`",
    why: "Claude Code connects a hook's stdin to a socket. Linux cannot open a socket by a path, so \
          `cat /dev/stdin` and `readFileSync('/dev/stdin')` work in a terminal and fail in the agent.",
    example: script(
        "PreToolUse",
        "if cat /dev/stdin | grep -q 'rm -rf'; then\n  echo 'Use the trash.' >&2\n  exit 2\nfi",
        GUARD,
    ),
};

pub static NEVER_READ: Check = Check {
    id: "input/never-read",
    level: Level::Should,
    summary: "A guard reads its input",
    why: "The payload comes on stdin and nowhere else. A script that only defines its check, exports it or looks \
        for the payload in an argument exits 0 at once, and the call goes ahead unchecked.",
    example: script(
        "PreToolUse",
        "guard() {\n  if grep -q 'rm -rf'; then\n    echo 'Use the trash.' >&2\n    exit 2\n  fi\n}",
        GUARD,
    ),
};

/// Without one of these, a guard goes by files or by the time, and may have no need of its input.
const SIGNS_OF_READING: [&str; 7] =
    ["stdin", "STDIN", "readFileSync(0", "jq ", "grep ", "$1", "argv"];

pub(super) fn never_read(probe: &Probe, survey: &Survey) -> Result<Option<Finding>> {
    let hook = probe.hook;
    let judges_payload = match hook.abilities().role {
        Role::BeforeTool | Role::Permission | Role::Prompt => {
            (is_guard(hook) && hook.contains_any(&SIGNS_OF_READING)) || hook.mentions("tool_input")
        }
        Role::AfterTool => hook.mentions("tool_input") || hook.mentions("tool_response"),
        Role::Start | Role::Stop | Role::Other => false,
    };
    let is_idle = |seen: &Seen| {
        let decides = seen.attempts() || seen.outcome.decision != Decision::Proceed;
        is_sound(hook, seen) && !seen.traces.read_input && !decides
    };
    let Some(seen) =
        survey.seen.last().filter(|_| judges_payload && survey.seen.iter().all(is_idle))
    else {
        return Ok(None);
    };
    if crate::run::behind_silence(probe.bench, hook, seen).is_some() {
        return Ok(None);
    }
    let fix = "Read the JSON on stdin and call the check with it. If the hook is meant to be off in this project, ignore this.";
    let fault = Fault::new(
        &NEVER_READ,
        "The hook exits without reading its input.",
        consequence(hook, seen),
        fix,
    );
    Ok(Some(probe.finding_on(fault, seen.sample(), seen)))
}

pub(super) fn key_order(trial: &Trial) -> Variation {
    let (how, fix) =
        ("With the payload's keys in reverse order", "Read the payload with a JSON parser.");
    let reversed = trial.with_sample(trial.sample.edited(reverse_keys));
    Variation { counts: Counts::NewObjection, ..Variation::new(&KEY_ORDER, how, fix, reversed) }
}

pub(super) fn socket(hook: &Hook, trial: &Trial) -> Option<Variation> {
    let how = format!("With a socket for stdin, as {} gives", hook.host().title());
    let fix = "Read descriptor 0: plain `cat`, `sys.stdin` or `readFileSync(0)`.";
    let trial = trial.with_setting(|setting| setting.stdin = Stdin::Socket);
    (agents::of(hook.host()).launcher.stdin_is_socket && hook.entry.kind == Kind::Command)
        .then(|| Variation::new(&DEV_STDIN, how, fix, trial))
}

/// Only Linux shows the fault in a run, so elsewhere the hook's text has to do.
pub(super) fn dev_stdin_unseen(probe: &Probe, _survey: &Survey) -> Result<Option<Finding>> {
    let hook = probe.hook;
    let opens_it = hook.source.contains("/dev/stdin")
        && crate::text::regex!(r#"(?m)^[^#\n]*(cat|readFileSync\(|open\()\s*["']?/dev/stdin"#)
            .is_match(&hook.source);
    if !cfg!(target_os = "linux") && agents::of(hook.host()).launcher.stdin_is_socket && opens_it {
        probe.note("It opens /dev/stdin, which works here and fails in Claude Code on Linux.");
    }
    Ok(None)
}

fn reverse_keys(value: &mut Value) {
    if let Value::Object(fields) = value {
        *fields = std::mem::take(fields).into_iter().rev().collect();
        fields.values_mut().for_each(reverse_keys);
    }
}

/// Whether a crash goes away once the payload has a name that no agent sends.
pub(super) fn behind_crash(probe: &Probe, seen: &Seen) -> Result<Option<Finding>> {
    let cured = |aliases: &[Alias]| {
        Ok(is_sound(probe.hook, &probe.run(alias::added(seen.sample(), aliases, ""))?))
    };
    for aliases in
        [alias::known(probe.hook, seen.sample()), alias::as_text(probe.hook, seen.sample())]
    {
        if !aliases.is_empty() && cured(&aliases)? && !cured(&[])? {
            return narrow(probe, seen, &aliases, "crashes without", cured).map(Some);
        }
    }
    Ok(None)
}

pub(super) fn wrong_field(probe: &Probe, survey: &Survey) -> Result<Option<Finding>> {
    if survey.is_deaf && !probe.effort.is_thorough {
        return Ok(None);
    }
    let heeded: BTreeSet<_> = survey
        .seen
        .iter()
        .filter(|seen| seen.attempts())
        .map(|seen| seen.sample().tool())
        .collect();
    let mut tools = BTreeSet::new();
    let worth_trying = |seen: &&Seen| {
        let (sample, unheeded) = (seen.sample(), !heeded.contains(seen.sample().tool()));
        let first_of_tool = (sample.origin != Origin::Recording || sample.tool().is_empty())
            && tools.insert(sample.tool().to_owned());
        first_of_tool || (unheeded && sample.is_pointed())
    };
    let most = if survey.is_slow() { 10 } else { usize::MAX };
    let quiet = survey.sound(probe.hook).filter(|seen| !seen.attempts());
    let mut suspects: Vec<_> = quiet.filter(worth_trying).take(most).collect();
    if !probe.effort.is_thorough {
        suspects.sort_by_key(|seen| !seen.sample().is_pointed());
        suspects.truncate(if is_guard(probe.hook) && heeded.is_empty() { 3 } else { 1 });
    }
    let guesses: [fn(&Hook, &Sample) -> Vec<Alias>; 3] =
        [alias::known, alias::as_text, alias::as_object];
    // Looser guesses are made only about a hook that never does anything, and only if its text suggests them.
    let rounds = if heeded.is_empty() { probe.effort.pick(3, 1) } else { 1 };
    for (round, guess) in guesses[..rounds].iter().enumerate() {
        let woken = probe.bench.filter_map(&suspects, |seen| {
            let mut aliases = guess(probe.hook, seen.sample());
            // A hook that works as it is may also look for a status, in case some agent sends one.
            if !heeded.is_empty() || !seen.written.is_empty() {
                aliases.retain(|alias| alias.real != alias::FAILURE);
            }
            if !probe.effort.is_thorough {
                aliases.retain(|alias| alias.is_read_in(&probe.hook.source));
            }
            let by_files =
                round == 0 && suspects.iter().take(2).any(|early| std::ptr::eq(*early, *seen));
            Ok((!aliases.is_empty() && wakes(probe, seen, &aliases, by_files)?)
                .then_some((*seen, aliases, by_files)))
        })?;
        if let Some((seen, aliases, by_files)) = woken.first() {
            let wakes = |aliases: &[Alias]| wakes(probe, seen, aliases, *by_files);
            if wakes(aliases)? {
                let how = if seen.has_effect() {
                    "does a part of its work only with"
                } else {
                    "acts on this payload only with"
                };
                return narrow(probe, seen, aliases, how, wakes).map(Some);
            }
        }
    }
    Ok(None)
}

/// Whether the aliases make the hook act, or write something else, where decoys of the same form do not.
fn wakes(probe: &Probe, base: &Seen, aliases: &[Alias], by_files: bool) -> Result<bool> {
    let run = |decoy: &str| probe.run(alias::added(base.sample(), aliases, decoy));
    let seen = run("")?;
    if seen.attempts() {
        return Ok(!run("q")?.attempts());
    }
    if base.written.is_empty() {
        return Ok(!seen.written.is_empty() && run("q")?.written.is_empty());
    }
    // A word of the payload's own that only the aliases bring into the files is one that the hook read from them.
    let values = aliases.iter().map(|alias| alias.value.to_string()).collect::<Vec<_>>().join(" ");
    let is_name = |word: &str| aliases.iter().any(|alias| alias.name.contains(word));
    let mut brought: Vec<_> = words(&values).filter(|word| by_files && !is_name(word)).collect();
    keep_more_frequent(&mut brought, &seen, base);
    for decoy in ["q", "z"] {
        if !brought.is_empty() {
            keep_more_frequent(&mut brought, &seen, &run(decoy)?);
        }
    }
    Ok(!brought.is_empty())
}

/// Keeps the words that the files of `seen` have more often than those of `control`.
fn keep_more_frequent(words: &mut Vec<&str>, seen: &Seen, control: &Seen) {
    let (ours, theirs) = (word_counts(seen), word_counts(control));
    words.retain(|word| ours.get(word) > theirs.get(word));
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 1)
}

fn word_counts(seen: &Seen) -> BTreeMap<&str, usize> {
    let mut counts = BTreeMap::new();
    // A database repeats a word whenever it rewrites a page, so only text files are counted.
    let texts = seen.written.iter().filter(|file| !file.content.contains('\0'));
    for word in texts.flat_map(|file| words(&file.content)) {
        *counts.entry(word).or_default() += 1;
    }
    counts
}

/// Finds the fewest aliases that matter, and names them.
fn narrow(
    probe: &Probe,
    seen: &Seen,
    aliases: &[Alias],
    how: &str,
    matter: impl Fn(&[Alias]) -> Result<bool>,
) -> Result<Finding> {
    let aliases = halve(aliases, matter)?;
    let named: Vec<_> = aliases
        .iter()
        .filter(|alias| aliases.len() == 1 || probe.hook.source.contains(&alias.name))
        .take(4)
        .collect();
    let list = |part: fn(&Alias) -> String| {
        named.iter().map(|alias| part(alias)).collect::<Vec<_>>().join(" and ")
    };
    let (wrong, right) = if named.is_empty() {
        ("extra fields".into(), "the fields of this payload".into())
    } else {
        (list(Alias::spelling), list(|alias| format!("`{}`", alias.real)))
    };
    let fix = if named.iter().any(|alias| alias.real == alias::FAILURE) {
        "A tool that failed shows in its output, or in an event of its own such as PostToolUseFailure.".to_owned()
    } else {
        format!("Read {right} from the JSON on stdin.")
    };
    let message =
        format!("The hook {how} {wrong}, which {} never sends.", probe.hook.host().title());
    let fault = Fault::new(&WRONG_FIELD, message, consequence(probe.hook, seen), fix);
    Ok(probe.finding_on(fault, seen.sample(), seen))
}
