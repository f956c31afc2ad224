//! The one condition language.

use std::path::PathBuf;

use anyhow::{Error, Result};
use hookwright_agents::event::{Event, Kind, StartSource};
use hookwright_agents::script;
use hookwright_base::globs;
use hookwright_base::phrase::Phrase;
use hookwright_base::{files, places, text};
use hookwright_notes::links::resolve;
use schemars::JsonSchema;
use serde::Deserialize;

use super::command_start::CommandStart;
use super::turn::{self, TurnEvent};
use super::{Facts, On, Program, branch, changes, facts, read_state, scopes};
use crate::config::{Glob, OneOrMany, Pattern, Period};
use crate::services::notes;

const RUN_TIMEOUT: Period = Period::seconds(300);

/// A condition. Every key must hold; of a key's values, any one will do.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct When {
    /// Why the session starts: startup, resume, fork, clear or compact.
    #[schemars(with = "OneOrMany<String>")]
    pub source: OneOrMany<StartSource>,
    /// The tool: a kind (shell, edit, read, search, mcp, web, skill, question), or a glob of the agent's or Claude Code's name for it.
    pub tool: OneOrMany<Glob>,
    /// The first words of a command that the shell call runs, even in a chain or behind a wrapper.
    pub command: OneOrMany<CommandStart>,
    /// Words in the event's text: the prompt, reply, command or message.
    pub words: OneOrMany<Phrase>,
    /// A regular expression in the event's text.
    pub matches: OneOrMany<Pattern>,
    /// A glob of the git branch that the matched command runs on, the files are on, or the working folder has.
    pub branch: OneOrMany<Glob>,
    /// A label that is set.
    pub label: OneOrMany<String>,
    /// A file that the event is about.
    pub path: OneOrMany<Glob>,
    /// A file or folder that exists.
    pub exists: OneOrMany<Glob>,
    /// A tool, named as in `tool`, that was used this turn.
    pub used: OneOrMany<Glob>,
    /// How often, at least, a file or folder of the project was read or searched this turn, by a tool or the shell.
    pub reads: Option<usize>,
    /// A file that was created, changed or deleted this turn.
    pub changed: OneOrMany<Glob>,
    /// A file that was created this turn.
    pub created: OneOrMany<Glob>,
    /// Files that `path`, `changed` and `created` leave out.
    pub except: OneOrMany<Glob>,
    /// A glob of a scope's name. It holds the files or, with none, was named in the prompt or holds the working folder.
    pub scope: OneOrMany<Glob>,
    /// How many distinct files must match; 1 by default.
    pub files: Option<usize>,
    /// This page links each of the matched files.
    pub linked: Option<PathBuf>,
    /// Each scope with this many of the matched files has had a change to its records or docs this turn.
    pub records: Option<usize>,
    /// A condition that must not hold.
    pub not: Option<Box<When>>,
    /// Conditions of which one must hold.
    pub any: Vec<When>,
    /// A command that exits 0.
    pub run: Option<Program>,
    /// How long `run` may take; 5 minutes by default.
    pub timeout: Option<Period>,
}

/// Why a condition does not hold.
pub enum Miss {
    /// In words that complete "because …".
    Unmet(String),
    /// It could not be tested.
    Unknown(Error),
}

impl From<Error> for Miss {
    fn from(error: Error) -> Self {
        Self::Unknown(error)
    }
}

/// The files that a key picks from, found only if the key is set.
type Candidates<'a> = &'a dyn Fn() -> Result<Vec<PathBuf>>;

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), Miss> {
    if holds { Ok(()) } else { Err(Miss::Unmet(otherwise())) }
}

/// A key without values holds.
fn any_of<T>(
    values: &[T],
    holds: impl Fn(&T) -> bool,
    otherwise: impl FnOnce() -> String,
) -> Result<(), Miss> {
    require(values.is_empty() || values.iter().any(holds), otherwise)
}

fn either<'a, T>(values: &'a [T], name: impl Fn(&'a T) -> &'a str) -> String {
    values.iter().map(|value| format!("`{}`", name(value))).collect::<Vec<_>>().join(" or ")
}

impl When {
    /// The facts, narrowed to the files that matched. Cheap tests come first.
    pub fn test<'a>(&self, mut facts: Facts<'a>) -> Result<Facts<'a>, Miss> {
        self.test_event(&facts)?;
        self.pick_commands(&mut facts)?;
        self.test_session(&facts)?;
        let facts = self.pick_files(facts)?;
        self.test_upkeep(&facts)?;
        let mut facts = self.test_nested(facts)?;
        require(self.branch.is_empty() || branch::holds(&mut facts, &self.branch), || {
            format!("the branch is not {}", either(&self.branch, Glob::as_str))
        })?;
        self.test_command(&facts)?;
        Ok(facts)
    }

    pub fn holds(&self, facts: &Facts) -> Result<bool> {
        match self.test(facts.clone()) {
            Ok(_) => Ok(true),
            Err(Miss::Unmet(_)) => Ok(false),
            Err(Miss::Unknown(error)) => Err(error),
        }
    }

    fn test_event(&self, facts: &Facts) -> Result<(), Miss> {
        let event = &facts.hook.event;
        let is_source =
            |wanted: &StartSource| matches!(event.kind, Kind::SessionStart(s) if s == *wanted);
        any_of(&self.source, is_source, || "the session did not start in that way".into())?;
        any_of(
            &self.tool,
            |tool| is_called(tool, event),
            || format!("the tool is not {}", either(&self.tool, Glob::as_str)),
        )?;

        any_of(
            &self.words,
            |phrase| facts.folded_text().has(phrase),
            || format!("the text does not say {}", either(&self.words, Phrase::as_ref)),
        )?;
        any_of(
            &self.matches,
            |pattern| pattern.is_match(&facts.text()),
            || {
                format!(
                    "the text does not match {}",
                    either(&self.matches, |pattern| pattern.as_str())
                )
            },
        )
    }

    fn pick_commands(&self, facts: &mut Facts) -> Result<(), Miss> {
        if self.command.is_empty() {
            return Ok(());
        }
        let all = &facts.hook.effects().invocations;
        let is_picked = |index: &usize| self.command.iter().any(|start| start.starts(&all[*index]));
        facts.commands = (0..all.len()).filter(is_picked).collect();
        require(!facts.commands.is_empty(), || {
            format!("the call does not run {}", either(&self.command, |start| &start.written))
        })
    }

    fn test_session(&self, facts: &Facts) -> Result<(), Miss> {
        if !self.label.is_empty() {
            let set = read_state(facts.hook, |state| state.labels.clone())?;
            any_of(
                &self.label,
                |name| set.iter().any(|label| label.name == *name),
                || format!("the label {} is not set", either(&self.label, String::as_str)),
            )?;
        }
        let exists = |glob: &Glob| !globs::Anchored::new(glob, facts.root()).expand().is_empty();
        any_of(&self.exists, exists, || {
            format!("there is no {}", either(&self.exists, Glob::as_str))
        })?;
        if self.used.is_empty() && self.reads.is_none() {
            return Ok(());
        }
        let steps = turn::steps(facts.hook)?;
        let (reads, least) = (turn::reads(facts.hook)?, self.reads.unwrap_or(0));
        require(reads >= least, || {
            format!("this turn had {}, not {least}", text::count(reads, "read"))
        })?;
        let was_used = |tool: &Glob| {
            steps.iter().any(
                |step| matches!(step, TurnEvent::Used(name, kind) if names_tool(tool, name, kind)),
            )
        };
        any_of(&self.used, was_used, || {
            format!("the {} tool was not used this turn", either(&self.used, Glob::as_str))
        })
    }

    fn pick_files<'a>(&self, mut facts: Facts<'a>) -> Result<Facts<'a>, Miss> {
        let of_turn = |only_created: bool| -> Result<Vec<PathBuf>> {
            let all =
                changes(facts.hook)?.iter().filter(|changed| changed.created || !only_created);
            Ok(all.map(|changed| changed.path.clone()).collect())
        };
        let mut picked = Vec::new();
        let sources: [(&[Glob], Candidates, &str); 3] = [
            (&self.path, &|| Ok(facts.paths.clone()), "is in this event"),
            (&self.changed, &|| of_turn(false), "changed this turn"),
            (&self.created, &|| of_turn(true), "was created this turn"),
        ];
        for (globs, candidates, happened) in
            sources.into_iter().filter(|source| !source.0.is_empty())
        {
            let matched = globs::matching(candidates()?, globs, facts.root());
            let (_, kept) = globs::partition(matched, &self.except, facts.root());
            require(!kept.is_empty(), || format!("no {} {happened}", either(globs, Glob::as_str)))?;
            picked.extend(kept);
        }
        picked.sort();
        picked.dedup();
        if !picked.is_empty() {
            facts.paths = picked;
        } else if !self.except.is_empty() && !facts.paths.is_empty() {
            facts.paths = globs::partition(facts.paths.clone(), &self.except, facts.root()).1;
            require(!facts.paths.is_empty(), || "`except` leaves no file".into())?;
        }
        self.keep_in_scope(&mut facts)?;
        let (found, least) = (facts.paths.len(), self.files.unwrap_or(0));
        require(found >= least, || format!("{} matched, not {least}", text::count(found, "file")))?;
        Ok(facts)
    }

    fn keep_in_scope(&self, facts: &mut Facts) -> Result<(), Miss> {
        if self.scope.is_empty() {
            return Ok(());
        }
        let wanted = |scope: &scopes::Scope| {
            self.scope.iter().any(|glob| fast_glob::glob_match(glob.as_str(), &scope.name))
        };
        require(facts.scopes()?.iter().any(wanted), || {
            format!("the scope is not {}", either(&self.scope, Glob::as_str))
        })?;
        let map = scopes::Map::of(facts.hook);
        facts.paths.retain(|path| map.scope_of(path).as_ref().is_some_and(wanted));
        Ok(())
    }

    fn test_upkeep(&self, facts: &Facts) -> Result<(), Miss> {
        if let Some(index) = &self.linked {
            let index = files::resolve(&places::expand(index, facts.root()));
            let missing = resolve::unlinked(notes::library_of(facts.hook), &index, &facts.paths)?;
            require(missing.is_empty(), || {
                format!("{} does not link {}", facts.shown(&index), facts.listed(&missing))
            })?;
        }
        if let Some(least) = self.records {
            let behind = scopes::records_behind(facts, least)?;
            require(behind.is_empty(), || behind.join("; "))?;
        }
        Ok(())
    }

    fn test_nested<'a>(&self, facts: Facts<'a>) -> Result<Facts<'a>, Miss> {
        if let Some(not) = &self.not {
            require(!not.holds(&facts)?, || not.objection(&facts))?;
        }
        let mut reasons = Vec::new();
        for choice in &self.any {
            match choice.test(facts.clone()) {
                Err(Miss::Unmet(why)) => reasons.push(why),
                decided => return decided,
            }
        }
        require(reasons.is_empty(), || reasons.join(", and "))?;
        Ok(facts)
    }

    /// What is wrong when this holds under `not`.
    fn objection(&self, facts: &Facts) -> String {
        let text = facts.text();
        let said = self.words.iter().find(|phrase| facts.folded_text().has(phrase));
        let matched =
            || self.matches.iter().find_map(|pattern| Some(pattern.find(&text)?.as_str()));
        if let Some(found) = said.map(Phrase::as_ref).or_else(matched) {
            return format!("the text says \"{}\"", text::cut(found.trim(), 120));
        }
        let touches_files = self.changed.len() + self.created.len() + self.path.len() > 0;
        match self.pick_files(facts.clone()) {
            Ok(picked) if touches_files => {
                format!("{} must be left alone", facts.listed(&picked.paths))
            }
            _ => "the condition under `not` holds".into(),
        }
    }

    fn test_command(&self, facts: &Facts) -> Result<(), Miss> {
        let Some(program) = &self.run else {
            return Ok(());
        };
        let failure = program.first_failure(facts, self.timeout.unwrap_or(RUN_TIMEOUT))?;
        failure.map_or(Ok(()), |failure| Err(Miss::Unmet(failure)))
    }

    /// This condition and all inside it.
    pub fn with_nested(&self) -> Vec<&Self> {
        let nested = self.not.as_deref().into_iter().chain(&self.any).flat_map(Self::with_nested);
        std::iter::once(self).chain(nested).collect()
    }

    pub(super) fn tests_changes(&self) -> bool {
        self.changed.len() + self.created.len() > 0 || self.records.is_some()
    }

    pub(super) fn looks_back(&self) -> bool {
        self.tests_changes() || !self.used.is_empty() || self.reads.is_some()
    }

    /// The event that its keys suggest, for a rule without `on`.
    pub fn implied_event(&self) -> Option<&'static [On]> {
        let hints: [(usize, &[On]); 5] = [
            (self.source.len(), &[On::Start]),
            (self.command.len() + self.tool.len(), &[On::BeforeTool]),
            (self.path.len(), &[On::Edit]),
            (
                self.changed.len()
                    + self.created.len()
                    + self.used.len()
                    + usize::from(self.reads.is_some()),
                &[On::Stop],
            ),
            (
                self.words.len() + self.matches.len() + self.label.len() + self.scope.len(),
                &[On::Prompt],
            ),
        ];
        hints.into_iter().find(|(keys, _)| *keys > 0).map(|(_, on)| on)
    }
}

/// A call answers to the agent's name for the tool, and to Claude Code's.
fn is_called(tool: &Glob, event: &Event) -> bool {
    let Some(call) = event.call() else { return false };
    if facts::TOOL_KINDS.contains(&tool.as_str()) {
        return names_tool(tool, &call.name, facts::kind_of(call));
    }
    names_tool(tool, &call.name, facts::kind_of(call))
        || script::calls(event).iter().any(|call| names_tool(tool, &call.name, ""))
}

fn names_tool(glob: &Glob, name: &str, kind: &str) -> bool {
    // `Edit` is also the name of one of several tools of that kind.
    (glob.as_str().eq_ignore_ascii_case(kind) && glob.as_str() != "Edit")
        || fast_glob::glob_match(glob.as_str().to_lowercase(), name.to_lowercase())
}
