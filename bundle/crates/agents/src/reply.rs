//! What the handlers of one event have to say, merged.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::Display;

use crate::event::{Accepts, OUR_MARK};
use crate::long_texts::LongTexts;

/// No verdict approves a call: the agent's own permission rules always apply.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Display,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Ask,
    Deny,
}

#[derive(Clone, Debug)]
pub struct Objection {
    pub handler: &'static str,
    pub verdict: Verdict,
    pub reason: String,
}

/// What each reader can do about a stopped call. An objection's reason gives only the facts, which
/// both of them read.
#[derive(Clone, Debug, Default)]
pub struct Advice {
    /// Closes a question, or is the notice beside a refusal.
    pub person: Vec<String>,
    /// Closes a refusal, or is the context beside a question.
    pub model: Vec<String>,
}

/// One handler's part in an event.
#[derive(Clone, Debug)]
pub struct Step {
    pub handler: &'static str,
    pub acted: bool,
    pub error: Option<String>,
    /// Bytes of context that it added.
    pub injected: usize,
}

#[derive(Clone, Debug)]
pub struct Reply {
    accepts: Accepts,
    budget: usize,
    pub steps: Vec<Step>,
    pub objections: Vec<Objection>,
    pub advice: Advice,
    /// The prompt was a command to us, and the objection is its result.
    pub answers_prompt: bool,
    pub context: String,
    pub notices: Vec<String>,
    pub input: Option<Value>,
    pub output: Option<Value>,
    pub long_texts: LongTexts,
    /// The tool's result has been searched for secrets, or needs no search.
    pub is_result_cleared: bool,
    /// An escape sequence for the agent to write to its terminal.
    pub terminal: Option<String>,
    /// Files whose changes the agent should report.
    pub watch: Vec<PathBuf>,
}

impl Reply {
    pub fn new(accepts: Accepts, budget: usize) -> Self {
        Self {
            accepts,
            budget: if accepts.context { budget } else { 0 },
            steps: Vec::new(),
            objections: Vec::new(),
            advice: Advice::default(),
            answers_prompt: false,
            context: String::new(),
            notices: Vec::new(),
            input: None,
            output: None,
            long_texts: LongTexts::default(),
            is_result_cleared: false,
            terminal: None,
            watch: Vec::new(),
        }
    }

    /// Credits all that follows to `handler`.
    pub fn begin(&mut self, handler: &'static str) {
        self.steps.push(Step { handler, acted: false, error: None, injected: 0 });
    }

    /// Records an effect that does not show in the reply, such as a file saved.
    pub fn acted(&mut self) {
        if let Some(step) = self.steps.last_mut() {
            step.acted = true;
        }
    }

    /// Records a failure, of which the person hears once a session.
    pub fn failed(&mut self, error: &anyhow::Error) {
        if let Some(step) = self.steps.last_mut() {
            let earlier = step.error.take().map(|earlier| earlier + "; ").unwrap_or_default();
            step.error = Some(format!("{earlier}{error:#}"));
        }
    }

    /// Refuses a call or a prompt, or the end of a turn or task.
    pub fn object(&mut self, verdict: Verdict, reason: impl Into<String>) {
        self.acted();
        let handler = self.steps.last().map_or("hookwright", |step| step.handler);
        self.objections.push(Objection { handler, verdict, reason: reason.into() });
    }

    /// The bytes of context that `add_context` would still take.
    pub fn room(&self) -> usize {
        self.budget.saturating_sub(self.context.len() + OUR_MARK.len() + "\n\n ".len())
    }

    /// Adds text for the model, whole or not at all. Mark a thing as shown only on `true`.
    pub fn add_context(&mut self, text: &str) -> bool {
        if text.is_empty() || text.len() > self.room() {
            return false;
        }
        let separator = if self.context.is_empty() { "" } else { "\n\n" };
        self.context.extend([separator, OUR_MARK, " ", text]);
        self.acted();
        if let Some(step) = self.steps.last_mut() {
            step.injected += text.len();
        }
        true
    }

    /// Puts first the context of an earlier event, which was fitted to that event's budget.
    pub fn open_with(&mut self, earlier: &str) {
        if !earlier.is_empty() {
            let separator = if self.context.is_empty() { "" } else { "\n\n" };
            self.context = [earlier, separator, &self.context].concat();
            self.acted();
        }
    }

    /// Adds text for the person, and says whether the agent will show it at this event.
    pub fn add_notice(&mut self, text: impl Into<String>) -> bool {
        if self.accepts.notice {
            self.acted();
            self.notices.push(text.into());
        }
        self.accepts.notice
    }

    /// Puts what [`crate::output::withheld`] gave in the place of a tool's result, where the agent allows that.
    pub fn withhold(&mut self, withheld: Option<Value>) {
        if self.accepts.output && withheld.is_some() {
            (self.output, self.long_texts) = (withheld, LongTexts::default());
            self.add_notice("A result was withheld, since it could not be searched for secrets.");
        }
    }

    /// What the agent is told. An `ask` becomes a `deny` where it would fail open or hang.
    pub fn verdict(&self) -> Option<Verdict> {
        self.strongest(self.objections.iter())
    }

    pub fn verdict_of(&self, handler: &str) -> Option<Verdict> {
        self.strongest(self.objections.iter().filter(|objection| objection.handler == handler))
    }

    fn strongest<'a>(&self, objections: impl Iterator<Item = &'a Objection>) -> Option<Verdict> {
        let strongest = objections.map(|objection| objection.verdict).max()?;
        let verdict = if self.accepts.ask { strongest } else { Verdict::Deny };
        self.accepts.deny.then_some(verdict)
    }

    /// A question is read by the person, and a refusal by the model.
    pub fn reason(&self) -> String {
        let advice = match self.verdict() {
            Some(Verdict::Ask) => &self.advice.person,
            _ => &self.advice.model,
        };
        marked(self.objections.iter().map(|objection| &objection.reason).chain(advice))
    }

    /// All that the person is told, besides a question.
    pub fn notice(&self) -> Option<String> {
        let mut lines: Vec<&String> = self.notices.iter().collect();
        if self.accepts.notice && self.verdict() == Some(Verdict::Deny) {
            // The agents show the person a refusal too, so what that says is not repeated.
            lines
                .extend(self.advice.person.iter().filter(|line| !self.advice.model.contains(line)));
        }
        (!lines.is_empty()).then(|| marked(lines.into_iter()))
    }

    /// All that the model is told, besides a refusal.
    pub fn full_context(&self) -> Option<String> {
        let mut context = self.context.clone();
        let is_question = self.verdict() == Some(Verdict::Ask);
        if self.accepts.context && is_question && !self.advice.model.is_empty() {
            let separator = if context.is_empty() { "" } else { "\n\n" };
            context.extend([separator, &marked(self.advice.model.iter())]);
        }
        (!context.is_empty()).then_some(context)
    }
}

fn marked<'a>(lines: impl Iterator<Item = &'a String>) -> String {
    let lines: Vec<&str> = lines.map(String::as_str).collect();
    format!("{OUR_MARK} {}", lines.join("\n"))
}
