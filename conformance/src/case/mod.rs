//! Golden cases: a payload and what the agent should do with the hook's answer, as a plain JSON file.

mod compare;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use hookwright_schemas::{Event, Host};
use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use walkdir::WalkDir;

pub(crate) use compare::{Judged, judge};

use crate::inputs::{Origin, Sample, recordings};
use crate::run::{HOME, PROJECT};
use crate::verdict::Decision;
use crate::{names, schema};

/// The version of the case format.
pub const VERSION: u32 = 1;

/// The cases that Hookwright's own guards are held to.
pub static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/cases");

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    #[serde(default = "version")]
    pub version: u32,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    #[serde(default = "usual_host")]
    pub host: Host,
    pub event: String,
    /// Fields that every payload of the event has may be left out.
    pub payload: Value,
    /// Written before the run, by their path from the project.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, String>,
    /// Without it the case only seeds the checks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expect: Option<Expect>,
    #[serde(skip)]
    pub path: PathBuf,
}

/// A text that is left out is not compared. A decision that is left out is `proceed`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Expect {
    pub decision: Decision,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    /// Each must be in the reason or the context.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub contains: Vec<String>,
}

fn version() -> u32 {
    VERSION
}

fn usual_host() -> Host {
    Host::ClaudeCode
}

impl Case {
    pub fn new(event: &Event, payload: Value) -> Self {
        let (description, files, path) = Default::default();
        Self {
            version: VERSION,
            description,
            host: event.host,
            event: event.name.into(),
            payload,
            files,
            expect: None,
            path,
        }
    }

    /// The case in this file, or in each `.json` file under this folder, in name order.
    pub fn load(path: &Path) -> Result<Vec<Self>> {
        let mut cases = Vec::new();
        for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
            let file = entry.context("cannot read the cases")?.into_path();
            if file.is_file()
                && (file == path
                    || file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json")))
            {
                let case = Self::parse(&fs::read_to_string(&file)?)
                    .with_context(|| format!("{} is not a valid case", file.display()))?;
                cases.push(Self { path: file, ..case });
            }
        }
        ensure!(!cases.is_empty(), "{} holds no .json case", path.display());
        Ok(cases)
    }

    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let version = serde_json::from_str::<Value>(text)?["version"].as_u64().unwrap_or_default();
        ensure!(
            version <= VERSION.into(),
            "its version is {version}, and this release reads up to {VERSION}"
        );
        let case: Self = serde_json::from_str(text)?;
        case.sample()?;
        Ok(case)
    }

    pub fn event(&self) -> Result<&'static Event> {
        names::event(self.host, &self.event)
    }

    pub fn to_text(&self) -> Result<String> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }

    /// The payload with every field that the agent would send.
    pub fn full_payload(&self) -> Result<Value> {
        Ok(self.sample()?.payload)
    }

    pub(crate) fn sample(&self) -> Result<Sample> {
        let placed = |(path, content): (&String, &String)| {
            let path = path
                .strip_prefix("~/")
                .map_or_else(|| path.clone(), |rest| format!("{HOME}/{rest}"));
            let file = Path::new(PROJECT).join(&path);
            let inside = [PROJECT, HOME].iter().any(|place| file.starts_with(place))
                && !file.iter().any(|part| part == "..");
            ensure!(inside, "the file `{path}` must lie in the project, or under ~/");
            Ok((path, content.clone()))
        };
        let files = self.files.iter().map(placed).collect::<Result<_>>()?;
        Ok(Sample { files, ..complete(self.event()?, &self.payload)? })
    }
}

/// Fills an author's payload from a recording, and refuses one that the agent would never send.
pub(crate) fn complete(event: &Event, partial: &Value) -> Result<Sample> {
    let given = Sample::new(partial.clone(), Origin::Author);
    let fields = partial.as_object().context("the payload is not a JSON object")?;
    let recorded = recordings::all(event);
    let pattern = recorded.iter().find(|sample| sample.tool() == given.tool()).or(recorded.first());
    let mut payload =
        pattern.and_then(|sample| sample.payload.as_object().cloned()).unwrap_or_default();
    payload.extend(fields.clone());
    let mut payload = Value::Object(payload);
    recordings::rehouse(event.host, &mut payload);
    let problems: Vec<_> =
        schema::validate_input(event, &payload)?.iter().map(ToString::to_string).collect();
    ensure!(
        problems.is_empty(),
        "{} would not send this payload: {}",
        event.host.title(),
        problems.join("; ")
    );
    Ok(Sample { payload, ..given })
}
