//! `for`, `while` and their like.

use std::rc::Rc;

use anyhow::Result;

use super::state::{Outcome, State, either};
use super::syntax::tree::{List, Word};
use super::text::Text;
use super::{Input, Shell, Status};
use crate::Selection;

/// A loop over more items than this is walked once, for all of them together.
const ITEM_LIMIT: usize = 200;
/// Rounds of a `while` whose condition is sure to hold, as when a script takes its arguments.
const SURE_ROUNDS: usize = 32;
/// Rounds that may or may not run, before what still changes is taken to be unknown.
const UNSURE_ROUNDS: usize = 2;

/// The paths that have left one round of a loop early.
#[derive(Clone, Default)]
pub struct Exits {
    pub broke: Option<State>,
    pub continued: Option<State>,
}

impl Shell<'_> {
    pub(super) fn for_loop(
        &mut self,
        names: &[String],
        words: Option<&[Word]>,
        body: &List,
    ) -> Result<Outcome> {
        self.on_each_way(
            |shell| match words {
                Some(words) => shell.expand_words(words),
                None => Ok(shell.pick_variable("@").to_vec()),
            },
            |shell, items| {
                shell.each(items, |shell, item| {
                    for name in names {
                        shell.set(name, item.clone());
                    }
                    shell.list(body, None)
                })
            },
        )
    }

    /// Runs `body` once for each item.
    pub(super) fn each(
        &mut self,
        mut items: Vec<Text>,
        mut body: impl FnMut(&mut Self, Text) -> Result<Outcome>,
    ) -> Result<Outcome> {
        if items.len() > ITEM_LIMIT {
            let files = items.iter().map(|item| Selection::of(self.path(item))).collect();
            items = vec![self.listing(files)];
        }
        let (mut next, mut left) = (Some(self.take_state()), None);
        for item in items {
            let Some(state) = next else { break };
            // What is not known may turn out to be no item at all.
            let skipped = item.only().map(|_| state.clone());
            self.resume(state)?;
            next = either(self.round(&mut left, |shell| body(shell, item))?, skipped);
        }
        Ok(whatever_status(either(next, left)))
    }

    /// The state in which the next round starts. The paths that `break` are added to `left`.
    fn round(
        &mut self,
        left: &mut Option<State>,
        body: impl FnOnce(&mut Self) -> Result<Outcome>,
    ) -> Result<Option<State>> {
        self.jumps.loops.push(Exits::default());
        let after = body(self)?.any();
        let exits = self.jumps.loops.pop().unwrap_or_default();
        *left = either(left.take(), exits.broke);
        Ok(either(after, exits.continued))
    }

    pub(super) fn while_loop(
        &mut self,
        is_until: bool,
        condition: &List,
        body: &List,
        input: Input,
    ) -> Result<Outcome> {
        let mut lines: Vec<Text> =
            input.into_iter().flat_map(Text::items).take(ITEM_LIMIT + 1).collect();
        if lines.len() > ITEM_LIMIT {
            lines = vec![Text::unknown()];
        }
        if lines.is_empty() || is_until {
            return self.repeat(body, |shell| {
                let tested = shell.tested(|shell| shell.list(condition, None))?;
                Ok(if is_until {
                    Outcome { success: tested.failure, failure: tested.success }
                } else {
                    tested
                })
            });
        }
        // With input it runs once for each line, which is what `while read` does.
        self.each(lines, |shell, line| {
            let tested = shell.tested(|shell| shell.list(condition, Some(&line)))?;
            let mut outcome = shell.list_from(tested.success, body, None)?;
            outcome.add(Outcome { success: tested.failure, failure: None });
            Ok(outcome)
        })
    }

    pub(super) fn counted_loop(&mut self, header: &Word, body: &List) -> Result<Outcome> {
        self.repeat(body, |shell| {
            shell.on_each_way(
                |shell| shell.arithmetic(header),
                |shell, _| Ok(shell.finish(Status::Unsure)),
            )
        })
    }

    /// Walks rounds until one changes nothing that the next could see.
    fn repeat(
        &mut self,
        body: &List,
        mut condition: impl FnMut(&mut Self) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let (mut left, mut rounds, mut unsure_rounds) = (None, 0, 0);
        let mut is_last = false;
        loop {
            let before = Rc::clone(&self.state.scope);
            let tested = condition(self)?;
            rounds += 1;
            unsure_rounds += usize::from(tested.failure.is_some() || left.is_some());
            left = either(left, tested.failure);
            let Some(next) =
                self.round(&mut left, |shell| shell.list_from(tested.success, body, None))?
            else {
                return Ok(whatever_status(left));
            };
            if is_last || next.scope.is_like(&before) {
                let is_endless = left.is_none();
                self.resume(next)?;
                // Even an endless loop is taken to end, since a signal can end it.
                let after =
                    if is_endless { Some(self.take_state()) } else { condition(self)?.failure };
                return Ok(whatever_status(either(left, after)));
            }
            self.resume(next)?;
            is_last = rounds == SURE_ROUNDS || unsure_rounds == UNSURE_ROUNDS;
            if is_last {
                self.forget_changes_since(&before);
            }
        }
    }
}

fn whatever_status(state: Option<State>) -> Outcome {
    state.map(|state| Outcome::of(state, Status::Unsure)).unwrap_or_default()
}
