//! Tells the model which scope it is in or was asked about, and who else works there.

mod presence;

use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::Result;
use hookwright_agents::event::{Kind, Moment};
use hookwright_agents::reply::Reply;
use hookwright_base::{files, globs, text};

use super::{Diagnosis, Handler, InExplain, Phase};
use crate::hook::Hook;
use crate::workflow::scopes::{Map, Scope, ScopeRule};
use crate::workflow::{Checked, Facts, On, Span, read_state, update_state};

pub const HANDLER: Handler = Handler {
    name: "scopes",
    about: "Tells the model which part of the project it is in or was asked about, and who else works there.",
    phase: Phase::Act,
    in_explain: InExplain::Runs,
    moments: &[
        Moment::SessionStart,
        Moment::Prompt,
        Moment::AfterTool,
        Moment::CwdChanged,
        Moment::SessionEnd,
    ],
    enabled: |config| !config.scope.is_empty(),
    run,
    diagnose: Some(|project, config, _| {
        let problems = Map::new(config, &project.root).problems.into_iter();
        Ok(problems.map(|(_, problem)| Diagnosis::Broken(format!("{problem:#}"))).collect())
    }),
    ..Handler::DEFAULTS
};

/// How many scopes one prompt can bring up.
const NAMED_LIMIT: usize = 3;
const LOAD_FILE_LIMIT: u64 = 16 << 20;
/// Bytes of a loaded file that are passed on.
const LOAD_LIMIT: usize = 2000;
const OTHERS_LIMIT: usize = 12;

pub type Rule = Checked<ScopeRule>;

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    if hook.event.moment() == Moment::SessionEnd {
        return presence::exchange(hook, Vec::new()).map(drop);
    }
    let (map, facts) = (Map::of(hook), Facts::about(hook, Vec::new()));
    for (_, problem) in &map.problems {
        reply.failed(problem);
    }
    let here = map.scope_of(&files::resolve(&hook.event.cwd));
    let moved = follow(&facts, here.as_ref(), reply)?;
    let is_prompt = On::Prompt.is_now(hook);
    if is_prompt {
        bring_up(&facts, &map, here.as_ref(), reply)?;
    }
    let is_start = hook.event.moment() == Moment::SessionStart;
    if is_start {
        list_others(&facts, &map, here.as_ref(), reply);
    }
    if moved || is_prompt || is_start {
        report_company(&facts, &map, here.as_ref(), reply)?;
    }
    Ok(())
}

/// No agent takes context when the folder changes, so the next event that does carries it.
fn follow(facts: &Facts, here: Option<&Scope>, reply: &mut Reply) -> Result<bool> {
    let hook = facts.hook;
    let folder = here.map(|scope| scope.folder.clone());
    let is_start = matches!(hook.event.kind, Kind::SessionStart(_));
    let is_known = read_state(hook, |state| state.scope == folder)?;
    if hook.event.subagent.is_some() || (is_known && !is_start) {
        return Ok(false);
    }
    let is_told = here.is_none_or(|scope| {
        let opening =
            format!("You are working in `{}` ({}).", scope.name, facts.shown(&scope.folder));
        introduce(facts, scope, &opening, true, reply)
    });
    update_state(hook, |state| {
        if is_start {
            state.bound_scopes.extend(folder.clone());
        }
        state.scope = if is_told { folder } else { None };
    })?;
    Ok(true)
}

fn bring_up(facts: &Facts, map: &Map, here: Option<&Scope>, reply: &mut Reply) -> Result<()> {
    let hook = facts.hook;
    let mut named = map.all();
    named.retain(|scope| scope.is_named_in(facts.folded_text()));
    named.sort_by_key(|scope| Reverse(scope.name.len()));
    let folders: Vec<PathBuf> = named.iter().map(|scope| scope.folder.clone()).collect();
    update_state(hook, |state| {
        state.bound_scopes.extend(folders.clone());
        state.named_scopes = folders;
    })?;
    for scope in named.iter().take(NAMED_LIMIT) {
        let mut opening =
            format!("The prompt names `{}` ({}).", scope.name, facts.shown(&scope.folder));
        let is_elsewhere = here.is_none_or(|here| here.folder != scope.folder);
        if let Some(here) = here
            && is_elsewhere
            && scope.rule.exclusive
        {
            opening += &format!(
                " This session works in `{}`: confirm the switch with the user before you write there.",
                here.name
            );
        }
        let key = format!("loaded {}", scope.folder.display());
        let load = is_elsewhere
            && !scope.rule.load.is_empty()
            && !read_state(hook, |state| state.is_done(&key))?;
        if introduce(facts, scope, &opening, load, reply) && load {
            update_state(hook, |state| state.mark(key, Span::Chapter))?;
        }
    }
    Ok(())
}

fn introduce(facts: &Facts, scope: &Scope, opening: &str, load: bool, reply: &mut Reply) -> bool {
    let mut text = opening.to_owned();
    if scope.is_sealed() {
        text += " It is sealed: read it, but change nothing.";
    }
    let papers = scope.existing_papers(facts.root());
    if !papers.is_empty() {
        text += &format!(
            " Read its records first, and update them after the work: {}.",
            facts.listed(&papers)
        );
    }
    let brief = text.len();
    let loaded: &[String] = if load { &scope.rule.load } else { &[] };
    for file in loaded.iter().map(|name| scope.folder.join(name)) {
        let inside = globs::ensure_inside(&file, &scope.folder);
        match inside.and_then(|()| files::read_page(&file, LOAD_FILE_LIMIT)) {
            Ok(Some(page)) => {
                text += &format!(
                    "\n{}:\n{}",
                    facts.shown(&file),
                    hookwright_secrets::excerpt(page.trim(), LOAD_LIMIT)
                );
            }
            Ok(None) => {}
            Err(error) => reply.failed(&error),
        }
    }
    reply.add_context(&text) || reply.add_context(&text[..brief])
}

/// A model cannot guess the names of exclusive scopes, and needs them to ask for a switch.
fn list_others(facts: &Facts, map: &Map, here: Option<&Scope>, reply: &mut Reply) {
    if !facts.hook.config.scope.iter().any(|rule| rule.exclusive) {
        return;
    }
    let is_other =
        |scope: &Scope| scope.rule.exclusive && here.is_none_or(|here| here.folder != scope.folder);
    let others: Vec<PathBuf> = map
        .all()
        .into_iter()
        .filter(is_other)
        .map(|scope| scope.folder)
        .take(OTHERS_LIMIT)
        .collect();
    if !others.is_empty() {
        reply.add_context(&format!(
            "Other scopes, to work in when the user names one: {}.",
            facts.listed(&others)
        ));
    }
}

fn report_company(facts: &Facts, map: &Map, here: Option<&Scope>, reply: &mut Reply) -> Result<()> {
    let hook = facts.hook;
    let mut mine = read_state(hook, |state| state.named_scopes.clone())?;
    mine.extend(here.map(|scope| scope.folder.clone()));
    for (session, other) in presence::exchange(hook, mine.clone())? {
        let shared = other.folders.iter().filter(|folder| mine.contains(folder));
        for scope in shared.filter_map(|folder| map.scope_of(folder)) {
            let key = format!("met {session} in {}", scope.folder.display());
            if read_state(hook, |state| state.is_done(&key))? {
                continue;
            }
            let (agent, id) = (other.host.title(), text::one_line(&text::cut(&session, 40)));
            let news = format!(
                "Another live session ({agent}, {id}) is working in `{}`; its edits may cross yours.",
                scope.name
            );
            if reply.add_context(&news) | reply.add_notice(news) {
                update_state(hook, |state| state.mark(key, Span::Session))?;
            }
        }
    }
    Ok(())
}
