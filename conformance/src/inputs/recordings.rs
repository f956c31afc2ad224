//! Payloads recorded from the real agents, moved into the scratch project.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use hookwright_schemas::{Event, Host, files};
use regex_lite::Captures;
use serde_json::Value;

use super::{Origin, Sample};
use crate::agents;
use crate::json::edit_strings;
use crate::run::{HOME, PROJECT, SESSION};
use crate::text::regex;

/// Every recording of the event, the plainest first.
pub fn all(event: &Event) -> Vec<Sample> {
    static READ: Mutex<BTreeMap<(Host, &str), Vec<Sample>>> = Mutex::new(BTreeMap::new());
    let mut read = READ.lock().unwrap_or_else(PoisonError::into_inner);
    read.entry((event.host, event.name)).or_insert_with(|| load(event)).clone()
}

fn load(event: &Event) -> Vec<Sample> {
    let payloads =
        files::captures(event).into_iter().filter_map(|file| serde_json::from_str(file.text).ok());
    let mut samples: Vec<_> = payloads
        .map(|payload| Sample::new(relocate(event.host, payload), Origin::Recording))
        .collect();
    samples.sort_by_key(|Sample { payload, .. }| {
        let unusual = payload["stop_hook_active"] == true
            || payload.get("transcript_path") == Some(&Value::Null);
        (unusual, payload.as_object().map(serde_json::Map::len), payload.to_string().len())
    });
    samples
}

/// One recording for each set of fields and each value that a matcher can test.
pub fn distinct(event: &Event) -> Vec<Sample> {
    let mut seen = BTreeSet::new();
    let mut samples = all(event);
    samples.retain(|Sample { payload, .. }| {
        let subject = event.matcher_field().map(|field| payload[field].to_string());
        let fields = payload
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, value)| (key.clone(), value.is_null(), *value == true));
        seen.insert((subject, fields.collect::<Vec<_>>()))
    });
    samples
}

/// Gives a recorded or generated payload the scratch paths and the usual session.
pub fn relocate(host: Host, mut payload: Value) -> Value {
    let place = |found: &Captures| match &found[1] {
        "project" => PROJECT.to_owned(),
        "home" => HOME.to_owned(),
        other => format!("{HOME}/{other}"),
    };
    let recorded_folder =
        regex!(r"/home/dev/demo[\w-]*/(?:[\w-]+/)??(project|home|wt|tmp|state|other|outside)\b");
    edit_strings(&mut payload, &|text| {
        if text.contains("/home/dev/") {
            recorded_folder.replace_all(text, place).into_owned()
        } else {
            text.to_owned()
        }
    });
    rehouse(host, &mut payload);
    if payload["cwd"].is_string() && payload.get("new_cwd").is_none() {
        payload["cwd"] = PROJECT.into();
    }
    payload
}

/// Sets the session id, and the transcript paths that go with it.
pub fn rehouse(host: Host, payload: &mut Value) {
    let transcript =
        format!("{HOME}/{}", agents::of(host).payloads.transcript_path.replace("SESSION", SESSION));
    let of_agent = transcript.replace(".jsonl", "-agent.jsonl");
    let values = [
        ("session_id", SESSION),
        ("sessionId", SESSION),
        ("transcript_path", &transcript),
        ("transcriptPath", &transcript),
        ("agent_transcript_path", &of_agent),
    ];
    for (key, value) in values {
        if let Some(field) = payload.get_mut(key).filter(|field| field.is_string()) {
            *field = value.into();
        }
    }
}
