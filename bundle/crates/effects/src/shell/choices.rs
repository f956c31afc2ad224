//! Expands a command once for each combination of the values that its variables may have.

use anyhow::Result;

use super::Shell;
use super::state::{Outcome, State};

/// After this many ways, one more is tried in which all that has several values is unknown.
const WAY_LIMIT: usize = 32;

/// The picks of the way under trial, like the digits of a counter.
#[derive(Clone, Default)]
pub struct Choices {
    /// Each pick, and how many there were to pick from.
    picks: Vec<(usize, usize)>,
    next: usize,
    is_exhausted: bool,
}

impl Choices {
    /// Which of `count` candidates holds on this way. `None` if it could be any.
    pub fn pick(&mut self, count: usize) -> Option<usize> {
        if count == 1 {
            return Some(0);
        }
        if self.is_exhausted {
            return None;
        }
        if self.next == self.picks.len() {
            self.picks.push((0, count));
        }
        self.next += 1;
        Some(self.picks[self.next - 1].0.min(count - 1))
    }

    /// Moves on to the next way, if there is one.
    fn advance(&mut self) -> bool {
        self.next = 0;
        while let Some((pick, count)) = self.picks.pop() {
            if pick + 1 < count {
                self.picks.push((pick + 1, count));
                return true;
            }
        }
        false
    }
}

impl Shell<'_> {
    /// Calls `expand` on each way, then `run` with what it gave, and joins the outcomes.
    pub(super) fn on_each_way<T>(
        &mut self,
        expand: impl FnMut(&mut Self) -> Result<T>,
        mut run: impl FnMut(&mut Self, T) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        for (state, expanded) in self.ways(expand)? {
            self.state = state;
            outcome.add(run(self, expanded)?);
        }
        Ok(outcome)
    }

    fn ways<T>(
        &mut self,
        mut expand: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<(State, T)>> {
        let (start, outer) = (self.take_state(), std::mem::take(&mut self.choices));
        let mut ways = Vec::new();
        loop {
            self.state = start.clone();
            self.pick_folder();
            let expanded = expand(self)?;
            ways.push((self.take_state(), expanded));
            if self.choices.is_exhausted || !self.choices.advance() {
                break;
            }
            self.spend_steps(1)?;
            self.choices.is_exhausted = ways.len() == WAY_LIMIT;
        }
        self.choices = outer;
        Ok(ways)
    }

    fn pick_folder(&mut self) {
        let count = self.state.scope.folders.len();
        if count > 1 {
            let index = self.choices.pick(count).unwrap_or(count - 1);
            let folder = self.state.scope.folders[index].clone();
            self.scope_mut().folders = vec![folder];
        }
    }
}
