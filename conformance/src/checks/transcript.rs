use anyhow::Result;
use hookwright_schemas::Host;
use serde_json::{Value, json};

use super::probe::consequence;
use super::{Fault, Probe, Survey, is_sound};
use crate::agents;
use crate::finding::{Check, Example, Finding, Form, Level};
use crate::run::{PROMPT, Seen, reply_of};

pub static OTHER_FORMAT: Check = Check {
    id: "host/other-transcript",
    level: Level::Must,
    summary: "The hook understands this agent's transcript",
    why: "Each agent writes its transcript in a format of its own. A hook that looks for another's keys finds no \
        message, and saves or checks nothing. The suite reports a hook that makes no more of the real format \
        than of an empty file, and does make something of another format.",
    example: Example {
        host: Host::Codex,
        form: Form::Script { event: "Stop" },
        failing: "file=$(sed 's/.*\"transcript_path\":\"\\([^\"]*\\)\".*/\\1/')\ngrep '\"type\":\"assistant\"' \"$file\" >>~/answers.log 2>/dev/null\nexit 0",
        passing: "file=$(sed 's/.*\"transcript_path\":\"\\([^\"]*\\)\".*/\\1/')\ngrep '\"role\":\"assistant\"' \"$file\" >>~/answers.log 2>/dev/null\nexit 0",
    },
};

type Format = fn(&str, &str) -> Vec<Value>;

/// The format of a model's API, which authors often expect and no agent writes.
fn bare_messages(prompt: &str, reply: &str) -> Vec<Value> {
    vec![json!({"role": "user", "content": prompt}), json!({"role": "assistant", "content": reply})]
}

pub(super) fn other_format(probe: &Probe, survey: &Survey) -> Result<Option<Finding>> {
    let hook = probe.hook;
    if survey.is_deaf
        || !(hook.mentions("transcript_path") || hook.mentions("transcriptPath"))
        || hook.event.is_tool_event() && !probe.effort.is_thorough
    {
        return Ok(None);
    }
    let has_transcript = |seen: &&Seen| {
        let payload = &seen.sample().payload;
        (payload["transcript_path"].is_string() || payload["transcriptPath"].is_string())
            && (agents::of(hook.host()).payloads.has_transcript)(hook.event, payload)
    };
    let mut bases: Vec<_> = survey.sound(hook).filter(has_transcript).collect();
    // A hook that has repeated the transcript's words understands it.
    if bases.iter().any(|seen| {
        output(seen).contains(PROMPT) && !seen.sample().payload.to_string().contains(PROMPT)
    }) {
        return Ok(None);
    }
    bases.sort_by_key(|seen| !seen.sample().is_pointed());
    let mut formats: Vec<(String, Format)> = Vec::new();
    for (host, agent) in agents::all()
        .filter(|(host, _)| *host != hook.host())
        .take(probe.effort.pick(usize::MAX, usize::from(hook.host() != Host::ClaudeCode)))
    {
        formats.push((format!("{}'s format", host.title()), agent.payloads.transcript));
    }
    formats.retain(|(_, format)| !format("", "").is_empty());
    formats.push(("lines of `role` and `content`".to_owned(), bare_messages));
    for base in bases.into_iter().take(probe.effort.pick(3, 1)) {
        let with = |format: Format| {
            probe.run(base.trial.with_setting(|setting| setting.transcript = Some(format)))
        };
        for (name, format) in &formats {
            let foreign = with(*format)?;
            let effect = if effect(&foreign) == effect(base) { effect_with_counts } else { effect };
            if !is_sound(hook, &foreign) || effect(&foreign) == effect(base) {
                continue;
            }
            if effect(&with(|_, _| Vec::new())?) != effect(base) {
                return Ok(None);
            }
            if effect(&with(*format)?) == effect(&foreign)
                && effect(&probe.run(base.trial.clone())?) == effect(base)
            {
                let agent = hook.host().title();
                let message = format!(
                    "The hook finds something in a transcript with {name}, and nothing in the same conversation as {agent} writes it."
                );
                let fix = format!(
                    "Parse {agent}'s own format, or take the text from the payload where it has it."
                );
                return Ok(Some(probe.finding_on(
                    Fault::new(&OTHER_FORMAT, message, consequence(hook, base), fix),
                    base.sample(),
                    base,
                )));
            }
        }
    }
    Ok(None)
}

fn output(seen: &Seen) -> String {
    let files = seen.written.iter().map(|file| file.content.as_str());
    let arguments = seen.traces.calls.iter().flat_map(|call| &call.args).map(String::as_str);
    files.chain(arguments).chain([&*seen.run.stdout, &seen.run.stderr]).collect()
}

/// What the run came to, and which parts of the conversation it repeated.
fn effect(seen: &Seen) -> String {
    let output = output(seen);
    let reply = reply_of(&seen.sample().payload).get(..5).unwrap_or("Done");
    let files = seen.written.iter().filter(|file| !file.content.trim().is_empty()).count();
    let repeated = [PROMPT, reply, "app.py"].map(|part| output.contains(part));
    format!("{} {repeated:?} {files}", seen.summary())
}

/// The same with each digit that stands alone, for a hook that only counts messages.
fn effect_with_counts(seen: &Seen) -> String {
    let output = output(seen);
    let words = output.split(|c: char| c.is_whitespace() || "\",={}".contains(c));
    let counts: Vec<u8> = words.filter(|word| word.len() == 1).flat_map(str::parse).collect();
    format!("{} {counts:?}", effect(seen))
}
