//! Loads config files and plugins as each agent does, and checks them without running a hook.

mod checks;
mod document;
mod hook;
mod layout;

mod source;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use hookwright_schemas::{Event, Host};
use serde::Deserialize;

use crate::finding::{Finding, Location};
use crate::verdict::{self, Entry};
pub use checks::CHECKS;
use document::Document;
use hook::Subject;
use layout::Layout;
use source::Site;
pub use source::{Source, hosts_for};

/// What an agent makes of a config file or plugin.
#[derive(Debug, Default)]
pub struct Loaded {
    /// Only those that the agent would load. Findings cover the others too.
    pub hooks: Vec<Hook>,
    pub findings: Vec<Finding>,
    /// The project or plugin that holds the hooks' scripts. For a loose file, its folder.
    pub root: PathBuf,
    /// Whether `root` is a plugin's.
    pub plugin: bool,
    /// Variables that the settings give to every hook.
    pub env: BTreeMap<String, String>,
}

/// One handler, registered on one event.
#[derive(Clone, Debug)]
pub struct Hook {
    pub event: &'static Event,
    pub entry: Entry,
    pub location: Location,
}

/// Reads `source` as `host` would. A faulty config is a finding; an error means that it could not be read.
pub fn load(host: Host, source: &Source) -> Result<Loaded> {
    load_for(host, source, None)
}

/// As [`load`], and also compares the hooks with those of the person whose home folder this is.
pub fn load_for(host: Host, source: &Source, home: Option<&Path>) -> Result<Loaded> {
    let (site, documents) = source.open(host)?;
    let mut loaded = Loaded { root: site.root.clone(), plugin: site.plugin, ..Loaded::default() };
    for document in &documents {
        loaded.add(&site, document)?;
    }
    let beside = hooks_beside(host, &site, &documents, home);
    loaded.findings.extend(checks::registered_twice::check(&loaded.hooks, &beside));
    let findings = &mut loaded.findings;
    findings.sort_by_cached_key(|found| {
        (found.location.as_ref().map(|at| (at.file.clone(), at.line, at.column)), found.check.id)
    });
    // The handlers of a group share its matcher, and so its fault.
    findings.dedup_by(|a, b| {
        (a.check.id, &a.location, &a.message) == (b.check.id, &b.location, &b.message)
    });
    Ok(loaded)
}

/// A fault in another file is not this config's, so one that cannot be read is passed over.
fn hooks_beside(host: Host, site: &Site, own: &[Document], home: Option<&Path>) -> Vec<Hook> {
    let real = |file: &Path| fs_err::canonicalize(file).ok();
    let is_own = |file: &PathBuf| own.iter().any(|document| real(&document.file) == real(file));
    let mut beside = Loaded::default();
    for file in source::other_layers(host, site, home).iter().filter(|file| !is_own(file)) {
        let _ = Document::read(host, file).and_then(|document| beside.add(site, &document));
    }
    beside.hooks
}

impl Loaded {
    fn add(&mut self, site: &Site, document: &Document) -> Result<()> {
        if document.host == Host::ClaudeCode && !site.plugin {
            self.env = BTreeMap::deserialize(&document.value["env"]).unwrap_or_default();
        }
        let layout = Layout::of(document)?;
        self.findings.extend(checks::of_file(&layout));
        for handler in &layout.handlers {
            let Some(entry) = handler.entry() else { continue };
            let subject = Subject::new(site, document, handler, &entry, &self.env);
            self.findings.extend(checks::of_hook(&subject));
            let event = handler.event;
            if layout.loads(handler) && verdict::runs_kind(event.host, event.name, entry.kind) {
                self.hooks.push(Hook { event, entry, location: document.locate(&handler.pointer) });
            }
        }
        Ok(())
    }
}
