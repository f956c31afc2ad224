//! Lists, pipes, branches and functions.
//!
//! Each function here starts from `Shell::state`, uses it up, and returns the states after it.

use std::rc::Rc;

use anyhow::Result;

use super::state::{Function, Outcome, State, either};
use super::syntax::DECLARATIONS;
use super::syntax::tree::{Arm, Command, Form, Joint, List, Pipeline, Simple, Statement, Word};
use super::text::Text;
use super::variables::Binding;
use super::{Dialect, Input, Shell, Status};
use crate::wildcards;

/// A simple command, expanded.
struct Expanded {
    words: Vec<Text>,
    bindings: Vec<Binding>,
    /// That of the last substitution in its assignments.
    status: Status,
}

impl Shell<'_> {
    pub(super) fn list(&mut self, list: &[Statement], input: Input) -> Result<Outcome> {
        let mut outcome = self.finish(Status::Success);
        for statement in list {
            let Some(state) = outcome.any() else { return Ok(Outcome::default()) };
            self.resume(state)?;
            outcome = if statement.in_background {
                self.subshell(|shell| shell.statement(statement, input))?;
                self.finish(Status::Success)
            } else {
                self.statement(statement, input)?
            };
        }
        Ok(outcome)
    }

    /// Walks a list from a state, if that can be reached.
    pub(super) fn list_from(
        &mut self,
        state: Option<State>,
        list: &List,
        input: Input,
    ) -> Result<Outcome> {
        let Some(state) = state else { return Ok(Outcome::default()) };
        self.resume(state)?;
        self.list(list, input)
    }

    fn statement(&mut self, statement: &Statement, input: Input) -> Result<Outcome> {
        let mut outcome = self.link(&statement.first, statement.rest.is_empty(), input)?;
        for (index, (joint, pipeline)) in statement.rest.iter().enumerate() {
            let entering = match joint {
                Joint::And => outcome.success.take(),
                Joint::Or => outcome.failure.take(),
            };
            if let Some(state) = entering {
                self.resume(state)?;
                outcome.add(self.link(pipeline, index + 1 == statement.rest.len(), input)?);
            }
        }
        Ok(outcome)
    }

    /// One pipeline of a statement. Under `set -e`, only a failure of the last one ends the shell.
    fn link(&mut self, pipeline: &Pipeline, is_last: bool, input: Input) -> Result<Outcome> {
        if pipeline.is_negated {
            let Outcome { success, failure } =
                self.tested(|shell| shell.pipeline(&pipeline.commands, input))?;
            return Ok(Outcome { success: failure, failure: success });
        }
        if !is_last {
            return self.tested(|shell| shell.pipeline(&pipeline.commands, input));
        }
        let mut outcome = self.pipeline(&pipeline.commands, input)?;
        // A group or a branch that fails has had its own chance to end the shell.
        let is_compound = matches!(&pipeline.commands[..], [only] if !matches!(
            only.form,
            Form::Simple(_) | Form::Subshell(_) | Form::Test(_) | Form::Arithmetic(_)
        ));
        if !self.in_condition && !is_compound {
            let failure = outcome.failure.take_if(|state| state.scope.options.exits_on_error);
            self.jumps.exited.add(Outcome { success: None, failure });
        }
        Ok(outcome)
    }

    pub(super) fn tested(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let outer = std::mem::replace(&mut self.in_condition, true);
        let outcome = work(self);
        self.in_condition = outer;
        outcome
    }

    fn pipeline(&mut self, commands: &[Command], input: Input) -> Result<Outcome> {
        match commands {
            [] => Ok(self.finish(Status::Success)),
            [only] => self.command(only, input),
            [earlier @ .., last] => self.copying(|shell| {
                let mut piped: Option<Text> = None;
                for command in earlier {
                    let input = piped.as_ref().or(input);
                    piped = Some(shell.capture_lines(|shell| shell.command(command, input))?);
                }
                // Zsh runs the last command in the shell itself. Under `pipefail` any of them can fail.
                if shell.dialect == Dialect::Zsh {
                    let after = shell.command(last, piped.as_ref())?.any();
                    return Ok(Outcome { success: after.clone(), failure: after });
                }
                shell.subshell(|shell| shell.command(last, piped.as_ref()))?;
                Ok(shell.finish(Status::Unsure))
            }),
        }
    }

    fn command(&mut self, command: &Command, input: Input) -> Result<Outcome> {
        if self.counts_lines {
            self.cause.line = command.line + 1;
        }
        self.nested(|shell| match &command.form {
            Form::Simple(simple) => shell.on_each_way(
                |shell| Ok((shell.expand_simple(simple)?, shell.open(&command.redirects)?)),
                |shell, (expanded, streams)| {
                    shell.redirected(&streams, input, |shell, input| shell.simple(expanded, input))
                },
            ),
            form if command.redirects.is_empty() => shell.compound(form, input),
            form => shell.on_each_way(
                |shell| shell.open(&command.redirects),
                |shell, streams| {
                    shell.redirected(&streams, input, |shell, input| shell.compound(form, input))
                },
            ),
        })
    }

    fn compound(&mut self, form: &Form, input: Input) -> Result<Outcome> {
        match form {
            Form::Simple(_) => Ok(self.finish(Status::Unsure)),
            Form::Group(body) => self.list(body, input),
            Form::Subshell(body) => {
                let status = self.subshell(|shell| shell.list(body, input))?;
                Ok(self.finish(status))
            }
            Form::If(branches, otherwise) => self.branches(branches, otherwise, input),
            Form::While { is_until, condition, body } => {
                self.while_loop(*is_until, condition, body, input)
            }
            Form::For { names, words, body } => self.for_loop(names, words.as_deref(), body),
            Form::Counted { header, body } => self.counted_loop(header, body),
            Form::Case { subject, arms } => self.on_each_way(
                |shell| shell.match_arms(subject, arms),
                |shell, matches| shell.case(arms, &matches, input),
            ),
            Form::Function { names, body } => {
                let script = if self.counts_lines { self.cause.script } else { None };
                let function = Function { body: Rc::clone(body), script };
                if names.is_empty() {
                    return self.call_function(&function, &[Text::unknown()], input);
                }
                for name in names {
                    Rc::make_mut(&mut self.scope_mut().functions)
                        .insert(name.clone(), function.clone());
                }
                Ok(self.finish(Status::Success))
            }
            Form::Test(words) => self.on_each_way(
                |shell| shell.bracket_test(words),
                |shell, status| Ok(shell.finish(status)),
            ),
            Form::Arithmetic(expression) => self.on_each_way(
                |shell| shell.arithmetic_test(expression),
                |shell, status| Ok(shell.finish(status)),
            ),
        }
    }

    fn expand_simple(&mut self, simple: &Simple) -> Result<Expanded> {
        self.expanded_unset.clear();
        let words = self.expand_words(&simple.words)?;
        let (mut bindings, mut status) = (Vec::new(), Status::Success);
        for assignment in &simple.assignments {
            let binding = self.expand_assignment(assignment)?;
            if assignment.runs_command() {
                status = self.last_substitution;
            }
            // In `a=1 b=$a`, each value sees the ones before it.
            if words.is_empty() {
                self.set_all(&binding.name, binding.values);
            } else {
                bindings.push(binding);
            }
        }
        Ok(Expanded { words, bindings, status })
    }

    fn simple(
        &mut self,
        Expanded { words, bindings, status }: Expanded,
        input: Input,
    ) -> Result<Outcome> {
        let Some((name, args)) = words.split_first() else { return Ok(self.finish(status)) };
        if name.is_in(DECLARATIONS) {
            self.declare(name, args, bindings);
            return Ok(self.finish(Status::Success));
        }
        // Assignments in front of a command last only as long as it does.
        let outer: Vec<_> = bindings.iter().map(|binding| self.saved(&binding.name)).collect();
        for binding in bindings {
            self.set_all(&binding.name, binding.values);
            self.export(&binding.name);
        }
        let mut outcome = match self.state.scope.functions.get(name.as_str()).cloned() {
            Some(function) => self.call_function(&function, args, input)?,
            None => self.run(&words, input)?,
        };
        outcome.restore(&outer);
        Ok(outcome)
    }

    fn call_function(
        &mut self,
        function: &Function,
        args: &[Text],
        input: Input,
    ) -> Result<Outcome> {
        self.locals.push(vec![self.saved("@")]);
        self.set_all("@", args.into());
        let outer = (self.cause, self.counts_lines);
        self.counts_lines = function.script.is_some();
        self.cause.script = function.script.or(self.cause.script);
        let outcome = self.until_return(|shell| shell.command(&function.body, input));
        (self.cause, self.counts_lines) = outer;
        let (mut outcome, locals) = (outcome?, self.locals.pop().unwrap_or_default());
        outcome.restore(&locals);
        Ok(outcome)
    }

    /// Runs a function's body or a sourced file, which `return` leaves.
    pub(super) fn until_return(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let outer = std::mem::take(&mut self.jumps.returned);
        let mut outcome = work(self)?;
        outcome.add(std::mem::replace(&mut self.jumps.returned, outer));
        Ok(outcome)
    }

    fn branches(
        &mut self,
        branches: &[(List, List)],
        otherwise: &List,
        input: Input,
    ) -> Result<Outcome> {
        let (mut outcome, mut undecided) = (Outcome::default(), Some(self.take_state()));
        for (condition, body) in branches {
            let tested =
                self.tested(|shell| shell.list_from(undecided.take(), condition, input))?;
            outcome.add(self.list_from(tested.success, body, input)?);
            undecided = tested.failure;
        }
        outcome.add(self.list_from(undecided, otherwise, input)?);
        Ok(outcome)
    }

    /// Whether each arm of a `case` matches.
    fn match_arms(&mut self, subject: &Word, arms: &[Arm]) -> Result<Vec<Status>> {
        let subject = self.expand_text(subject)?;
        let mut matches = Vec::new();
        for arm in arms {
            let mut status = Status::Failure;
            for pattern in &arm.patterns {
                let pattern = self.expand_pattern(pattern)?;
                let is_known = pattern.is_known() && (subject.is_known() || pattern == *"*");
                if is_known && wildcards::matches(&pattern, &subject) {
                    status = Status::Success;
                } else if !is_known && status == Status::Failure {
                    status = Status::Unsure;
                }
            }
            matches.push(status);
        }
        Ok(matches)
    }

    fn case(&mut self, arms: &[Arm], matches: &[Status], input: Input) -> Result<Outcome> {
        let (mut outcome, mut unmatched) = (Outcome::default(), Some(self.take_state()));
        let mut falling = None;
        for (arm, status) in arms.iter().zip(matches) {
            let tested = unmatched.map(|state| Outcome::of(state, *status)).unwrap_or_default();
            let after = self.list_from(either(tested.success, falling.take()), &arm.body, input)?;
            unmatched = tested.failure;
            if arm.goes_on {
                falling = after.clone().any();
                unmatched = either(unmatched, falling.clone());
            }
            outcome.add(after);
        }
        outcome.add(Outcome { success: unmatched, failure: None });
        Ok(outcome)
    }
}
