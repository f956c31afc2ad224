//! The cases of memory: each agent's transcript reader, a large store, and a prompt that gets excerpts.

use std::path::Path;

use anyhow::Result;
use hookwright_schemas::Host;
use serde_json::json;

use crate::measure::{Case, Step};
use crate::text;
use crate::world::{World, Worlds};

const RECORDINGS: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../bundle/crates/agents/samples/transcripts");
const TRANSCRIPT_BYTES: usize = 20_000_000;
const SESSION_LENGTH: usize = 500;
const BATCH: usize = 100_000;

pub fn cases(worlds: &Worlds) -> Result<Vec<Case<'_>>> {
    let (fresh, long) = (worlds.fresh()?, worlds.long_memory()?);
    let mut cases = vec![Case::empty_processes(1, fresh)];
    for host in Host::ALL {
        // An agent that writes no transcript has no recording of one.
        let recording = Path::new(RECORDINGS).join(format!("{}.jsonl", host.name()));
        if recording.exists() {
            cases.push(reader(fresh, *host, &fs_err::read_to_string(recording)?)?);
        }
    }
    cases.push(Case::new("A prompt of 25 words, at 100,000 messages", long, |round| {
        vec![long.hook("UserPromptSubmit", json!({ "prompt": text::prose(round + 1_000_000, 25) }))]
    }));
    cases.push(Case::new("A question that gets excerpts, at 100,000 messages", long, |round| {
        let stored = text::prose(2 * round + 1, 120);
        let words: Vec<_> = stored.split(' ').take(25).collect();
        let prompt = format!("Why did we choose {}?", words.join(" "));
        vec![long.hook("UserPromptSubmit", json!({ "prompt": prompt })).expecting("quoted history")]
    }));
    cases.push(Case::prepared("Import of 100,000 messages into an empty store", fresh, |_| {
        write_batch(fresh, 0)?;
        Ok(vec![import(fresh, "empty", "../batch"), Step::Script("rm -r ../empty".into())])
    }));
    cases.push(Case::prepared("The same, into a store of a million", fresh, |round| {
        fill_million(fresh)?;
        write_batch(fresh, 10 + round)?;
        Ok(vec![import(fresh, "million", "../batch")])
    }));
    cases.push(Case::prepared("Forgetting one message of a million", fresh, |round| {
        fill_million(fresh)?;
        let session = format!("batch-{}", 7 * round + 1000);
        let listed = fresh.shell(&format!(
            "XDG_STATE_HOME=~/million hookwright memory list --session {session} --limit 1"
        ))?;
        let id = listed.lines().last().and_then(|line| line.split(' ').next()).unwrap_or_default();
        Ok(vec![with_state(fresh, "million", &["memory", "forget", id]).expecting("Forgot 1 item")])
    }));
    Ok(cases)
}

/// Imports a real session, repeated under new ids, with its tool calls and bookkeeping.
fn reader<'a>(world: &'a World, host: Host, recording: &str) -> Result<Case<'a>> {
    let copies = 0..TRANSCRIPT_BYTES / recording.len();
    let transcript: String =
        copies.map(|copy| recording.replace("id\":\"", &format!("id\":\"{copy}"))).collect();
    let file = format!("../{}.jsonl", host.name());
    world.write(&file, transcript)?;
    Ok(Case::new(format!("Import of 20 MB of {}'s transcript", host.title()), world, move |_| {
        vec![import(world, "empty", &file), Step::Script("rm -r ../empty".into())]
    }))
}

/// Runs with a state folder of its own, so that the other tables are not affected.
fn with_state(world: &World, state: &str, args: &[&str]) -> Step {
    let variable = format!("XDG_STATE_HOME={}", world.home.join(state).display());
    Step::run(["env", &variable, &world.hookwright].iter().chain(args), "")
}

fn import(world: &World, state: &str, path: &str) -> Step {
    with_state(world, state, &["memory", "import", "--here", path]).expecting("new messages")
}

fn write_batch(world: &World, batch: usize) -> Result<()> {
    for file in 0..BATCH / SESSION_LENGTH {
        let first = batch * BATCH + file * SESSION_LENGTH;
        let session = format!("batch-{}", first / SESSION_LENGTH);
        let mut lines = String::new();
        for number in first..first + SESSION_LENGTH {
            lines += &text::message(
                &session,
                &world.project,
                number,
                &text::prose(number, 20 + number % 2 * 100),
            );
        }
        world.write(format!("../batch/{file}.jsonl"), lines)?;
    }
    Ok(())
}

fn fill_million(world: &World) -> Result<()> {
    if world.home.join("million").exists() {
        return Ok(());
    }
    for batch in 0..10 {
        write_batch(world, batch)?;
        world.play(&[import(world, "million", "../batch")])?;
    }
    Ok(())
}
