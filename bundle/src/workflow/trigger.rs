//! `on` and `once`.

use std::borrow::Cow;

use anyhow::{Context, Error};
use hookwright_agents::event::{Kind, Moment};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::config::Period;
use crate::hook::Hook;

/// The event at which a rule is tested.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum On {
    /// A session starts, resumes, or goes on after `/clear` or compaction.
    #[serde(alias = "session-start", alias = "sessionstart")]
    Start,
    /// A person sends a prompt.
    #[serde(alias = "userpromptsubmit")]
    Prompt,
    /// A person runs a custom slash command.
    SlashCommand,
    /// A tool call is about to run.
    #[serde(alias = "pretooluse")]
    BeforeTool,
    /// A tool call has succeeded.
    #[serde(alias = "posttooluse")]
    AfterTool,
    /// A tool call has written files, through an edit tool or the shell.
    Edit,
    /// A tool call has failed.
    #[serde(alias = "posttoolusefailure")]
    Failure,
    /// The agent is about to end its turn.
    Stop,
    /// A subagent is about to finish.
    #[serde(alias = "subagentstop")]
    SubagentStop,
    /// A task is about to be marked done.
    Task,
    /// The conversation is about to be compacted.
    #[serde(alias = "precompact")]
    Compact,
    /// The session ends.
    #[serde(alias = "session-end", alias = "sessionend")]
    End,
    /// The agent wants the person's attention.
    Notification,
    /// The agent's settings changed.
    ConfigChange,
    /// A watched file changed.
    FileChange,
    /// The working folder changed.
    CwdChange,
}

impl On {
    /// The moments of a handler whose rules may name any event.
    pub const MOMENTS: &[Moment] = &[
        Moment::SessionStart,
        Moment::Prompt,
        Moment::SlashCommand,
        Moment::BeforeTool,
        Moment::AfterTool,
        Moment::Stop,
        Moment::SubagentStop,
        Moment::TaskCompleted,
        Moment::BeforeCompact,
        Moment::SessionEnd,
        Moment::Notification,
        Moment::ConfigChanged,
        Moment::FileChanged,
        Moment::CwdChanged,
    ];

    pub fn moment(self) -> Moment {
        match self {
            Self::Start => Moment::SessionStart,
            Self::Prompt => Moment::Prompt,
            Self::SlashCommand => Moment::SlashCommand,
            Self::BeforeTool => Moment::BeforeTool,
            Self::AfterTool | Self::Edit | Self::Failure => Moment::AfterTool,
            Self::Stop => Moment::Stop,
            Self::SubagentStop => Moment::SubagentStop,
            Self::Task => Moment::TaskCompleted,
            Self::Compact => Moment::BeforeCompact,
            Self::End => Moment::SessionEnd,
            Self::Notification => Moment::Notification,
            Self::ConfigChange => Moment::ConfigChanged,
            Self::FileChange => Moment::FileChanged,
            Self::CwdChange => Moment::CwdChanged,
        }
    }

    pub fn is_now(self, hook: &Hook) -> bool {
        self.moment() == hook.event.moment()
            && match (self, &hook.event.kind) {
                (_, Kind::Prompt { typed, .. }) => *typed,
                (Self::Failure, Kind::AfterTool(_, result)) => result.error.is_some(),
                (Self::Edit, Kind::AfterTool(_, result)) => {
                    result.error.is_none()
                        && hook.effects().changed_paths().any(std::path::Path::is_file)
                }
                (_, Kind::AfterTool(_, result)) => result.error.is_none(),
                _ => true,
            }
    }
}

/// A stretch of one session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Span {
    Turn,
    Chapter,
    Session,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub enum Once {
    Per(Span),
    /// Counted across the project's sessions.
    Every(Period),
}

impl TryFrom<String> for Once {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        let advice = || format!("`{text}` is not turn, chapter, session or a time such as 4h");
        Ok(match text.trim().to_ascii_lowercase().as_str() {
            "turn" => Self::Per(Span::Turn),
            "chapter" => Self::Per(Span::Chapter),
            "session" => Self::Per(Span::Session),
            _ => Self::Every(text.parse().ok().with_context(advice)?),
        })
    }
}

impl JsonSchema for Once {
    fn schema_name() -> Cow<'static, str> {
        "Once".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "\"turn\", \"chapter\" (until the next compaction), \"session\", or a length of time such as \"4h\", which is counted across the project's sessions.",
            "type": "string",
        })
    }
}
