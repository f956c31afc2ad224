//! The verdict rows, read from `rows/`.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use hookwright_schemas::Host;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::answer::{Answer, answers, expand};
use super::facts::Facts;
use crate::agents;
use crate::json::merge;
use crate::live::{Mode, Step};
use crate::verdict::Entry;

macro_rules! embedded {
    ($($path:literal),*) => {
        &[$(($path, include_str!(concat!("../../../rows/", $path)))),*]
    };
}
pub(super) use embedded;

/// Listed by name, so that editing one rebuilds the crate.
const FILES: &[(&str, &str)] = embedded![
    "claude-code/entries.toml",
    "claude-code/lifecycle.toml",
    "claude-code/tools.toml",
    "codex/lifecycle.toml",
    "codex/tools.toml",
    "copilot/events.toml",
    "gemini/events.toml",
    "opencode/events.toml",
    "qwen/events.toml"
];

/// Rows of one event that are played the same way, in one lab.
#[derive(Clone, Debug)]
pub struct Scene {
    pub host: Host,
    pub event: String,
    pub mode: Mode,
    /// Nobody answers permission prompts. Otherwise a person declines them.
    pub unattended: bool,
    pub(super) play: Play,
    pub rows: Vec<Row>,
}

/// One config entry and one answer, with what the real agent was seen to do.
#[derive(Clone, Debug)]
pub struct Row {
    pub id: usize,
    pub name: String,
    pub entry: Entry,
    pub answer: Answer,
    /// How often the hook gives the answer before it falls silent.
    pub times: usize,
    /// The fields of the payload that bear on the verdict.
    pub payload: Value,
    pub recorded: Facts,
    pub(super) steps: Vec<Step>,
}

/// How to make an event fire. `rows/plays.toml` explains the fields.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Play {
    pub batch: Batch,
    pub warm_up: Vec<String>,
    pub add_directory: Option<String>,
    pub prompt: Option<String>,
    steps: Vec<Value>,
    pub proof: Option<Proof>,
    pub late: bool,
    pub files: BTreeMap<String, String>,
    pub env: BTreeMap<String, String>,
    pub args: Vec<String>,
    pub mcp: Vec<String>,
}

/// What the rows of a scene share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Batch {
    Turn,
    #[default]
    Session,
    Nothing,
}

/// What shows that the event's action happened.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Proof {
    File(String),
    ModelSaw(String),
    Compaction,
}

impl Play {
    pub fn has_output(&self) -> bool {
        self.files.values().any(|content| content.contains("@OUTPUT"))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RowFile {
    scene: Vec<SceneData>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SceneData {
    event: String,
    /// Tells this scene from others of the event.
    with: Option<String>,
    play: String,
    #[serde(default)]
    mode: Mode,
    #[serde(default)]
    unattended: bool,
    #[serde(default)]
    entry: Map<String, Value>,
    #[serde(default)]
    payload: Map<String, Value>,
    /// By name: a [`RowData`], or just the recorded facts where the name is that of an answer.
    rows: Map<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RowData {
    answer: Option<String>,
    entry: Map<String, Value>,
    /// A shell command to play in place of the scene's steps.
    command: Option<String>,
    times: Option<usize>,
    seen: String,
}

struct Library {
    answers: BTreeMap<String, Answer>,
    plays: BTreeMap<String, Play>,
}

/// Every scene of the agent.
pub fn scenes(host: Host) -> Result<Vec<Scene>> {
    let plays =
        toml::from_str(include_str!("../../../rows/plays.toml")).context("rows/plays.toml")?;
    let library = Library { answers: answers()?, plays };
    let mut scenes: Vec<Scene> = Vec::new();
    for (path, text) in FILES.iter().filter(|(path, _)| path.starts_with(host.name())) {
        let place = || format!("rows/{path}");
        let parsed: RowFile = toml::from_str(text).with_context(place)?;
        for data in parsed.scene {
            let first_id = scenes.iter().map(|scene| scene.rows.len()).sum();
            scenes.push(library.scene(host, &data, first_id).with_context(place)?);
        }
    }
    Ok(scenes)
}

impl Library {
    fn scene(&self, host: Host, data: &SceneData, first_id: usize) -> Result<Scene> {
        let play = self
            .plays
            .get(&data.play)
            .with_context(|| format!("there is no play `{}`", data.play))?;
        let rows = data.rows.iter().zip(first_id..).map(|((name, row), id)| {
            self.row(data, play, name, row, id)
                .with_context(|| format!("row `{name}` of {}", data.event))
        });
        Ok(Scene {
            host,
            event: data.event.clone(),
            mode: data.mode,
            unattended: data.unattended || agents::of(host).driving.is_one_shot,
            play: play.clone(),
            rows: rows.collect::<Result<_>>()?,
        })
    }

    fn row(
        &self,
        scene: &SceneData,
        play: &Play,
        name: &str,
        row: &Value,
        id: usize,
    ) -> Result<Row> {
        let row = match row {
            Value::String(seen) => {
                RowData { answer: Some(name.to_owned()), seen: seen.clone(), ..RowData::default() }
            }
            table => RowData::deserialize(table)?,
        };
        let answer = self
            .answers
            .get(row.answer.as_deref().unwrap_or("silent"))
            .context("there is no such answer")?;
        let steps =
            row.command.map_or_else(|| json!(play.steps), |command| json!([{ "shell": command }]));
        let steps: Vec<Step> = serde_json::from_str(&expand(&steps.to_string(), &scene.event, id))?;
        let mut payload = json!({});
        if let Some(Step::Shell(command)) = steps.first() {
            payload["tool_input"]["command"] = command.as_str().into();
        }
        merge(&mut payload, scene.payload.clone().into());
        let mut entry = Value::from(scene.entry.clone());
        merge(&mut entry, row.entry.into());
        let with = scene.with.as_ref().map(|with| format!(" with {with}")).unwrap_or_default();
        Ok(Row {
            id,
            name: format!("{}{with}: {name}", scene.event),
            entry: Entry::deserialize(entry)?,
            answer: answer.clone(),
            times: row.times.unwrap_or(1),
            payload,
            recorded: row.seen.parse()?,
            steps,
        })
    }
}
