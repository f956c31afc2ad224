use std::fmt;

use hookwright_schemas::Host;
use serde::Serialize;

use super::facts::Facts;
use super::payloads::Payloads;

/// How the verdict model and the schemas compare with one real agent.
#[derive(Debug, Serialize)]
pub struct Report {
    pub host: Host,
    pub version: String,
    /// The version that the schemas and the model describe.
    pub verified_version: &'static str,
    /// How many rows were run.
    pub rows: usize,
    pub disagreements: Vec<Disagreement>,
    /// Rows that disagreed at first and were played again alone.
    pub retried: Vec<String>,
    /// How many payloads were validated.
    pub payloads: usize,
    pub unknown_fields: Vec<String>,
    /// Events that the agent lists and the schemas lack. `None` if its list could not be read.
    pub unknown_events: Option<Vec<String>>,
    pub triggered_events: Vec<&'static str>,
    pub untriggered_events: Vec<&'static str>,
    pub results: Vec<RowResult>,
}

#[derive(Clone, Debug, Serialize)]
pub struct RowResult {
    #[serde(skip)]
    pub id: usize,
    pub row: String,
    pub predicted: Facts,
    /// `None` if the session broke down before the row was played.
    pub observed: Option<Facts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl RowResult {
    pub fn agrees(&self) -> bool {
        self.observed.as_ref() == Some(&self.predicted)
    }
}

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Disagreement {
    /// The agent did something else than the model says.
    Verdict(RowResult),
    /// The agent sent a payload that its schema refuses.
    Payload { event: &'static str, problem: String },
}

impl Report {
    pub(super) fn new(
        host: Host,
        version: String,
        results: Vec<RowResult>,
        retried: Vec<String>,
        payloads: Payloads,
        unknown_events: Option<Vec<String>>,
    ) -> Self {
        let verdicts =
            results.iter().filter(|result| !result.agrees()).cloned().map(Disagreement::Verdict);
        let invalid = payloads
            .violations
            .into_iter()
            .map(|(event, problem)| Disagreement::Payload { event, problem });
        let events = host.events().iter().map(|event| event.name);
        let (triggered_events, untriggered_events) =
            events.partition(|name| payloads.events.contains(name));
        Self {
            host,
            version,
            verified_version: host.verified_version(),
            rows: results.len(),
            disagreements: verdicts.chain(invalid).collect(),
            retried,
            payloads: payloads.count,
            unknown_fields: payloads.unknown_fields.into_iter().collect(),
            unknown_events,
            triggered_events,
            untriggered_events,
            results,
        }
    }
}

impl fmt::Display for Disagreement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Disagreement::Payload { event, problem } => {
                write!(f, "{event} payload breaks its schema: {problem}")
            }
            Disagreement::Verdict(RowResult {
                row, predicted, observed: Some(observed), ..
            }) => {
                write!(f, "{row}\n    model: [{predicted}]\n    agent: [{observed}]")
            }
            Disagreement::Verdict(RowResult { row, error, .. }) => {
                write!(f, "{row}\n    not played: {}", error.as_deref().unwrap_or_default())
            }
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.host.title(), self.version)?;
        if self.version != self.verified_version {
            write!(f, " (the schemas describe {})", self.verified_version)?;
        }
        writeln!(f)?;
        for disagreement in &self.disagreements {
            writeln!(f, "  DISAGREES {disagreement}")?;
        }
        let unknown_events = self
            .unknown_events
            .as_ref()
            .map_or("the agent's list could not be read".into(), |names| names.join(", "));
        let notes = [
            ("Played again alone", self.retried.join("; ")),
            ("Fields that the schemas lack", self.unknown_fields.join(", ")),
            ("Events that the schemas lack", unknown_events),
            ("Events not triggered headless", self.untriggered_events.join(", ")),
        ];
        for (title, list) in notes.iter().filter(|(_, list)| !list.is_empty()) {
            writeln!(f, "  {title}: {list}")?;
        }
        let (payloads, events) = (self.payloads, self.triggered_events.len());
        writeln!(
            f,
            "  Rows run: {}. Payloads validated: {payloads}, of {events} events. Disagreements: {}.",
            self.rows,
            self.disagreements.len()
        )
    }
}
