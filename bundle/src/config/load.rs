//! Reads the layers, lowest first: user, project, policy.
//!
//! A slip must not undo what a file asked for. One that cannot be parsed gives way to its last
//! version that worked. One that has a bad entry, or awaits trust, keeps that version's limits on
//! what is recorded and deleted.

use std::fmt;
use std::path::{Path, PathBuf};

use hookwright_base::project::Project;
use hookwright_base::{decode, places};
use toml::de::DeTable;

use super::intent::Intent;
use super::layer::{self, Layer};
use super::source::{Origin, Source};
use super::{Config, Policy, TIGHTENING, trust};

/// The sections that record something, each with the setting that switches it off.
const RECORDERS: &[(&str, &str)] = &[
    ("memory", "memory.enabled = false"),
    ("journal", "journal.enabled = false"),
    ("undo", "undo.enabled = false"),
];

/// Something in a config file that has no effect, and why.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Problem {
    pub file: PathBuf,
    pub line: Option<usize>,
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(out, "{}{line}: {}", self.file.display(), self.message)
    }
}

#[derive(Debug, Default)]
pub struct Loaded {
    pub config: Config,
    pub problems: Vec<Problem>,
    /// There is a policy, but what it demands is unknown.
    pub policy_unreadable: bool,
    /// Part of the project's config waits for `hookwright trust`.
    pub untrusted: bool,
    /// The files that can be fallen back on, and those that are missing.
    working: Vec<(Origin, Option<String>)>,
}

impl Loaded {
    /// The config in force for work that started in `folder`, which lies in `project`.
    pub fn read(project: &Project, folder: &Path) -> Self {
        let sources = [Origin::Policy, Origin::User, Origin::Project]
            .map(|origin| Source::read(origin, project));
        let mut loaded = Reading::new(project, Check::MergedOnly).finish(&sources);
        if !loaded.problems.is_empty() {
            loaded = Reading::new(project, Check::EachLayer).finish(&sources);
        }
        loaded.report_misplaced(project, folder);
        loaded
    }

    /// Keeps the files that work, for the day when they do not. Whoever writes to the state folder
    /// next reports it if that cannot be done.
    pub fn remember(&self, project: &Project) {
        for (origin, text) in &self.working {
            let _ = origin.remember(project, text.as_deref());
        }
    }

    fn report(&mut self, file: &Path, message: String) {
        self.problems.push(Problem { file: file.to_owned(), line: None, message });
    }

    fn report_misplaced(&mut self, project: &Project, folder: &Path) {
        let root = &project.root;
        for below_root in folder.ancestors().take_while(|up| up != root && up.starts_with(root)) {
            let file = below_root.join(places::PROJECT_FILE);
            if file.exists() {
                self.report(
                    &file,
                    format!("ignored; a project's config belongs in {}", root.display()),
                );
            }
        }
    }
}

/// Checking a layer by itself doubles the cost of reading it, so that waits until something is wrong.
#[derive(Clone, Copy, PartialEq)]
enum Check {
    MergedOnly,
    EachLayer,
}

struct Reading<'a> {
    project: &'a Project,
    check: Check,
    policy: Policy,
    loaded: Loaded,
    retention_in_doubt: bool,
    /// The file whose settings for team memory are in doubt.
    sharing_in_doubt: Option<&'a Path>,
}

impl<'a> Reading<'a> {
    fn new(project: &'a Project, check: Check) -> Self {
        let (policy, loaded) = (Policy::default(), Loaded::default());
        Self { project, check, policy, loaded, retention_in_doubt: false, sharing_in_doubt: None }
    }

    fn finish(mut self, [policy, user, project]: &'a [Source; 3]) -> Loaded {
        let policy_layer = self.layer(policy);
        let mut merged = DeTable::new();
        for source in [user, project] {
            let mut layer = self.layer(source);
            let dropped = layer.restrict(|key| !self.is_reserved(key, &policy_layer));
            if !dropped.is_empty() {
                let message =
                    format!("only {} can set {}", places::POLICY_FILE, dropped.join(", "));
                self.loaded.report(&source.file, message);
            }
            layer::merge(&mut merged, layer.table);
        }
        layer::merge(&mut merged, policy_layer.table);

        let mut loaded = self.loaded;
        match decode::from_table(merged) {
            Ok(config) => loaded.config = Config::without_rules_switched_off(config),
            Err(error) => {
                loaded.policy_unreadable = policy.exists();
                loaded.report(&project.file, format!("the layers conflict: {error}"));
                loaded.config.memory.enabled = false;
                self.retention_in_doubt = true;
            }
        }
        loaded.config.retention_in_doubt = self.retention_in_doubt;
        if let Some(file) = self.sharing_in_doubt
            && loaded.config.memory.remote.url.take().is_some()
        {
            loaded.report(file, "team memory is paused until this file applies in full".into());
        }
        loaded
    }

    /// Whether only the policy may set a dotted key.
    fn is_reserved(&self, key: &str, policy_layer: &Layer) -> bool {
        let section = key.split('.').next().unwrap_or(key);
        let is_locked = section == "policy"
            || self.policy.locks(section)
            || policy_layer.has_rules_under(section);
        is_locked && !TIGHTENING.contains(&key)
    }

    /// What applies of one file.
    fn layer(&mut self, source: &'a Source) -> Layer<'a> {
        if !source.exists() {
            self.loaded.working.push((source.origin, None));
            return Layer::empty(&source.file);
        }
        let problems_before = self.loaded.problems.len();
        let parsed = self.parse(source);
        let has_slip = self.loaded.problems.len() > problems_before;
        let is_trusted = self.trusts(source, source.current());
        self.retention_in_doubt |= has_slip;

        let Some(mut layer) = parsed else { return self.stand_in(source, is_trusted) };
        if is_trusted && !has_slip {
            self.loaded.working.push((source.origin, source.current().map(str::to_owned)));
            return layer;
        }
        if !is_trusted {
            self.withhold_untrusted(source, &mut layer);
        }
        if let Some(mut earlier) = self.earlier(source) {
            earlier.restrict(outlasts_a_slip);
            layer::merge(&mut earlier.table, layer.table);
            layer.table = earlier.table;
        }
        self.heed_intent(source, is_trusted, &mut layer);
        let texts = [source.current(), source.earlier()].into_iter().flatten();
        if texts.map(Intent::of).any(|intent| intent.has_team_memory()) {
            self.sharing_in_doubt = Some(&source.file);
        }
        layer
    }

    /// `None` if the file is past saving.
    fn parse(&mut self, source: &'a Source) -> Option<Layer<'a>> {
        if let Err(error) = &source.text {
            self.loaded
                .report(&source.file, format!("{}; this file is ignored", error.root_cause()));
        }
        let mut layer = Layer::parse(&source.file, source.current()?, &mut self.loaded.problems)?;
        if source.origin == Origin::Policy {
            self.policy = layer.sift(&mut self.loaded.problems)?.policy;
        } else if self.check == Check::EachLayer {
            layer.sift(&mut self.loaded.problems)?;
        }
        Some(layer)
    }

    /// What applies in the place of a file that is past saving.
    fn stand_in(&mut self, source: &'a Source, is_trusted: bool) -> Layer<'a> {
        let mut layer = Layer::empty(&source.file);
        if let Some(earlier) = self.earlier(source) {
            layer = earlier;
            if source.origin == Origin::Policy {
                // The copy is in the person's own folder, so it cannot speak for the machine.
                layer.restrict(outlasts_a_slip);
            } else {
                self.loaded
                    .report(&source.file, "its last version that worked applies meanwhile".into());
            }
        } else if Intent::of(source.current().unwrap_or_default()).has_team_memory() {
            self.sharing_in_doubt = Some(&source.file);
        }
        self.loaded.policy_unreadable |= source.origin == Origin::Policy;
        self.heed_intent(source, is_trusted, &mut layer);
        layer
    }

    fn trusts(&self, source: &Source, text: Option<&str>) -> bool {
        source.origin != Origin::Project || trust::holds(self.project, &self.policy, text)
    }

    fn earlier(&self, source: &'a Source) -> Option<Layer<'a>> {
        let text = source.earlier().filter(|text| self.trusts(source, Some(text)))?;
        let mut already_reported = Vec::new();
        let mut layer = Layer::parse(&source.file, text, &mut already_reported)?;
        layer.sift(&mut already_reported)?;
        Some(layer)
    }

    /// Switches off what the file seems to switch off. A stranger's file may keep memory from
    /// recording, but not the journal or undo, which watch over the agent's work in that very project.
    fn heed_intent(&mut self, source: &Source, is_trusted: bool, layer: &mut Layer<'a>) {
        let intent = Intent::of(source.current().unwrap_or_default());
        self.retention_in_doubt |= intent.has_retention();
        for (section, switch) in RECORDERS {
            if (is_trusted || *section == "memory")
                && intent.switches_off(section)
                && let Ok(switch) = DeTable::parse(switch)
            {
                layer::merge(&mut layer.table, switch.into_inner());
            }
        }
    }

    fn withhold_untrusted(&mut self, source: &Source, layer: &mut Layer) {
        let waiting = layer.restrict(|key| TIGHTENING.contains(&key));
        self.loaded.untrusted = !waiting.is_empty();
        if self.loaded.untrusted {
            let (keys, program) = (waiting.join(", "), places::own_command());
            let advice = format!("read the file, then run `{program} trust` in its folder");
            self.loaded
                .report(&source.file, format!("not trusted, so these wait: {keys}; {advice}"));
        }
    }
}

/// The settings that say what is recorded and for how long, and the switches of all but the guards.
fn outlasts_a_slip(key: &str) -> bool {
    match key.split_once('.') {
        Some(("journal" | "undo", _)) => true,
        Some(("commands" | "writes" | "data", _)) | None => false,
        Some((_, setting)) => setting == "enabled",
    }
}
