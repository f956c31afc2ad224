//! The thing remembered, in the one shape that the store, exports and remotes share.

use anyhow::{Error, Result, ensure};
use hookwright_agents::event::own_words;
use hookwright_agents::transcript::Speaker;
use hookwright_base::text;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};

/// A longer message is cut.
pub const TEXT_LIMIT: usize = 256 << 10;
const LABEL_LIMIT: usize = 128;
pub const USUAL_IMPORTANCE: u8 = 5;
pub const MOST_IMPORTANT: u8 = 10;

/// Names one message or fact on every machine.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(extend("pattern" = "^[0-9a-f]{32}$"))]
pub struct Id(String);

impl Id {
    pub fn of(parts: &[&str]) -> Self {
        Self(text::digest(parts.join("\0")))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Enough of it for a person to name it by.
    pub fn short(&self) -> &str {
        &self.0[..10]
    }
}

impl TryFrom<String> for Id {
    type Error = Error;

    fn try_from(id: String) -> Result<Self> {
        let is_hex = id.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'));
        ensure!(id.len() == 32 && is_hex, "an id is 32 hexadecimal digits in lower case");
        Ok(Self(id))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[derive(Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    User,
    Assistant,
    Fact,
}

impl From<Speaker> for Kind {
    fn from(speaker: Speaker) -> Self {
        match speaker {
            Speaker::User => Self::User,
            Speaker::Assistant => Self::Assistant,
        }
    }
}

/// A prompt, a reply or a fact.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Item {
    pub id: Id,
    pub kind: Kind,
    /// Scrubbed of secrets.
    pub text: String,
    /// When it was said.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub at: Timestamp,
    /// The agent session that a message belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The agent of that session, such as `claude-code`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// Who shared it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// A fact's rank, from 1 to 10; the highest is shown first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub importance: Option<u8>,
}

impl Item {
    /// Makes an item from elsewhere as safe and as bounded as one of our own.
    pub fn cleaned(self) -> Self {
        let label =
            |label: String| hookwright_secrets::excerpt(&text::one_line(&label), LABEL_LIMIT);
        let is_fact = self.kind == Kind::Fact;
        let importance = self.importance.unwrap_or(USUAL_IMPORTANCE).clamp(1, MOST_IMPORTANT);
        Self {
            text: if self.kind == Kind::User {
                clean(&own_words(&self.text))
            } else {
                clean(&self.text)
            },
            session: if is_fact { None } else { self.session.map(label) },
            agent: self.agent.map(label),
            author: self.author.map(label),
            importance: is_fact.then_some(importance),
            ..self
        }
    }

    /// Such as "2026-05-08, user in Codex, shared by Ada".
    pub fn source(&self) -> String {
        let title = |name: &str| {
            name.parse::<hookwright_schemas::Host>().map_or(name, |host| host.title()).to_owned()
        };
        let agent = self.agent.as_deref().map(|name| format!(" in {}", title(name)));
        let author = self.author.as_ref().map(|author| format!(", shared by {author}"));
        let (agent, author) = (agent.unwrap_or_default(), author.unwrap_or_default());
        format!("{}, {}{agent}{author}", self.at.strftime("%F"), self.kind)
    }
}

/// Text as it is stored. PostgreSQL takes no NUL.
pub fn clean(text: &str) -> String {
    let mut text = hookwright_secrets::excerpt(text.trim(), TEXT_LIMIT);
    if text.contains('\0') {
        text = text.replace('\0', " ");
    }
    text
}
