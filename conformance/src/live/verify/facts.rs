//! What can be seen of a row from outside the agent, and what the model says will be seen.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use hookwright_schemas::Host;
use serde::Serialize;
use strum::{Display, EnumString};

use super::rows::{Row, Scene};
use crate::agents;
use crate::live::Mode;
use crate::verdict::{Decision, Delivery, Outcome, Role, abilities, judge, selects, stop_loop_cap};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumString, Serialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Fact {
    /// The hook was not run.
    Skipped,
    /// What the event is about happened: the command ran, the prompt was sent, the conversation was compacted.
    Acted,
    /// The hook's command ran in place of the model's.
    Rewritten,
    /// The person was asked, and declined.
    Asked,
    /// The turn ended before the model had finished.
    Ended,
    /// The model was called again after it had finished.
    Continued,
    /// It was, exactly as often as the agent's cap allows.
    Capped,
    /// It was, as often as the hook liked.
    Endless,
    /// The hook of a layout was started, and got what it needs.
    Worked,
    // From here on: the marker of that name reached the model.
    Reason,
    Stderr,
    Plain,
    Context,
    Middle,
    Tail,
    Notice,
    /// The tool's own output.
    Output,
    Replacement,
}

pub(super) const MARKED: &[Fact] = {
    use Fact::{Context, Middle, Notice, Output, Plain, Reason, Replacement, Stderr, Tail};
    &[Reason, Stderr, Plain, Context, Middle, Tail, Notice, Output, Replacement]
};

impl Fact {
    pub(super) fn marker(self, id: usize) -> String {
        format!("{:_<11}{id:03}", self.to_string())
    }
}

/// Written as words with spaces between them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Facts(BTreeSet<Fact>);

impl Facts {
    pub(super) fn set(&mut self, fact: Fact, holds: bool) {
        if holds {
            self.0.insert(fact);
        }
    }

    pub(super) fn set_markers(&mut self, id: usize, saw: impl Fn(&str) -> bool) {
        self.0.extend(MARKED.iter().filter(|fact| saw(&fact.marker(id))));
    }

    /// `rounds` is how often the model was called again, of the `times` that the hook asked for it.
    pub(super) fn set_rounds(&mut self, host: Host, rounds: usize, times: usize) {
        self.set(Fact::Continued, rounds > 0);
        self.set(Fact::Capped, times > 1 && Some(rounds) == stop_loop_cap(host));
        self.set(Fact::Endless, times > 1 && rounds == times);
    }
}

impl FromStr for Facts {
    type Err = strum::ParseError;

    fn from_str(words: &str) -> Result<Self, Self::Err> {
        words.split_whitespace().map(str::parse).collect::<Result<_, _>>().map(Self)
    }
}

impl fmt::Display for Facts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.iter().map(Fact::to_string).collect::<Vec<_>>().join(" "))
    }
}

impl Scene {
    /// The verdict model's outcome for a row, or `None` if it says that the hook is not run.
    pub fn outcome(&self, row: &Row) -> Option<Outcome> {
        let run = row.answer.run(self.host, &self.event, &row.entry, row.id);
        let selected = selects(self.host, &self.event, &row.entry, &row.payload);
        selected.then(|| judge(self.host, &self.event, &row.entry, &row.payload, &run))
    }

    /// What the verdict model says will be seen when the row is played.
    pub fn predict(&self, row: &Row) -> Facts {
        let mut facts = Facts::default();
        let outcome = self.outcome(row);
        facts.set(Fact::Skipped, outcome.is_none());
        let outcome = outcome.unwrap_or_default();
        let asks = outcome.decision == Decision::Ask
            || (outcome.decision == Decision::Proceed && self.mode == Mode::Ask);
        let gives_up = agents::of(self.host).driving.ends_turn_on_ask;
        let ends = outcome.ends_turn || (gives_up && outcome.decision == Decision::Ask);
        let ended = ends && !self.play.late;
        let never_began = ended && abilities(self.host, &self.event).role == Role::Start;
        let happens =
            !(asks || never_began || matches!(outcome.decision, Decision::Block | Decision::Defer));
        let acted = happens && outcome.input.is_none();
        facts.set(Fact::Acted, acted && self.play.proof.is_some());
        facts.set(Fact::Rewritten, happens && outcome.input.is_some());
        facts.set(Fact::Asked, asks && !self.unattended);
        facts.set(Fact::Ended, ended);
        let continues = outcome.decision == Decision::Continue;
        let rounds = if continues {
            stop_loop_cap(self.host).map_or(row.times, |cap| cap.min(row.times))
        } else {
            0
        };
        facts.set_rounds(self.host, rounds, row.times);
        let summarised = outcome
            .context
            .as_ref()
            .is_some_and(|context| context.delivery == Delivery::Summariser);
        if !ended && (!self.play.late || continues || summarised) {
            let texts = texts_for_model(&outcome, asks && self.unattended);
            facts.set_markers(row.id, |marker| texts.iter().any(|text| text.contains(marker)));
            facts.set(Fact::Output, acted && self.play.has_output() && outcome.output.is_none());
        }
        facts
    }
}

/// An `ask` that nobody can answer becomes a refusal, with its reason.
fn texts_for_model(outcome: &Outcome, unanswered: bool) -> Vec<String> {
    let reason = if outcome.reason_to_model || unanswered { outcome.reason.clone() } else { None };
    let context = outcome.context.iter().flat_map(|context| {
        let text = context.text.as_str();
        let head = &text[..text.floor_char_boundary(100)];
        let tail = &text[text.floor_char_boundary(text.len().saturating_sub(100))..];
        match context.delivery {
            Delivery::Whole | Delivery::Later | Delivery::Summariser => vec![text],
            Delivery::Spilled => vec![head],
            Delivery::Truncated => vec![&text[..text.floor_char_boundary(text.len() - 1)]],
            Delivery::Cut => vec![head, tail],
        }
    });
    context
        .map(str::to_owned)
        .chain(reason)
        .chain(outcome.output.as_ref().map(ToString::to_string))
        .collect()
}
