//! The reasons to stop a call, put into words.

mod files;
mod merged;
mod refs;

use std::path::Path;

use anyhow::Result;
use hookwright_base::project::Project;
use hookwright_base::text;

pub use files::{of_losses, rule_of_harm};

use crate::rules::Verdict;
use crate::{Cause, Effects, Hazard, RefChange, UNKNOWN};

const NAMES_SHOWN: usize = 3;

#[derive(Debug)]
pub struct Stop {
    pub verdict: Verdict,
    pub rule: String,
    /// What would be lost. Both the person and the model read it.
    pub fact: String,
    /// What the model can do instead.
    pub instead: String,
    pub by: Cause,
}

impl Stop {
    fn ask(rule: &str, fact: String, instead: impl Into<String>) -> Self {
        Self {
            verdict: Verdict::Ask,
            rule: rule.into(),
            fact,
            instead: instead.into(),
            by: Cause::default(),
        }
    }

    /// The fact, with the line of the script that it comes from, and the rule.
    pub fn reason(&self, effects: &Effects, project: &Project) -> String {
        let source = self.by.script.map_or(String::new(), |index| {
            let script = &effects.scripts[index];
            let name = script
                .name
                .as_ref()
                .map_or(String::new(), |name| format!("`{}` in ", text::one_line(name)));
            format!(
                " It comes from {name}{}:{}.",
                crate::shown(&script.file, project),
                self.by.line
            )
        });
        hookwright_secrets::scrub(&format!("{}{source} (rule {})", self.fact, self.rule))
            .into_owned()
    }
}

pub fn of_unevaluated(why: &str) -> Stop {
    let fact = format!("This command could not be checked: {why}.");
    Stop::ask("shell.unreadable", fact, "Correct it, or split it into simpler commands.")
}

pub fn rule_of_hazard(hazard: &Hazard) -> &'static str {
    match hazard {
        Hazard::UnknownTarget => "files.unknown",
        Hazard::Remote(_) => "files.remote",
        Hazard::Disk(_) => "disks.overwrite",
        Hazard::Ref(_, RefChange::DropStash(_)) => "git.stash",
        Hazard::Ref(_, RefChange::DeleteBranches { .. }) => "git.branch",
        Hazard::Ref(_, RefChange::DeleteRemote { .. }) => "git.delete-remote",
        Hazard::Ref(_, RefChange::RewriteBranch(_)) => "git.lease-shared",
    }
}

/// `None` if git shows that nothing would be lost.
pub fn of_hazard(hazard: &Hazard, by: Cause, project: &Project) -> Result<Option<Stop>> {
    let rule = rule_of_hazard(hazard);
    let stop = match hazard {
        Hazard::UnknownTarget => {
            let fact = "This would delete paths that are only known once the command runs.".into();
            Stop::ask(rule, fact, "Print them first, then delete them by name.")
        }
        Hazard::Remote(deed) => {
            let deed = text::one_line(deed).replace(UNKNOWN, "…");
            let fact = format!(
                "This would {deed} on another machine or in a container, where undo does not reach."
            );
            Stop::ask(rule, fact, "Move the files aside there instead.")
        }
        Hazard::Disk(device) => {
            let fact = format!("This would overwrite the disk {}.", device.display());
            Stop { verdict: Verdict::Deny, ..Stop::ask(rule, fact, "Write to a file instead.") }
        }
        Hazard::Ref(folder, change) => match refs::judge(folder, change, project)? {
            Some((fact, instead)) => Stop::ask(rule, fact, instead),
            None => return Ok(None),
        },
    };
    Ok(Some(Stop { by, ..stop }))
}

fn first_few(names: impl Iterator<Item = String>) -> String {
    let mut names: Vec<String> = names.take(NAMES_SHOWN + 1).collect();
    if let Some(extra) = names.get_mut(NAMES_SHOWN) {
        *extra = "…".into();
    }
    names.join(", ")
}

fn quoted(path: &Path) -> String {
    shlex::try_quote(&path.to_string_lossy()).map(Into::into).unwrap_or_default()
}
