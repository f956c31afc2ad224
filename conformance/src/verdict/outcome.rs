use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::Display;

/// What the agent does after one run of one hook.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Outcome {
    pub decision: Decision,
    /// The hook's reason for the decision.
    pub reason: Option<String>,
    /// Whether the model reads that reason. Otherwise only the person does.
    pub reason_to_model: bool,
    /// The model is not called again in this turn.
    pub ends_turn: bool,
    pub context: Option<Context>,
    /// What the tool is called with instead.
    pub input: Option<Value>,
    /// What the model gets instead of the tool's result.
    pub output: Option<Value>,
    /// Shown to the person, not to the model.
    pub notice: Option<String>,
    /// Why the agent counts the hook as failed. The decision says whether that blocks.
    pub failure: Option<Failure>,
    /// What the hook attempted without effect, the serious ones first.
    pub ignored: Vec<Ignored>,
}

/// What becomes of the thing the event is about. Of two decisions, the later in this list wins.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Decision {
    /// As if there were no hook.
    #[default]
    Proceed,
    /// The permission prompt is skipped.
    Approve,
    /// The person is asked.
    Ask,
    /// The call is left for a later, resumed session.
    Defer,
    /// The tool has already run, and the model is told the hook's objection.
    Feedback,
    /// The agent was about to stop, and goes on instead.
    Continue,
    /// The call, prompt or operation does not happen.
    Block,
}

/// Text that the hook adds to what the model reads.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Context {
    /// All that the hook sent.
    pub text: String,
    pub delivery: Delivery,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    Whole,
    /// Over the cap: the model gets the beginning, and the path of a file with the rest.
    Spilled,
    /// Over the cap: the model gets the beginning and the end, and the path of a file with the rest.
    Cut,
    /// Over the cap: the model gets the beginning, and the rest is lost.
    Truncated,
    /// From a background hook: it arrives with some later request.
    Later,
    /// It goes to the model that summarises the conversation.
    Summariser,
}

/// Why an agent counts a hook as failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Failure {
    Exit(i32),
    Signal(i32),
    Timeout,
    NotStarted(String),
    Http(u16),
    /// The agent rejects what the hook printed.
    Answer {
        cause: Cause,
        why: String,
        fix: String,
    },
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Failure::Exit(code) => write!(f, "the hook exited with code {code}"),
            Failure::Signal(signal) => write!(f, "the hook was killed by signal {signal}"),
            Failure::Timeout => f.write_str("the hook ran past its timeout"),
            Failure::NotStarted(error) => write!(f, "the hook could not be started: {error}"),
            Failure::Http(status) => write!(f, "the hook answered with HTTP status {status}"),
            Failure::Answer { why, .. } => f.write_str(why),
        }
    }
}

/// Something that the hook attempted and the agent does not do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Ignored {
    pub attempt: Attempt,
    /// Where the hook said it: a key such as `hookSpecificOutput.additionalContext`, or `exit 1`.
    pub source: String,
    pub cause: Cause,
    /// A clause, with no capital or full stop of its own.
    pub why: String,
    /// A whole sentence.
    pub fix: String,
}

impl Ignored {
    /// Whether the author is left believing in a block, a question, context or a rewrite that never happens.
    pub fn is_serious(&self) -> bool {
        self.attempt <= Attempt::RewriteOutput
    }
}

/// What a part of an answer is meant to do, in whichever agent's spelling. The gravest loss comes first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display,
)]
#[serde(rename_all = "snake_case")]
pub enum Attempt {
    #[strum(to_string = "block")]
    Block,
    #[strum(to_string = "ask the person")]
    Ask,
    #[strum(to_string = "end the turn")]
    EndTurn,
    #[strum(to_string = "add context")]
    Context,
    #[strum(to_string = "rewrite the tool's input")]
    RewriteInput,
    #[strum(to_string = "replace the tool's result")]
    RewriteOutput,
    /// Losing an approval is safe: the agent asks as it would have.
    #[strum(to_string = "approve")]
    Approve,
    /// Plain text that does not reach the model.
    #[strum(to_string = "print text")]
    Text,
    /// A key that means nothing here, and costs nothing.
    #[strum(to_string = "send an unknown key")]
    Surplus,
}

/// Why an attempt has no effect.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Cause {
    /// It looks like JSON and does not parse.
    BrokenJson,
    /// Other text, or a second document, stands beside the JSON.
    Noise,
    /// The answer is on the stream that the agent does not read.
    WrongStream,
    /// A `null`, a wrong type or an unknown value.
    InvalidValue,
    /// `hookEventName` is missing or names another event.
    EventName,
    UnknownKey,
    /// The agent can do this here, but not from this key or spelling.
    Misplaced,
    /// The agent knows the request and rejects it.
    Unsupported,
    /// No answer to this event can do it.
    EventCannot,
    /// A block with no reason, or exit 2 with nothing on stderr.
    MissingReason,
    /// The exit code or HTTP status does not mean what the author thinks.
    ExitCode,
    Crash,
    Timeout,
    Async,
}

impl Outcome {
    /// The ignored attempts that matter: see [`Ignored::is_serious`].
    pub fn serious(&self) -> impl Iterator<Item = &Ignored> {
        self.ignored.iter().filter(|ignored| ignored.is_serious())
    }
}
