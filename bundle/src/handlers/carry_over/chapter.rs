//! What the journal says of a session, and of the events between its last two compactions.

use std::path::Path;

use jiff::Timestamp;

use crate::host::transcript::FailedCommand;
use crate::journal::{Activity, Call, CallKind, Entry};
use crate::project::Project;
use crate::secrets::excerpt;
use crate::text::{cut, one_line, words};

const LIST_LENGTH: usize = 30;
const ITEM_WIDTH: usize = 240;
const REQUEST_WIDTH: usize = 1000;
/// A shorter prompt, such as "hi" or "go on", says nothing of the goal.
const REQUEST_WORDS: usize = 3;

/// Commands that reach beyond the machine, each by its first words.
const EXTERNAL: &str = "curl, wget, ssh, scp, rsync, gh, glab, aws, gcloud, gsutil, az, kubectl, helm, terraform, \
    tofu, pulumi, ansible, psql, mysql, mongosh, redis cli, vercel, netlify, fly, flyctl, heroku, wrangler, \
    firebase, supabase, git push, git pull, git fetch, git clone, docker push, docker pull, npm publish, \
    npm install, pnpm add, yarn add, pip install, uv add, cargo add, cargo publish, twine upload";
const CORRECTION_OPENINGS: &str =
    "no, nope, not, stop, wait, never, undo, revert, but, why did, why are";
const CORRECTION_PHRASES: &str = "actually, instead, wrong, incorrect, don t, do not, dont, shouldn t, should not, \
    i said, i meant, i asked, i told, not what, that s not, you forgot, you missed, you broke, rather than";

#[derive(Default)]
pub struct Chapter {
    first_request: Option<String>,
    latest_request: Option<String>,
    changed_files: Tally,
    opened_at: Option<Timestamp>,
    digest: Digest,
}

#[derive(Default)]
struct Digest {
    failures: Tally,
    external: Tally,
    corrections: Tally,
}

impl Chapter {
    pub fn last_closed(entries: impl Iterator<Item = Entry>, project: &Project) -> Self {
        let mut chapter = Self::default();
        let mut agent_has_worked = false;
        for entry in entries {
            // Only a restore closes a chapter: a compaction may have been refused, or have failed.
            if entry.handlers.iter().any(|it| it.name == super::HANDLER.name && it.injected > 0) {
                (chapter.digest, chapter.opened_at) = (Digest::default(), Some(entry.at));
            }
            match entry.activity {
                Activity::Prompt { text, typed: true } if entry.verdict.is_none() => {
                    chapter.add_prompt(&text, agent_has_worked);
                }
                Activity::Result { call, error, .. } => {
                    agent_has_worked = true;
                    chapter.add_result(&call, error.as_deref(), project);
                }
                Activity::Call { .. } | Activity::Stop { .. } => agent_has_worked = true,
                _ => {}
            }
        }
        chapter
    }

    fn add_prompt(&mut self, prompt: &str, agent_has_worked: bool) {
        if agent_has_worked && is_correction(prompt) {
            self.digest.corrections.add(prompt);
        } else if words(prompt).count() >= REQUEST_WORDS || !prompt.is_ascii() {
            let slot = if self.first_request.is_none() {
                &mut self.first_request
            } else {
                &mut self.latest_request
            };
            *slot = Some(cut(&one_line(prompt), REQUEST_WIDTH).into_owned());
        }
    }

    fn add_result(&mut self, call: &Call, error: Option<&str>, project: &Project) {
        if let Some(error) = error {
            self.add_failure(&format!("{} {}", call.tool, call.detail), error);
        }
        if call.kind == CallKind::Shell && is_external(&call.detail) {
            self.digest.external.add(&call.detail);
        }
        for file in call.files.iter().filter(|_| error.is_none() || call.kind == CallKind::Shell) {
            self.changed_files.add(&project.relative(Path::new(&file.path)).to_string_lossy());
        }
    }

    /// For an agent that tells hooks of no failure, but notes each in its transcript.
    pub fn add_unreported(&mut self, failures: Vec<FailedCommand>) {
        let opened_at = self.opened_at;
        for failure in failures.iter().filter(|failure| Some(failure.at) >= opened_at) {
            let [command, output] =
                [&failure.command, &failure.output].map(|text| excerpt(text, ITEM_WIDTH));
            self.add_failure(&command, &output);
        }
    }

    fn add_failure(&mut self, call: &str, error: &str) {
        self.digest.failures.add(&format!("{} => {error}", cut(&one_line(call), ITEM_WIDTH / 2)));
    }

    /// Where the whole session stands.
    pub fn state(&self) -> Vec<String> {
        let goal = self.first_request.as_ref().map(|text| format!("Goal, as first asked: {text}"));
        let latest = self.latest_request.as_ref().map(|text| format!("Latest request: {text}"));
        [goal, latest, self.changed_files.section("Files changed")].into_iter().flatten().collect()
    }

    pub fn digest(&self) -> impl Iterator<Item = String> {
        let Digest { failures, external, corrections } = &self.digest;
        let lists = [
            (corrections, "The user's corrections"),
            (failures, "Failures"),
            (external, "External commands"),
        ];
        lists.into_iter().filter_map(|(list, title)| list.section(title))
    }
}

/// Words between single spaces, so that a phrase can be found by `contains`.
fn spaced(text: &str) -> String {
    words(text).fold(" ".to_owned(), |spaced, word| spaced + &word + " ")
}

fn opens_with(openings: &str, text: &str) -> bool {
    let text = spaced(text);
    openings
        .split(", ")
        .any(|opening| text[1..].strip_prefix(opening).is_some_and(|rest| rest.starts_with(' ')))
}

fn is_correction(prompt: &str) -> bool {
    let text = spaced(prompt);
    opens_with(CORRECTION_OPENINGS, prompt)
        || CORRECTION_PHRASES.split(", ").any(|phrase| text.contains(&format!(" {phrase} ")))
}

fn is_external(command: &str) -> bool {
    command.split(['\n', ';', '&', '|', '(']).any(|part| opens_with(EXTERNAL, part))
}

/// Distinct lines, each with how often it came and its place in the order of arrival.
#[derive(Default)]
struct Tally {
    lines: std::collections::HashMap<String, (usize, usize)>,
    added: usize,
}

impl Tally {
    fn add(&mut self, text: &str) {
        self.added += 1;
        let (times, last) =
            self.lines.entry(cut(&one_line(text), ITEM_WIDTH).into_owned()).or_default();
        (*times, *last) = (*times + 1, self.added);
    }

    /// The newest first, since the end of a section is what gets cut.
    fn section(&self, title: &str) -> Option<String> {
        let mut lines: Vec<_> = self.lines.iter().collect();
        lines.sort_by_key(|(_, (_, last))| std::cmp::Reverse(*last));
        let item = |(line, (times, _)): &(&String, &(usize, usize))| match times {
            1 => format!("\n- {line}"),
            _ => format!("\n- {line} ({times} times)"),
        };
        let items: String = lines.iter().take(LIST_LENGTH).map(item).collect();
        (!lines.is_empty()).then(|| format!("{title} ({}, newest first):{items}", lines.len()))
    }
}
