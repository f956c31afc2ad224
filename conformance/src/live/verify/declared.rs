//! The events that an agent itself lists. A hook cannot be registered on a name that nobody knows, so playing
//! rows would never find a new one.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hookwright_schemas::Host;
use regex_lite::Regex;
use serde_json::Value;
use walkdir::WalkDir;

use crate::live::{Agent, Lab};

/// Those that the schemas lack, or `None` if this build of the agent does not list its events where expected.
pub(super) fn unknown_events(agent: &Agent, lab: &Lab) -> Option<Vec<String>> {
    let mut names = declared(agent, lab).ok()?;
    names.retain(|name| {
        !agent.host().events().iter().any(|event| event.name.eq_ignore_ascii_case(name))
    });
    names.sort();
    names.dedup();
    Some(names)
}

fn declared(agent: &Agent, lab: &Lab) -> Result<Vec<String>> {
    let names = match agent.host() {
        Host::ClaudeCode => from_doctor(agent, lab)?,
        Host::Codex => {
            lab.run(agent.cli(), ["app-server", "generate-json-schema", "--out", "api"])?;
            enum_of(&lab.project().join("api/v2/HooksListResponse.json"), "HookEventName")?
        }
        Host::Gemini => from_bundle(agent.cli().parent().context("no folder")?)?,
        Host::Copilot => {
            enum_of(&find(agent.cache(), "api.schema.json").context("no API schema")?, "HookType")?
        }
    };
    ensure!(!names.is_empty(), "the list is empty");
    Ok(names)
}

/// Claude Code answers an unknown event with the list of valid ones.
fn from_doctor(agent: &Agent, lab: &Lab) -> Result<Vec<String>> {
    lab.write(lab.home().join(".claude/settings.json"), r#"{"hooks":{"NoSuchEvent":[]}}"#)?;
    let output = lab.command(agent.cli()).arg("doctor").output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let list = Regex::new(r"Valid events: ([\w, ]+)")?.captures(&text).context("no list")?;
    Ok(list[1].split(',').map(|name| name.trim().to_owned()).collect())
}

fn from_bundle(folder: &Path) -> Result<Vec<String>> {
    for file in fs_err::read_dir(folder)? {
        let source = fs_err::read_to_string(file?.path()).unwrap_or_default();
        let Some((_, rest)) = source.split_once("var HookEventName;") else { continue };
        let members = rest.split("})(").next().unwrap_or_default();
        return Ok(Regex::new(r#"= "(\w+)""#)?
            .captures_iter(members)
            .map(|name| name[1].to_owned())
            .collect());
    }
    Ok(Vec::new())
}

fn enum_of(schema: &Path, definition: &str) -> Result<Vec<String>> {
    let mut schema: Value = serde_json::from_slice(&fs_err::read(schema)?)?;
    Ok(serde_json::from_value(schema["definitions"][definition]["enum"].take())?)
}

fn find(folder: &Path, name: &str) -> Option<PathBuf> {
    WalkDir::new(folder)
        .into_iter()
        .flatten()
        .find(|entry| entry.file_name() == name)
        .map(walkdir::DirEntry::into_path)
}
