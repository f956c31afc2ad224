//! `test`, `[` and `[[`.

use anyhow::Result;
use rable::{Node, NodeKind};

use super::disk::Entry;
use super::{HARMLESS, Shell, Status, glob, is_known};

impl Shell<'_> {
    pub(super) fn test(&mut self, args: &[String]) -> Status {
        let args: Vec<&str> = args.iter().map(String::as_str).filter(|arg| *arg != "]").collect();
        let (negated, args) = match args.split_first() {
            Some((&"!", rest)) => (true, rest),
            _ => (false, &args[..]),
        };
        let status = match *args {
            [text] => self.unary("-n", text),
            [operator, operand] => self.unary(operator, operand),
            [left, operator, right] => compare(left, operator, &glob::escaped(right)),
            _ => Status::Unsure,
        };
        self.trust_tested();
        if negated { status.negated() } else { status }
    }

    pub(super) fn conditional(&mut self, node: &Node) -> Result<Status> {
        self.unseen.clear();
        let status = self.nested(|shell| shell.condition(node));
        self.trust_tested();
        status
    }

    fn condition(&mut self, node: &Node) -> Result<Status> {
        Ok(match &node.kind {
            NodeKind::UnaryTest { op, operand } => {
                let operand = self.term(operand, false)?;
                self.unary(op, &operand)
            }
            NodeKind::BinaryTest { op, left, right } => {
                compare(&self.term(left, false)?, op, &self.term(right, true)?)
            }
            NodeKind::CondAnd { left, right } => {
                both(self.conditional(left)?, self.conditional(right)?)
            }
            NodeKind::CondOr { left, right } => {
                both(self.conditional(left)?.negated(), self.conditional(right)?.negated())
                    .negated()
            }
            NodeKind::CondNot { operand } => self.conditional(operand)?.negated(),
            NodeKind::CondParen { inner } => self.conditional(inner)?,
            _ => Status::Unsure,
        })
    }

    fn term(&mut self, node: &Node, as_pattern: bool) -> Result<String> {
        match &node.kind {
            NodeKind::CondTerm { value, .. } => self.expand_source(value, as_pattern),
            _ => Ok(String::new()),
        }
    }

    /// A missing file decides nothing, since an earlier program may have made it.
    fn unary(&self, operator: &str, operand: &str) -> Status {
        match operator {
            _ if !is_known(operand) => Status::Unsure,
            "-n" => Status::of(!operand.is_empty()),
            "-z" => Status::of(operand.is_empty()),
            "-e" | "-f" | "-d" => match self.entry(&self.path(operand)) {
                Entry::File => Status::of(operator != "-d"),
                Entry::Folder => Status::of(operator != "-f"),
                Entry::Missing => Status::Unsure,
            },
            _ => Status::Unsure,
        }
    }

    /// A command that tests a variable has thought of its being empty.
    fn trust_tested(&mut self) {
        for name in std::mem::take(&mut self.unseen) {
            self.set(&name, HARMLESS.into());
        }
    }
}

fn compare(text: &str, operator: &str, pattern: &str) -> Status {
    match operator {
        _ if !is_known(text) || !is_known(pattern) => Status::Unsure,
        "=" | "==" => Status::of(glob::matches_text(pattern, text)),
        "!=" => Status::of(!glob::matches_text(pattern, text)),
        _ => Status::Unsure,
    }
}

fn both(left: Status, right: Status) -> Status {
    match (left, right) {
        (Status::Failure, _) | (_, Status::Failure) => Status::Failure,
        (Status::Success, Status::Success) => Status::Success,
        _ => Status::Unsure,
    }
}
