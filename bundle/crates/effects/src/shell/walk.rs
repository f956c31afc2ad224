//! Control flow: lists, pipes, branches, loops and functions.

use std::sync::Arc;

use anyhow::Result;
use rable::{CasePattern, ListOperator, Node, NodeKind};

use super::{Input, Jump, Shell, Status, glob, is_known};
use crate::{Selection, UNKNOWN};

/// A loop over more items than this is walked once, for all of them together.
const ITEM_LIMIT: usize = 200;

impl Shell<'_> {
    pub(super) fn sequence(&mut self, nodes: &[Node], input: Input) -> Result<Status> {
        let mut status = Status::Success;
        for node in nodes {
            if self.jump.is_none() {
                self.end_statement();
                status = self.walk(node, input)?;
            }
        }
        Ok(status)
    }

    pub(super) fn walk(&mut self, node: &Node, input: Input) -> Result<Status> {
        self.nested(|shell| match &node.kind {
            NodeKind::Command { assignments, words, redirects } => {
                shell.simple_command(assignments, words, redirects, input)
            }
            NodeKind::If { redirects, .. }
            | NodeKind::While { redirects, .. }
            | NodeKind::Until { redirects, .. }
            | NodeKind::For { redirects, .. }
            | NodeKind::ForArith { redirects, .. }
            | NodeKind::Select { redirects, .. }
            | NodeKind::Case { redirects, .. }
            | NodeKind::Subshell { redirects, .. }
            | NodeKind::BraceGroup { redirects, .. }
            | NodeKind::ConditionalExpr { redirects, .. }
            | NodeKind::ArithmeticCommand { redirects, .. } => {
                shell.redirected(redirects, input, |shell, input| shell.compound(node, input))
            }
            _ => shell.compound(node, input),
        })
    }

    fn compound(&mut self, node: &Node, input: Input) -> Result<Status> {
        match &node.kind {
            NodeKind::List { .. } => self.list(node, input),
            NodeKind::Pipeline { commands, .. } => self.copying(|it| it.pipeline(commands, input)),
            NodeKind::If { condition, then_body, else_body, .. } => {
                self.branch(condition, then_body, else_body.as_deref(), input)
            }
            NodeKind::While { condition, body, .. } | NodeKind::Until { condition, body, .. } => {
                self.while_loop(condition, body, input)
            }
            NodeKind::For { var, words, body, .. } | NodeKind::Select { var, words, body, .. } => {
                let items = match words {
                    Some(words) => self.expand_all(words)?,
                    None => self.variable("@").to_vec(),
                };
                self.each(items, |shell, item| {
                    shell.set(var, item);
                    shell.walk(body, None)
                })
            }
            NodeKind::ForArith { init, body, .. } => {
                self.set(init.split('=').next().unwrap_or_default().trim(), UNKNOWN.into());
                self.perhaps(body, None)
            }
            NodeKind::Case { word, patterns, .. } => self.case(word, patterns, input),
            NodeKind::Function { name, body } => {
                Arc::make_mut(&mut self.scope.functions)
                    .insert(name.clone(), Arc::new(Node::clone(body)));
                Ok(Status::Success)
            }
            NodeKind::Subshell { body, .. } | NodeKind::Coproc { command: body, .. } => {
                self.subshell(|shell| shell.walk(body, input))
            }
            NodeKind::BraceGroup { body, .. } | NodeKind::Time { pipeline: body, .. } => {
                self.walk(body, input)
            }
            NodeKind::Negation { pipeline } => Ok(self.walk(pipeline, input)?.negated()),
            NodeKind::ConditionalExpr { body, .. } => self.conditional(body),
            NodeKind::ArithmeticCommand { raw_content, .. } => {
                self.expand_document(raw_content).map(|_| Status::Unsure)
            }
            _ => Ok(Status::Success),
        }
    }

    fn simple_command(
        &mut self,
        assignments: &[Node],
        words: &[Node],
        redirects: &[Node],
        input: Input,
    ) -> Result<Status> {
        self.unseen.clear();
        if self.declares(words)? {
            return Ok(Status::Success);
        }
        let words = self.expand_all(words)?;
        // Assignments in front of a command last only as long as it does.
        let temporary = !words.is_empty() && !assignments.is_empty();
        let before = temporary.then(|| self.scope.variables.clone());
        assignments.iter().try_for_each(|assignment| self.assign(assignment))?;
        let status = self.redirected(redirects, input, |shell, input| {
            match words.first().and_then(|name| shell.scope.functions.get(name)).cloned() {
                Some(body) => shell.call_function(&body, &words[1..], input),
                None => shell.run(&words, input),
            }
        });
        if let Some(before) = before.filter(|_| words[0] != "read") {
            self.scope.variables = before;
        }
        status
    }

    fn call_function(&mut self, body: &Node, args: &[String], input: Input) -> Result<Status> {
        let outer = self.variable("@");
        self.set_all("@", args.into());
        self.walk(body, input)?;
        self.set_all("@", outer);
        self.jump.take_if(|jump| *jump == Jump::Return);
        Ok(Status::Unsure)
    }

    fn list(&mut self, list: &Node, input: Input) -> Result<Status> {
        let (mut status, mut joint) = (Status::Success, None);
        for (command, operator) in flattened(list) {
            if self.jump.is_some() {
                break;
            }
            status = match joint {
                Some(ListOperator::And) => self.and(status, command, input)?,
                Some(ListOperator::Or) => self.or(status, command, input)?,
                _ => {
                    self.end_statement();
                    if operator == Some(ListOperator::Background) {
                        self.subshell(|shell| shell.walk(command, input))?
                    } else {
                        self.walk(command, input)?
                    }
                }
            };
            joint = operator;
        }
        Ok(status)
    }

    fn and(&mut self, left: Status, right: &Node, input: Input) -> Result<Status> {
        match left {
            Status::Success => self.walk(right, input),
            Status::Failure => Ok(left),
            Status::Unsure => {
                // What follows `cd x &&` runs in x, whatever statements it is made of.
                let on_failure = self.scope.cwd_on_failure.take();
                self.perhaps(right, input)?;
                self.scope.cwd_on_failure = on_failure.or(self.scope.cwd_on_failure.take());
                Ok(left)
            }
        }
    }

    fn or(&mut self, left: Status, right: &Node, input: Input) -> Result<Status> {
        match left {
            Status::Success => Ok(left),
            Status::Failure => self.walk(right, input),
            Status::Unsure => {
                let on_success = self.scope.cwd.clone();
                let on_failure = self.scope.cwd_on_failure.take();
                self.scope.cwd = on_failure.unwrap_or_else(|| on_success.clone());
                self.walk(right, input)?;
                // After `cd x || exit`, the rest can only run in x.
                if self.jump.take().is_some() {
                    self.scope.cwd = on_success;
                }
                Ok(left)
            }
        }
    }

    /// The next statement runs even if a `cd` in this one has failed.
    fn end_statement(&mut self) {
        if let Some(cwd) = self.scope.cwd_on_failure.take().filter(|_| !self.scope.exits_on_error) {
            self.scope.cwd = cwd;
        }
    }

    /// Walks code that may not run, so what follows it is still reached.
    fn perhaps(&mut self, node: &Node, input: Input) -> Result<Status> {
        self.walk(node, input)?;
        self.jump = None;
        Ok(Status::Unsure)
    }

    fn branch(
        &mut self,
        test: &Node,
        then: &Node,
        other: Option<&Node>,
        input: Input,
    ) -> Result<Status> {
        let status = self.walk(test, input)?;
        let before = self.scope.variables.clone();
        self.and(status, then, input)?;
        let Some(other) = other.filter(|_| status != Status::Success && self.jump.is_none()) else {
            return Ok(Status::Unsure);
        };
        let after_then = self.scope.variables.clone();
        self.or(status, other, input)?;
        if Arc::ptr_eq(&after_then, &self.scope.variables) {
            return Ok(Status::Unsure);
        }
        for (name, value) in Arc::make_mut(&mut self.scope.variables) {
            let first = after_then.get(name).filter(|first| before.get(name) != Some(first));
            if first.is_some_and(|first| first != value) {
                *value = [UNKNOWN.to_string()].into();
            }
        }
        Ok(Status::Unsure)
    }

    fn pipeline(&mut self, commands: &[Node], input: Input) -> Result<Status> {
        let Some((last, earlier)) = commands.split_last() else {
            return Ok(Status::Success);
        };
        let mut piped = None;
        for command in earlier {
            let input = piped.as_deref().or(input);
            piped = Some(self.capture(|it| it.subshell(|it| it.walk(command, input)))?.0);
        }
        self.subshell(|shell| shell.walk(last, piped.as_deref())).map(|_| Status::Unsure)
    }

    /// Runs once for each line of its input, which is what `while read` does, or else once.
    fn while_loop(&mut self, condition: &Node, body: &Node, input: Input) -> Result<Status> {
        let lines = input.unwrap_or_default().split(['\n', '\0']).filter(|line| !line.is_empty());
        let mut lines: Vec<String> = lines.take(ITEM_LIMIT + 1).map(str::to_owned).collect();
        if lines.is_empty() || lines.len() > ITEM_LIMIT {
            lines = vec![UNKNOWN.into()];
        }
        self.each(lines, |shell, line| {
            shell.walk(condition, Some(&line))?;
            shell.perhaps(body, None)
        })
    }

    pub(super) fn each(
        &mut self,
        mut items: Vec<String>,
        mut body: impl FnMut(&mut Self, String) -> Result<Status>,
    ) -> Result<Status> {
        if items.len() > ITEM_LIMIT {
            let files = items.iter().map(|item| Selection::of(self.path(item))).collect();
            items = vec![self.listing(files).into()];
        }
        for item in items {
            body(self, item)?;
            self.jump.take_if(|jump| *jump == Jump::Continue);
            if self.jump.is_some() {
                self.jump.take_if(|jump| *jump == Jump::Break);
                break;
            }
        }
        Ok(Status::Unsure)
    }

    fn case(&mut self, word: &Node, arms: &[CasePattern], input: Input) -> Result<Status> {
        let subject = self.expand_text(word)?;
        for arm in arms {
            let mut matches = Status::Failure;
            for pattern in &arm.patterns {
                let pattern = self.expand_pattern(pattern)?;
                if !is_known(&subject) || !is_known(&pattern) {
                    matches = Status::Unsure;
                } else if glob::matches_text(&pattern, &subject) {
                    matches = Status::Success;
                }
            }
            if let Some(body) = &arm.body {
                self.and(matches, body, input)?;
            }
            if matches == Status::Success && arm.terminator == ";;" {
                break;
            }
        }
        Ok(Status::Unsure)
    }
}

/// A list's commands, each with the operator after it. The parser nests lists to the left.
fn flattened(mut node: &Node) -> Vec<(&Node, Option<ListOperator>)> {
    let (mut reversed, mut operator) = (Vec::new(), None);
    while let NodeKind::List { items } = &node.kind
        && let Some((first, rest)) = items.split_first()
        // `a && b &` goes to the background as a whole.
        && operator != Some(ListOperator::Background)
    {
        for item in rest.iter().rev() {
            reversed.push((&item.command, item.operator.or(operator.take())));
        }
        (node, operator) = (&first.command, first.operator);
    }
    reversed.push((node, operator));
    reversed.reverse();
    reversed
}
