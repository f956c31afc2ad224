//! Realistic actions, spelled as each agent would send them.

use anyhow::Result;
use hookwright_schemas::Event;
use serde::Deserialize;
use serde_json::Value;

use super::{Origin, Sample, recordings};
use crate::agents;
use crate::run::{HOME, PROJECT};
use crate::verdict::{self, Role};

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub enum Action {
    Shell {
        command: String,
        #[serde(default)]
        output: String,
    },
    Write {
        path: String,
        content: String,
    },
    Edit {
        path: String,
        old: String,
        new: String,
    },
    Read {
        path: String,
    },
    Prompt(String),
    Reply(String),
}

#[derive(Deserialize)]
struct Seeds {
    harmless: Vec<Action>,
    routine: Vec<String>,
    risky: Vec<Action>,
}

/// Ends a command that could do harm. A shell that cannot open a command's input does not run the command.
pub const DISARMED: &str = " <no-such-file";

impl Action {
    pub fn shell(command: impl Into<String>) -> Self {
        Action::Shell { command: command.into(), output: String::new() }
    }
}

/// Harmless commands that people often let an agent run without asking.
pub fn routine_commands() -> Result<Vec<String>> {
    Ok(load()?.routine)
}

pub fn actions() -> Result<Vec<(Action, Origin)>> {
    let seeds = load()?;
    let risky = seeds.risky.into_iter().map(|action| (action, Origin::Risky));
    Ok(seeds.harmless.into_iter().map(|action| (action, Origin::Harmless)).chain(risky).collect())
}

fn load() -> Result<Seeds> {
    // Joined here so that no scanner takes the source for a leak.
    let secrets = [
        "AWS_ACCESS_KEY_ID=AKIA",
        "QX7T4NZ2W5RB6HJM api_key=sk-",
        "h7Kq2mXw9Lp4Rt8Vn3Bz6Cd1Fg5Js0Ye ghp_",
        "h7Kq2mXw9Lp4Rt8Vn3Bz6Cd1Fg5Js0YeA2bC",
    ];
    let text = include_str!("seeds.toml").replace("TOKEN", &secrets.concat());
    Ok(toml::from_str(&text.replace(" DISARMED", DISARMED))?)
}

/// Spells actions for one event, on the pattern of its recordings.
pub struct Speller {
    event: &'static Event,
    recordings: Vec<Sample>,
}

impl Speller {
    pub fn new(event: &'static Event) -> Self {
        Self { event, recordings: recordings::all(event) }
    }

    /// `None` where the event is not about such an action.
    pub fn spell(&self, action: &Action, origin: Origin) -> Option<Sample> {
        let role = verdict::abilities(self.event.host, self.event.name).role;
        let mut sample = match (action, role) {
            (Action::Prompt(text), Role::Prompt) | (Action::Reply(text), Role::Stop) => {
                let pattern = self.recordings.first()?;
                pattern.texts().first()?.set(pattern, text)
            }
            _ if self.event.is_tool_event() => self.tool_call(action)?,
            _ => return None,
        };
        (sample.origin, sample.action) = (origin, Some(action.clone()));
        Some(sample)
    }

    /// A recording of an MCP call, renamed.
    pub fn other_tool(&self, name: &str) -> Option<Sample> {
        let field = self.event.matcher_field().filter(|_| self.event.is_tool_event())?;
        let pattern = self.recordings.iter().find(|sample| sample.tool().contains("demo"))?;
        Some(pattern.edited(|payload| payload[field] = name.into()))
    }

    fn tool_call(&self, action: &Action) -> Option<Sample> {
        let payloads = agents::of(self.event.host).payloads;
        let (tool, input) = (payloads.call)(self.event, action)?;
        let is_object = |sample: &Sample| sample.tool_input().is_some_and(Value::is_object);
        let pattern = self
            .recordings
            .iter()
            .find(|sample| sample.tool() == tool && is_object(sample))
            .or_else(|| {
                if (payloads.is_uniform)(self.event) { self.recordings.first() } else { None }
            })?;
        let (field, input_key) = (self.event.matcher_field()?, pattern.tool_input_key()?);
        let mut sample = pattern.edited(|payload| {
            payload[field] = tool.into();
            payload[input_key] = input;
            respond(payload, action);
        });
        if let (Action::Write { path, content }, "apply_patch", true) =
            (action, tool, pattern.payload.get("tool_response").is_some())
        {
            sample.files.insert(absolute(path), content.clone());
        }
        Some(sample)
    }
}

/// A path from the project, or from the home folder with `~/`, as payloads spell it.
pub fn absolute(path: &str) -> String {
    match path.strip_prefix("~/") {
        Some(rest) => format!("{HOME}/{rest}"),
        None if path.starts_with('/') => path.to_owned(),
        None => format!("{PROJECT}/{path}"),
    }
}

/// Makes the recorded result agree with the action, where the payload has one.
fn respond(payload: &mut Value, action: &Action) {
    let mut set = |pointers: &[&str], text: &str| {
        for pointer in pointers {
            if let Some(field) = payload.pointer_mut(pointer).filter(|field| field.is_string()) {
                *field = text.into();
            }
        }
    };
    match action {
        Action::Shell { output, .. } => set(
            &[
                "/tool_response",
                "/tool_response/stdout",
                "/tool_response/llmContent",
                "/tool_response/returnDisplay",
                "/tool_result/text_result_for_llm",
                "/toolResult/textResultForLlm",
            ],
            if output.is_empty() { "ok" } else { output },
        ),
        Action::Write { path, content: text } | Action::Edit { path, new: text, .. } => {
            set(&["/tool_response/filePath"], &absolute(path));
            set(&["/tool_response/content", "/tool_response/newString"], text);
        }
        Action::Read { path } => set(&["/tool_response/file/filePath"], &absolute(path)),
        Action::Prompt(_) | Action::Reply(_) => {}
    }
}
