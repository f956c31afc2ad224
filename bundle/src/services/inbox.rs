//! The items that await a person, in one document for the project.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use hookwright_base::any_path::AnyPath;
use hookwright_base::project::Project;
use hookwright_base::text;
use hookwright_base::values::Period;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const DOCUMENT: &str = "inbox.json";
pub const TEXT_LIMIT: usize = 2000;
const ID_LENGTH: usize = 8;
/// How long results, suggestions and chapters are kept, answered or not.
const KEEP: Period = Period::days(90);

/// In order of urgency.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ItemKind {
    Failure,
    Result,
    Problem,
    Report,
    Suggestion,
    Cluster,
    Review,
    Draft,
    Chapter,
    Graduate,
}

impl ItemKind {
    /// Worth a word in the middle of a session.
    pub fn is_news(self) -> bool {
        self <= Self::Suggestion
    }

    /// Only counted, in the backlog line.
    pub fn is_chore(self) -> bool {
        self >= Self::Draft
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Failure => "failed job",
            Self::Result => "job result",
            Self::Problem | Self::Report => "report",
            Self::Suggestion => "suggested link",
            Self::Cluster => "cluster",
            Self::Review => "flagged note",
            Self::Draft => "draft",
            Self::Chapter => "unmined chapter",
            Self::Graduate => "skill candidate",
        }
    }
}

/// What accepting an item does.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Remedy {
    Groom(#[serde(with = "AnyPath")] PathBuf),
    Graduate(#[serde(with = "AnyPath")] PathBuf),
    Link {
        #[serde(with = "AnyPath")]
        from: PathBuf,
        #[serde(with = "AnyPath")]
        to: PathBuf,
    },
    /// The failed entries of the job with this label.
    Retry(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ItemState {
    Open,
    Snoozed(Timestamp),
    Accepted,
    Dismissed,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Item {
    pub id: String,
    pub kind: ItemKind,
    pub text: String,
    pub created: Timestamp,
    pub state: ItemState,
    /// The sessions that it was delivered to.
    pub sessions: Vec<String>,
    pub remedy: Option<Remedy>,
    /// Items of one group are replaced together.
    group: String,
}

impl Item {
    /// Items of one kind and key are the same item, whatever their text.
    pub fn new(kind: ItemKind, key: &str, text: &str) -> Self {
        let printable = |c: char| if c.is_control() && c != '\n' { ' ' } else { c };
        let text: String =
            text.chars().take(16 * TEXT_LIMIT).filter(|c| *c != '\r').map(printable).collect();
        Self {
            id: text::digest(format!("{kind} {key}"))[..ID_LENGTH].to_owned(),
            kind,
            text: hookwright_secrets::excerpt(&text, TEXT_LIMIT),
            created: Timestamp::now(),
            state: ItemState::Open,
            sessions: Vec::new(),
            remedy: None,
            group: String::new(),
        }
    }

    pub fn with(self, remedy: Remedy) -> Self {
        Self { remedy: Some(remedy), ..self }
    }

    pub fn is_open(&self) -> bool {
        match self.state {
            ItemState::Open => true,
            ItemState::Snoozed(until) => until <= Timestamp::now(),
            ItemState::Accepted | ItemState::Dismissed => false,
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Inbox {
    /// The most urgent first, and within a kind the oldest.
    pub items: Vec<Item>,
    pub backlog_shown: Option<Timestamp>,
}

impl Inbox {
    pub fn load(project: &Project) -> Result<Self> {
        project.state()?.load(DOCUMENT)
    }

    pub fn update<R>(project: &Project, change: impl FnOnce(&mut Self) -> R) -> Result<R> {
        project.state()?.update(DOCUMENT, change)
    }
}

/// Makes these the items of a group. One that was there before keeps its showings and its answer.
pub fn replace(project: &Project, group: &str, items: Vec<Item>) -> Result<()> {
    let group = &text::digest(group)[..2 * ID_LENGTH];
    Inbox::update(project, |inbox| {
        let earlier = inbox.items.extract_if(.., |item| item.group == group);
        let mut earlier: HashMap<String, Item> =
            earlier.map(|item| (item.id.clone(), item)).collect();
        inbox.items.extend(items.into_iter().map(|new| match earlier.remove(&new.id) {
            Some(known) => Item { text: new.text, remedy: new.remedy, ..known },
            None => Item { group: group.to_owned(), ..new },
        }));
        let expires = |item: &Item| {
            matches!(item.kind, ItemKind::Result | ItemKind::Suggestion | ItemKind::Chapter)
        };
        inbox.items.retain(|item| !expires(item) || KEEP.covers(item.created));
        inbox.items.sort_by_key(|item| (item.kind, item.created));
    })
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Autonomy {
    /// The model asks first.
    #[serde(alias = "ask")]
    Operator,
    /// It settles clear cases, and asks about the rest.
    #[serde(alias = "draft")]
    Approver,
    /// It settles doubtful cases too, and graduates notes.
    #[serde(alias = "act")]
    Overseer,
}

impl Autonomy {
    pub fn mandate(self) -> &'static str {
        match self {
            Self::Operator => "Ask the user before you act on this.",
            Self::Approver => {
                "Settle clear cases yourself and ask the user about the rest. Do not commit."
            }
            Self::Overseer => {
                "Settle this yourself, doubtful cases and graduations too, and say what you did. Do not commit."
            }
        }
    }
}

/// A staged lesson shows that the newest chapter has been mined.
pub fn close_newest_chapter(project: &Project) -> Result<()> {
    Inbox::update(project, |inbox| {
        if let Some(chapter) = inbox.items.iter_mut().rfind(|item| item.kind == ItemKind::Chapter) {
            chapter.state = ItemState::Accepted;
        }
    })
}
