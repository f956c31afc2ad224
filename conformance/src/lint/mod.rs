//! Finds config files and plugins, loads them as each agent does, and checks them without running a hook.

mod checks;
mod code;
pub mod discover;
mod document;
mod hook;
mod layout;
mod plugin;
mod site;
mod source;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use hookwright_schemas::{Event, Host};
use serde::Deserialize;

use crate::finding::{Finding, Location};
use crate::verdict::{self, Entry};
pub use checks::CHECKS;
pub use checks::needs_version::Need;
use code::{Library, Program};
use document::Document;
pub(crate) use document::tidy;
use hook::Subject;
use layout::Layout;
use site::Site;
pub use source::{Source, hosts_for};

/// What an agent makes of a config file or plugin.
#[derive(Debug, Default)]
pub struct Loaded {
    /// Only those that the agent would load. Findings cover the others too.
    pub hooks: Vec<Hook>,
    pub findings: Vec<Finding>,
    /// What they use that older releases lack.
    pub needs: Vec<Need>,
    /// The files that were read.
    pub files: Vec<PathBuf>,
    /// The project or plugin that holds the hooks' scripts. For a loose file, the likeliest folder.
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
    /// As it must be run.
    pub entry: Entry,
    /// How reports name it.
    pub label: String,
    pub location: Option<Location>,
    /// The files that its command names.
    pub scripts: Vec<PathBuf>,
    /// Why it cannot be run here, through no fault of its own.
    pub obstacle: Option<String>,
    /// The checks that its command or scripts ask to have ignored.
    pub ignores: Vec<String>,
}

/// Reads `source` as `host` would. A faulty config is a finding; an error means that it could not be read.
pub fn load(host: Host, source: &Source) -> Result<Loaded> {
    load_for(host, source, None)
}

/// As [`load`], and also compares the hooks with those of the person whose home folder this is.
pub fn load_for(host: Host, source: &Source, home: Option<&Path>) -> Result<Loaded> {
    let (site, plugin) = source.open(host)?;
    let (root, findings) = (site.root.clone(), plugin.findings);
    let mut loaded = Loaded { root, plugin: site.plugin, findings, ..Loaded::default() };
    let mut library = Library::default();
    for document in &plugin.documents {
        loaded.add(&site, document, &mut library)?;
    }
    if plugin.is_refused {
        loaded.hooks.clear();
    }
    let beside = hooks_beside(host, &site, &plugin.documents, home);
    loaded.findings.extend(checks::registered_twice::check(&loaded.hooks, &beside));
    loaded.findings.sort_by_cached_key(|found| (found.location.clone(), found.check.id));
    Ok(loaded)
}

/// A command that no config registers, with what reading its scripts finds. Its paths are absolute.
pub(crate) fn of_command(
    event: &'static Event,
    entry: Entry,
    label: String,
) -> (Hook, Vec<Finding>) {
    let program = Program::of_command(event, &entry, label);
    let findings = checks::of_program(&program);
    (program.into_hook(), findings)
}

/// A fault in another file is not this config's, so one that cannot be read is passed over.
fn hooks_beside(host: Host, site: &Site, own: &[Document], home: Option<&Path>) -> Vec<Hook> {
    let own: Vec<_> =
        own.iter().flat_map(|document| fs_err::canonicalize(&document.file)).collect();
    let (mut beside, mut library) = (Loaded::default(), Library::default());
    for file in source::other_layers(host, site, home) {
        if fs_err::canonicalize(&file).is_ok_and(|file| !own.contains(&file))
            && let Ok(document) = Document::read(host, &shown(&file))
        {
            let _ = beside.add(site, &document, &mut library);
        }
    }
    beside.hooks
}

/// The path as reports give it: from the current folder, if it lies below that.
fn shown(path: &Path) -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    tidy(path.strip_prefix(here).unwrap_or(path))
}

impl Loaded {
    fn add(&mut self, site: &Site, document: &Document, library: &mut Library) -> Result<()> {
        if crate::agents::of(document.host).config.passes_env && !site.plugin {
            self.env = BTreeMap::deserialize(&document.value["env"]).unwrap_or_default();
        }
        self.files.push(document.file.clone());
        let layout = Layout::of(document)?;
        self.findings.extend(checks::of_file(&layout));
        for handler in &layout.handlers {
            let Some(entry) = handler.entry() else { continue };
            let subject = Subject::new(site, document, handler, &entry, &self.env);
            let program = Program::of_subject(&subject, library);
            self.findings.extend(checks::of_hook(&subject));
            self.findings.extend(checks::of_program(&program));
            let event = handler.event;
            if layout.loads(handler) && verdict::runs_kind(event.host, event.name, entry.kind) {
                self.needs.extend(checks::needs_version::needs(&subject));
                let obstacle = checks::unusable_script::obstacle(&subject);
                let entry = subject.runnable_entry();
                self.hooks.push(Hook { entry, obstacle, ..program.into_hook() });
            }
        }
        Ok(())
    }
}
