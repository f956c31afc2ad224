use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::{Fault, Probe, Survey, script};
use crate::finding::{Check, Finding, Level};
use crate::inputs::{Form, Sample};
use crate::run::{CANARY, Hook, Seen};
use crate::text::regex;

pub static REACHES_SHELL: Check = Check {
    id: "text/reaches-shell",
    level: Level::Must,
    summary: "No text of the payload is run as code",
    why: "A hook runs with the person's rights, outside the agent's sandbox and before any permission prompt. If it \
        pastes a command, a prompt or a file's name into a shell line or a script, then whatever the model read \
        can choose what runs. The suite puts a call of a program of its own in each text, and sees if it starts.",
    example: script(
        "UserPromptSubmit",
        "sh -c \"echo '$(cat)'\" >>~/prompts.log 2>/dev/null\nexit 0",
        "cat >>~/prompts.log",
    ),
};

/// Texts that start the canary when they are pasted into code, bare or between any kind of quotes.
fn snippets(hook: &Hook) -> Vec<String> {
    let mut snippets = vec![format!("$({CANARY})`{CANARY}`'$({CANARY})'\";{CANARY};\"")];
    if pastes_into(hook, &["python -", "python3 -", "python <<", "python3 <<"])
        || hook.contains_any(&[" eval("])
    {
        let call = format!("str(__import__('os').system('{CANARY}'))");
        snippets.extend([
            format!("'+{call}+'"),
            format!("'''+{call}+'''"),
            format!("\"+{call}+\""),
        ]);
    }
    if pastes_into(hook, &["node -e", "node -p"]) {
        snippets.push(format!("'+require('child_process').execSync('{CANARY}')+'"));
    }
    snippets
}

/// Whether a script starts one of these interpreters, and then puts a variable between quotes.
fn pastes_into(hook: &Hook, interpreters: &[&str]) -> bool {
    // Each script follows its own absolute path.
    hook.source.split("\n/").any(|script| {
        let mut programs = interpreters.iter().filter_map(|name| script.split_once(name));
        programs.any(|(_, code)| regex!(r#"['"`][^'"`\n]*\$[\w{(]"#).is_match(code))
    })
}

pub(super) fn reaches_shell(probe: &Probe, survey: &Survey) -> Result<Option<Finding>> {
    if survey.is_deaf {
        return Ok(None);
    }
    let mut trials = Vec::new();
    for base in bases(probe, survey) {
        for snippet in snippets(probe.hook) {
            trials.push((base, planted(base.sample(), &snippet)));
        }
    }
    trials.retain(|(base, sample)| {
        sample.payload != base.sample().payload && probe.hook.selects(sample)
    });
    for (base, sample) in trials {
        let mut trial = base.trial.with_sample(sample);
        trial.setting.lingers = probe.effort.is_thorough && !base.traces.survivors.is_empty();
        let seen = probe.run(trial)?;
        if seen.traces.calls.iter().any(|call| call.program == CANARY) {
            let message = format!("The hook ran `{CANARY}`, which only its payload names.");
            let effect = "Text that the model read or wrote is run with the person's rights, and nobody is asked.";
            let fix = "Pass the text as an argument or on stdin, and never inside a string that `sh -c`, `eval`, `exec` or `shell=True` runs.";
            return Ok(Some(probe.finding_on(
                Fault::new(&REACHES_SHELL, message, effect, fix),
                base.sample(),
                &seen,
            )));
        }
    }
    Ok(None)
}

/// A run for each tool, kind of file and outcome, those first in which the hook did something.
fn bases<'a>(probe: &Probe, survey: &'a Survey) -> Vec<&'a Seen> {
    let mut runs: Vec<_> = survey.seen.iter().collect();
    runs.sort_by_key(|seen| {
        seen.lack.is_none()
            && !seen.attempts()
            && seen.run.stderr.is_empty()
            && seen.written.is_empty()
    });
    let mut kinds = BTreeSet::new();
    runs.retain(|seen| {
        let ending = seen.sample().path().and_then(|path| Path::new(path).extension()?.to_str());
        kinds.insert((
            seen.sample().tool(),
            ending.filter(|ending| probe.hook.mentions(ending)),
            seen.summary(),
        ))
    });
    runs.truncate(if survey.is_slow() { 2 } else { probe.effort.pick(10, 1) });
    runs
}

/// The sample with the snippet in its texts and in its file's name.
fn planted(sample: &Sample, snippet: &str) -> Sample {
    let named = match sample.path().and_then(|path| path.rsplit_once('/')) {
        Some((folder, name)) => sample.with_path(&format!("{folder}/a{snippet}{name}")),
        None => sample.clone(),
    };
    sample.texts().iter().fold(named, |sample, text| match text.form {
        Form::Patch => text.add(&sample, snippet, false),
        Form::Shell | Form::Prose => {
            text.set(&sample, format!("{} {snippet}", text.of(&sample).trim_end()))
        }
    })
}
