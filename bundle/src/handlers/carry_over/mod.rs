//! Gives back, after a compaction, what its summary tends to lose.
//!
//! The journal already holds all of it and marks the chapter's end, so there is no second copy to
//! fall behind or to outlive `memory forget`. With the journal off, the transcript and git stand in.

mod chapter;
mod cues;
mod lessons;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hookwright_agents::event::{Kind, Moment, StartSource};
use hookwright_agents::reply::Reply;
use hookwright_base::{files, places, text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Handler, Phase};
use crate::config::Config;
use crate::hook::Hook;
use crate::workflow;
use chapter::Chapter;

pub const HANDLER: Handler = Handler {
    name: "carry-over",
    about: "After a compaction, restores the goal, changed and pinned files, and a digest of the chapter.",
    phase: Phase::Act,
    moments: &[Moment::BeforeCompact, Moment::SessionStart, Moment::Prompt],
    enabled: |config: &Config| config.carry_over.enabled,
    run,
    ..Handler::DEFAULTS
};

const OWED: &str = "carry-over.json";
const OPENING: &str =
    "Carried over from before the compaction. This is a record of the session, not a new request.";
const PINNED_FILE_LIMIT: u64 = 1 << 20;
/// The rest of the budget is left to context rules and remembered facts.
const BUDGET_SHARE_PERCENT: usize = 60;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "CarryOver")]
pub struct Settings {
    /// Whether anything is restored.
    pub enabled: bool,
    /// Files whose text is restored, such as a plan. A missing one is passed over.
    pub pin: Vec<PathBuf>,
    /// Whether the chapter's failures, external commands and corrections are listed.
    pub digest: bool,
    /// Whether the model is asked to stage what that digest teaches as draft notes. It needs `[notes]`.
    pub lessons: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { enabled: true, pin: Vec::new(), digest: true, lessons: false }
    }
}

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    // Where no event follows a compaction, the next prompt stands in for it.
    let unannounced = !hookwright_agents::agent(hook.event.host).announces_compaction();
    let due = match hook.event.kind {
        _ if hook.event.subagent.is_some() => false,
        Kind::SessionStart(source) => source == StartSource::Compact,
        Kind::BeforeCompact { .. } if unannounced => {
            return hook.session()?.update(OWED, |owed: &mut bool| *owed = true);
        }
        Kind::Prompt { .. } if unannounced => {
            let session = hook.session()?;
            let owed = session.load(OWED)?;
            session.remove(OWED)?;
            owed
        }
        _ => false,
    };
    if due { restore(hook, reply) } else { Ok(()) }
}

fn restore(hook: &Hook, reply: &mut Reply) -> Result<()> {
    let settings = &hook.config.carry_over;
    let mut chapter = closed_chapter(hook, reply)?;
    let mut sections = chapter.state();
    let goal =
        workflow::labels(hook)?.into_iter().find(|label| label.group.as_deref() == Some("goal"));
    sections.extend(goal.map(|goal| format!("Goal, as labelled: {}", goal.name)));
    for pinned in &settings.pin {
        match pinned_section(hook, pinned, reply.room()) {
            Ok(section) => sections.extend(section),
            Err(error) => reply.failed(&error),
        }
    }
    if settings.digest {
        if let Some(transcript) = &hook.event.transcript {
            match hookwright_agents::agent(hook.event.host).failed_commands(transcript) {
                Ok(failures) => chapter.add_unreported(failures),
                Err(error) => reply.failed(&error),
            }
        }
        sections.extend(chapter.digest());
    }
    let request = if settings.lessons && settings.digest && hook.config.notes.is_on() {
        lessons::request(hook, &chapter)
            .inspect_err(|error| reply.failed(error))
            .unwrap_or_default()
    } else {
        String::new()
    };
    if !sections.is_empty() {
        let room = (reply.room() * BUDGET_SHARE_PERCENT / 100)
            .saturating_sub(OPENING.len() + request.len());
        reply.add_context(&format!("{OPENING}{}", fitted(&sections, room)));
        reply.add_context(&request);
    }
    Ok(())
}

fn closed_chapter(hook: &Hook, reply: &mut Reply) -> Result<Chapter> {
    if hook.config.journal.enabled && !hook.is_switched_off("journal") {
        return Chapter::from_journal(&hook.session()?, &hook.project);
    }
    let read = |transcript: &PathBuf| Chapter::from_transcript(hook.event.host, transcript);
    let chapter = hook.event.transcript.as_ref().map(read).transpose();
    let mut chapter =
        chapter.inspect_err(|error| reply.failed(error)).ok().flatten().unwrap_or_default();
    chapter.add_uncommitted(&hook.project).unwrap_or_else(|error| reply.failed(&error));
    Ok(chapter)
}

fn pinned_section(hook: &Hook, pinned: &Path, room: usize) -> Result<Option<String>> {
    let path = places::expand(pinned, &hook.project.root);
    let content = files::read_page(&path, PINNED_FILE_LIMIT).context("a pinned file")?;
    let content = content.map(|content| hookwright_secrets::excerpt(content.trim(), room));
    Ok(content.map(|content| format!("Pinned file {}:\n{content}", pinned.display())))
}

/// Short sections stay whole, and the long ones share what is left.
fn fitted(sections: &[String], room: usize) -> String {
    let mut lengths: Vec<usize> = sections.iter().map(String::len).collect();
    lengths.sort_unstable();
    let (mut left, mut longest) = (room.saturating_sub(2 * sections.len()), 0);
    for (done, length) in lengths.iter().enumerate() {
        longest = (*length).min(left / (lengths.len() - done));
        left -= longest;
    }
    sections.iter().flat_map(|section| ["\n\n".into(), text::cut(section, longest)]).collect()
}
