//! Whether an agent has our hooks, and will run them.

use std::path::{Path, PathBuf};

use hookwright_agents::settings::{Call, Listed, Registration, Scope, Target};
use hookwright_base::places;
use hookwright_schemas::Host;
use serde::Serialize;

use super::{Manifest, Program, binary, probe};

/// The state of our hooks in one scope of one agent.
#[derive(Serialize)]
pub struct Health {
    pub host: Host,
    pub scope: Scope,
    pub file: Option<PathBuf>,
    /// Whether entries of ours were found. They may be hidden in a file that does not parse.
    pub installed: bool,
    pub problems: Vec<String>,
    pub notes: Vec<String>,
}

/// Each scope that has our hooks, or a file that cannot be read.
pub fn of(host: Host, project_root: &Path) -> Vec<Health> {
    let mut all: Vec<Health> = Vec::new();
    for target in Target::all(host, project_root) {
        if all.iter().any(|earlier| earlier.file.as_ref() == Some(&target.file)) {
            continue;
        }
        let mut health = Health::new(host, target.scope, Some(target.file.clone()));
        match target.read() {
            Ok(it) if it.document.ours().is_empty() || it.held_by(project_root).is_some() => {
                continue;
            }
            Ok(registration) => health.examine(&registration, project_root),
            Err(error) => {
                health.installed = false;
                health.problems.push(format!("{error:#}"));
            }
        }
        all.push(health);
    }
    if hookwright_agents::agent(host).has_plugin(project_root) {
        let mut health = Health::new(host, Scope::Plugin, None);
        health.notes.push("The agent manages it. The table below shows whether it runs.".into());
        all.push(health);
    }
    let mut installed = all.iter_mut().filter(|health| health.installed);
    if let Some(first) = installed.next().map(|health| health.scope) {
        let note =
            format!("A duplicate of the {first} scope: guards run in both, all else in one.");
        installed.for_each(|health| health.notes.push(note.clone()));
    }
    all
}

impl Health {
    fn new(host: Host, scope: Scope, file: Option<PathBuf>) -> Self {
        Self { host, scope, file, installed: true, problems: Vec::new(), notes: Vec::new() }
    }

    fn examine(&mut self, registration: &Registration, project_root: &Path) {
        let (host, scope) = (self.host, self.scope);
        let repair =
            format!("Run `{} install --host {host} --scope {scope}`.", places::own_command());
        let ours = registration.document.ours();
        let usual = Manifest::of(&registration.target);
        let manifest =
            Manifest { program: own_choice(&ours).unwrap_or(usual.program.clone()), ..usual };

        let mut faults = differences(&ours, &manifest);
        match manifest.program.locate() {
            None => faults.push(format!("The binary is missing: {}.", manifest.program.in_shell())),
            // A repository's settings can name any program, so no other is ever run.
            Some(_) if manifest.program != usual.program => {}
            Some(binary) => {
                match probe::run(&manifest) {
                    Ok(result) => self.notes.push(result),
                    Err(error) => faults.push(format!("The self-test failed: {error:#}.")),
                }
                if !binary::is_self(&binary).unwrap_or(true) {
                    let other = binary.display();
                    self.notes.push(format!("{other} is another build than this one. {repair}"));
                }
            }
        }
        self.problems.extend(faults.into_iter().map(|fault| format!("{fault} {repair}")));
        self.problems.extend(hookwright_agents::agent(host).obstacles(registration, project_root));
    }
}

/// The path in entries that were made with `manifest --command`.
fn own_choice(ours: &[Listed]) -> Option<Program> {
    let Call { program, .. } = Call::of(&ours.first()?.value)?;
    Path::new(&program).is_absolute().then_some(Program::At(program))
}

fn differences(ours: &[Listed], manifest: &Manifest) -> Vec<String> {
    let wanted = manifest.entries();
    let count = |event: &str| ours.iter().filter(|entry| entry.event == event).count();
    let events = || wanted.iter().map(|(event, _)| *event);
    let is_wanted = |it: &Listed| {
        !it.filtered && wanted.iter().any(|(event, entry)| *event == it.event && *entry == it.value)
    };
    let changed = ours.iter().filter(|entry| !is_wanted(entry)).map(|entry| entry.event.as_str());
    let kinds: [(&str, Vec<&str>); 3] = [
        ("Drift: there is no entry for", events().filter(|event| count(event) == 0).collect()),
        ("Drift: the entry was changed for", changed.collect()),
        ("There are duplicate entries for", events().filter(|event| count(event) > 1).collect()),
    ];
    let found = kinds.into_iter().filter(|(_, events)| !events.is_empty());
    found.map(|(fault, events)| format!("{fault} {}.", events.join(", "))).collect()
}
