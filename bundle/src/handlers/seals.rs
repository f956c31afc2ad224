//! Refuses writes to a sealed scope, and to an exclusive one that the session is not bound to.

use std::path::Path;

use anyhow::Result;
use hookwright_agents::event::Moment;
use hookwright_agents::reply::{Reply, Verdict};
use hookwright_base::files;

use super::{Handler, InExplain, Phase};
use crate::hook::Hook;
use crate::workflow::scopes::{Map, Scope};
use crate::workflow::{Facts, read_state};

pub const HANDLER: Handler = Handler {
    name: "seals",
    about: "Refuses writes to a sealed scope, or to an exclusive one that the session is not bound to.",
    phase: Phase::Judge,
    in_explain: InExplain::Runs,
    moments: &[Moment::BeforeTool],
    enabled: |config| config.scope.iter().any(|rule| rule.can_refuse()),
    run,
    ..Handler::DEFAULTS
};

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    let effects = hook.effects();
    if effects.changed_paths().next().is_none() {
        return Ok(());
    }
    let (map, facts) = (Map::of(hook), Facts::about(hook, Vec::new()));
    let sealed = |scope: Scope| {
        let folder = facts.shown(&scope.folder);
        format!(
            "`{}` ({folder}) is sealed, so nothing in it may change. Only the user can unseal it.",
            scope.name
        )
    };
    let written = effects.changed_paths().map(files::resolve).find_map(|path| {
        let seal = map.scopes_above(&path).find(Scope::is_sealed).map(sealed);
        seal.or_else(|| foreign(hook, &map, &path))
    });
    let removed_with_parent = || {
        let mut folders = effects.deletes.iter().filter(|path| path.is_dir() && !path.is_symlink());
        folders.find_map(|folder| {
            let folder = files::resolve(folder);
            map.all()
                .into_iter()
                .find(|scope| scope.folder.starts_with(&folder) && scope.is_sealed())
        })
    };
    if let Some(reason) = written.or_else(|| removed_with_parent().map(sealed)) {
        reply.object(Verdict::Deny, reason);
    }
    // Without its registry, a rule's seals are unknown.
    let unread = map.problems.into_iter().find(|(rule, _)| rule.can_refuse());
    unread.map_or(Ok(()), |(_, problem)| Err(problem))
}

/// A session that is bound to no exclusive scope may write to any.
fn foreign(hook: &Hook, map: &Map, path: &Path) -> Option<String> {
    let target = map.scope_of(path).filter(|scope| scope.rule.exclusive)?;
    // A guard does not depend on state; without it, the working folder is the only binding.
    let mut bound = read_state(hook, |state| state.bound_scopes.clone()).unwrap_or_default();
    bound.insert(files::resolve(&hook.event.cwd));
    let bound = bound.iter().filter_map(|folder| map.scope_of(folder));
    let bound: Vec<Scope> = bound.filter(|scope| scope.rule.exclusive).collect();
    if bound.iter().any(|scope| scope.folder == target.folder) {
        return None;
    }
    let own = bound.first()?;
    Some(format!(
        "This session works in `{}`, and the file is in `{}`. Ask the user; a prompt that names `{1}` opens it.",
        own.name, target.name
    ))
}
