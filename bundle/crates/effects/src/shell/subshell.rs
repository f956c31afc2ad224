//! Subshells, and the output that is captured from them.

use std::rc::Rc;

use anyhow::Result;

use super::state::{Outcome, Scope, State, all_lines, either};
use super::text::Text;
use super::{Shell, Status};

/// Copying this many entries of a state costs one step.
const ENTRIES_PER_STEP: usize = 256;

impl Shell<'_> {
    /// Takes the state, so that whoever changes it next need not copy the model of the disk.
    pub(super) fn take_state(&mut self) -> State {
        let mut left = State::default();
        left.scope = Rc::clone(&self.state.scope);
        std::mem::replace(&mut self.state, left)
    }

    pub(super) fn finish(&mut self, status: Status) -> Outcome {
        Outcome::of(self.take_state(), status)
    }

    /// Goes on from a state that another way shares, and that must be copied before it changes.
    pub(super) fn resume(&mut self, state: State) -> Result<()> {
        if Rc::strong_count(&state.disk) > 1 {
            self.spend_steps(state.size() / ENTRIES_PER_STEP)?;
        }
        self.state = state;
        Ok(())
    }

    /// Does the same to the state of success and that of failure.
    pub(super) fn change_states(
        &mut self,
        outcome: &mut Outcome,
        mut change: impl FnMut(&mut Self),
    ) {
        for state in [&mut outcome.success, &mut outcome.failure].into_iter().flatten() {
            std::mem::swap(&mut self.state, state);
            change(self);
            std::mem::swap(&mut self.state, state);
        }
    }

    pub(super) fn scope_mut(&mut self) -> &mut Scope {
        Rc::make_mut(&mut self.state.scope)
    }

    /// Runs `work` so that it cannot change this shell's folder or variables, or end it.
    pub(super) fn subshell(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<Outcome>,
    ) -> Result<Status> {
        let scope = Rc::clone(&self.state.scope);
        if !scope.traps.is_empty() {
            self.scope_mut().traps.clear();
        }
        let (jumps, locals) = (std::mem::take(&mut self.jumps), std::mem::take(&mut self.locals));
        let (dialect, in_condition) = (self.dialect, self.in_condition);
        let mut outcome = work(self)?;
        outcome.add(std::mem::take(&mut self.jumps.exited));
        outcome.add(std::mem::take(&mut self.jumps.returned));
        let status = outcome.status();
        if let Some(state) = outcome.any() {
            self.state = state;
            self.run_traps()?;
        }
        (self.state.scope, self.jumps, self.locals) = (scope, jumps, locals);
        (self.dialect, self.in_condition) = (dialect, in_condition);
        Ok(status)
    }

    /// Runs shell code that cannot change this shell.
    pub(super) fn source_apart(&mut self, code: &Text) -> Result<Status> {
        self.subshell(|shell| shell.source(code, None))
    }

    fn run_traps(&mut self) -> Result<()> {
        for trap in self.state.scope.traps.clone() {
            let ended = self.source(&trap, None)?.any();
            if let Some(state) = either(ended, std::mem::take(&mut self.jumps.exited).any()) {
                self.state = state;
            }
        }
        Ok(())
    }

    /// Each text that a subshell may print.
    pub(super) fn capture(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<Outcome>,
    ) -> Result<(Vec<Text>, Status)> {
        let outer = self.start_capture();
        let status = self.subshell(work)?;
        let printed = Rc::unwrap_or_clone(std::mem::replace(&mut self.state.output, outer));
        self.spend_words(&printed)?;
        Ok((printed, status))
    }

    /// Every line that a subshell may print.
    pub(super) fn capture_lines(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<Outcome>,
    ) -> Result<Text> {
        Ok(all_lines(&self.capture(work)?.0))
    }

    /// Returns the output that was being captured before.
    pub(super) fn start_capture(&mut self) -> Rc<Vec<Text>> {
        std::mem::replace(&mut self.state.output, Rc::new(vec![Text::default()]))
    }

    pub(super) fn is_captured(&self) -> bool {
        !self.state.output.is_empty()
    }

    pub(super) fn print(&mut self, text: &Text) {
        if self.is_captured() {
            for output in Rc::make_mut(&mut self.state.output) {
                output.push(text);
            }
        }
    }

    pub(super) fn print_line(&mut self, line: impl Into<Text>) {
        if self.is_captured() {
            self.print(&(line.into() + "\n"));
        }
    }

    pub(super) fn print_unknown(&mut self) {
        self.print_line(super::Unknown::Any);
    }
}
