//! Walks the scripts and recipes that a command runs.

use std::path::Path;

use anyhow::Result;
use hookwright_base::text::digest;

use super::programs::Call;
use super::state::{Cwd, Outcome};
use super::text::Text;
use super::{Cause, Dialect, Input, Shell, Status};
use crate::recipes::{self, Recipe};
use crate::{Script, names};

/// A script file, read.
pub struct Source {
    pub code: Text,
    /// `None` if this very command has written it.
    script: Option<Script>,
}

impl Source {
    pub fn is_the_agents(&self) -> bool {
        self.script.as_ref().is_none_or(|script| script.is_own)
    }
}

impl Shell<'_> {
    pub(super) fn in_project_script(&self) -> bool {
        self.cause.script.is_some_and(|index| !self.effects.scripts[index].is_own)
    }

    /// Installed programs, and what tools generate, are not read.
    pub(super) fn script_file(&self, word: &Text) -> Option<Source> {
        if let Some(code) = self.written(word) {
            return Some(Source { code, script: None });
        }
        if !self.is_local() || self.unknown_in(word).is_some() {
            return None;
        }
        let file = self.origin(&self.path(word));
        let is_own = file.is_file() && (self.is_own_script)(&file);
        if !is_own && names::is_installed(&file, &self.cwd().path) {
            return None;
        }
        // The agent's own script is read whatever its size, and so meets the limits of a command.
        let code = if is_own { crate::text_at(&file, u64::MAX)? } else { recipes::read(&file)? };
        let code = hookwright_base::text::with_line_feeds(code);
        let script = Script { digest: digest(&code), file, name: None, is_own, by: self.cause };
        Some(Source { code: Text::lossy(code), script: Some(script) })
    }

    /// Runs `work`, which goes through the code of a file.
    pub(super) fn within(
        &mut self,
        source: &Source,
        work: impl FnOnce(&mut Self) -> Result<Outcome>,
    ) -> Result<Outcome> {
        match &source.script {
            Some(script) => self.within_script(script.clone(), work),
            None => work(self),
        }
    }

    fn within_script(
        &mut self,
        script: Script,
        work: impl FnOnce(&mut Self) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let scripts = &self.effects.scripts;
        let mut callers =
            std::iter::successors(self.cause.script, |index| scripts[*index].by.script);
        if callers
            .any(|index| scripts[index].file == script.file && scripts[index].name == script.name)
        {
            return Ok(self.finish(Status::Unsure));
        }
        let enters_project = !script.is_own && !self.in_project_script();
        let outer = (self.cause, self.counts_lines, self.dialect);
        self.cause = Cause { script: Some(scripts.len()), line: 0, ..self.cause };
        self.counts_lines = script.name.is_none();
        self.effects.scripts.push(script);
        let outcome = if enters_project { Ok(self.as_far_as_possible(work)) } else { work(self) };
        (self.cause, self.counts_lines, self.dialect) = outer;
        outcome
    }

    /// A project's script that cannot be read to its end is no reason to stop. What was found so far stands.
    fn as_far_as_possible(&mut self, work: impl FnOnce(&mut Self) -> Result<Outcome>) -> Outcome {
        let walk =
            (self.state.clone(), self.jumps.clone(), self.choices.clone(), self.locals.clone());
        let (place, mut budget) = (self.place.clone(), self.budget);
        self.budget.steps = budget.script_steps;
        let result = work(self);
        (budget.script_steps, budget.file_bytes) = (self.budget.steps, self.budget.file_bytes);
        self.budget = budget;
        result.unwrap_or_else(|_| {
            (self.state, self.jumps, self.choices, self.locals) = walk;
            self.place = place;
            self.scope_mut().options.has_unread_code = true;
            self.finish(Status::Unsure)
        })
    }

    /// Walks the shell code of a file, counting its lines.
    pub(super) fn source_script(&mut self, source: &Source, input: Input) -> Result<Outcome> {
        self.within(source, |shell| match source.script {
            Some(_) => shell.source_lines(&source.code, input),
            None => shell.source(&source.code, input),
        })
    }

    /// Carries out `source`. A profile or a file of secrets is not read, so its values never show.
    pub(super) fn source_file(&mut self, call: Call) -> Result<Outcome> {
        let Some((file, args)) = call.args.split_first() else {
            return Ok(self.finish(Status::Failure));
        };
        let is_private = file.file_name().starts_with('.')
            || names::is_precious(file.file_name().as_str().as_ref());
        let Some(source) =
            self.script_file(file).filter(|source| source.is_the_agents() || !is_private)
        else {
            self.scope_mut().options.has_unread_code = true;
            return Ok(self.finish(if self.path(file).is_file() {
                Status::Expected
            } else {
                Status::Unsure
            }));
        };
        let mut outer = vec![self.saved("BASH_SOURCE")];
        self.set("BASH_SOURCE", file.clone());
        if !args.is_empty() {
            outer.push(self.saved("@"));
            self.set_all("@", args.into());
        }
        let mut outcome = self.until_return(|shell| shell.source_script(&source, call.input))?;
        outcome.restore(&outer);
        Ok(outcome)
    }

    /// Runs a file by its path, through the interpreter that its first line names.
    pub(super) fn run_file(&mut self, path: &Text, call: Call) -> Result<bool> {
        let Some(source) = self.script_file(path) else { return Ok(false) };
        let shebang = source.code.lines().next().and_then(|line| line.strip_prefix("#!"));
        let mut words: Vec<Text> =
            shebang.unwrap_or("sh").split_whitespace().map(Text::from).collect();
        let is_shell = words.iter().any(|word| word.file_name().is_in(super::programs::SHELLS));
        if !is_shell && !source.is_the_agents() {
            return Ok(false);
        }
        words.push(path.clone());
        words.extend_from_slice(call.args);
        self.subshell(|shell| shell.run(&words, call.input))?;
        Ok(true)
    }

    /// Runs what a task runner such as npm or make would run. Says whether that was anything.
    pub(super) fn run_recipes(&mut self, call: Call) -> Result<bool> {
        if !recipes::is_runner(call.name) || !self.is_local() || self.cwd().unknown.is_some() {
            return Ok(false);
        }
        let args: Vec<&str> = call.args.iter().map(Text::as_str).collect();
        let variable = |name: &str| self.exported_value(name);
        let found = recipes::find(&recipes::Request {
            program: call.name,
            args: &args,
            cwd: &self.cwd().path,
            variable: &variable,
        });
        for recipe in &found {
            let text: Vec<&str> = recipe.steps.iter().map(|step| step.code.as_str()).collect();
            let (file, name) = (recipe.file.clone(), Some(recipe.name.clone()));
            let script = Script {
                file,
                name,
                digest: digest(text.join("\n")),
                is_own: false,
                by: self.cause,
            };
            self.subshell(|shell| shell.within_script(script, |shell| shell.run_recipe(recipe)))?;
        }
        Ok(!found.is_empty())
    }

    fn run_recipe(&mut self, recipe: &Recipe) -> Result<Outcome> {
        self.start_shell(Dialect::Bash);
        self.move_to(Cwd::known(Path::new(&recipe.folder)));
        self.scope_mut().options.has_unread_code |= recipe.loads_environment;
        for (name, value) in &recipe.environment {
            self.set_exported(name, Text::lossy(value));
        }
        self.set_all("@", recipe.args.iter().map(Text::lossy).collect());
        for step in &recipe.steps {
            self.cause.line = step.line;
            let code = Text::lossy(&step.code);
            if self.is_shell_code(&code) {
                self.source_apart(&code)?;
            }
        }
        Ok(self.finish(Status::Unsure))
    }
}
