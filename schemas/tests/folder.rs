//! The folder as another project would use it: plain files and a standard validator.
#![allow(clippy::unwrap_used)]

use std::collections::BTreeSet;
use std::error::Error;

use hookwright_schemas::{Event, Host, files};
use jsonschema::{Retrieve, Uri, Validator};
use serde_json::{Value, json};

/// Resolves `file:///HOST/PATH` on disk, so every `$ref` has to work as a relative path.
struct Folder;

impl Retrieve for Folder {
    fn retrieve(&self, uri: &Uri<String>) -> Result<Value, Box<dyn Error + Send + Sync>> {
        let path = format!("{}{}", env!("CARGO_MANIFEST_DIR"), uri.path());
        Ok(serde_json::from_slice(&std::fs::read(path)?)?)
    }
}

fn validator(host: Host, path: &str) -> Validator {
    let schema = json!({ "$ref": format!("file:///{host}/{path}") });
    jsonschema::options()
        .with_retriever(Folder)
        .build(&schema)
        .unwrap_or_else(|error| panic!("{path}: {error}"))
}

fn events() -> impl Iterator<Item = &'static Event> {
    Host::ALL.iter().flat_map(|host| host.events())
}

fn schemas(host: Host) -> Vec<files::File> {
    let is_schema = |file: &files::File| !file.path.iter().any(|part| part == "captures");
    files::all(host).into_iter().filter(is_schema).collect()
}

#[test]
fn every_event_has_recordings_and_all_validate() {
    for event in events() {
        let validator = validator(event.host, &files::input_path(event));
        let captures = files::captures(event);
        assert!(!captures.is_empty(), "{event:?} has no recording");
        for capture in captures {
            let payload: Value = serde_json::from_str(capture.text).unwrap();
            if let Err(error) = validator.validate(&payload) {
                panic!("{:?}: {error}", capture.path);
            }
            assert!(
                event.matcher_field().is_none_or(|field| payload[field].is_string()),
                "{:?}",
                capture.path
            );
        }
        assert!(!validator.is_valid(&json!({})), "{event:?} accepts an empty payload");
    }
}

#[test]
fn every_event_accepts_an_empty_answer() {
    for event in events() {
        assert!(
            validator(event.host, &files::output_path(event)).is_valid(&json!({})),
            "{event:?}"
        );
    }
}

#[test]
fn every_schema_is_valid_and_names_its_agent_version() {
    for &host in Host::ALL {
        for file in schemas(host) {
            let schema: Value = serde_json::from_str(file.text).unwrap();
            assert!(jsonschema::draft202012::meta::is_valid(&schema), "{:?}", file.path);
            assert_eq!(
                schema["x-verified"],
                json!({ "agent": host, "version": host.verified_version() })
            );
        }
    }
}

#[test]
fn the_files_and_the_event_table_agree() {
    for &host in Host::ALL {
        let events = host.events();
        let recordings: usize = events.iter().map(|event| files::captures(event).len()).sum();
        let shared = ["config.json", "defs.json", "tools.json"];
        assert_eq!(files::all(host).len(), 2 * events.len() + shared.len() + recordings, "{host}");

        let config: Value =
            serde_json::from_str(files::get(host, files::CONFIG_PATH).unwrap().text).unwrap();
        let listed = config["properties"]["hooks"]["properties"].as_object().unwrap();
        let listed: BTreeSet<_> = listed.keys().map(String::as_str).collect();
        assert_eq!(listed, events.iter().map(|event| event.name).collect());
        assert!(!validator(host, files::CONFIG_PATH).is_valid(&json!({ "hooks": [] })));
    }
}

#[test]
fn no_two_paths_differ_only_in_case() {
    for &host in Host::ALL {
        let files = files::all(host);
        let paths: BTreeSet<_> = files.iter().flat_map(|file| file.path.ancestors()).collect();
        let folded: BTreeSet<_> =
            paths.iter().map(|path| path.as_os_str().to_ascii_lowercase()).collect();
        assert_eq!(folded.len(), paths.len(), "{host}");
    }
}
