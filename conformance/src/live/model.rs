//! The scripted model: it plays steps in order and keeps every request.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use super::Step;
use super::http::{Post, Response};
use super::wire::{Reply, Stage, Wire};
use crate::json::strings;

/// What the scripted model says when it is asked to summarise the conversation.
const SUMMARY: &str = "<summary>The scripted work went as planned.</summary>";

/// Codex and Gemini CLI obey a Stop hook for ever, so at this count the model fails and ends the turn.
const MAX_CONTINUED: usize = 30;

/// Where http hooks post.
pub(crate) const HOOK_PATH: &str = "/hook/";

/// Who called the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    Main,
    Subagent,
    /// A request to summarise the conversation.
    Compaction,
    /// Housekeeping, such as naming the session.
    Side,
}

/// One request that the model received.
#[derive(Clone, Debug)]
pub struct Request {
    pub lane: Lane,
    /// Every string of the instructions and the conversation, one after another.
    pub text: Arc<str>,
}

/// What happened between a prompt and the agent coming to rest.
#[derive(Clone, Debug, Default)]
pub struct Turn {
    pub requests: Vec<Request>,
    /// Each permission prompt that the person was shown, as the agent's JSON.
    pub asked: Vec<String>,
    /// How many steps were left when the turn ended, the closing words included.
    pub unplayed: usize,
    /// How often the model was called after its closing words, as when a Stop hook blocks. At most 30.
    pub continued: usize,
    /// The paths that http hooks posted to.
    pub hook_posts: Vec<String>,
}

impl Turn {
    /// Whether any request of this turn holds `text`. Requests repeat the conversation so far.
    pub fn model_saw(&self, text: &str) -> bool {
        self.requests.iter().any(|request| request.text.contains(text))
    }

    pub fn compacted(&self) -> bool {
        self.requests.iter().any(|request| request.lane == Lane::Compaction)
    }
}

pub(crate) struct Model {
    wire: &'static dyn Wire,
    stage: Stage,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    main: VecDeque<Step>,
    subagent: VecDeque<Step>,
    turn: Turn,
    replies: usize,
    stalled: bool,
    /// What http hooks get, by path.
    endpoints: HashMap<String, Response>,
}

impl Model {
    pub fn new(wire: &'static dyn Wire, project: PathBuf, needs_approval: bool) -> Self {
        Self { wire, stage: Stage { project, needs_approval }, state: Mutex::default() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn load(&self, steps: Vec<Step>) {
        self.state().main = with_closing_words(steps, Step::say("Done."));
    }

    pub fn end_turn(&self) -> Turn {
        let mut state = self.state();
        let unplayed = std::mem::take(&mut state.main).len();
        Turn { unplayed, ..std::mem::take(&mut state.turn) }
    }

    pub fn note_question(&self, question: &Value) {
        self.state().turn.asked.push(question.to_string());
    }

    /// Whether the model has just reached a [`Step::Interrupt`].
    pub fn take_stall(&self) -> bool {
        std::mem::take(&mut self.state().stalled)
    }

    pub fn serve(&self, path: String, response: Response) {
        self.state().endpoints.insert(path, response);
    }

    /// `None` leaves the agent waiting.
    pub fn answer(&self, post: Post) -> Option<Response> {
        if post.path.starts_with(HOOK_PATH) {
            let mut state = self.state();
            state.turn.hook_posts.push(post.path.clone());
            return Some(
                state.endpoints.get(&post.path).cloned().unwrap_or_else(|| Response::json(200, "")),
            );
        }
        let Some(lane) = self.wire.lane(&post) else {
            return Some(Response::json(200, r#"{"input_tokens":100,"totalTokens":100}"#));
        };
        let parts = post.body.as_object().into_iter().flatten().filter(|(key, _)| *key != "tools");
        let text: String =
            parts.flat_map(|(_, value)| strings(value)).flat_map(|string| [string, "\n"]).collect();
        let mut state = self.state();
        state.turn.requests.push(Request { lane, text: text.into() });
        state.replies += 1;
        let step = match lane {
            Lane::Compaction => Step::say(SUMMARY),
            Lane::Side => Step::say(r#"{"title":"Demo"}"#),
            Lane::Main | Lane::Subagent => self.next_step(&mut state, lane),
        };
        let tokens = if matches!(step, Step::FillContext) { 990_000 } else { 100 };
        let reply = match step {
            Step::Interrupt => {
                state.stalled = true;
                return None;
            }
            Step::Fail(status) => {
                let error = r#"{"type":"error","error":{"type":"invalid_request_error","message":"Scripted failure."}}"#;
                return Some(Response::json(status, error));
            }
            step => self.reply(step),
        };
        Some(self.wire.respond(&post, &reply, state.replies, tokens))
    }

    fn next_step(&self, state: &mut State, lane: Lane) -> Step {
        loop {
            let script = if lane == Lane::Main { &mut state.main } else { &mut state.subagent };
            match script.pop_front() {
                Some(Step::Call(callback)) => (callback.0)(),
                Some(Step::Delegate(steps)) => {
                    for step in self.wire.delegate().into_iter().rev() {
                        script.push_front(step);
                    }
                    state.subagent = with_closing_words(steps, self.wire.subagent_closing());
                }
                // Agents retry, so the failure has to last.
                Some(step @ Step::Fail(_)) => {
                    script.push_front(step.clone());
                    return step;
                }
                Some(step) => return step,
                None if state.turn.continued == MAX_CONTINUED => return Step::Fail(400),
                None => {
                    state.turn.continued += 1;
                    return Step::say("Done again.");
                }
            }
        }
    }

    fn reply(&self, step: Step) -> Reply {
        match step {
            Step::Say(text) => Reply::Text(text),
            Step::Tool { name, input } => Reply::Call { name, input },
            Step::FillContext => self.reply(Step::shell("echo full")),
            step => self
                .reply(self.wire.native(step, &self.stage).unwrap_or_else(|| Step::say("Done."))),
        }
    }
}

fn with_closing_words(mut steps: Vec<Step>, closing: Step) -> VecDeque<Step> {
    if !matches!(steps.last(), Some(Step::Say(_) | Step::Fail(_) | Step::Interrupt)) {
        steps.push(closing);
    }
    steps.into()
}
