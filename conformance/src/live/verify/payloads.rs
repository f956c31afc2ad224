//! Validates every payload that the agent sent.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use hookwright_schemas::Host;
use serde_json::Value;

use crate::schema::{unknown_input_fields, validate_input};

#[derive(Default)]
pub(super) struct Payloads {
    pub count: usize,
    pub events: BTreeSet<&'static str>,
    /// The event, and what is wrong with a payload of it.
    pub violations: BTreeSet<(&'static str, String)>,
    /// As `Event.field`.
    pub unknown_fields: BTreeSet<String>,
}

impl Payloads {
    /// Validates and removes the recorder's files.
    pub fn take_from(&mut self, host: Host, folder: &Path) -> Result<()> {
        for file in fs_err::read_dir(folder)? {
            let path = file?.path();
            let bytes = fs_err::read(&path)?;
            fs_err::remove_file(&path)?;
            let event = path.file_stem().and_then(|name| host.event(name.to_str()?));
            // An agent that is exiting can stop a recorder before it has written.
            if bytes.is_empty() {
                continue;
            }
            let Some(event) = event else { continue };
            self.count += 1;
            self.events.insert(event.name);
            let payload: Value = match serde_json::from_slice(&bytes) {
                Ok(payload) => payload,
                Err(error) => {
                    self.violations.insert((event.name, format!("not JSON: {error}")));
                    continue;
                }
            };
            let violations = validate_input(event, &payload)?.into_iter();
            self.violations.extend(violations.map(|violation| (event.name, violation.to_string())));
            let unknown = unknown_input_fields(event, &payload)?.into_iter();
            self.unknown_fields.extend(unknown.map(|field| format!("{}.{field}", event.name)));
        }
        Ok(())
    }
}
