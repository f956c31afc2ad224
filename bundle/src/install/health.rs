//! Whether an agent has our hooks, and will run them.

use std::path::{Path, PathBuf};

use hookwright_agents::agent;
use hookwright_agents::settings::{Call, Listed, Registration, Scope, Target, too_old};
use hookwright_base::places;
use hookwright_schemas::{Host, Version};
use serde::Serialize;

use super::{Manifest, Program, binary, drift, probe};

/// The state of our hooks in one scope of one agent.
#[derive(Serialize)]
pub struct Health {
    pub host: Host,
    /// `None` if the agent is not on PATH, or does not say.
    pub version: Option<Version>,
    pub scope: Scope,
    pub file: Option<PathBuf>,
    /// Whether entries of ours were found. They may be hidden in a file that does not parse.
    pub installed: bool,
    pub problems: Vec<String>,
    /// The hooks run, but something could undo their answers.
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
}

/// Whether any scope of the agent has our hooks. It runs nothing.
pub fn is_registered(host: Host, project_root: &Path) -> bool {
    let mut files = Target::all(host, project_root).filter_map(|target| target.read().ok());
    files.any(|file| !file.document.ours().is_empty()) || agent(host).has_plugin(project_root)
}

/// Each scope that has our hooks, or a file that cannot be read.
pub fn of(host: Host, version: Option<Version>, project_root: &Path) -> Vec<Health> {
    let mut all: Vec<Health> = Vec::new();
    for target in Target::all(host, project_root) {
        if all.iter().any(|earlier| earlier.file.as_ref() == Some(&target.file)) {
            continue;
        }
        let mut health = Health::new(host, version, target.scope, Some(target.file.clone()));
        match target.read() {
            Ok(registration) => {
                if registration.document.ours().is_empty()
                    || registration.held_by(project_root).is_some()
                {
                    continue;
                }
                health.examine(&registration, project_root);
            }
            Err(error) => {
                health.installed = false;
                health.problems.push(format!("{error:#}"));
            }
        }
        all.push(health);
    }
    if agent(host).has_plugin(project_root) {
        let mut health = Health::new(host, version, Scope::Plugin, None);
        health
            .notes
            .push("The agent manages it, so only a recorded event shows that it runs.".into());
        all.push(health);
    }
    let mut installed = all.iter_mut().filter(|health| health.installed);
    if let Some(first) = installed.next() {
        first.problems.extend(too_old(host, version));
        first.warnings = agent(host).hazards(project_root);
        for other in installed {
            let scope = first.scope;
            other.notes.push(format!(
                "A duplicate of the {scope} scope: guards run in both, all else in one."
            ));
        }
    }
    all
}

impl Health {
    fn new(host: Host, version: Option<Version>, scope: Scope, file: Option<PathBuf>) -> Self {
        let (problems, warnings, notes) = Default::default();
        Self { host, version, scope, file, installed: true, problems, warnings, notes }
    }

    fn examine(&mut self, registration: &Registration, project_root: &Path) {
        let (host, scope) = (self.host, self.scope);
        let repair =
            format!("Run `{} install --host {host} --scope {scope}`.", places::own_command());
        let ours = registration.document.ours();
        let mut manifest = Manifest::of(&registration.target, self.version);
        if let Some(program) = own_choice(&ours) {
            manifest.program = program;
        }

        let mut faults = drift::faults(&ours, &manifest, self.version);
        match manifest.program.locate() {
            None => faults.push(format!("The binary is missing: {}.", manifest.program.in_shell())),
            // A repository's settings can name any program, so no other is ever run.
            Some(_) if manifest.program != Program::of(scope) => {}
            Some(binary) => {
                match probe::run(&manifest) {
                    Ok(outcome) => self.notes.push(format!("In a test, {outcome}")),
                    Err(error) => faults.push(format!("The self-test failed: {error:#}.")),
                }
                if !binary::is_self(&binary).unwrap_or(true) {
                    let other = binary.display();
                    self.notes.push(format!("{other} is another build than this one. {repair}"));
                }
            }
        }
        self.problems.extend(faults.into_iter().map(|fault| format!("{fault} {repair}")));
        self.problems.extend(agent(host).obstacles(registration, project_root, self.version));
    }
}

/// The path in entries that were made with `manifest --command`.
fn own_choice(ours: &[Listed]) -> Option<Program> {
    let Call { program, .. } = Call::of(&ours.first()?.value)?;
    Path::new(&program).is_absolute().then_some(Program::At(program))
}
