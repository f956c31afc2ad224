//! Works out every change for one settings file before any is made.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use hookwright_agents::settings::{
    Document, Pin, Registration, Scope, Target, exact_text, is_blank,
};
use hookwright_base::project::Project;
use hookwright_base::{files, git};
use rustix::fs::Access;
use serde_json::{Value, json};

use super::ledger::Receipt;
use super::{Ledger, side_files};
use crate::install::Manifest;

pub struct Plan {
    pub target: Target,
    /// Only those that change something.
    pub edits: Vec<Edit>,
    pub notes: Vec<String>,
    pub(super) receipt: Option<Receipt>,
}

/// `None` is a file that does not exist.
pub struct Edit {
    pub file: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Edit {
    /// A mode that forbids writing is respected even for root, whom the kernel would let pass.
    pub fn is_read_only(&self) -> bool {
        let file = files::resolve(&self.file);
        let folder = file.ancestors().skip(1).find(|up| up.exists());
        let locked = |path: &Path| {
            path.metadata().is_ok_and(|metadata| {
                metadata.permissions().readonly()
                    || rustix::fs::access(path, Access::WRITE_OK).is_err()
            })
        };
        locked(&file) || folder.is_some_and(locked)
    }

    pub(super) fn apply(&self) -> Result<()> {
        match &self.after {
            Some(text) => files::replace(&self.file, text),
            None => Ok(fs_err::remove_file(files::resolve(&self.file))?),
        }
    }
}

impl Plan {
    pub fn install(
        target: &Target,
        manifest: &Manifest,
        project: &Project,
        ledger: &Ledger,
    ) -> Result<Self> {
        let registration = target.read()?;
        refuse_shared_file(&registration, project)?;
        let (mut plan, mut document) = (Self::empty(target), registration.document);
        let before = exact_text(&target.file)?;
        let old_events: Vec<String> =
            document.ours().into_iter().map(|entry| entry.event).collect();
        let known = if old_events.is_empty() { None } else { ledger.receipt(&target.file) };
        let receipt = known.cloned().unwrap_or_else(|| Receipt {
            host: target.host,
            blank: before.clone().filter(|text| is_blank(text)),
            had: if old_events.is_empty() {
                keys_of(&document, before.is_some())
            } else {
                [].into()
            },
        });

        let mut edit = || {
            plan.register(&mut document, &manifest.entries())?;
            prune(&mut document, &old_events, &receipt.had)?;
            if let Some(Pin::Setting { path, value }) = plan.pin() {
                if let [section, _] = path {
                    document.provide(&[section], json!({}))?;
                }
                document.provide(path, value.into())?;
            }
            anyhow::Ok(())
        };
        edit().with_context(|| format!("cannot add hooks to {}", target.file.display()))?;
        plan.push(&target.file, before, Some(document.text().to_owned()));
        plan.receipt = Some(receipt);

        if let Some(Pin::Toml { file, table, key }) = plan.pin() {
            plan.rewrite(Path::new(file), ledger, |text| side_files::pinning(text, table, key))?;
        }
        if let Some((exclude, name)) = plan.exclusion(project) {
            if is_tracked(target, project) {
                plan.notes.push(format!("git tracks {name}, so take care not to commit this."));
            } else {
                plan.rewrite(&exclude, ledger, |text| Ok(side_files::excluding(text, name)))?;
                plan.notes.push(format!("It is kept out of commits by {}.", exclude.display()));
            }
        }
        Ok(plan)
    }

    /// `None` if the scope has no entries of ours.
    pub fn uninstall(target: &Target, project: &Project, ledger: &Ledger) -> Result<Option<Self>> {
        let registration = target.read()?;
        let ours = registration.document.ours();
        if ours.is_empty() || registration.held_by(&project.root).is_some() {
            return Ok(None);
        }
        let (mut plan, mut document) = (Self::empty(target), registration.document);
        let receipt = ledger.receipt(&target.file);
        let had = receipt.map(|receipt| receipt.had.clone()).unwrap_or_default();
        let events: Vec<String> = ours.into_iter().map(|entry| entry.event).collect();
        plan.register(&mut document, &[])?;
        prune(&mut document, &events, &had)?;
        if let Some(Pin::Setting { path, value }) = plan.pin() {
            unset_if(&mut document, path, &value.into(), &had)?;
            unset_if(&mut document, &path[..1], &json!({}), &had)?;
        }

        let is_bare = document.text() == hookwright_agents::agent(target.host).syntax().skeleton;
        // A link's target belongs to someone's dotfiles, unless we made it.
        let may_go = ledger.has_created(&target.file) || !target.file.is_symlink();
        let after = match receipt.and_then(|receipt| receipt.blank.clone()) {
            Some(blank) if is_bare => Some(blank),
            None if is_bare && may_go && !had.contains(THE_FILE) => None,
            _ => Some(document.text().to_owned()),
        };
        plan.push(&target.file, exact_text(&target.file)?, after);

        if let Some(Pin::Toml { file, table, key }) = plan.pin() {
            let unpinned = |text: &str| Ok(side_files::not_pinning(text, table, key));
            plan.rewrite(Path::new(file), ledger, unpinned)?;
        }
        if let Some((exclude, name)) = plan.exclusion(project) {
            plan.rewrite(&exclude, ledger, |text| Ok(side_files::not_excluding(text, name)))?;
        }
        Ok(Some(plan))
    }

    fn register(&mut self, document: &mut Document, entries: &[(&str, Value)]) -> Result<()> {
        let places_of_others = |document: &Document| -> Vec<_> {
            let others = document
                .entries()
                .into_iter()
                .filter(|entry| !hookwright_agents::settings::is_ours(&entry.value));
            others.map(|entry| (entry.position, entry.index)).collect()
        };
        let before = places_of_others(document);
        document.register(entries)?;
        let Target { host, scope, .. } = self.target;
        let needs_approval =
            hookwright_agents::agent(host).syntax().approval && scope != Scope::Managed;
        if needs_approval && places_of_others(document) != before {
            let advice = "Other hooks in this file have moved, so approve them again with /hooks.";
            self.notes.push(advice.to_owned());
        }
        Ok(())
    }

    fn empty(target: &Target) -> Self {
        Self { target: target.clone(), edits: Vec::new(), notes: Vec::new(), receipt: None }
    }

    fn pin(&self) -> Option<Pin> {
        if self.target.scope != Scope::Managed {
            return None;
        }
        hookwright_agents::agent(self.target.host).pin()
    }

    /// Git's private list of ignored files, and the local settings' name for it.
    fn exclusion(&self, project: &Project) -> Option<(PathBuf, &'static str)> {
        if self.target.scope != Scope::Local {
            return None;
        }
        let repository = project.repository.as_ref()?;
        Some((
            repository.join("info/exclude"),
            hookwright_agents::agent(self.target.host).layout().local,
        ))
    }

    fn push(&mut self, file: &Path, before: Option<String>, after: Option<String>) {
        if before != after {
            self.edits.push(Edit { file: file.to_owned(), before, after });
        }
    }

    /// A file that we made goes once it is empty.
    fn rewrite(
        &mut self,
        file: &Path,
        ledger: &Ledger,
        change: impl FnOnce(&str) -> Result<String>,
    ) -> Result<()> {
        let before = exact_text(file)?;
        let after = change(before.as_deref().unwrap_or_default());
        let after = after.with_context(|| format!("cannot change {}", file.display()))?;
        let stays = !after.is_empty() || (before.is_some() && !ledger.has_created(file));
        self.push(file, before, stays.then_some(after));
        Ok(())
    }
}

/// The key in [`Receipt::had`] that stands for the file itself.
const THE_FILE: &str = "";

/// The keys of the first two levels that an uninstall could take for its own leftovers.
fn keys_of(document: &Document, exists: bool) -> BTreeSet<String> {
    let mut keys = BTreeSet::from_iter(exists.then(|| THE_FILE.to_owned()));
    let sections = document.value().as_object().into_iter().flatten();
    for (section, content) in sections.filter(|(name, _)| name.to_lowercase().contains("hooks")) {
        let inner = content.as_object().into_iter().flatten();
        keys.extend(inner.map(|(key, _)| format!("{section}.{key}")).chain([section.clone()]));
    }
    keys
}

/// Removes the lists that held only our entries.
fn prune(document: &mut Document, events: &[String], had: &BTreeSet<String>) -> Result<()> {
    for event in events.iter().rev() {
        unset_if(document, &["hooks", event], &json!([]), had)?;
    }
    unset_if(document, &["hooks"], &json!({}), had)
}

fn unset_if(
    document: &mut Document,
    path: &[&str],
    is: &Value,
    had: &BTreeSet<String>,
) -> Result<()> {
    if document.get(path) == Some(is) && !had.contains(&path.join(".")) {
        document.unset(path)?;
    }
    Ok(())
}

fn refuse_shared_file(registration: &Registration, project: &Project) -> Result<()> {
    let Target { host, scope, file } = &registration.target;
    let (sharers, file) = (registration.target.sharers(&project.root), file.display());
    ensure!(
        !sharers.contains(&Scope::User),
        "{file} is the user scope's file; run this in a project"
    );
    if *scope != Scope::User
        && let Some(other) = registration.held_by(&project.root)
    {
        bail!("{file} holds the hooks of the {other} scope already; uninstall those first");
    }
    let is_teams = sharers.contains(&Scope::Project) && is_tracked(&registration.target, project);
    ensure!(
        *scope != Scope::Local || !is_teams,
        "{} has no settings file for one person, and git tracks {file}; use --scope user or project",
        host.title()
    );
    Ok(())
}

fn is_tracked(target: &Target, project: &Project) -> bool {
    let file = hookwright_agents::agent(target.host).layout().local;
    git::output(&project.root, ["ls-files", "--error-unmatch", "--", file]).is_ok()
}
